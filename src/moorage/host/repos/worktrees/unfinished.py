"""Notes each worktree before it is made, so that a failed or interrupted one can be taken back.

The hub knows which attempts it never saw the end of, and asks for those to be undone.
"""

import asyncio
import contextlib
import os
import signal
from collections.abc import Sequence
from pathlib import Path

import msgspec
import psutil
from msgspec import Struct

from moorage.home.files import write_atomically
from moorage.host.repos.git.locations import repo_folders, worktree_folders
from moorage.host.repos.git.refs import LOCAL_REFS, resolve_commit
from moorage.host.repos.git.running import change_git
from moorage.host.repos.git.status import read_status
from moorage.host.repos.trees.store import check_name
from moorage.host.repos.worktrees.listing import list_worktrees
from moorage.host.repos.worktrees.remove import delete_worktree
from moorage.protocol.errors import MoorageError

MAX_NOTES = 100
GIT_EXIT_SECONDS = 5.0


class Attempt(Struct, kw_only=True):
    """The paths are bytes, since they need not be UTF-8."""

    main: bytes
    folder: bytes
    new_branch: str | None
    commit: str
    version: int = 1


class AttemptNotes:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def write(self, name: str, attempt: Attempt) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            notes = sorted(self._folder.iterdir(), key=lambda note: note.stat().st_mtime)
            for old in notes[:-MAX_NOTES]:
                old.unlink()
            write_atomically(self._folder / check_name(name), msgspec.json.encode(attempt))
        except OSError as error:
            cause = f"cannot write to {self._folder}: {error.strerror}"
            raise MoorageError("failed", cause) from None

    def read(self, name: str) -> Attempt | None:
        with contextlib.suppress(OSError, msgspec.MsgspecError):
            return msgspec.json.decode((self._folder / check_name(name)).read_bytes(), type=Attempt)
        return None

    def delete(self, name: str) -> None:
        (self._folder / check_name(name)).unlink(missing_ok=True)


async def undo(attempt: Attempt, folders_in_use: Sequence[str]) -> None:
    """Delete the worktree and its new branch, unless somebody has begun to work in it."""
    main, folder = Path(os.fsdecode(attempt.main)), Path(os.fsdecode(attempt.folder))
    if any(Path(each).is_relative_to(folder) for each in folders_in_use):
        return
    await asyncio.to_thread(_end_orphaned_git, folder)
    listed = await list_worktrees(await repo_folders(main))
    if entry := next((each for each in listed if each.folder == folder), None):
        repo = None if entry.worktree.missing else await worktree_folders(folder)
        # Git writes the index when the checkout is complete.
        complete = repo and repo.top == folder and (repo.git_dir / "index").exists()
        if repo and complete and (entry.head != attempt.commit or (await read_status(repo)).dirty):
            return
        await delete_worktree(main, folder, even_if_locked=True)
    branch = attempt.new_branch
    if branch and await resolve_commit(main, LOCAL_REFS + branch) == attempt.commit:
        await change_git(main, "branch", "--quiet", "-D", "--", branch)


def _end_orphaned_git(folder: Path) -> None:
    """End the git that a killed host left making `folder`. It leads a process group of its own."""
    orphans = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError, SystemError):
            if process.name() == "git" and os.getsid(process.pid) == process.pid:
                words = process.cmdline() or [""]  # An exiting process has no command line.
                adds = words[1:3] == ["worktree", "add"] and str(folder) in words
                if adds or words[-1].startswith(f":(literal){folder}/"):
                    os.killpg(process.pid, signal.SIGTERM)
                    orphans.append(process)
    psutil.wait_procs(orphans, timeout=GIT_EXIT_SECONDS)
