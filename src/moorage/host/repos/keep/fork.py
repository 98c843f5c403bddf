"""Finds the point where a branch left its target, after any rebases, merges and squashes."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from moorage.host.repos.git.refs import REMOTE_REFS, contains_commit, resolve_commit
from moorage.host.repos.git.running import change_git, read_git
from moorage.host.repos.keep.merge import MergeTarget, merge_trees, trial_commit
from moorage.host.repos.trees.store import TreeStore
from moorage.host.repos.worktrees.targets import default_branch
from moorage.protocol.projects import Worktree

# Git does not know that a squashed commit has been merged. So this key under `branch.NAME` lists
# pairs of commits: one on the branch, and the one on the target that has the same changes.
SQUASHED_KEY = "moorage-squashed"
MAX_SQUASHES = 4


class ForkPoint(NamedTuple):
    commits: tuple[str, ...]  # Several if the branch has merged lines that have not met elsewhere.
    tree: str
    squashed: bool = False  # The target has its changes, but not the commit itself.


async def find_fork(
    store: TreeStore, worktree: Worktree, heads: Sequence[str], target: MergeTarget | None
) -> ForkPoint:
    """`heads` is HEAD, and the other side of a merge in progress. Without a base, it is HEAD."""
    top = store.repo.top
    tips = await _tips_of_target(top, worktree, target)
    if not (tips and heads):
        return await _fork_at(store, heads[:1])
    squashed = await last_squashed(top, worktree.branch, heads, target.tip) if target else None
    bases = {squashed} if squashed else set()
    for head in heads:
        found = await read_git(top, "merge-base", "--all", head, *tips, ok=(0, 1))
        bases.update(found.text.split())
    if len(bases) > 1:
        bases = set((await read_git(top, "merge-base", "--independent", *bases)).text.split())
    fork = await _fork_at(store, sorted(bases, key=lambda base: (base != squashed, base)))
    return fork._replace(squashed=squashed in bases)


async def _tips_of_target(top: Path, worktree: Worktree, target: MergeTarget | None) -> set[str]:
    """The target and its copies on remotes, since a branch is as often rebased onto those.

    No other branch counts. Its commits would land with this one, so the review must show them.
    """
    if target is None:
        base = worktree.base and await resolve_commit(top, worktree.base)
        # A base is often deleted once it is merged, and the work must not then look like none.
        if worktree.base and not base and (default := await default_branch(top)):
            base = await resolve_commit(top, default) if default != worktree.branch else None
        return {base} if base else set()
    name = target.branch
    copies = [
        f"{name}@{{upstream}}",
        f"{REMOTE_REFS}origin/{name}",
        f"{REMOTE_REFS}upstream/{name}",
    ]
    if worktree.base and worktree.base.partition("/")[2] == name:
        copies.append(REMOTE_REFS + worktree.base)
    return {target.tip, *filter(None, [await resolve_commit(top, copy) for copy in copies])}


async def _fork_at(store: TreeStore, commits: Sequence[str]) -> ForkPoint:
    if not commits:
        return ForkPoint((), await store.empty_tree())
    joined = commits[0]
    for other in commits[1:]:
        tree, conflicts = await merge_trees(store.git, joined, other)
        if not conflicts:  # Otherwise the review shows how the branch resolved them.
            joined = await trial_commit(store, tree, joined, other)
    return ForkPoint(tuple(commits), (await store.git("rev-parse", f"{joined}^{{tree}}")).text)


async def _squashes(top: Path, branch: str | None) -> list[str]:
    stored = await read_git(top, "config", f"branch.{branch}.{SQUASHED_KEY}", ok=(0, 1))
    return stored.text.split()


async def last_squashed(
    top: Path, branch: str | None, heads: Sequence[str], target_tip: str
) -> str | None:
    """The branch's latest commit whose changes the target got by a squash."""
    for pair in await _squashes(top, branch):
        own, landed = [await resolve_commit(top, name) for name in pair.partition(":")[::2]]
        if (
            own
            and landed
            and await contains_commit(top, heads[0], own)
            and await contains_commit(top, target_tip, landed)
            and not await contains_commit(top, landed, own)  # Git knows of an ordinary merge.
        ):
            merged_back = [await contains_commit(top, head, landed) for head in heads]
            return None if any(merged_back) else own
    return None


async def record_squash(top: Path, branch: str, own: str, landed: str) -> None:
    """The record counts only once both branches have these commits, so write it beforehand."""
    pair, known = f"{own}:{landed}", await _squashes(top, branch)
    if pair not in known:
        pairs = [pair, *known][:MAX_SQUASHES]
        await change_git(top, "config", f"branch.{branch}.{SQUASHED_KEY}", " ".join(pairs))
