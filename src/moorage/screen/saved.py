"""The stored form of a screen. It has two parts, each of which starts with a CRC-32:

head      the length of `ExtraState`, that state as MessagePack, and the library's encoding up
          to the end of the screens and their lead-in
history   the rest of the library's encoding, up to the end of the tail

Sealed history is only referred to. The caller stores each segment, once.
"""

import struct
import zlib
from dataclasses import dataclass, field

import msgspec

from moorage.screen.filter.reports import ReportDecoder
from moorage.screen.filter.sequence_filter import SequenceFilter
from moorage.screen.ghostty import VERSION
from moorage.screen.ghostty.terminal import DEFAULT_CELL_PIXELS
from moorage.screen.history.segments import SealedHistory

# Raise this when the layout above or the stored fields of `ExtraState` change, other than by
# a new field with a default.
_LAYOUT = 2
# Names the format. A process can load only the screens that were saved with the same ENGINE.
ENGINE = f"pyghostty-{VERSION}/{_LAYOUT}"

_WORD = struct.Struct("<I")


class ScreenSaveError(Exception):
    """The screen cannot be saved now. Keep the previous save, and try again later."""


class ScreenLoadError(Exception):
    """The stored screen is damaged, or another engine wrote it."""


@dataclass(frozen=True, slots=True)
class SavedScreen:
    """`head` is enough to show the screen. To load only that, leave `history` empty."""

    head: bytes
    history: bytes
    sealed: SealedHistory = field(default_factory=SealedHistory)


class ExtraState(msgspec.Struct):
    """The part of a screen's state that the library does not hold."""

    sequence_filter: SequenceFilter = msgspec.field(default_factory=SequenceFilter, name="gate")
    reports: ReportDecoder = msgspec.field(default_factory=ReportDecoder)
    # The colours that the program has set, by slot (see `colors`).
    changed_colors: dict[int, str] = msgspec.field(default_factory=dict)
    cell_pixels: tuple[int, int] = msgspec.field(default=DEFAULT_CELL_PIXELS, name="cell")
    # How many rows at the start of the saved history are sealed already.
    overlap: int = 0
    engine: str = ENGINE


def pack(extra: ExtraState, screens: bytes, history: bytes, sealed: SealedHistory) -> SavedScreen:
    packed = msgspec.msgpack.encode(extra)
    body = _WORD.pack(len(packed)) + packed + screens
    return SavedScreen(_with_checksum(body), _with_checksum(history), sealed)


def unpack(saved: SavedScreen) -> tuple[ExtraState, bytes]:
    """Return the extra state, and the library's encoding with as much history as `saved` has."""
    body = _without_checksum(saved.head)
    end = _WORD.size + int.from_bytes(body[: _WORD.size], "little")
    try:
        extra = msgspec.msgpack.decode(body[_WORD.size : end], type=ExtraState)
    except msgspec.DecodeError as error:
        raise ScreenLoadError(f"the stored screen cannot be read: {error}") from error
    if extra.engine != ENGINE:
        raise ScreenLoadError(f"the screen was stored by {extra.engine}, and this is {ENGINE}")
    return extra, body[end:] + (_without_checksum(saved.history) if saved.history else b"")


def _with_checksum(data: bytes) -> bytes:
    return _WORD.pack(zlib.crc32(data, 1)) + data


def _without_checksum(stored: bytes) -> bytes:
    data = stored[_WORD.size :]
    if stored[: _WORD.size] != _WORD.pack(zlib.crc32(data, 1)):
        raise ScreenLoadError("the stored screen is damaged: its checksum does not match")
    return data
