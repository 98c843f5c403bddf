"""One terminal's stored screen: a checkpoint, and numbered logs of the output that followed it."""

import contextlib
import errno
import re
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from moorage.host.terminal.storage import formats
from moorage.host.terminal.storage.blob_stores import MAX_LOG_BYTES, BlobStore
from moorage.host.terminal.storage.formats import (
    CheckpointHeader,
    Damaged,
    EffectsDelivered,
    LogEntry,
    Part,
)
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Size
from moorage.screen import ENGINE, Effect, SavedScreen, Screen, ScreenLoadError, Theme, plain_text

CHECKPOINT = "checkpoint"
_ATTEMPTS = "load-attempts"
_LOG_NAME = re.compile(r"log\.(\d+)")

# A stored screen whose loading crashed the host this many times in a row is set aside.
MAX_LOAD_ATTEMPTS = 3
MAX_UNDELIVERED_EFFECTS = 1000
# Screens that were loading when a host died are retried one at a time, so that a further crash
# counts only against the screen that causes it.
_RETRY_LOCK = threading.Lock()


def is_shortage(error: object) -> bool:
    """The machine is out of descriptors or memory. Nothing is wrong with what is stored."""
    return isinstance(error, OSError) and error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM)


@dataclass
class ScreenConfig:
    """The settings that a screen is loaded with. They are not part of its stored state."""

    history: int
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
        warn: Callable[[str], None],
        cannot_store: Callable[[str], None],
    ) -> None:
        self._blobs = blobs
        self._warn = warn
        self._cannot_store = cannot_store
        self._header = self._read_header() or CheckpointHeader(
            engine="", generation=0, offset=0, size=size, history_rows=0
        )
        # Logs left by an earlier host. Ours are never replayed: their bytes are in the model.
        self._inherited = [n for n in self._logs() if n >= self._header.generation]
        self._generation = max([self._header.generation, *(n + 1 for n in self._inherited)])
        self._started = False
        self._broken = False
        self._loaded_once = False
        self._unsynced: set[int] = set()
        self.logged_bytes = 0  # Since the last rotation.

    @property
    def needs_replay(self) -> bool:
        return bool(self._inherited)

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
        self._cannot_store(cause)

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
        clone = Screen.load(saved, history=config.history, theme=config.theme)
        with contextlib.closing(clone):
            header = CheckpointHeader(
                engine=ENGINE,
                generation=generation,
                offset=offset,
                size=Size(*clone.size),
                history_rows=clone.history_rows,
            )
            parts = (saved.head, saved.history, clone.snapshot(None), plain_text(saved).encode())
        self._blobs.put(CHECKPOINT, stored := formats.encode_checkpoint(header, parts))
        # Read the header back, since only the stored one has the lengths of the parts.
        self._header, self._inherited = formats.decode_checkpoint_header(stored)[0], []
        for number in self._logs():
            if number < generation:
                self._blobs.delete(f"log.{number}")

    def plain_text(self) -> bytes:
        """The checkpoint's text. It blocks, so run it on a worker."""
        return formats.checkpoint_part(self._blobs.read(CHECKPOINT), Part.PLAIN)

    def load_copy(self, config: ScreenConfig, *, history: bool) -> Screen | None:
        """A screen loaded from the checkpoint, or None if logs would have to be replayed too."""
        if self._inherited or self._header.engine != ENGINE:
            return None
        try:
            return self._load_native(config, history=history)
        except (OSError, Damaged, ScreenLoadError):
            return None

    def _load_native(self, config: ScreenConfig, *, history: bool) -> Screen:
        parts = [Part.NATIVE_HEAD, Part.NATIVE_HISTORY][: 1 + history]
        wanted = formats.MAX_CHECKPOINT_HEADER_BYTES + sum(self._header.lengths[: len(parts)])
        stored = self._blobs.read(CHECKPOINT, wanted)
        head, *rest = (formats.checkpoint_part(stored, part) for part in parts)
        return Screen.load(
            SavedScreen(head, b"".join(rest)), history=config.history, theme=config.theme
        )

    def restore(self, config: ScreenConfig) -> RestoredScreen:
        if self._loaded_once or not (self._inherited or self._header.engine):
            return self._restore(config)
        with _RETRY_LOCK if _ATTEMPTS in self._blobs.names() else contextlib.nullcontext():
            self._count_attempt()
            try:
                restored = self._restore(config)
            finally:  # An exception is no crash, so it does not count as an attempt.
                with contextlib.suppress(OSError):
                    self._blobs.delete(_ATTEMPTS)
            self._loaded_once = True
        return restored

    def _restore(self, config: ScreenConfig) -> RestoredScreen:
        entries, damaged = self._read_logs()
        restored = RestoredScreen(
            self._restore_checkpoint(config), self._header.offset, self.needs_replay
        )
        for name, error in damaged.items():
            self._set_aside([name], f"log is damaged ({error})")
        delivered = max(
            (entry.offset for entry in entries if isinstance(entry, EffectsDelivered)), default=0
        )
        for entry in entries:
            if isinstance(entry, bytes):
                split = min(len(entry), max(0, delivered - restored.offset))
                restored.screen.feed(entry[:split])
                restored.undelivered += restored.screen.feed(entry[split:])
                del restored.undelivered[:-MAX_UNDELIVERED_EFFECTS]
                restored.offset += len(entry)
            elif isinstance(entry, Size):
                with contextlib.suppress(MoorageError):
                    restored.screen.resize(entry.check().cols, entry.rows)
                restored.offset += 1
        return restored

    def _read_logs(self) -> tuple[list[LogEntry], dict[str, Exception]]:
        """All that can be read of the inherited logs, and what is wrong with each damaged one."""
        entries: list[LogEntry] = []
        damaged: dict[str, Exception] = {}
        for name in (f"log.{number}" for number in self._inherited):
            try:
                for entry in formats.decode_log(self._blobs.read(name)):
                    entries.append(entry)
            except (Damaged, OSError) as error:
                if is_shortage(error):
                    raise
                damaged[name] = error
        return entries, damaged

    def _restore_checkpoint(self, config: ScreenConfig) -> Screen:
        header, portable = self._header, b""
        try:
            if header.engine == ENGINE:
                with contextlib.suppress(Damaged, ScreenLoadError):
                    return self._load_native(config, history=True)
            if header.engine:
                portable = formats.checkpoint_part(self._blobs.read(CHECKPOINT), Part.PORTABLE)
        except (Damaged, OSError) as error:
            if is_shortage(error):
                raise
            self._give_up_checkpoint(f"is damaged ({error})")
        screen = Screen(
            header.size.cols, header.size.rows, history=config.history, theme=config.theme
        )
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
            self._set_aside([CHECKPOINT], f"screen is damaged ({error})")
            return None
        return header

    def _set_aside(self, names: list[str], why: str) -> None:
        self._warn(f"its stored {why}, and was set aside")
        for name in names:
            with contextlib.suppress(OSError):
                self._blobs.set_aside(name)

    def _give_up_checkpoint(self, why: str, logs: Iterable[int] = ()) -> None:
        self._set_aside([CHECKPOINT, *(f"log.{number}" for number in logs)], f"screen {why}")
        self._header = replace(self._header, engine="", history_rows=0)

    def _logs(self) -> list[int]:
        matches = (_LOG_NAME.fullmatch(name) for name in self._blobs.names())
        return sorted(int(match[1]) for match in matches if match)
