"""Stores a terminal's sealed history. Each segment is compressed and written once.

Segments are appended to numbered files called packs. A checkpoint lists where its segments are, and
nothing else refers to a pack, so bytes that a killed host wrote after its last checkpoint are never
read. A pack is deleted when neither the checkpoint nor any reader has a segment in it.
"""

import contextlib
import re
import threading
import weakref
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import takewhile

from moorage.host.terminal.storage import formats
from moorage.host.terminal.storage.blob_stores import BlobStore, is_shortage
from moorage.host.terminal.storage.compression import Damaged, compress, decompress
from moorage.host.terminal.storage.formats import HistoryIndex, SegmentPlace
from moorage.screen import RawContent, SealedHistory, Segment

# A pack is closed at this share of the history's size, within these bounds. Smaller packs would
# waste less on segments that have been dropped, but each costs an ephemeral terminal a descriptor.
_PACKS_IN_HISTORY = 4
_MIN_PACK_BYTES, _MAX_PACK_BYTES = 128 << 10, 8 << 20
# New segments are stored in the background once they have this size. Past the second bound,
# parsing waits for that.
STORE_AFTER_BYTES, MAX_RAW_BYTES = 2 << 20, 6 << 20
_PACK_NAME = re.compile(r"history\.(\d+)")
_DAMAGED_LINE = b"[This part of the history is damaged.]"


@dataclass(slots=True, weakref_slot=True, eq=False)
class _Pack:
    """The pack is kept for as long as this object lives."""

    name: str
    blobs: BlobStore
    warn: Callable[[str], None]


@dataclass(frozen=True, slots=True)
class CompressedContent:
    """Its text and then its pages, as two zstd frames with checksums."""

    place: SegmentPlace
    lines: int
    source: _Pack | bytes  # The frames themselves, while they cannot be written.

    @property
    def stored_bytes(self) -> int:
        return self.place.text_bytes + self.place.pages_bytes

    def pages(self) -> bytes:
        with self._warning_of_damage():
            return decompress(self._read(self.place.text_bytes, self.place.pages_bytes))
        return b""

    def text(self) -> bytes:
        with self._warning_of_damage():
            return decompress(self._read(0, self.place.text_bytes))
        return _DAMAGED_LINE + b"\n" * self.lines

    def compressed_text(self) -> bytes:
        """Unchecked, for a reader that decompresses it elsewhere."""
        with self._warning_of_damage():
            return self._read(0, self.place.text_bytes)
        return b""

    def _read(self, start: int, length: int) -> bytes:
        if isinstance(self.source, bytes):
            return self.source[start : start + length]
        return self.source.blobs.read(self.source.name, length, self.place.offset + start)

    @contextlib.contextmanager
    def _warning_of_damage(self) -> Iterator[None]:
        try:
            yield
        except (Damaged, OSError) as error:
            if is_shortage(error) or isinstance(self.source, bytes):
                raise
            self.source.warn(f"a part of its stored history is damaged ({error})")


def raw_bytes(sealed: SealedHistory) -> int:
    """The memory of the segments that are not compressed yet. They are always the newest."""
    contents = (segment.content for segment in reversed(sealed.segments))
    raw = takewhile(lambda content: isinstance(content, RawContent), contents)
    return sum(content.size for content in raw if isinstance(content, RawContent))


