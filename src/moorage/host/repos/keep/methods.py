"""The three methods of Keep: commit only, commit and merge, or commit and open a pull request.

Each checks what it can before it commits, so that a refusal leaves the worktree as it was.
"""

from moorage.host.repos.git.locations import RepoFolders
from moorage.host.repos.keep.commit import commit_all, conflict_error
from moorage.host.repos.keep.merge import find_merge_target, merge_into
from moorage.host.repos.keep.plan import plan_keep
from moorage.host.repos.pull_requests.create import create_pull_request, find_pull_request_target
from moorage.host.repos.trees.store import TreeStore
from moorage.host.repos.worktrees.listing import current_worktree
from moorage.protocol.checkouts import KeepCheckout
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import Kept


async def keep_worktree(store: TreeStore, call: KeepCheckout) -> Kept:
    repo = store.repo
    worktree = (await current_worktree(repo)).worktree
    if worktree.branch is None:
        raise MoorageError("conflict", f"{worktree.path} is on no branch; `git switch -c NAME`")
    if call.how == "commit":
        return Kept(commit=await commit_all(repo, call.message))
    if call.how == "pull_request":
        return await _keep_as_pull_request(repo, call, worktree.branch, call.into or worktree.base)
    return await _keep_by_merging(store, call, worktree.branch)


async def _keep_by_merging(store: TreeStore, call: KeepCheckout, branch: str) -> Kept:
    repo = store.repo
    planned = await plan_keep(store, call.into)
    target = await find_merge_target(repo, planned.into, branch)
    if target is None:
        raise MoorageError("invalid", f"{branch} has no base; name a branch to merge into")
    if planned.conflicts:
        raise conflict_error(f"{branch} conflicts with {target.branch} in", planned.conflicts)
    if planned.in_the_way:
        raise conflict_error(f"{target.worktree} has uncommitted work in", planned.in_the_way)
    commit = await commit_all(repo, call.message)
    try:
        await merge_into(repo.top, branch, commit, target)
    except MoorageError as error:
        cause = f"the work is committed on {branch}, but not merged: {error.message}"
        raise MoorageError(error.code, cause) from None
    return Kept(commit=commit, merged_into=target.branch)


async def _keep_as_pull_request(
    repo: RepoFolders, call: KeepCheckout, branch: str, base: str | None
) -> Kept:
    target = await find_pull_request_target(repo.top, branch, base)
    commit = await commit_all(repo, call.message)
    try:
        url = await create_pull_request(repo.top, branch, target, call.message)
    except MoorageError as error:
        cause = f"the work is committed on {branch}, but has no pull request: {error.message}"
        raise MoorageError(error.code, cause) from None
    return Kept(commit=commit, pull_request=url)
