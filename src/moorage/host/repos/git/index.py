"""Copies and restores a worktree's index, so that the user's staged changes are not disturbed."""

import asyncio
import contextlib
import shutil
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from moorage.host.repos.git.locations import RepoFolders


@contextlib.asynccontextmanager
async def copied_index(repo: RepoFolders) -> AsyncIterator[dict[str, str]]:
    """Yield the variables that make git use a temporary copy of the worktree's index."""
    with tempfile.TemporaryDirectory(prefix="moorage-index-") as folder:
        copy = Path(folder, "index")
        with contextlib.suppress(FileNotFoundError):
            # Keep the index's mtime. Git compares it with each file's, to catch a file that
            # changed in the same instant as the index was written.
            await asyncio.to_thread(shutil.copy2, repo.git_dir / "index", copy)
        yield {"GIT_INDEX_FILE": str(copy)}


def restore_index(copy: Path, index: Path) -> None:
    """Put `copy` back as the index, under git's own lock. No copy means there was no index."""
    lock = index.with_name("index.lock")
    try:
        lock.touch(exist_ok=False)
    except FileExistsError:
        return  # Another git process is writing the index.
    if copy.exists():
        shutil.copy2(copy, lock)
        lock.replace(index)
    else:
        index.unlink(missing_ok=True)
        lock.unlink()
