"""One terminal on its host: the PTY, the screen, and what is observed and stored about them."""

import asyncio
import time
from collections.abc import Callable
from typing import TypeVar, Unpack

import msgspec

from moorage.host.file_clock import file_time
from moorage.host.terminal.model import ScreenQueue, Stalled
from moorage.host.terminal.observed_fields import ObservedFields
from moorage.host.terminal.pty import Pty
from moorage.host.terminal.services import TerminalServices
from moorage.host.terminal.storage.blob_stores import BlobStore, shortage_text
from moorage.host.terminal.storage.formats import EffectsDelivered, Record
from moorage.host.terminal.storage.journal import Journal, RestoredScreen, ScreenConfig
from moorage.host.terminal.storage.record_file import RecordFile
from moorage.protocol.errors import MoorageError
from moorage.protocol.facts import FactFields, FactKind
from moorage.protocol.hosts import Launch
from moorage.protocol.keyboard import plain_keys
from moorage.protocol.records import Lifetime, Observed, Size
from moorage.screen import Effect, Reply, Screen, ScreenLoadError, ScreenSaveError

T = TypeVar("T")

# A wake needs these observed fields, so a change to one is stored at once. The others are stored
# with the next checkpoint.
_URGENT_FIELDS = frozenset({"cwd", "git", "agent_session", "last_agent_command"})


