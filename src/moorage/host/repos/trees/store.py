"""Records a worktree's files as a git tree, without changing the repository.

Git works on a copy of the index. It writes new objects into a folder of ours, the tree store, and
reads the repository's objects as alternates. The user's index, refs and objects stay as they are.
"""

import asyncio
import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from moorage.host.file_names import shown_name
from moorage.host.programs import ProgramOutput
from moorage.host.repos.git.index import copied_index
from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.git.running import read_git
from moorage.protocol.errors import MoorageError

MAX_CHANGED_FILES = 50_000
# A file beyond these limits is recorded as a placeholder: a blob with its size and mtime.
MAX_RECORDED_FILE_BYTES = 8 << 20
MAX_RECORDED_BYTES = 128 << 20
RECORDING_SECONDS = 120.0

# The start of a temporary store's folder name.
TEMPORARY_PREFIX = "passing-"
# Inside a store, holds an empty file named after each placeholder's object id.
_PLACEHOLDERS_FOLDER = "stand-ins"
_PATHS_FROM_STDIN = ("--pathspec-from-file=-", "--pathspec-file-nul")


class TreeStore:
    """A folder of git objects that extends those of one repository."""

    def __init__(self, folder: Path, repo: RepoFolders) -> None:
        self.folder = folder
        self.repo = repo
        alternates = re.sub(r'(["\\])', r"\\\1", str(repo.common_dir / "objects"))
        self.env = {
            "GIT_OBJECT_DIRECTORY": str(folder / "objects"),
            # Quoted, because git splits this variable at colons.
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{alternates}"',
        }

    def create(self) -> "TreeStore":
        try:
            for name in ("objects", _PLACEHOLDERS_FOLDER):
                (self.folder / name).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise MoorageError("failed", f"cannot make {self.folder}: {error.strerror}") from None
        return self

    async def git(self, *args: str, **options: Any) -> ProgramOutput:
        """`read_git` in the worktree, with new objects going to this store."""
        env = self.env | options.pop("env", {})
        return await read_git(self.repo.top, *args, env=env, **options)

    async def empty_tree(self) -> str:
        return (await self.git("mktree", stdin=b"")).text

    def placeholders(self) -> set[str]:
        """The ids of the blobs that stand in for files too large to record."""
        return {path.name for path in (self.folder / _PLACEHOLDERS_FOLDER).iterdir()}

    async def record(self) -> str:
        """Record every file that git does not ignore, and return the tree's id."""
        async with copied_index(self.repo) as env:
            options = {"env": env, "timeout": RECORDING_SECONDS}
            listing = ("ls-files", "-z", "--modified", "--others", "--exclude-standard")
            names = set((await self.git(*listing, **options)).fields)
            if len(names) > MAX_CHANGED_FILES:
                raise MoorageError(
                    "limit",
                    f"{shown_name(self.repo.top)} has over {MAX_CHANGED_FILES:,} changed files; "
                    "add the generated ones to .gitignore",
                )
            large = await asyncio.to_thread(_too_large, self.repo.top, names)
            if names:
                wanted = b".\0" + b"".join(b":(exclude,literal)%s\0" % name for name in large)
                adding = ("add", "--all", "--ignore-errors", *_PATHS_FROM_STDIN)
                await self.git(*adding, stdin=wanted, ok=(0, 1), **options)
            if large:
                entries = zip(
                    await self._write_placeholders(list(large.values())), large, strict=True
                )
                lines = b"".join(b"100644 %s\t%s\0" % entry for entry in entries)
                await self.git("update-index", "-z", "--index-info", stdin=lines, **options)
            return (await self.git("write-tree", **options)).text

    async def _write_placeholders(self, descriptions: list[str]) -> list[bytes]:
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, str(number)) for number in range(len(descriptions))]
            for path, description in zip(paths, descriptions, strict=True):
                path.write_text(f"\0A file too large to record: {description}")
            hashing = ("hash-object", "-w", "--no-filters", "--stdin-paths")
            made = await self.git(*hashing, stdin=b"\n".join(map(bytes, paths)))
        for name in made.text.split():
            (self.folder / _PLACEHOLDERS_FOLDER / name).touch()
        return made.stdout.split()


@contextlib.asynccontextmanager
async def temporary_store(parent: Path, repo: RepoFolders) -> AsyncIterator[TreeStore]:
    """A store that is deleted after use."""
    store = TreeStore(parent / f"{TEMPORARY_PREFIX}{os.urandom(8).hex()}", repo)
    try:
        yield store.create()
    finally:
        await asyncio.to_thread(shutil.rmtree, store.folder, ignore_errors=True)


def _too_large(top: Path, names: set[bytes]) -> dict[bytes, str]:
    """The files that get a placeholder, each with its description. Small files are kept first."""
    found = []
    for name in names:
        with contextlib.suppress(OSError):
            status = (top / os.fsdecode(name)).lstat()
            found.append((status.st_size, name, status.st_mtime_ns))
    large, total = {}, 0
    for size, name, changed_at in sorted(found):
        total += size
        if not name.endswith(b"/") and (
            size > MAX_RECORDED_FILE_BYTES or total > MAX_RECORDED_BYTES
        ):
            large[name] = f"{size} bytes, changed at {changed_at}"
    return large
