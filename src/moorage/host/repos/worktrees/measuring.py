"""Measures one worktree against its target: its changes, its distance and its conflicts."""

import asyncio
import time
from dataclasses import dataclass, field
from typing import Any

from moorage.host.repos.git.refs import merge_heads
from moorage.host.repos.git.status import summarize_names
from moorage.host.repos.keep.fork import last_squashed
from moorage.host.repos.trees.entries import changed_entries
from moorage.host.repos.trees.retention import RECENT_SECONDS
from moorage.host.repos.trees.store import TreeStore
from moorage.host.repos.worktrees.targets import TargetTip
from moorage.host.repos.worktrees.trial_merges import TouchedPaths, commit_of, trial_merge
from moorage.protocol.errors import MoorageError

# With more uncommitted files than this, storing them after each edit would cost too much. Lines
# and conflicts then count only what is committed.
MAX_UNCOMMITTED_FILES = 2000
MAX_NAMED_PATHS = 100


@dataclass
class Measurement:
    store: TreeStore
    head: str | None
    tree: str
    target: TargetTip | None
    uncommitted_count: int = 0
    merging: tuple[str, ...] = ()  # The other side of a merge in progress.
    # The fields of its `WorktreeState`.
    fields: dict[str, Any] = field(default_factory=dict)
    touched: TouchedPaths = field(default_factory=TouchedPaths)
    # A commit of its work, merged with the target. It and its files last only a short while.
    landed: str | None = None
    taken_at: float = field(default_factory=time.monotonic)

    @property
    def identity(self) -> tuple[object, ...]:
        return self.head, self.tree, self.target, self.merging

    @property
    def expired(self) -> bool:
        return time.monotonic() - self.taken_at > RECENT_SECONDS / 2


def named(paths: list[bytes]) -> tuple[str, ...]:
    return summarize_names(paths)[:MAX_NAMED_PATHS]


async def measure(
    store: TreeStore, branch: str | None, target: TargetTip | None, previous: Measurement | None
) -> Measurement:
    """Without a target, the changes are those since the last commit."""
    stored = previous is not None and previous.uncommitted_count <= MAX_UNCOMMITTED_FILES
    tree, head, _ = await store.take_snapshot(contents=stored)
    merging = tuple(await asyncio.to_thread(merge_heads, store.repo))
    if previous and previous.identity == (head, tree, target, merging) and not previous.expired:
        previous.fields["unresolved"] = await unresolved_files(store)
        return previous
    committed = head or await store.empty_tree()
    count = len(await changed_entries(store, committed, tree))
    if not stored and 0 < count <= MAX_UNCOMMITTED_FILES:
        return await measure(store, branch, target, Measurement(store, None, "", None, count))
    found = Measurement(store, head, tree, target, count, merging)
    found.fields = {"head": head, "tree": tree, "dirty": count > 0}
    found.fields["unresolved"] = await unresolved_files(store) if count else ()
    readable = tree if 0 < count <= MAX_UNCOMMITTED_FILES else committed
    try:
        await _compare(found, branch, committed, readable)
    except MoorageError as error:
        # Unrelated histories, a shallow clone or an old git. The tree is still worth reporting.
        found.fields["error"] = error.message
    return found


async def unresolved_files(store: TreeStore) -> tuple[str, ...]:
    records = (await store.git("ls-files", "-z", "--unmerged")).fields
    return named([record.partition(b"\t")[2] for record in records])


async def _compare(found: Measurement, branch: str | None, committed: str, readable: str) -> None:
    """`readable` is the newest tree or commit of the worktree whose files git can read."""
    store, head, target = found.store, found.head, found.target
    fork, behind, squashed = committed, 0, None
    # The uncommitted files of a merge in progress hold its other side already.
    merging = found.merging if readable != committed else ()
    if head and target:
        found.fields["target"] = target.name
        counting = ("rev-list", "--left-right", "--count", f"{head}...{target.commit}", "--")
        ahead, behind = map(int, (await store.git(*counting)).text.split())
        if merging:
            missing = ("rev-list", "--count", target.commit, "--not", head, *merging, "--")
            behind = int((await store.git(*missing)).text)
        found.fields |= {"ahead": ahead, "behind": behind}
        if ahead and behind:
            squashed = await last_squashed(store.repo.top, branch, (head, *merging), target.commit)
        finding = ("merge-base", target.commit, head, *merging)
        fork = squashed or (await store.git(*finding, ok=(0, 1))).text
        if not fork:
            raise MoorageError("conflict", f"it has no history in common with {target.name}")
    if fork == readable:
        found.fields["changed_count"] = found.uncommitted_count
        return
    rows = (await store.git("diff-tree", "-r", "-M", "--numstat", fork, readable)).stdout
    counts = [row.split(b"\t", 2) for row in rows.splitlines()]
    found.fields |= {
        "changed_count": max(len(counts), found.uncommitted_count * (readable == committed)),
        # A binary file has `-` for its counts.
        "insertions": sum(int(row[0]) for row in counts if row[0].isdigit()),
        "deletions": sum(int(row[1]) for row in counts if row[1].isdigit()),
    }
    if not head:
        return
    found.touched = TouchedPaths.of(await changed_entries(store, fork, readable))
    found.landed = head if readable == head else await commit_of(store, readable, head, *merging)
    if target and behind:
        theirs = target.commit
        if squashed:  # Git would merge from the point before the squash.
            theirs = await commit_of(store, f"{theirs}^{{tree}}", theirs, squashed)
        merged, conflicts = await trial_merge(store, found.landed, theirs)
        found.fields["conflicts"] = named(conflicts)
        # Two worktrees are compared on top of the target, so that a conflict with the target's
        # commits is not blamed on a worktree that merely has them.
        found.landed = await commit_of(store, merged, head, target.commit)
        found.touched = TouchedPaths.of(await changed_entries(store, target.commit, merged))
        found.fields["absorbed"] = bool(counts) and not (conflicts or found.touched.files)
