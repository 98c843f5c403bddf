"""The record stream that libghostty-vt encodes a terminal as, and taking only the start of it.

The screens come first and the pages of history follow, newest first, so whoever wants little
history stops the encoder early. Encoding leaves compressed pages compressed.
"""

import struct
from dataclasses import dataclass, field
from itertools import takewhile

from moorage.screen.cells import with_clusters_counted
from moorage.screen.native import Native

TERMINAL, SCREEN, PAGE, HISTORY, READY, FINISH, UNFINISHED = range(1, 8)

_ENVELOPE_BYTES = 10
_HEADER = struct.Struct("<HI4x")
_CHECKSUM_BYTES = 4
_ROWS = struct.Struct("<2xH")


@dataclass(slots=True)
class Encoded:
    """The start of a record stream, with the tag and payload span of each whole record."""

    history_wanted: int | None
    data: bytearray = field(default_factory=bytearray)
    records: list[tuple[int, int, int]] = field(default_factory=list)
    # For each place past the screens where the stream may end: the rows of history before it.
    _ends: dict[int, int] = field(default_factory=dict)

    @property
    def primary_history_rows(self) -> int:
        start = next(start for tag, start, _ in self.records if tag == SCREEN)
        return int.from_bytes(self.data[start + 4 : start + 12], "little")

    def bytes_with_history(self, rows: int) -> int:
        """How much of the stream holds the screens and at least these rows, if it has so many."""
        return next((end for end, held in self._ends.items() if held >= rows), len(self.data))

    def recount_clusters(self) -> bool:
        """Correct that count in the pages of the screens. Returns whether one was wrong."""
        wrong = False
        for tag, start, end in takewhile(lambda record: record[0] != READY, self.records):
            page = bytes(self.data[start:end])
            if tag == PAGE and (mended := with_clusters_counted(page)) != page:
                checked = _HEADER.pack(tag, len(page))[:-_CHECKSUM_BYTES] + mended
                self.data[start - _CHECKSUM_BYTES : end] = _crc32c(checked) + mended
                wrong = True
        return wrong

    def accept(self, chunk: bytes) -> bool:
        """Take more of the stream, and say whether yet more is wanted."""
        self.data += chunk
        at = self.records[-1][2] if self.records else _ENVELOPE_BYTES
        while (start := at + _HEADER.size) <= len(self.data):
            tag, length = _HEADER.unpack_from(self.data, at)
            if (at := start + length) > len(self.data):
                break
            self.records.append((tag, start, at))
            if tag == READY:
                self._ends[at] = self._history_beside_the_screen()
            elif tag == PAGE and self._ends:
                self._ends[at] = self._history_rows + self._rows(start)
        wanted = self.history_wanted
        return not self._ends or wanted is None or self._history_rows < wanted

    @property
    def _history_rows(self) -> int:
        return next(reversed(self._ends.values()))

    def _history_beside_the_screen(self) -> int:
        """The primary screen comes in whole pages, and the first may start above its top."""
        (_, terminal, _), _, *rest = self.records
        pages = takewhile(lambda record: record[0] == PAGE, rest)
        return sum(self._rows(start) for _, start, _ in pages) - self._rows(terminal)

    def _rows(self, start: int) -> int:
        """Of a page or of the terminal: both start with their size."""
        return int(_ROWS.unpack_from(self.data, start)[0])


def encode(native: Native, history: int | None) -> Encoded:
    """Encode the screens and at least `history` rows above them (None: all)."""
    encoded = Encoded(history)
    native.encode(encoded.accept)
    return encoded


def _crc32c(data: bytes) -> bytes:
    """A record's checksum, which the standard library lacks. Slow, and seldom needed."""
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return (crc ^ 0xFFFFFFFF).to_bytes(_CHECKSUM_BYTES, "little")
