"""Commits everything in a worktree, with the user's hooks and signing."""

import os
from pathlib import Path

from moorage.host.file_names import shown_name
from moorage.host.repos.git.index import copied_index, restore_index
from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.git.refs import resolve_commit
from moorage.host.repos.git.running import change_git
from moorage.host.repos.git.status import read_status, summarize_names
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import some_of


def conflict_error(cause: str, names: tuple[str, ...]) -> MoorageError:
    """The error for files that stop Keep before it has changed anything."""
    return MoorageError("conflict", f"{cause} {some_of(names)}; nothing was changed")


async def commit_all(repo: RepoFolders, message: str) -> str:
    """Commit any changes, except nested repositories, and return the id of HEAD."""
    top, status = repo.top, await read_status(repo)
    if status.unmerged:
        raise conflict_error("a conflict is not resolved in", summarize_names(status.unmerged))
    if status.changed:
        if not message.strip():
            raise MoorageError("invalid", "there are files to commit; give a message")
        exclusions = (f":(exclude,literal){os.fsdecode(name)}" for name in status.untracked_folders)
        async with copied_index(repo) as env:
            try:
                await change_git(top, "add", "--all", "--", ".", *exclusions)
                committing = ("commit", "--quiet", "--cleanup=whitespace", "--file=-")
                await change_git(top, *committing, stdin=message.encode())
            except MoorageError:  # For example, a hook refused. Undo the staging.
                restore_index(Path(env["GIT_INDEX_FILE"]), repo.git_dir / "index")
                raise
    if (head := await resolve_commit(top, "HEAD")) is None:
        raise MoorageError("conflict", f"there is nothing to commit in {shown_name(top)}")
    return head
