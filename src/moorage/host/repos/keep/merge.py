"""Finds the branch to merge into, and merges commits outside every worktree."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

from moorage.host.programs import ProgramOutput
from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.git.refs import LOCAL_REFS, resolve_commit, without_remote
from moorage.host.repos.git.running import MOORAGE_IDENTITY
from moorage.host.repos.trees.objects import ObjectFolder
from moorage.host.repos.worktrees.listing import list_worktrees
from moorage.protocol.errors import MoorageError

_MERGE_TREE = ("merge-tree", "--write-tree", "-z", "--name-only", "--no-messages")


class MergeTarget(NamedTuple):
    branch: str
    tip: str  # The commit that the branch points to.
    worktree: Path | None  # Where the branch is checked out, if anywhere.


async def find_merge_target(
    repo: RepoFolders, wanted: str | None, own: str | None
) -> MergeTarget | None:
    """The local branch `wanted`, or None if it is missing or is `own`, the branch being merged.

    A name such as `origin/main` stands for the local `main`.
    """
    for branch in (wanted, await without_remote(repo.top, wanted)) if wanted else ():
        if branch != own and (tip := await resolve_commit(repo.top, LOCAL_REFS + branch)):
            present = (each for each in await list_worktrees(repo) if not each.worktree.missing)
            folders = (each.folder for each in present if each.worktree.branch == branch)
            return MergeTarget(branch, tip, next(folders, None))
    return None


async def merge_trees(
    git: Callable[..., Awaitable[ProgramOutput]], ours: str, theirs: str
) -> tuple[str, list[bytes]]:
    """Merge two commits by running `git`. Returns the merged tree and the files that conflict."""
    merged = await git(*_MERGE_TREE, ours, theirs, ok=(0, 1, 128, 129))
    if b"usage:" in merged.stderr + merged.stdout[:6] or b"--write-tree" in merged.stderr:
        raise MoorageError("version", "merging needs git 2.38 or later; upgrade git")
    if not merged.fields:
        raise MoorageError("failed", f"git cannot merge them: {merged.error_summary}")
    tree, *conflicts = filter(None, merged.fields)
    return tree.decode(), conflicts or ([b"(a renamed folder)"] if merged.code else [])


async def trial_commit(store: ObjectFolder, tree: str, *parents: str) -> str:
    """A commit that exists only in our store, for a merge to start from."""
    options = [word for parent in parents for word in ("-p", parent)]
    args = ("commit-tree", "--no-gpg-sign", *options, "-m", "trial", tree)
    return (await store.git(*args, env=MOORAGE_IDENTITY)).text
