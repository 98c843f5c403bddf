"""The record stream that libghostty-vt encodes a terminal as, and taking only the start of it.

The screens come first and the pages of history follow, newest first, so whoever wants little
history stops the encoder early. Encoding leaves compressed pages compressed.
"""

import struct
from dataclasses import dataclass, field

from moorage.screen.native import Native

TERMINAL, SCREEN, PAGE, HISTORY, READY, FINISH, UNFINISHED = range(1, 8)

_ENVELOPE_BYTES = 10
_HEADER = struct.Struct("<HI4x")
_PAGE_ROWS = struct.Struct("<2xH")


@dataclass(slots=True)
class Encoded:
    """The start of a record stream, with the tag and payload span of each whole record."""

    history_wanted: int | None
    data: bytearray = field(default_factory=bytearray)
    records: list[tuple[int, int, int]] = field(default_factory=list)
    # Where the screens end and history begins; 0 until then.
    head_bytes: int = 0
    _history_rows: int = 0

    @property
    def primary_history_rows(self) -> int:
        start = next(start for tag, start, _ in self.records if tag == SCREEN)
        return int.from_bytes(self.data[start + 4 : start + 12], "little")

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
                self.head_bytes = at
            elif tag == PAGE and self.head_bytes:
                self._history_rows += _PAGE_ROWS.unpack_from(self.data, start)[0]
        if not self.head_bytes or self.history_wanted is None:
            return True
        return self._history_rows < self.history_wanted


def encode(native: Native, history: int | None) -> Encoded:
    """Encode the screens and at least `history` rows above them (None: all)."""
    encoded = Encoded(history)
    native.encode(encoded.accept)
    return encoded
