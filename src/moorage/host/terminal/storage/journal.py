"""One terminal's stored screen: a checkpoint, and numbered logs of the output that followed it.

The checkpoint has the screen and the tail of its history, and lists the segments of the rest.
"""

import contextlib
import math
import re
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from moorage.host.terminal.storage import formats
from moorage.host.terminal.storage.blob_stores import MAX_LOG_BYTES, BlobStore, is_shortage
from moorage.host.terminal.storage.formats import (
    CheckpointHeader,
    Damaged,
    EffectsDelivered,
    LogEntry,
    Part,
)
from moorage.host.terminal.storage.segment_store import SegmentStore
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Size
from moorage.screen import (
    ENGINE,
    Effect,
    HistoryLimits,
    SavedScreen,
    Screen,
    ScreenLoadError,
    SealedHistory,
    Theme,
)

CHECKPOINT = "checkpoint"
_ATTEMPTS = "load-attempts"
_LOG_NAME = re.compile(r"log\.(\d+)")

# A stored screen whose loading crashed the host this many times in a row is set aside.
MAX_LOAD_ATTEMPTS = 3
MAX_UNDELIVERED_EFFECTS = 1000
# Screens that were loading when a host died are retried one at a time, so that a further crash
# counts only against the screen that causes it.
_RETRY_LOCK = threading.Lock()


@dataclass
class ScreenConfig:
    """The settings that a screen is loaded with. They are not part of its stored state."""

    history: HistoryLimits
    theme: Theme


@dataclass
class RestoredScreen:
    screen: Screen
    offset: int
    replayed: bool
    undelivered: list[Effect] = field(default_factory=list)


