"""Keeps the states of one repository's worktrees, and reads again only those that have changed."""

import asyncio
import itertools
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import asdict

from moorage.host.repos.git.locations import RepoFolders, worktree_folders
from moorage.host.repos.trees.store import TreeStores
from moorage.host.repos.worktrees.listing import ListedWorktree, list_worktrees
from moorage.host.repos.worktrees.measuring import Measurement, measure, named
from moorage.host.repos.worktrees.targets import TargetTip, find_target
from moorage.host.repos.worktrees.trial_merges import trial_merge
from moorage.protocol.errors import MoorageError
from moorage.protocol.worktree_states import Collision, WorktreeState

MAX_CONCURRENT_MEASUREMENTS = 3
MAX_COLLISIONS = 50  # Listed for one worktree.


class RepoStates:
    """`changed` is called whenever `states` may have changed."""

    def __init__(self, repo: RepoFolders, trees: TreeStores) -> None:
        self.repo = repo
        self.listed: list[ListedWorktree] = []
        self.changed: Callable[[], object] = lambda: None
        # The worktrees whose files may differ from their measurement.
        self.stale: set[Path] = set()
        self._trees = trees
        self._measured: dict[Path, Measurement] = {}
        self._errors: dict[Path, str] = {}
        # For each pair that was merged: what the two held then, and the files that conflicted.
        self._merged: dict[tuple[Path, Path], tuple[object, tuple[str, ...]]] = {}
        self._lock = asyncio.Lock()
        self._slots = asyncio.Semaphore(MAX_CONCURRENT_MEASUREMENTS)

    async def read_list(self) -> None:
        self.listed = await list_worktrees(self.repo)
        self.changed()

    def readable(self, limit: int) -> list[ListedWorktree]:
        """The worktrees that have files to read, up to the limit."""
        return [e for e in self.listed if not (e.worktree.bare or e.worktree.missing)][:limit]

    async def refresh(self, limit: int, *, everything: bool = False) -> None:
        """Measure the worktrees that are new or stale, or whose target has moved."""
        async with self._lock:
            entries = self.readable(limit)
            stale, self.stale = self.stale, set()
            folders = {entry.folder for entry in entries}
            self._measured = {k: v for k, v in self._measured.items() if k in folders}
            self._errors = {k: v for k, v in self._errors.items() if k in folders}
            bases = {entry.worktree.base for entry in entries}
            targets = {base: await find_target(self.repo.top, base) for base in bases if base}
            due = []
            for entry in entries:
                known, target = (
                    self._measured.get(entry.folder),
                    targets.get(entry.worktree.base or ""),
                )
                current = known and (known.head, known.target) == (entry.head, target)
                failed = entry.folder in self._errors
                if everything or entry.folder in stale or not (current or failed):
                    due.append(self._measure(entry, target))
            await asyncio.gather(*due)
            self.changed()
            await self._find_collisions(entries)
            self.changed()

    async def _measure(self, entry: ListedWorktree, target: TargetTip | None) -> None:
        folder = entry.folder
        async with self._slots:
            try:
                known = self._measured.get(folder)
                repo = known.store.repo if known else await worktree_folders(folder)
                if repo is None or repo.top != folder:
                    raise MoorageError("failed", "git does not take its folder for a worktree")
                if entry.worktree.locked and not (repo.git_dir / "index").exists():
                    raise MoorageError("conflict", "it is still being checked out")
                store, branch = self._trees.open(repo), entry.worktree.branch
                self._measured[folder] = await measure(store, branch, target, known)
                self._errors.pop(folder, None)
            except MoorageError as error:
                self._measured.pop(folder, None)
                self._errors[folder] = error.message

    async def _find_collisions(self, entries: list[ListedWorktree]) -> None:
        """Merge each pair of worktrees that go to the same branch and touch the same paths."""
        merged = {}
        for pair in itertools.combinations(entries, 2):
            first, second = (self._measured.get(entry.folder) for entry in pair)
            branches = {entry.worktree.base or entry.worktree.branch for entry in pair}
            if first and second and len(branches) == 1:
                key, identity = (pair[0].folder, pair[1].folder), (first.identity, second.identity)
                if key in self._merged and self._merged[key][0] == identity:
                    merged[key] = self._merged[key]
                elif first.touched.may_conflict(second.touched):
                    paths = await self._conflicts_between(*pair)
                    if paths is not None:
                        merged[key] = identity, paths
        self._merged = merged

    async def _conflicts_between(self, *pair: ListedWorktree) -> tuple[str, ...] | None:
        """None if the two could not be merged at all."""
        for entry in pair:
            if (known := self._measured[entry.folder]).expired:
                await self._measure(entry, known.target)
        first, second = (self._measured.get(entry.folder) for entry in pair)
        if not (first and second and first.landed and second.landed):
            return None
        try:
            return named((await trial_merge(first.store, first.landed, second.landed))[1])
        except MoorageError:
            return None

    def states(self) -> list[WorktreeState]:
        worktrees = {entry.folder: entry.worktree for entry in self.listed}
        collides: dict[Path, list[Collision]] = {folder: [] for folder in worktrees}
        for pair, (_, paths) in self._merged.items():
            for one, other in (pair, pair[::-1]):
                if paths and one in worktrees and (them := worktrees.get(other)):
                    collision = Collision(branch=them.branch, worktree=them.path, paths=paths)
                    collides[one].append(collision)
        states = []
        for folder, worktree in worktrees.items():
            known = self._measured.get(folder)
            fields = known.fields if known else {"error": self._errors.get(folder)}
            states.append(
                WorktreeState(
                    **asdict(worktree),
                    **fields,
                    repo=self.listed[0].worktree.path,
                    collides=tuple(collides[folder][:MAX_COLLISIONS]),
                )
            )
        return states
