"""Compresses and pages out the screens in memory, and syncs and checkpoints their logs.

The timer runs only while some screen is in memory, so idle terminals cost no CPU at all.
"""

import asyncio
import time
from dataclasses import dataclass

from moorage.host.preferences import Preferences
from moorage.host.terminal.compaction_policy import ScreenUsage, next_step
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.services import TerminalServices
from moorage.host.terminal.terminal import Terminal
from moorage.host.terminal.view_counts import ViewCounts
from moorage.protocol.settings import TerminalSettings
from moorage.protocol.views import Cost, Costs
from moorage.rpc.channel import Channel
from moorage.rpc.memory import return_free_memory
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks
from moorage.screen import Screen

TICK_SECONDS = 1.0
# With the time that a sync takes, this keeps a power cut's loss under five seconds.
SYNC_EVERY_TICKS = 3
# A longer log would take over a second to replay.
CHECKPOINT_AFTER_BYTES = 32 << 20
# The first and the longest pause after a checkpoint has failed.
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 2.0, 16.0
# For the estimate of a screen's memory.
_CELL_BYTES = 8
_COMPRESSED_SHARE = 0.1


@dataclass
class _LoadedScreen:
    terminal: Terminal
    loaded_at: float
    grew_at: float
    history_mark: int | None = None
    compressed: bool = False
    storing_now: bool = False
    retry_seconds: float = 0.0
    retry_at: float = 0.0


class Compactor:
    def __init__(
        self,
        terminals: TerminalRegistry,
        services: TerminalServices,
        view_counts: ViewCounts,
        preferences: Preferences,
        tasks: Tasks,
    ) -> None:
        self._terminals = terminals
        self._services = services
        self._view_counts = view_counts
        self._preferences = preferences
        self._tasks = tasks
        self._loaded: dict[str, _LoadedScreen] = {}
        self._has_work = asyncio.Event()
        self._storing = asyncio.Lock()
        self._freed = False
        services.events.loaded.connect(self.track)
        services.events.resized.connect(lambda terminal, _: self.mark_uncompressed(terminal))
        services.events.removed.connect(self.drop)
        tasks.start(self.run())

    def register(self, router: Router) -> None:
        router.add(Costs, self.costs)

    def track(self, terminal: Terminal) -> None:
        now = time.monotonic()
        self._loaded[terminal.id] = _LoadedScreen(terminal, loaded_at=now, grew_at=now)
        self._has_work.set()

    def drop(self, terminal: Terminal) -> None:
        self._loaded.pop(terminal.id, None)
        self._freed = True
        self._has_work.set()

    def mark_uncompressed(self, terminal: Terminal) -> None:
        if loaded := self._loaded.get(terminal.id):
            loaded.compressed, loaded.grew_at = False, time.monotonic()

    async def run(self) -> None:
        tick = 0
        while True:
            await self._has_work.wait()
            await asyncio.sleep(TICK_SECONDS)
            tick += 1
            uncompressed = sum(not loaded.compressed for loaded in self._loaded.values())
            for loaded in list(self._loaded.values()):
                if tick % SYNC_EVERY_TICKS == 0:
                    for name in loaded.terminal.journal.take_unsynced():
                        self._services.syncer.submit(loaded.terminal.blobs.sync, name)
                loaded.terminal.model.store_segments()
                if not loaded.storing_now:
                    self._take_next_step(loaded, uncompressed)
            if self._freed:
                self._freed = False
                self._services.checkpointer.submit(return_free_memory)
            if not self._loaded:
                self._has_work.clear()

    async def replay_logs(self) -> None:
        """Fold what an earlier host logged into checkpoints, one at a time to spare memory.

        This also rewrites the checkpoints of an earlier version.
        """
        for terminal in list(self._terminals.values()):
            journal = terminal.journal
            if (journal.needs_replay or journal.outdated) and terminal.id in self._terminals:
                await self._store(terminal, page_out=terminal.id not in self._view_counts.viewers)

    def _take_next_step(self, loaded: _LoadedScreen, uncompressed: int) -> None:
        terminal, now = loaded.terminal, time.monotonic()
        screen = terminal.model.peek()
        mark = screen.history_mark() if screen else None
        if mark is None or mark != loaded.history_mark:
            loaded.history_mark, loaded.grew_at, loaded.compressed = mark, now, False
        usage = ScreenUsage(
            quiet_for=now - max(loaded.loaded_at, terminal.last_output_at),
            unchanged_for=now - loaded.grew_at,
            compressed=loaded.compressed,
            watched=terminal.id in self._view_counts.viewers,
        )
        after = self._preferences.settings.section(TerminalSettings).compact_after_seconds
        step = next_step(usage, after=after, uncompressed=uncompressed)
        journal = terminal.journal
        if now < loaded.retry_at:
            return
        if step == "compress":
            loaded.compressed = self._freed = True
            terminal.model.run(Screen.compress, needs="screen")
        elif step == "page_out" or journal.broken or journal.logged_bytes > CHECKPOINT_AFTER_BYTES:
            loaded.storing_now = True
            storing = self._tasks.start(self._store(terminal, page_out=step == "page_out"))
            storing.add_done_callback(lambda _: setattr(loaded, "storing_now", False))

    async def _store(self, terminal: Terminal, *, page_out: bool) -> None:
        # One at a time: each save in waiting would hold a copy of its screen.
        async with self._storing:
            journal = terminal.journal
            if not terminal.checkpointed or journal.broken or journal.outdated:
                failed = not await terminal.checkpoint() or journal.broken
                if loaded := self._loaded.get(terminal.id):
                    pause = min(2 * loaded.retry_seconds, LAST_RETRY_SECONDS) or FIRST_RETRY_SECONDS
                    loaded.retry_seconds = pause if failed else 0
                    loaded.retry_at = time.monotonic() + loaded.retry_seconds
        if page_out and terminal.checkpointed and not terminal.lock.locked():
            terminal.model.page_out()
            terminal.blobs.close_log()
            self.drop(terminal)
        await terminal.record_file.save()

    async def costs(self, _call: Costs, _: Channel) -> dict[str, Cost]:
        terminals = list(self._terminals.values())
        stored = await asyncio.to_thread(lambda: [t.journal.stored_bytes() for t in terminals])
        return {t.id: self._cost(t, size) for t, size in zip(terminals, stored, strict=True)}

    def _cost(self, terminal: Terminal, stored_bytes: int) -> Cost:
        loaded, memory = self._loaded.get(terminal.id), terminal.model.cell_bytes
        if loaded is None:
            why = "paged out: nothing printed and no view for a while"
        elif loaded.compressed:
            why = "history compressed: it has stopped growing"
            size = terminal.observed.size
            screen = size.rows * size.cols * _CELL_BYTES
            memory = screen + int((memory - screen) * _COMPRESSED_SHARE)
        else:
            why = "its history grew lately"
        asleep = terminal.record.ending in ("suspended", "lost")
        return Cost(
            rung="sleeping"
            if asleep
            else "resident"
            if loaded and not loaded.compressed
            else "compact",
            why="no process; its screen is frozen" if asleep else why,
            memory_bytes=memory + terminal.model.unstored_bytes,
            stored_bytes=stored_bytes,
            viewers=self._view_counts.viewers.get(terminal.id, 0),
            bytes_read=terminal.bytes_read,
            bytes_sent=self._view_counts.bytes_sent.get(terminal.id, 0),
        )
