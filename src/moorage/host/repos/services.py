"""What the repository features share: a lock for each repository, and the tree stores."""

import asyncio
import weakref
from pathlib import Path

from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.trees.store import TreeStores


class RepoServices:
    def __init__(self, trees: TreeStores) -> None:
        self.trees = trees
        self._locks: weakref.WeakValueDictionary[Path, asyncio.Lock] = weakref.WeakValueDictionary()

    def lock(self, repo: RepoFolders) -> asyncio.Lock:
        """Hold this while changing a repository. Two changes at once would fail on git's locks."""
        return self._locks.setdefault(repo.common_dir, asyncio.Lock())