class Terminal:
    def __init__(
        self,
        record: Record,
        blobs: BlobStore,
        private_blobs: BlobStore,
        lifetime: Lifetime,
        config: ScreenConfig,
        services: TerminalServices,
    ) -> None:
        self.id = record.observed.id
        self.record = record
        self.blobs = blobs
        # Outlives a host, but never reaches the disk.
        self.private_blobs = private_blobs
        self.lifetime: Lifetime = lifetime
        self.pty: Pty | None = None
        # Held while the terminal is being started, put to sleep or removed.
        self.lock = asyncio.Lock()
        self.last_output_at = self.last_input_at = float("-inf")  # Monotonic.
        self.last_input_file_time = 0.0
        self.bytes_read = 0
        self._services = services
        self._events = services.events
        self._loop = asyncio.get_running_loop()
        self._cell = (8, 16)
        self._destroyed = False
        self._checkpointing = asyncio.Lock()
        self.record_file = RecordFile(record, blobs, services.syncer, self._warn_of_storage)
        self.journal = Journal(
            blobs, record.observed.size, services.checkpointer, self._warn, self._warn_of_storage
        )
        self.model = ScreenQueue(self.journal, config, services.parsers, self)
        # How far the screen is into the stream. Each byte, and each resize, adds one.
        self.offset = self.journal.offset

    @property
    def observed(self) -> Observed:
        """Update fields of the observed half, and tell listeners if any changed."""
        return self.record.observed

    @property
    def launch(self) -> Launch:
        return self.record.launch

    @property
    def running(self) -> bool:
        return self.pty is not None

    def observe(self, **fields: Unpack[ObservedFields]) -> None:
        old = self.record.observed
        changed = {name: value for name, value in fields.items() if getattr(old, name) != value}
        if changed:
            self.record.observed = msgspec.structs.replace(old, **changed)
            if not _URGENT_FIELDS.isdisjoint(changed):
                self.record_file.save_soon()
            self._events.changed.emit(self, old)

    def raise_fact(self, kind: FactKind, **fields: Unpack[FactFields]) -> None:
        self._services.facts.add(self.id, kind, fields)

    def note(self, name: str, expected: type[T]) -> T | None:
        """The value stored with `set_note`, or None if it is missing or has another type."""
        try:
            return msgspec.convert(self.record.notes[name], expected)
        except (KeyError, msgspec.ValidationError):
            return None

    def set_note(self, name: str, value: object) -> None:
        """Store a value under `name` in the terminal's record, for a later host to read."""
        plain = msgspec.to_builtins(value)
        if self.record.notes.get(name) != plain:
            self.record.notes[name] = plain
            self.record_file.save_soon()

    async def read_screen(self, read: Callable[[Screen], T], *, history: bool = False) -> T:
        """Read the screen on a worker, after all output so far. It pages nothing in."""
        return await self.model.run(read, needs="history" if history else "screen")

    def live_pty(self) -> Pty:
        """The PTY, or the error for a caller that wants to type when no program runs."""
        if self.pty is None:
            state = "has exited" if self.record.ending in ("exited", "left") else "is asleep"
            raise MoorageError("conflict", f"the terminal {state}; wake it first")
        return self.pty

    def write(self, data: bytes) -> None:
        """Queue input. A caller with much to write awaits `pty.room()` in between."""
        # Before the write, since the program may change files before this process runs again.
        self.last_input_file_time = file_time()
        self.live_pty().write(data)
        self.last_input_at = time.monotonic()
        self._services.flood_throttle.typed(self.pty, self.last_input_at)
        self._events.typed.emit(self, plain_keys(data))

    def report_dropped_input(self) -> None:
        self._events.input_dropped.emit(self)

    def foreground_group(self) -> int | None:
        return self.pty.foreground_group() if self.pty else None

    def resize(self, size: Size, cell: tuple[int, int] | None = None) -> None:
        pty = self.live_pty()
        if size.check() != self.observed.size:
            self._cell = cell or self._cell
            self.observe(size=size)
            self.log_size()
            pty.resize(size, self._cell)

    def log_size(self) -> None:
        """Put the present size into the log and the screen model, in order with the output."""
        size, cell = self.observed.size, self._cell

        def resized(views_can_follow: bool) -> None:
            self.offset += 1
            if not views_can_follow:
                self._events.redrawn.emit(self)
            self._events.resized.emit(self, size)

        self.journal.append(size)
        self.model.run(lambda screen: screen.resize(size.cols, size.rows, cell), resized)

    def set_screen_config(self, config: ScreenConfig) -> None:
        def apply(screen: Screen) -> list[Effect]:
            screen.set_history(config.history)
            return screen.set_theme(config.theme)

        def applied(effects: list[Effect]) -> None:
            # Set only now: a copy loaded earlier with the new theme would report no change.
            self.model.config = config
            self._deliver(effects)

        self.model.run(apply, applied, needs="screen")

    def attach(self, master: int) -> None:
        # An exit soon after a key counts as the user quitting, so forget an earlier program's keys.
        self.last_input_at = float("-inf")
        services = self._services
        self.pty = Pty(
            master,
            self.journal.append,
            self.model.feed,
            services.flood_throttle,
            services.batched_reads,
        )
        self.observe(size=self.pty.size() or self.observed.size)  # The record's size may be old.

    def detach(self) -> None:
        """Read what the program has written so far, and stop using its PTY."""
        if (pty := self.pty) is not None:
            pty.drain()
            pty.close()
            self.pty = None

    async def retire(self, run: str) -> None:
        """Prepare the screen for a new program: keep the old one's text, and reset its modes."""

        def retired(_: None) -> None:
            self.offset += 1
            self.journal.note_unlogged_change()
            self.record.run = run
            self._events.redrawn.emit(self)

        await self.model.run(Screen.retire, retired)
        await self.checkpoint()

    @property
    def checkpointed(self) -> bool:
        """True if the checkpoint is up to date, so that the screen can be paged out."""
        journal = self.journal
        return self.model.idle and not journal.needs_replay and journal.offset == self.offset

    async def checkpoint(self) -> bool:
        """Returns False if it failed. The logs then still hold everything, unless they fail too."""
        async with self._checkpointing:
            if self._destroyed:
                return True
            # No await between these: the new log must start exactly where the save is taken.
            generation, offsets = self.journal.rotate(), []
            saving = self.model.run(Screen.save, lambda _: offsets.append(self.offset), waits=False)
            try:
                write = self.journal.write_checkpoint
                arguments = (await saving, generation, offsets[0], self.model.config)
                await self._loop.run_in_executor(self._services.checkpointer, write, *arguments)
            except (ScreenSaveError, ScreenLoadError, Stalled):
                pass
            except (MemoryError, MoorageError):
                self._warn(f"its checkpoint is put off: {shortage_text(MemoryError())}", "storage ")
            except OSError as error:
                self.journal.fail(error.strerror or str(error))
            else:
                self._warn_of_storage(None)
                return True
            return False

    async def destroy(self) -> None:
        self._destroyed = True
        self.record_file.close()
        self.model.abandon()
        async with self._checkpointing:
            await self.model.settle()
            await self.record_file.save()
            self.model.page_out()
            self.blobs.close_log()
            for step in (self.journal.segments.close, self.blobs.destroy):
                await self._loop.run_in_executor(self._services.syncer, step)
        self._warn_of_storage(None)
        self.stalled(None)
        self._services.warnings.set(self.id, None)

    # The methods of `ScreenListener`. The screen queue calls them on the loop.

    def restored(self, restored: RestoredScreen) -> None:
        self.offset = restored.offset
        if restored.replayed:
            size = self.observed.size if self.running else Size(*restored.screen.size)
            self.observe(title=restored.screen.title, size=size)
        self._deliver(restored.undelivered)
        self._events.loaded.emit(self)

    def parsed(self, data: bytes, effects: list[Effect]) -> None:
        self.offset += len(data)
        self.bytes_read += len(data)
        self.last_output_at = time.monotonic()
        self._events.output.emit(self, data)
        self._deliver(effects)

    def congested(self, congested: bool) -> None:
        if self.pty is not None:
            (self.pty.pause if congested else self.pty.resume)()

    def stalled(self, cause: str | None) -> None:
        self._warn(cause and f"its output is held up, and none is lost: {cause}", "stalled ")

    def _deliver(self, effects: list[Effect]) -> None:
        if not effects:
            return
        # Logged before delivery, so that a host that dies here repeats no effect on replay.
        self.journal.append(EffectsDelivered(self.offset))
        replies = b"".join(effect.data for effect in effects if isinstance(effect, Reply))
        if replies and self.pty is not None:
            self.pty.reply(replies)
        for effect in effects:
            if not isinstance(effect, Reply):
                self._events.effect.emit(self, effect)

    def _warn(self, text: str | None, subject: str = "") -> None:
        """Set this terminal's warning, or clear it with None. A worker thread may call it."""
        line = text and f"terminal {self.id[:8]}: {text}"
        self._loop.call_soon_threadsafe(self._services.warnings.set, subject + self.id, line)

    def _warn_of_storage(self, cause: str | None) -> None:
        self._warn(cause and f"it runs on, but is not being stored: {cause}", "storage ")