class SegmentStore:
    """Its methods block, except `write_soon`. Call them on workers."""

    def __init__(self, blobs: BlobStore, writer: Executor, warn: Callable[[str], None]) -> None:
        self._blobs = blobs
        self._writer = writer
        self._warn = warn
        self._lock = threading.Lock()
        # Made only when there is a segment, since most idle terminals would never use it.
        self._in_use: weakref.WeakValueDictionary[int, _Pack] | None = None
        # The place of the last segment written, and its serial.
        self._last: tuple[SegmentPlace, int] | None = None
        self._unsynced: frozenset[str] = frozenset()
        self._queued: SealedHistory | None = None
        self._closed = False

    def write_soon(self, sealed: SealedHistory) -> None:
        waiting, self._queued = self._queued, sealed
        if waiting is None:
            self._writer.submit(self._write_queued)

    def keep_up(self, sealed: SealedHistory) -> None:
        """Call this after parsing, to bound the memory of new segments."""
        size = raw_bytes(sealed)
        if size > MAX_RAW_BYTES:
            self._try_to_write(sealed)
        elif size > STORE_AFTER_BYTES:
            self.write_soon(sealed)

    def commit(self, sealed: SealedHistory) -> HistoryIndex:
        """Make every segment survive a power cut, and say where they are."""
        self._write(sealed)
        with self._lock:
            for name in self._unsynced:
                self._blobs.sync(name)
            self._unsynced = frozenset()
        contents = (segment.content for segment in sealed.segments)
        places = [content.place for content in contents if isinstance(content, CompressedContent)]
        listed = list(zip((segment.info for segment in sealed.segments), places, strict=True))
        return HistoryIndex(listed, sealed.next_serial, sealed.next_line, sealed.width_changes)

    def open(self, index: HistoryIndex) -> SealedHistory:
        with self._lock:
            packs = {number: self._pack(number) for number in {p.pack for _, p in index.segments}}
        segments = tuple(
            Segment(info, CompressedContent(place, info.lines, packs[place.pack]))
            for info, place in index.segments
        )
        return SealedHistory(segments, index.next_serial, index.next_line, index.width_changes)

    def delete_unused(self) -> None:
        """Call this while the history of the newest checkpoint is still open."""
        with self._lock:
            for number in set(self._numbers()) - set(self._in_use or ()):
                self._blobs.delete(_name(number))
                if self._last and self._last[0].pack == number:
                    self._last = None

    def names(self) -> list[str]:
        return [_name(number) for number in self._numbers()]

    def forget_packs(self) -> None:
        """They have been moved away, so the next segment starts a new one."""
        self._last = None

    def close(self) -> None:
        """Write nothing more."""
        with self._lock:
            self._closed = True

    def _write_queued(self) -> None:
        sealed, self._queued = self._queued, None
        if sealed is not None:
            self._try_to_write(sealed)

    def _try_to_write(self, sealed: SealedHistory) -> None:
        # The log still has the output, and the next checkpoint reports what is wrong.
        with contextlib.suppress(OSError, MemoryError):
            self._write(sealed)

    def _write(self, sealed: SealedHistory) -> None:
        """Every segment is compressed, even if it cannot be written."""
        failure = None
        total = sum(segment.content.stored_bytes for segment in sealed.segments)
        pack_bytes = min(max(total // _PACKS_IN_HISTORY, _MIN_PACK_BYTES), _MAX_PACK_BYTES)
        with self._lock:
            for segment in () if self._closed else sealed.segments:
                if isinstance(raw := segment.content, RawContent):
                    text, pages = compress(raw.text()), compress(raw.pages())
                    place = SegmentPlace(0, 0, len(text), len(pages))
                    segment.content = CompressedContent(place, segment.info.lines, text + pages)
                try:
                    if failure is None:
                        self._append(segment, pack_bytes)
                except OSError as error:
                    failure = error
        if failure is not None:
            raise failure

    def _append(self, segment: Segment, pack_bytes: int) -> None:
        content, serial = segment.content, segment.info.serial
        if not (isinstance(content, CompressedContent) and isinstance(content.source, bytes)):
            return
        # A missing serial means that older history was erased, and its pack should go soon.
        if self._last and self._last[1] == serial - 1 and self._last[0].end < pack_bytes:
            number, offset = self._last[0].pack, self._last[0].end
        else:
            number = max([0, *self._numbers(), *(self._in_use or ())]) + 1
            offset = len(formats.PACK_MAGIC)
            self._blobs.write_at(_name(number), 0, formats.PACK_MAGIC)
        pack = self._pack(number)
        self._blobs.write_at(pack.name, offset, content.source)
        place = SegmentPlace(number, offset, content.place.text_bytes, content.place.pages_bytes)
        self._last, self._unsynced = (place, serial), self._unsynced | {pack.name}
        segment.content = CompressedContent(place, content.lines, pack)

    def _pack(self, number: int) -> _Pack:
        if self._in_use is None:
            self._in_use = weakref.WeakValueDictionary()
        return self._in_use.setdefault(number, _Pack(_name(number), self._blobs, self._warn))

    def _numbers(self) -> list[int]:
        matches = (_PACK_NAME.fullmatch(name) for name in self._blobs.names())
        return [int(match[1]) for match in matches if match]


def _name(number: int) -> str:
    return f"history.{number}"
