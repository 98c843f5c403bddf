"""A screen's stored form: libghostty-vt's own encoding, and what is kept beside it in Python."""

import struct
import zlib
from dataclasses import dataclass, field

import msgspec

from moorage.screen import library
from moorage.screen.gate import Gate
from moorage.screen.reports import Reports

_LAYOUT = 2
# Only a process with the same ENGINE can load what another saved.
ENGINE = f"pyghostty-{library.VERSION}/{_LAYOUT}"

_WORD = struct.Struct("<I")


class Unsaveable(Exception):
    """The screen cannot be saved now. Keep the last one saved, and try again later."""


class Unloadable(Exception):
    """The stored screen is damaged, or another engine wrote it."""


@dataclass(frozen=True, slots=True)
class Saved:
    """`head` holds all that a reveal needs. `history` may be left empty to load only that."""

    head: bytes
    history: bytes


@dataclass(slots=True)
class Extras:
    """The part of a screen's state that the library does not hold."""

    gate: Gate = field(default_factory=Gate)
    reports: Reports = field(default_factory=Reports)
    changed_colors: dict[int, str] = field(default_factory=dict)
    cell: tuple[int, int] = (8, 16)
    engine: str = ENGINE


def pack(extras: Extras, screens: bytes, history: bytes) -> Saved:
    packed = msgspec.msgpack.encode(extras)
    body = _WORD.pack(len(packed)) + packed + screens
    return Saved(_with_checksum(body), _with_checksum(history))


def unpack(saved: Saved) -> tuple[Extras, bytes]:
    """The extras, and the library's encoding with as much history as was given."""
    body = _checked(saved.head)
    end = _WORD.size + int.from_bytes(body[: _WORD.size], "little")
    try:
        extras = msgspec.msgpack.decode(body[_WORD.size : end], type=Extras)
    except msgspec.DecodeError as error:
        raise Unloadable(f"the stored screen cannot be read: {error}") from error
    if extras.engine != ENGINE:
        raise Unloadable(f"the screen was stored by {extras.engine}, and this is {ENGINE}")
    return extras, body[end:] + (_checked(saved.history) if saved.history else b"")


def _with_checksum(data: bytes) -> bytes:
    return _WORD.pack(zlib.crc32(data, 1)) + data


def _checked(stored: bytes) -> bytes:
    data = stored[_WORD.size :]
    if stored[: _WORD.size] != _WORD.pack(zlib.crc32(data, 1)):
        raise Unloadable("the stored screen is damaged: its checksum does not match")
    return data
