"""Works out what Keep would do, by a trial merge that changes nothing in the repository."""

import asyncio
import os
from collections.abc import Sequence
from typing import NamedTuple

from moorage.host.file_names import shown_name
from moorage.host.repos.git.locations import exists_in_worktree, repo_folders
from moorage.host.repos.git.refs import (
    LOCAL_REFS,
    MAX_BRANCHES,
    branch_refs,
    push_remote,
    resolve_commit,
)
from moorage.host.repos.git.status import read_status, summarize_names
from moorage.host.repos.keep.history import BranchHistory, read_history
from moorage.host.repos.keep.markers import files_with_markers
from moorage.host.repos.keep.merge import MergeTarget, merge_trees, trial_commit
from moorage.host.repos.keep.messages import default_message
from moorage.host.repos.keep.review import ReviewState, read_review, require_as_shown
from moorage.host.repos.keep.selection import Selection, select
from moorage.host.repos.trees.entries import changed_entries, entries_around
from moorage.host.repos.trees.store import TreeStore
from moorage.host.repos.worktrees.targets import find_upstream
from moorage.host.user_environment import user_environment
from moorage.protocol.checkouts import KeepContext
from moorage.protocol.keeping import KeepChoice
from moorage.protocol.projects import KeepPlan


class KeptWork(NamedTuple):
    """The chosen part of a review, and the commit on the branch that is to hold it."""

    review: ReviewState
    selection: Selection
    parents: tuple[str, ...]
    rewrites: bool  # That commit replaces the branch's commits since the fork point.
    squash: bool  # The target gets one commit, and no merge commit.
    uncommitted: list[bytes]
    only_in_history: list[bytes]
    conflict_markers: list[bytes]
    message: str

    @property
    def needs_commit(self) -> bool:
        return self.rewrites or bool(self.uncommitted) or len(self.parents) > 1


class TrialMerge(NamedTuple):
    tree: str  # Meaningless if there are conflicts.
    conflicts: list[bytes]
    fast_forward: bool


async def choose_work(
    store: TreeStore, into: str | None, choice: KeepChoice, context: KeepContext, message: str = ""
) -> KeptWork:
    review = await read_review(store, into, context.run)
    await require_as_shown(store, review, choice.expect, choice.expect_base)
    selection = await select(store, review.fork.tree, review.tree, choice.only, choice.leave_out)
    history = await read_history(store.repo.top, review)
    unseen = history.added - (await entries_around(store, review.tree, history.added)).keys()
    # A file that is left out may be in the commits under a name that it no longer has.
    holds_left_out = bool(selection.left and (unseen or selection.left & history.paths))
    hides = holds_left_out or history.holds_discarded
    squash = choice.squash or review.fork.squashed
    uncommitted = list(await changed_entries(store, review.head_tree, selection.tree))
    one_already = history.commits == 1 and not uncommitted and not message.strip()
    rewrites = bool(history.commits and selection.kept and (squash or hides) and not one_already)
    files = selection.kept if rewrites or not uncommitted else uncommitted
    return KeptWork(
        review=review,
        selection=selection,
        parents=review.fork.commits if rewrites else review.heads,
        rewrites=rewrites,
        squash=squash or hides,
        uncommitted=uncommitted,
        only_in_history=list(unseen),
        conflict_markers=await files_with_markers(store, review.fork.tree, selection.tree),
        message=message.strip()
        or _message(sorted(files), context, history if rewrites or not uncommitted else None),
    )


def _message(files: Sequence[bytes], context: KeepContext, replaced: BranchHistory | None) -> str:
    names = [shown_name(name) for name in files]
    commits = replaced.messages if replaced else []
    return default_message(names, context.runs, commits) if names else "Merge"


async def try_merge(store: TreeStore, work: KeptWork, target: MergeTarget, tree: str) -> TrialMerge:
    """Merge `tree`, the kept work, with the target. New objects go to the store."""
    fork, ours = work.review.fork, target.tip
    missing = await store.git("rev-list", "-1", target.tip, "--not", *work.parents, "--")
    if not missing.text and not (work.squash and len(fork.commits) > 1):
        return TrialMerge(tree, [], fast_forward=True)
    if work.squash:
        # Commits with no history but the fork's tree make git take that as the merge base.
        base = await trial_commit(store, fork.tree)
        ours = await trial_commit(store, f"{target.tip}^{{tree}}", base)
        theirs = await trial_commit(store, tree, base)
    else:
        theirs = await trial_commit(store, tree, *work.parents)
    return TrialMerge(*await merge_trees(store.git, ours, theirs), fast_forward=False)


async def describe_plan(store: TreeStore, work: KeptWork) -> KeepPlan:
    top, review = store.repo.top, work.review
    target, branch = review.target, review.worktree.branch
    commits, upstream, trial, blocked = 0, 0, None, list[bytes]()
    if target and review.heads:
        commits = await _count_beyond(store, review.heads[:1], target.tip)
        trial = await try_merge(store, work, target, work.selection.tree)
        blocked = await uncommitted_in_the_way(store, target, trial.tree)
        if trial.fast_forward or not work.squash:
            upstream = await _count_beyond(store, review.fork.commits, target.tip)
    local = (ref for ref in await branch_refs(top) if ref.startswith(LOCAL_REFS))
    names = [name for ref in local if (name := ref.removeprefix(LOCAL_REFS)) != branch]
    return KeepPlan(
        branch=branch,
        into=target.branch if target else None,
        uncommitted=summarize_names(work.uncommitted),
        commits=commits,
        conflicts=summarize_names(trial.conflicts if trial else ()),
        in_the_way=summarize_names(blocked),
        pull_request=bool(await push_remote(top, branch) and await user_environment.which("gh")),
        tree=review.tree,
        files=summarize_names(work.selection.kept),
        result=trial.tree if trial and not trial.conflicts else None,
        target_tip=target.tip if target else None,
        targets=tuple(names[:MAX_BRANCHES]),
        message=work.message,
        squash=work.squash,
        only_in_history=summarize_names(work.only_in_history),
        conflict_markers=summarize_names(work.conflict_markers),
        upstream_commits=upstream,
        unpushed_commits=await count_unpushed(store, review),
    )


async def count_unpushed(store: TreeStore, review: ReviewState) -> int:
    """The number of commits up to the fork point that the remote's copy of the target lacks."""
    top = store.repo.top
    upstream = await find_upstream(top, review.target.branch) if review.target else None
    pushed = await resolve_commit(top, upstream.ref) if upstream else None
    return await _count_beyond(store, review.fork.commits, pushed) if pushed else 0


async def _count_beyond(store: TreeStore, commits: Sequence[str], tip: str) -> int:
    return int((await store.git("rev-list", "--count", *commits, f"^{tip}", "--")).text)


async def uncommitted_in_the_way(store: TreeStore, target: MergeTarget, result: str) -> list[bytes]:
    """The uncommitted files in the target's worktree that would block the merge to `result`."""
    if target.worktree is None:
        return []
    target_repo = await repo_folders(target.worktree)
    changes = await changed_entries(store, target.tip, result)
    status = await read_status(target_repo)
    dirty = set(status.changed)

    def blocks(name: bytes, *, added: bool) -> bool:
        if (target_repo.top / os.fsdecode(name)).is_dir():
            return False  # Git leaves the checkout of a submodule alone.
        return name in dirty or (added and exists_in_worktree(target_repo, name))

    return status.unmerged + await asyncio.to_thread(
        lambda: [name for name, (old, _) in changes.items() if blocks(name, added=not old)]
    )
