"""Looking after the screens in memory: syncs, checkpoints and compaction.

The timer runs only while some screen is in memory, so idle terminals cost no CPU at all.
"""

import asyncio
import time
from dataclasses import dataclass

from moorage.host.preferences import Preferences
from moorage.host.terminal.compaction_policy import Resident, next_step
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
RETRY_STORAGE_SECONDS = 5.0
_CELL_BYTES = 8
_COMPRESSED_SHARE = 0.1


@dataclass
class _Care:
    terminal: Terminal
    loaded_at: float
    grew_at: float
    history_mark: int | None = None
    history_rows: int = 0
    compressed: bool = False
    working: bool = False
    stored_at: float = 0.0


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
        self._cared: dict[str, _Care] = {}
        self._wanted = asyncio.Event()
        self._storing = asyncio.Lock()
        self._freed = False
        services.events.loaded.connect(self.take_on)
        services.events.resized.connect(lambda terminal, _: self.note_inflated(terminal))
        services.events.removed.connect(self.drop)
        tasks.start(self.run())

    def register(self, router: Router) -> None:
        router.add(Costs, self.costs)

    def take_on(self, terminal: Terminal) -> None:
        now = time.monotonic()
        self._cared[terminal.id] = _Care(terminal, loaded_at=now, grew_at=now)
        self._wanted.set()

    def drop(self, terminal: Terminal) -> None:
        self._cared.pop(terminal.id, None)
        self._freed = True
        self._wanted.set()

    def note_inflated(self, terminal: Terminal) -> None:
        if care := self._cared.get(terminal.id):
            care.compressed, care.grew_at = False, time.monotonic()

    async def run(self) -> None:
        tick = 0
        while True:
            await self._wanted.wait()
            await asyncio.sleep(TICK_SECONDS)
            tick += 1
            uncompressed = sum(not care.compressed for care in self._cared.values())
            for care in list(self._cared.values()):
                if tick % SYNC_EVERY_TICKS == 0:
                    for name in care.terminal.journal.take_unsynced():
                        self._services.syncer.submit(care.terminal.blobs.sync, name)
                if not care.working:
                    self._tend(care, uncompressed)
            if self._freed:
                self._freed = False
                self._services.checkpointer.submit(return_free_memory)
            if not self._cared:
                self._wanted.clear()

    async def replay_logs(self) -> None:
        """Fold what an earlier host logged into checkpoints, one at a time to spare memory."""
        for terminal in list(self._terminals.values()):
            if terminal.journal.needs_replay and terminal.id in self._terminals:
                await self._store(terminal, page_out=terminal.id not in self._view_counts.viewers)

    def _tend(self, care: _Care, uncompressed: int) -> None:
        terminal, now = care.terminal, time.monotonic()
        screen = terminal.model.peek()
        mark = screen.history_mark() if screen else None
        if mark is None or mark != care.history_mark:
            care.history_mark, care.grew_at, care.compressed = mark, now, False
            if screen and not screen.alternate:
                care.history_rows = screen.history_rows
        resident = Resident(
            quiet_for=now - max(care.loaded_at, terminal.last_output_at),
            unchanged_for=now - care.grew_at,
            compressed=care.compressed,
            watched=terminal.id in self._view_counts.viewers,
        )
        after = self._preferences.settings.section(TerminalSettings).compact_after_seconds
        step = next_step(resident, after=after, uncompressed=uncompressed)
        journal = terminal.journal
        if journal.broken and now - care.stored_at < RETRY_STORAGE_SECONDS:
            return
        if step == "compress":
            care.compressed = self._freed = True
            terminal.model.run(Screen.compress)
        elif step == "page_out" or journal.broken or journal.logged_bytes > CHECKPOINT_AFTER_BYTES:
            care.working, care.stored_at = True, now
            storing = self._tasks.start(self._store(terminal, page_out=step == "page_out"))
            storing.add_done_callback(lambda _: setattr(care, "working", False))

    async def _store(self, terminal: Terminal, *, page_out: bool) -> None:
        # One at a time: each save in waiting would hold a copy of a whole history.
        async with self._storing:
            if not terminal.checkpointed or terminal.journal.broken:
                await terminal.checkpoint()
        if page_out and terminal.checkpointed and not terminal.lock.locked():
            terminal.model.page_out()
            terminal.blobs.seal()
            self.drop(terminal)
        await terminal.record_file.save()

    async def costs(self, _call: Costs, _: Channel) -> dict[str, Cost]:
        terminals = list(self._terminals.values())
        stored = await asyncio.to_thread(lambda: [t.journal.stored_bytes() for t in terminals])
        return {t.id: self._cost(t, size) for t, size in zip(terminals, stored, strict=True)}

    def _cost(self, terminal: Terminal, stored_bytes: int) -> Cost:
        care, size = self._cared.get(terminal.id), terminal.observed.size
        rows = 0.0
        if care is None:
            why = "paged out: nothing printed and no view for a while"
        elif care.compressed:
            why = "history compressed: it has stopped growing"
            rows = size.rows + care.history_rows * _COMPRESSED_SHARE
        else:
            why = "its history grew lately"
            rows = size.rows + care.history_rows
        asleep = terminal.record.ending in ("suspended", "lost")
        return Cost(
            rung="sleeping"
            if asleep
            else "resident"
            if care and not care.compressed
            else "compact",
            why="no process; its screen is frozen" if asleep else why,
            memory_bytes=int(rows * size.cols * _CELL_BYTES),
            stored_bytes=stored_bytes,
            viewers=self._view_counts.viewers.get(terminal.id, 0),
            bytes_read=terminal.bytes_read,
            bytes_sent=self._view_counts.bytes_sent.get(terminal.id, 0),
        )
