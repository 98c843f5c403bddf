"""Decides which folders to watch for a worktree, and which changes in them affect its status."""

import contextlib
import os

from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.git.status import WorktreeStatus

MAX_REF_FOLDERS = 200


def git_folders(repo: RepoFolders) -> list[str]:
    """The folders that hold the worktree's HEAD, index and refs. Blocks."""
    git_dir, common = str(repo.git_dir), str(repo.common_dir)
    refs, _ = folders_under(f"{common}/refs", frozenset(), MAX_REF_FOLDERS)
    tables = (f"{folder}/reftable" for folder in (git_dir, common))
    return list(dict.fromkeys((git_dir, common, *tables, *refs)))


def list_folders(repo: RepoFolders) -> list[str]:
    """The folders that say which worktrees there are, and where their branches point. Blocks."""
    own = repo.common_dir / "worktrees"
    return [*git_folders(repo), str(own), *map(str, own.glob("*/"))]


def affects_list(name: str) -> bool:
    """Whether a change to a file of this name, in one of `list_folders`, can change the list."""
    return name not in ("index", "FETCH_HEAD", "COMMIT_EDITMSG") and not name.endswith(".lock")


def folders_under(root: str, ignored: frozenset[str], limit: int) -> tuple[list[str], bool]:
    """Up to `limit` folders, shallowest first, and whether that is all of them. Blocks.

    Ignored folders and nested repositories are left out.
    """
    found = [root]
    for folder in found:
        if len(found) > limit:
            break
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            found += [
                entry.path
                for entry in entries
                if entry.is_dir(follow_symlinks=False)
                and entry.name != ".git"
                and entry.path not in ignored
                and not os.path.lexists(f"{entry.path}/.git")
            ]
    return found[:limit], len(found) <= limit


def affects_status(repo: RepoFolders, status: WorktreeStatus, path: str) -> bool:
    """Whether a change to `path`, in a git directory, can change this worktree's status."""
    folder, _, name = path.rpartition("/")
    if ref := path.partition(f"{repo.common_dir}/refs/")[2]:
        short = ref.partition("/")[2]
        return short in (status.branch, status.upstream) or is_remote_branch(repo, status, path)
    if folder == str(repo.git_dir) and name in ("HEAD", "index"):
        return True
    return name in ("packed-refs", "config", "tables.list")


def is_remote_branch(repo: RepoFolders, status: WorktreeStatus, path: str) -> bool:
    """Whether `path` is the ref of a remote's copy of the branch, which a push or fetch moves."""
    remote = path.partition(f"{repo.common_dir}/refs/remotes/")[2]
    return bool(remote) and (remote == status.upstream or remote.partition("/")[2] == status.branch)
