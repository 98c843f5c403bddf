"""Works out what Keep would do, by a trial merge that changes nothing in the repository."""

import asyncio
import os
import shutil

from moorage.host.repos.git.locations import exists_in_worktree, repo_folders
from moorage.host.repos.git.refs import contains_commit, push_remote
from moorage.host.repos.git.running import MOORAGE_IDENTITY, read_git
from moorage.host.repos.git.status import read_status, summarize_names
from moorage.host.repos.keep.merge import MergeTarget, find_merge_target, merge_trees
from moorage.host.repos.trees.store import TreeStore
from moorage.host.repos.worktrees.listing import current_worktree
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import KeepPlan


async def plan_keep(store: TreeStore, into: str | None) -> KeepPlan:
    """The trial merge writes its objects to `store`, and includes uncommitted files."""
    repo = store.repo
    worktree, _, head = await current_worktree(repo)
    status = await read_status(repo)
    target = await find_merge_target(repo, into or worktree.base, worktree.branch)
    if into and target is None:
        raise MoorageError("not_found", f"there is no other local branch named {into[:80]!r}")
    commits, conflicts, blocked = 0, list[bytes](), list[bytes]()
    if target and head:
        counting = ("rev-list", "--count", f"{target.tip}..{head}", "--")
        commits = int((await read_git(repo.top, *counting)).text)
        trial = ("commit-tree", await store.snapshot(), "-p", head, "-m", "trial")
        result = (await store.git(*trial, env=MOORAGE_IDENTITY)).text
        if not await contains_commit(repo.top, head, target.tip):
            result, conflicts = await merge_trees(store.git, target.tip, result)
        blocked = await _uncommitted_in_the_way(store, target, result)
    return KeepPlan(
        branch=worktree.branch,
        into=target.branch if target else None,
        uncommitted=summarize_names(status.changed),
        commits=commits,
        conflicts=summarize_names(conflicts),
        in_the_way=summarize_names(blocked),
        pull_request=bool(await push_remote(repo.top, worktree.branch) and shutil.which("gh")),
    )


async def _uncommitted_in_the_way(
    store: TreeStore, target: MergeTarget, result: str
) -> list[bytes]:
    """The uncommitted files in the target's worktree that would block the merge to `result`."""
    if target.worktree is None:
        return []
    target_repo = await repo_folders(target.worktree)
    listing = ("diff-tree", "-r", "-z", "--name-status", "--no-renames", target.tip, result)
    fields = (await store.git(*listing)).fields
    status = await read_status(target_repo)
    dirty = set(status.changed)

    def blocks(change: bytes, name: bytes) -> bool:
        is_folder = (target_repo.top / os.fsdecode(name)).is_dir()
        return name in dirty or (
            change == b"A" and exists_in_worktree(target_repo, name) and not is_folder
        )

    changes = zip(fields[::2], fields[1::2], strict=True)
    return status.unmerged + await asyncio.to_thread(
        lambda: [name for change, name in changes if blocks(change, name)]
    )
