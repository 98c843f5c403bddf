"""Records the worktree's files around a turn, and keeps the difference."""

import asyncio
import contextlib

from moorage.host.file_names import shown_name
from moorage.host.preferences import Preferences
from moorage.host.repos.git.locations import real_path, repo_folders
from moorage.host.repos.keep.run_changes import tips_brought_in
from moorage.host.repos.trees import diffs, stand_ins
from moorage.host.repos.trees.store import TreeStore, TreeStores
from moorage.host.repos.trees.timing import tree_at
from moorage.host.repos.worktrees.watch import WorktreeWatcher
from moorage.host.turns.log import TurnLog
from moorage.host.turns.submissions import Submission
from moorage.protocol.changes import Changes, Comparison, ReviewSettings
from moorage.protocol.errors import MoorageError
from moorage.protocol.turns import TurnSettings

# A snapshot taken this shortly before a moment is taken to show the files at that moment.
FRESH_SECONDS = 2.0
# How long a snapshot taken ahead of a turn waits for that turn to begin.
AHEAD_SECONDS = 120.0
LISTED_FILES = 10


class TurnChanges:
    def __init__(
        self, trees: TreeStores, worktrees: WorktreeWatcher, preferences: Preferences
    ) -> None:
        self._trees = trees
        self._worktrees = worktrees
        self._preferences = preferences

    async def store_of(self, folder: str | None) -> TreeStore:
        if not self._preferences.settings.section(TurnSettings).snapshots:
            raise MoorageError("not_found", "the setting `turns.snapshots` is off")
        return await self.open(folder or "/")

    async def open(self, folder: str) -> TreeStore:
        # An agent's worktree is usually watched already, which saves a run of git.
        repo = self._worktrees.repo_at(folder) or await repo_folders(await real_path(folder))
        return self._trees.open(repo)

    async def compare(self, store: TreeStore, comparison: Comparison) -> Changes:
        settings = self._preferences.settings.section(ReviewSettings)
        return await diffs.compare(store, comparison, settings)

    async def snapshot_ahead(self, log: TurnLog, number: int) -> None:
        """Snapshot before a turn starts or ends, for the files that then change too soon."""
        store = await self.store_of(log.terminal.observed.cwd)
        await store.snapshot(hold=log.pin_name(number))
        if number not in log.turns:
            await asyncio.sleep(AHEAD_SECONDS)
        if number not in log.turns or log.turns[number].ended_at:
            self.release(log, number)

    async def record_start(
        self, log: TurnLog, number: int, store: TreeStore, submission: Submission
    ) -> None:
        log.update(number, worktree=shown_name(store.repo.top))
        fresh_since = submission.typing_since - FRESH_SECONDS
        past = await tree_at(
            store, submission.at, fresh_since=fresh_since, hold=log.pin_name(number)
        )
        log.starts[number] = past.tree
        if past.head:
            log.start_heads[number] = past.head
        if not past.exact:
            log.update(number, start_missed=True)

    async def record_end(self, log: TurnLog, number: int, moment: float) -> None:
        turn, name = log.turns[number], log.pin_name(number)
        if turn.changes_error:
            return
        if turn.worktree is None or number not in log.starts:
            raise MoorageError("failed", "Moorage stopped before it had recorded the files")
        store = await self.open(turn.worktree)
        past = await tree_at(store, moment, fresh_since=moment - FRESH_SECONDS, hold=name)
        before, after = await stand_ins.for_missing_files(store, log.starts[number], past.tree)
        await store.pin(name, before, after)
        found = await self.compare(store, store.comparison(before, after, name))
        head = log.start_heads.get(number) if found.count else None
        brought_in = bool(head and await tips_brought_in(store.repo, head))
        log.update(
            number,
            brought_in_commits=brought_in,
            comparison=found.comparison,
            changed_files=tuple(file.path for file in found.files[:LISTED_FILES]),
            changed_count=found.count,
            insertions=found.insertions,
            deletions=found.deletions,
            end_missed=turn.end_missed or not past.exact,
        )

    def release(self, log: TurnLog, number: int) -> None:
        """Delete the turn's snapshots. What its diff needs is pinned."""
        with contextlib.suppress(MoorageError):
            self._trees.release_soon(log.pin_name(number))

    async def forget(self, log: TurnLog, numbers: list[int]) -> None:
        names = (name(n) for n in numbers for name in (log.pin_name, log.undo_pin_name))
        await self._trees.unpin(*names)
