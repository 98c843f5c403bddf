"""Lists a repository's worktrees, each with its branch and the base that it was made from."""

import asyncio
import os
from pathlib import Path
from typing import NamedTuple

from moorage.host.file_names import shown_name
from moorage.host.repos.git.locations import RepoFolders, real_path, repo_folders
from moorage.host.repos.git.refs import LOCAL_REFS
from moorage.host.repos.git.running import read_git
from moorage.host.threads import is_folder
from moorage.protocol.checkouts import RepoLocation
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import Worktree

# The git config key for a branch's base. It is under `branch.NAME`, so git renames and deletes it
# with the branch.
BASE_KEY = "moorage-base"


class ListedWorktree(NamedTuple):
    worktree: Worktree  # As clients see it.
    folder: Path  # The real folder. `worktree.path` differs from it if a name is not UTF-8.
    head: str | None  # None before the first commit.


async def list_worktrees(repo: RepoFolders) -> list[ListedWorktree]:
    """Every worktree of the repository, the main one first."""
    listing = await read_git(repo.top, "worktree", "list", "--porcelain", "-z", ok=(0, 129))
    if listing.code:  # Git before 2.36 has no `-z` here.
        lines = (await read_git(repo.top, "worktree", "list", "--porcelain")).stdout
        listing = listing._replace(stdout=lines.replace(b"\n", b"\0"))
    pattern = rf"^branch\..*\.{BASE_KEY}$"
    stored = await read_git(repo.top, "config", "-z", "--get-regexp", pattern, ok=(0, 1))
    bases = dict(shown_name(field).partition("\n")[::2] for field in stored.fields)
    # For a submodule, git lists the folder under `.git/modules` in place of the main worktree.
    main = repo.top if repo.git_dir == repo.common_dir else None
    is_bare = b"bare" in listing.stdout.partition(b"\0\0")[0].split(b"\0")
    default = await head_branch(repo.common_dir) if is_bare else None
    return await asyncio.to_thread(_parse_worktrees, listing.stdout, bases, main, default)


async def head_branch(folder: Path) -> str | None:
    """The branch that is checked out in a worktree, or that a bare repository's HEAD names."""
    head = await read_git(folder, "symbolic-ref", "--quiet", "HEAD", ok=(0, 1, 128))
    return head.text.removeprefix(LOCAL_REFS) or None


def _parse_worktrees(
    listing: bytes, bases: dict[str, str], main: Path | None, default: str | None
) -> list[ListedWorktree]:
    """Where no base is stored, it is the main worktree's branch, or else `default`."""
    found: list[ListedWorktree] = []
    for record in filter(None, listing.split(b"\0\0")):
        fields = dict(os.fsdecode(line).partition(" ")[::2] for line in record.split(b"\0"))
        folder = main if main and not found else Path(os.path.realpath(fields["worktree"]))
        branch = shown_name(fields.get("branch", "")).removeprefix(LOCAL_REFS) or None
        base = bases.get(f"branch.{branch}.{BASE_KEY}")
        base = base or ((found[0].worktree.branch or default) if found else None)
        worktree = Worktree(
            path=shown_name(folder),
            branch=branch,
            base=None if base == branch else base,
            main=not found,
            locked="locked" in fields,
            bare="bare" in fields,
            missing=not os.path.isdir(folder),  # noqa: PTH112 - pathlib raises if access is denied.
        )
        head = fields.get("HEAD", "")
        found.append(ListedWorktree(worktree, folder, head if head.strip("0") else None))
    return found


async def current_worktree(repo: RepoFolders) -> ListedWorktree:
    """The list's entry for the worktree at `repo.top`."""
    for listed in await list_worktrees(repo):
        if listed.folder == repo.top:
            return listed
    raise MoorageError(
        "conflict", f"git has lost track of {shown_name(repo.top)}; run `git worktree repair` in it"
    )


async def locate(path: str) -> RepoLocation:
    """The repository and the worktree that contain `path`, which may be in neither."""
    folder = await real_path(path)
    if not await is_folder(folder):
        raise MoorageError("not_found", f"there is no folder {shown_name(folder)}")
    try:
        repo = await repo_folders(folder)
    except MoorageError as error:
        if error.code != "not_found":
            raise
        return RepoLocation(folder=shown_name(folder), repo=shown_name(folder))
    worktrees = tuple(listed.worktree for listed in await list_worktrees(repo))
    here = next((w for w in worktrees if w.path == shown_name(repo.top)), None)
    return RepoLocation(
        folder=shown_name(folder), repo=worktrees[0].path, worktree=here, worktrees=worktrees
    )
