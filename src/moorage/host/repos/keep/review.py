"""Finds what a worktree's review compares, and checks that it is still what was shown."""

import asyncio
import re
from typing import NamedTuple

from moorage.host.repos.git.refs import merge_heads
from moorage.host.repos.git.status import summarize_names
from moorage.host.repos.keep.fork import ForkPoint, find_fork
from moorage.host.repos.keep.merge import MergeTarget, find_merge_target
from moorage.host.repos.keep.run_changes import separate_run
from moorage.host.repos.trees.entries import changed_entries
from moorage.host.repos.trees.store import TreeStore
from moorage.host.repos.worktrees.listing import current_worktree
from moorage.protocol.checkouts import RunTrees
from moorage.protocol.errors import MoorageError
from moorage.protocol.keeping import TREE_CHANGED
from moorage.protocol.projects import Worktree, some_of


class ReviewState(NamedTuple):
    """The review is the change from `fork.tree` to `tree`."""

    worktree: Worktree
    heads: tuple[str, ...]  # HEAD, and the other side of a merge in progress.
    head_tree: str
    target: MergeTarget | None
    fork: ForkPoint
    tree: str
    # These two are as in `SeparatedRun`, if other uncommitted work was left out of `tree`.
    mixed: list[bytes]
    without_run: str | None


async def read_review(store: TreeStore, into: str | None, run: RunTrees | None) -> ReviewState:
    repo = store.repo
    worktree, _, head = await current_worktree(repo)
    target = await find_merge_target(repo, into or worktree.base, worktree.branch)
    if into and target is None:
        raise MoorageError("not_found", f"there is no other local branch named {into[:80]!r}")
    heads = (head, *await asyncio.to_thread(merge_heads, repo)) if head else ()
    tree, mixed, without_run = await store.snapshot(), list[bytes](), None
    if head:
        head_tree = (await store.git("rev-parse", f"{head}^{{tree}}")).text
    else:
        head_tree = await store.empty_tree()
    if run:
        after = run.after or tree
        tree, mixed, without_run = await separate_run(store, run.before, after, tree, head_tree)
    fork = await find_fork(store, worktree, heads, target)
    return ReviewState(worktree, heads, head_tree, target, fork, tree, mixed, without_run)


def check_tree_id(name: str) -> str:
    if not re.fullmatch(r"[0-9a-f]{7,64}", name):
        raise MoorageError(
            "invalid", f"{name[:80]!r} is not a tree's id; `moorage worktree diff` prints one"
        )
    return name


async def require_as_shown(
    store: TreeStore, review: ReviewState, tree: str | None, base: str | None
) -> None:
    """Raise unless the review has this `tree` and this `base`. None matches anything."""
    if tree is not None and not review.tree.startswith(check_tree_id(tree)):
        try:
            names = summarize_names(await changed_entries(store, tree, review.tree))
            difference = f"has changed since it was shown, in {some_of(names)}"
        except MoorageError:
            difference = f"does not have the tree {tree[:12]}"
    elif base is not None and not review.fork.tree.startswith(check_tree_id(base)):
        difference = "is now compared with another commit than when it was shown"
    else:
        return
    name = review.worktree.branch or review.worktree.path
    raise MoorageError("conflict", f"{name} {difference}; nothing was changed", cause=TREE_CHANGED)
