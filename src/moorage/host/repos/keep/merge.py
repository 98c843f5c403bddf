"""Merges a commit into a target branch.

The merge is computed outside every worktree, and the branch is then fast-forwarded to it. So a
conflict is known before anything has changed, and no merge is ever left half done.
"""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from moorage.host.programs import ProgramOutput
from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.git.refs import LOCAL_REFS, contains_commit, resolve_commit, without_remote
from moorage.host.repos.git.running import change_git, read_git
from moorage.host.repos.git.status import summarize_names
from moorage.host.repos.worktrees.listing import list_worktrees
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import some_of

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


async def merge_into(top: Path, branch: str, commit: str, target: MergeTarget) -> None:
    """Merge `commit`, the tip of `branch`. A merge commit is made only if one is needed."""
    if await contains_commit(top, target.tip, commit):
        return
    if not await contains_commit(top, commit, target.tip):
        tree, conflicts = await merge_trees(partial(change_git, top), target.tip, commit)
        if conflicts:
            raise MoorageError("conflict", f"it conflicts in {some_of(summarize_names(conflicts))}")
        signing = await read_git(top, "config", "--type=bool", "commit.gpgSign", ok=(0, 1))
        options = ["-p", target.tip, "-p", commit, "-m", f"Merge branch '{branch}'"]
        options += ["--gpg-sign"] if signing.text == "true" else []
        commit = (await change_git(top, "commit-tree", *options, tree)).text
    if target.worktree is None:
        # A fetch from the repository itself moves the branch only if that is a fast-forward.
        refspec = f"{commit}:{LOCAL_REFS}{target.branch}"
        await change_git(top, "fetch", "--quiet", "--no-write-fetch-head", ".", refspec)
    else:
        options = ["--quiet", "--ff-only", "--no-autostash", "--no-overwrite-ignore"]
        await change_git(target.worktree, "merge", *options, commit)
