"""Splits libghostty-vt's binary encoding of a terminal into its records.

After an envelope, the records come in this order:

    TERMINAL            size, margins, modes and tab stops
    SCREEN, PAGE...     for each screen: its cursor, and the pages that hold its rows
    UNFINISHED          the start of the escape sequence being parsed, if any
    READY               the stream can be decoded if it ends here, or after any later page
    HISTORY, PAGE...    for each screen: its history, newest page first
    FINISH

So a caller that wants little history stops the encoder early. Encoding leaves compressed pages
compressed. Ghostty specifies the format in src/terminal/snapshot/snapshot.ksy. It calls the format
a snapshot; we say "encoding", because our snapshots are escape sequences.
"""

import struct
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from moorage.screen.ghostty.cells import with_clusters_counted
from moorage.screen.ghostty.terminal import GhosttyTerminal

# The tags of the records.
TERMINAL, SCREEN, PAGE, HISTORY, READY, FINISH, UNFINISHED = range(1, 8)

# The magic bytes and the format's version, before the first record.
_ENVELOPE_BYTES = 10
# A record's tag, the length of its payload, and a checksum of both and the payload.
_RECORD_HEADER = struct.Struct("<HI4x")
_CHECKSUM_BYTES = 4
_CRC32C_POLYNOMIAL = 0x82F63B78
_ALL_32_BITS = 0xFFFFFFFF
# The payloads of TERMINAL and PAGE both start with their columns and rows.
_SIZE = struct.Struct("<2H")
# The payload of SCREEN starts with which screen it is, its pages, and its rows of history.
_SCREEN_START = struct.Struct("<2HQ")
# The payload of HISTORY is which screen it is, and how many pages follow.
_HISTORY = struct.Struct("<HI")


class PageRecord(NamedTuple):
    record: memoryview  # With its header.
    rows: int

    @property
    def payload(self) -> bytes:
        return bytes(self.record[_RECORD_HEADER.size :])


class RecordSpan(NamedTuple):
    """A record's tag, and where its payload lies in the stream."""

    tag: int
    start: int
    end: int


@dataclass(slots=True)
class EncodedTerminal:
    """Collects the stream from the encoder, and stops it once it has enough history."""

    # In rows. None means all of it.
    history_wanted: int | None
    data: bytearray = field(default_factory=bytearray)
    # The records that have arrived whole.
    records: list[RecordSpan] = field(default_factory=list)
    # Maps each offset at which the stream may be cut to the rows of history before that offset.
    _cut_points: dict[int, int] = field(default_factory=dict)

    @property
    def primary_history_rows(self) -> int:
        """How much history the primary screen has, including rows that were not encoded."""
        start = next(record.start for record in self.records if record.tag == SCREEN)
        _screen, _pages, history_rows = _SCREEN_START.unpack_from(self.data, start)
        return int(history_rows)

    def prefix(self, rows: int) -> tuple[bytes, int]:
        """The shortest stream with `rows` of history, or all there is, and how many rows it has."""
        cuts = self._cut_points.items()
        end, held = next((cut for cut in cuts if cut[1] >= rows), max(cuts))
        return bytes(memoryview(self.data)[:end]), held

    def primary_pages(self) -> tuple[list[PageRecord], int]:
        """The primary screen's pages, oldest first, and how many rows of history they have."""
        _terminal, _primary_screen, *rest = self.records
        on_screen = takewhile(lambda record: record.tag == PAGE, rest)
        above = [r for r in reversed(rest) if r.tag == PAGE and r.end in self._cut_points]
        data = memoryview(self.data)
        pages = [
            PageRecord(data[start - _RECORD_HEADER.size : end], self._row_count(start))
            for _tag, start, end in (*above, *on_screen)
        ]
        return pages, self._history_rows

    def recount_clusters(self) -> bool:
        """Correct the count of clusters in each page of the screens. Returns whether one was wrong.

        `resize_workarounds` explains how the library comes to miscount.
        """
        wrong = False
        for tag, start, end in takewhile(lambda record: record.tag != READY, self.records):
            page = bytes(self.data[start:end])
            if tag == PAGE and (corrected := with_clusters_counted(page)) != page:
                self.data[start - _RECORD_HEADER.size : end] = _record(tag, corrected)
                wrong = True
        return wrong

    def accept(self, chunk: bytes) -> bool:
        """Add a chunk of the stream. Returns whether the encoder should go on."""
        self.data += chunk
        at = self.records[-1].end if self.records else _ENVELOPE_BYTES
        while (start := at + _RECORD_HEADER.size) <= len(self.data):
            tag, length = _RECORD_HEADER.unpack_from(self.data, at)
            if (at := start + length) > len(self.data):
                break
            self.records.append(RecordSpan(tag, start, at))
            if tag == READY:
                self._cut_points[at] = self._history_in_screen_pages()
            elif tag == PAGE and self._cut_points:
                self._cut_points[at] = self._history_rows + self._row_count(start)
        wanted = self.history_wanted
        return not self._cut_points or wanted is None or self._history_rows < wanted

    @property
    def _history_rows(self) -> int:
        return next(reversed(self._cut_points.values()))

    def _history_in_screen_pages(self) -> int:
        """The primary screen is encoded in whole pages, so its first may start in history."""
        terminal, _primary_screen, *rest = self.records
        pages = takewhile(lambda record: record.tag == PAGE, rest)
        return sum(self._row_count(page.start) for page in pages) - self._row_count(terminal.start)

    def _row_count(self, payload_start: int) -> int:
        _cols, rows = _SIZE.unpack_from(self.data, payload_start)
        return int(rows)


def encode(terminal: GhosttyTerminal, history: int | None) -> EncodedTerminal:
    """Encode the screens and at least `history` rows above them, or all rows if it is None."""
    encoded = EncodedTerminal(history)
    terminal.encode(encoded.accept)
    return encoded


def split(page_set: bytes) -> list[PageRecord]:
    pages, data, at = [], memoryview(page_set), 0
    while at < len(data):
        start = at + _RECORD_HEADER.size
        end = start + _RECORD_HEADER.unpack_from(data, at)[1]
        pages.append(PageRecord(data[at:end], _SIZE.unpack_from(data, start)[1]))
        at = end
    return pages


def history_record(pages: int) -> bytes:
    """The record that announces this many pages of the primary screen's history."""
    return _record(HISTORY, _HISTORY.pack(0, pages))


def _record(tag: int, payload: bytes) -> bytes:
    start = _RECORD_HEADER.pack(tag, len(payload))[:-_CHECKSUM_BYTES]
    return start + _crc32c(start + payload) + payload


def _crc32c(data: bytes) -> bytes:
    """A record's checksum. Python has no CRC-32C; this one is slow, but it is seldom needed."""
    crc = _ALL_32_BITS
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (_CRC32C_POLYNOMIAL if crc & 1 else 0)
    return (crc ^ _ALL_32_BITS).to_bytes(_CHECKSUM_BYTES, "little")
