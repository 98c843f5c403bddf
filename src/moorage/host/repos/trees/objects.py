"""Runs git on a folder of our own objects, which extends those of a repository.

Git writes new objects into our folder, and reads the repository's as alternates. So the user's
index, refs and objects stay as they are.
"""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from moorage.host.programs import ProgramOutput
from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.git.running import read_git

GIT_SECONDS = 120.0
MAX_OUTPUT_BYTES = 256 << 20


class ObjectInfo(NamedTuple):
    kind: str
    size: int


class ObjectFolder:
    """Our objects, as seen from one worktree. `borrowed` lists more folders of objects to read."""

    def __init__(self, folder: Path, repo: RepoFolders, borrowed: Iterable[Path] = ()) -> None:
        self.folder = folder
        self.repo = repo
        self.borrowed = borrowed

    @property
    def env(self) -> dict[str, str]:
        folders = (self.repo.common_dir / "objects", *self.borrowed)
        # Quoted, because git splits this variable at colons.
        quoted = ('"' + re.sub(r'(["\\])', r"\\\1", str(each)) + '"' for each in folders)
        return {
            "GIT_OBJECT_DIRECTORY": str(self.folder / "objects"),
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(quoted),
        }

    async def git(self, *args: str, **options: Any) -> ProgramOutput:
        """`read_git` in the worktree, with new objects going to our folder."""
        env = self.env | options.pop("env", {})
        options = {"timeout": GIT_SECONDS, "limit": MAX_OUTPUT_BYTES} | options
        return await read_git(self.repo.top, *args, env=env, **options)

    async def empty_tree(self) -> str:
        return (await self.git("mktree", stdin=b"")).text

    async def existing(self, names: Iterable[str]) -> dict[str, ObjectInfo]:
        """The kind and size of each of these objects that can be read."""
        if not (lines := as_lines(names)):
            return {}
        checked = await self.git("cat-file", "--batch-check", "--buffer", stdin=lines)
        rows = map(str.split, checked.text.splitlines())
        return {row[0]: ObjectInfo(row[1], int(row[2])) for row in rows if len(row) == 3}


def as_lines(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()
