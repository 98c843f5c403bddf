"""What the repository features share: a lock for each repository, and the tree stores' folder."""

import asyncio
import re
import weakref
from pathlib import Path

from moorage.host.repos.git.locations import RepoFolders
from moorage.protocol.errors import MoorageError


class RepoServices:
    def __init__(self, stores_folder: Path) -> None:
        self.stores_folder = stores_folder
        self._locks: weakref.WeakValueDictionary[Path, asyncio.Lock] = weakref.WeakValueDictionary()

    def lock(self, repo: RepoFolders) -> asyncio.Lock:
        """Hold this while changing a repository. Two changes at once would fail on git's locks."""
        return self._locks.setdefault(repo.common_dir, asyncio.Lock())

    def store_folder(self, name: str) -> Path:
        """The folder of the tree store that a call names. It may not exist yet."""
        if not re.fullmatch(r"[\w-]{1,64}", name, re.ASCII):
            raise MoorageError("invalid", f"{name[:80]!r} cannot be the name of a store")
        return self.stores_folder / name
