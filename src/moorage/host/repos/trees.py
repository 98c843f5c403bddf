"""Recording a worktree's files as a tree, while leaving the repository as it is.

Git works on a copy of the index, and writes new objects into a store of ours that borrows the
repository's own. So no index, ref, stash or object of the user's changes.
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

from moorage.host.repos.process import Output
from moorage.host.repos.repository import Checkout, shown
from moorage.host.repos.running import read_git
from moorage.protocol.errors import MoorageError

MAX_CHANGED_FILES = 50_000
# A file beyond these is not copied. A stand-in says that it is there, and when it changed.
MAX_RECORDED_FILE_BYTES = 8 << 20
MAX_RECORDED_BYTES = 128 << 20
RECORDING_SECONDS = 120.0


class Store:
    def __init__(self, folder: Path, checkout: Checkout) -> None:
        self.folder = folder
        self.checkout = checkout
        borrowed = re.sub(r'(["\\])', r"\\\1", str(checkout.common_dir / "objects"))
        self.env = {
            "GIT_OBJECT_DIRECTORY": str(folder / "objects"),
            # Quoted, or a colon would split it.
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": f'"{borrowed}"',
        }

    def create(self) -> "Store":
        try:
            for name in ("objects", "stand-ins"):
                (self.folder / name).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise MoorageError("failed", f"cannot make {self.folder}: {error.strerror}") from None
        return self

    async def git(self, *args: str, **options: Any) -> Output:
        env = self.env | options.pop("env", {})
        return await read_git(self.checkout.top, *args, env=env, **options)

    async def empty_tree(self) -> str:
        return (await self.git("mktree", stdin=b"")).text

    def stand_ins(self) -> set[str]:
        return {path.name for path in (self.folder / "stand-ins").iterdir()}

    async def record(self) -> str:
        """The tree of all files that git does not ignore."""
        async with copied_index(self.checkout) as env:
            options = {"env": env, "timeout": RECORDING_SECONDS}
            listing = ("ls-files", "-z", "--modified", "--others", "--exclude-standard")
            names = set((await self.git(*listing, **options)).fields)
            if len(names) > MAX_CHANGED_FILES:
                raise MoorageError(
                    "limit",
                    f"{shown(self.checkout.top)} has over {MAX_CHANGED_FILES:,} changed files; "
                    "add the generated ones to .gitignore",
                )
            large = await asyncio.to_thread(_too_large, self.checkout.top, names)
            if names:
                wanted = b".\0" + b"".join(b":(exclude,literal)%s\0" % name for name in large)
                adding = ("add", "--all", "--ignore-errors", *PATHS_FROM_INPUT)
                await self.git(*adding, stdin=wanted, ok=(0, 1), **options)
            if large:
                entries = zip(await self._stand_in(list(large.values())), large, strict=True)
                lines = b"".join(b"100644 %s\t%s\0" % entry for entry in entries)
                await self.git("update-index", "-z", "--index-info", stdin=lines, **options)
            return (await self.git("write-tree", **options)).text

    async def _stand_in(self, stamps: list[str]) -> list[bytes]:
        with tempfile.TemporaryDirectory() as folder:
            paths = [Path(folder, str(number)) for number in range(len(stamps))]
            for path, stamp in zip(paths, stamps, strict=True):
                path.write_text(f"\0A file too large to record: {stamp}")
            hashing = ("hash-object", "-w", "--no-filters", "--stdin-paths")
            made = await self.git(*hashing, stdin=b"\n".join(map(bytes, paths)))
        for name in made.text.split():
            (self.folder / "stand-ins" / name).touch()
        return made.stdout.split()


PATHS_FROM_INPUT = ("--pathspec-from-file=-", "--pathspec-file-nul")


@contextlib.asynccontextmanager
async def copied_index(checkout: Checkout) -> AsyncIterator[dict[str, str]]:
    """The environment in which git uses a copy of the worktree's index."""
    with tempfile.TemporaryDirectory(prefix="moorage-index-") as folder:
        copy = Path(folder, "index")
        with contextlib.suppress(FileNotFoundError):
            # With its time, by which git knows the files that changed just as it was written.
            await asyncio.to_thread(shutil.copy2, checkout.git_dir / "index", copy)
        yield {"GIT_INDEX_FILE": str(copy)}


@contextlib.asynccontextmanager
async def passing_store(parent: Path, checkout: Checkout) -> AsyncIterator[Store]:
    """A store that is deleted after use."""
    store = Store(parent / f"passing-{os.urandom(8).hex()}", checkout)
    try:
        yield store.create()
    finally:
        await asyncio.to_thread(shutil.rmtree, store.folder, ignore_errors=True)


def _too_large(top: Path, names: set[bytes]) -> dict[bytes, str]:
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