class Journal:
    """Call `append` and `rotate` on the loop, and `restore` and `write_checkpoint` on a worker."""

    def __init__(
        self,
        blobs: BlobStore,
        size: Size,
        writer: Executor,
        warn: Callable[[str], None],
        cannot_store: Callable[[str], None],
    ) -> None:
        self._blobs = blobs
        self._warn = warn
        self._cannot_store = cannot_store
        self.segments = SegmentStore(blobs, writer, warn)
        # Held to replace the checkpoint, and to read it together with its segments or logs.
        self._replacing = threading.RLock()
        self._header = self._read_header() or CheckpointHeader(
            engine="", generation=0, offset=0, size=size, history_rows=0
        )
        # Logs left by an earlier host. Ours are in the model already.
        self._inherited = [n for n in self._logs() if n >= self._header.generation]
        self._generation = max([self._header.generation, *(n + 1 for n in self._inherited)])
        self._started = False
        self._broken = False
        self._loaded_once = False
        self._incomplete_log = -1  # The latest that lacks some change to the screen.
        self._unsynced: set[int] = set()
        self.logged_bytes = 0  # Since the last rotation.

    @property
    def needs_replay(self) -> bool:
        return bool(self._inherited)

    @property
    def outdated(self) -> bool:
        """True if the checkpoint is of an earlier version, which holds all history itself."""
        return bool(self._header.engine) and not self._header.has_index

    @property
    def can_rebuild(self) -> bool:
        return self._incomplete_log < self._header.generation

    @property
    def offset(self) -> int:
        return self._header.offset

    @property
    def history_rows(self) -> int:
        return self._header.history_rows

    @property
    def broken(self) -> bool:
        """True after a failed write. No output is logged until the next checkpoint."""
        return self._broken

    def stored_bytes(self) -> int:
        total = 0
        for name in self._blobs.names():
            with contextlib.suppress(OSError):
                total += self._blobs.size(name)
        return total

    def append(self, entry: LogEntry) -> None:
        if self._broken:
            return
        encoded = formats.encode_entry(entry)
        if not self._started:
            encoded, self._started = formats.LOG_MAGIC + encoded, True
        self.logged_bytes += len(encoded)
        self._unsynced.add(self._generation)
        try:
            if self.logged_bytes > MAX_LOG_BYTES:
                raise OSError(0, "checkpoints cannot keep up")
            self._blobs.append(f"log.{self._generation}", encoded)
        except OSError as error:
            self.fail(error.strerror or str(error))

    def fail(self, cause: str) -> None:
        self._broken = True
        self.note_unlogged_change()
        self._cannot_store(cause)

    def note_unlogged_change(self) -> None:
        self._incomplete_log = self._generation

    def rotate(self) -> int:
        """Start a new log. A checkpoint taken at this point of the stream carries its number."""
        self._blobs.close_log()
        self._generation += 1
        self._started = self._broken = False
        self.logged_bytes = 0
        return self._generation

    def take_unsynced(self) -> list[str]:
        names = [f"log.{number}" for number in self._unsynced]
        self._unsynced.clear()
        return names

    def write_checkpoint(
        self, saved: SavedScreen, generation: int, offset: int, config: ScreenConfig
    ) -> None:
        unsealed = SavedScreen(saved.head, saved.history)
        clone = Screen.load(unsealed, history=sys.maxsize, theme=config.theme)
        with contextlib.closing(clone):
            header = CheckpointHeader(
                engine=ENGINE,
                generation=generation,
                offset=offset,
                size=Size(*clone.size),
                history_rows=saved.sealed.rows + clone.history_rows,
            )
            # The clone may have sealed rows that the screen could not.
            plain = [segment.content.text() for segment in clone.sealed.segments]
            plain.append(clone.unsealed_text().encode())
            parts = [saved.head, saved.history, clone.snapshot(None), b"".join(plain)]
        parts.append(msgspec.msgpack.encode(self.segments.commit(saved.sealed)))
        stored = formats.encode_checkpoint(header, parts)
        with self._replacing:
            self._blobs.put(CHECKPOINT, stored)
            # Read the header back, since only the stored one has the lengths of the parts.
            self._header, self._inherited = formats.decode_checkpoint_header(stored)[0], []
            for number in self._logs():
                if number < generation:
                    self._blobs.delete(f"log.{number}")
            self.segments.delete_unused()

    def stored_text(self, limits: HistoryLimits) -> tuple[SealedHistory, bytes, int]:
        """The checkpoint's segments, the text that follows them, and its rows. It blocks."""
        with self._replacing:
            stored = self._blobs.read(CHECKPOINT)
            sealed = self.segments.open(formats.checkpoint_index(stored))
            tail_rows = self._header.history_rows - sealed.rows
        text = formats.checkpoint_part(stored, Part.PLAIN)
        return sealed.within(limits), text, tail_rows + self._header.size.rows

    def load_copy(self, config: ScreenConfig, *, history: bool) -> Screen | None:
        """A screen loaded from the checkpoint, or None if logs would have to be replayed too."""
        if self._inherited or self._header.engine != ENGINE:
            return None
        try:
            return self._load_native(config, history=history)
        except (OSError, Damaged, ScreenLoadError):
            return None

    def _load_native(self, config: ScreenConfig, *, history: bool) -> Screen:
        if history:
            with self._replacing:
                stored = self._blobs.read(CHECKPOINT)
                sealed = self.segments.open(formats.checkpoint_index(stored))
            tail = formats.checkpoint_part(stored, Part.NATIVE_HISTORY)
        else:
            wanted = formats.MAX_CHECKPOINT_HEADER_BYTES + sum(self._header.lengths[:1])
            stored, sealed, tail = self._blobs.read(CHECKPOINT, wanted), SealedHistory(), b""
        saved = SavedScreen(formats.checkpoint_part(stored, Part.NATIVE_HEAD), tail, sealed)
        return Screen.load(saved, history=config.history, theme=config.theme)

    def rebuild(self, config: ScreenConfig, offset: int) -> Screen:
        """The screen as it was at `offset`, to replace one that may have missed some output."""
        with self._replacing:
            logs = [number for number in self._logs() if number >= self._header.generation]
            return self._restore(config, logs, until=offset).screen

    def restore(self, config: ScreenConfig) -> RestoredScreen:
        if self._loaded_once or not (self._inherited or self._header.engine):
            return self._restore(config, self._inherited)
        with _RETRY_LOCK if _ATTEMPTS in self._blobs.names() else contextlib.nullcontext():
            self._count_attempt()
            try:
                restored = self._restore(config, self._inherited)
            finally:  # An exception is no crash, so it does not count as an attempt.
                with contextlib.suppress(OSError):
                    self._blobs.delete(_ATTEMPTS)
            self._loaded_once = True
        return restored

    def _restore(
        self, config: ScreenConfig, logs: list[int], until: float = math.inf
    ) -> RestoredScreen:
        entries, damaged = self._read_logs(logs)
        restored = RestoredScreen(
            self._restore_checkpoint(config), self._header.offset, self.needs_replay
        )
        for name, error in damaged.items():
            self._set_aside([name], f"log is damaged ({error})")
            self.note_unlogged_change()
        delivered = max(
            (entry.offset for entry in entries if isinstance(entry, EffectsDelivered)), default=0
        )
        for entry in entries:
            if restored.offset >= until:
                break
            if isinstance(entry, bytes):
                split = min(len(entry), max(0, delivered - restored.offset))
                restored.screen.feed(entry[:split])
                restored.undelivered += restored.screen.feed(entry[split:])
                del restored.undelivered[:-MAX_UNDELIVERED_EFFECTS]
                restored.offset += len(entry)
                self.segments.keep_up(restored.screen.sealed)
            elif isinstance(entry, Size):
                with contextlib.suppress(MoorageError):
                    restored.screen.resize(entry.check().cols, entry.rows)
                restored.offset += 1
        return restored

    def _read_logs(self, logs: list[int]) -> tuple[list[LogEntry], dict[str, Exception]]:
        """All that can be read of these logs, and what is wrong with each damaged one."""
        entries: list[LogEntry] = []
        damaged: dict[str, Exception] = {}
        for name in (f"log.{number}" for number in logs):
            try:
                for entry in formats.decode_log(self._blobs.read(name)):
                    entries.append(entry)
            except (Damaged, OSError) as error:
                if is_shortage(error):
                    raise
                damaged[name] = error
        return entries, damaged

    def _restore_checkpoint(self, config: ScreenConfig) -> Screen:
        header, portable, sealed = self._header, b"", None
        try:
            if header.engine == ENGINE:
                with contextlib.suppress(Damaged, ScreenLoadError):
                    return self._load_native(config, history=True)
            if header.engine:
                stored = self._blobs.read(CHECKPOINT)
                portable = formats.checkpoint_part(stored, Part.PORTABLE)
                sealed = self.segments.open(formats.checkpoint_index(stored))
        except (Damaged, OSError) as error:
            if is_shortage(error):
                raise
            self._give_up_checkpoint(f"is damaged ({error})")
        cols, rows = header.size.cols, header.size.rows
        screen = Screen(cols, rows, history=config.history, theme=config.theme, sealed=sealed)
        screen.feed(portable)
        return screen

    def _count_attempt(self) -> None:
        with contextlib.suppress(OSError):
            attempts = self._blobs.size(_ATTEMPTS) if _ATTEMPTS in self._blobs.names() else 0
            if attempts >= MAX_LOAD_ATTEMPTS:
                self._give_up_checkpoint("crashes the host", self._inherited)
                self._inherited = []
            else:
                self._blobs.put(_ATTEMPTS, b"." * (attempts + 1))

    def _read_header(self) -> CheckpointHeader | None:
        try:
            start = self._blobs.read(CHECKPOINT, formats.MAX_CHECKPOINT_HEADER_BYTES)
            header = formats.decode_checkpoint_header(start)[0]
            header.size.check()
        except FileNotFoundError:
            return None
        except (Damaged, MoorageError, OSError) as error:
            if is_shortage(error):
                raise
            self._set_aside([CHECKPOINT, *self.segments.names()], f"screen is damaged ({error})")
            return None
        return header

    def _set_aside(self, names: list[str], why: str) -> None:
        self._warn(f"its stored {why}, and was set aside")
        for name in names:
            with contextlib.suppress(OSError):
                self._blobs.set_aside(name)

    def _give_up_checkpoint(self, why: str, logs: Iterable[int] = ()) -> None:
        names = [CHECKPOINT, *self.segments.names(), *(f"log.{number}" for number in logs)]
        self._set_aside(names, f"screen {why}")
        self.segments.forget_packs()
        self._header = replace(self._header, engine="", history_rows=0)

    def _logs(self) -> list[int]:
        matches = (_LOG_NAME.fullmatch(name) for name in self._blobs.names())
        return sorted(int(match[1]) for match in matches if match)
