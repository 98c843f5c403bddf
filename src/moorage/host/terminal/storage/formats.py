"""The stored formats, without I/O. Each starts with its version."""

import struct
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from moorage.host.terminal.storage.compression import Damaged as Damaged
from moorage.host.terminal.storage.compression import compress, decompress
from moorage.protocol.hosts import Ending, Launch
from moorage.protocol.records import Observed, Size
from moorage.screen import SegmentInfo

RECORD_VERSION = 1
CHECKPOINT_MAGIC = b"MOORAGE CHECKPOINT 2\n"
# Version 1 has no index. All of its history is in its other parts.
_CHECKPOINT_MAGIC_1 = b"MOORAGE CHECKPOINT 1\n"
PACK_MAGIC = b"MOORAGE HISTORY 1\n"
LOG_MAGIC = b"MOORAGE LOG 1\n"
MAX_CHECKPOINT_HEADER_BYTES = 512

_ENTRY = struct.Struct("<BI")
_SIZE = struct.Struct("<HH")
_OFFSET = struct.Struct("<Q")
_OUTPUT, _RESIZE, _DELIVERED = 1, 2, 3
# An entry of output is one read of a PTY, which is far less than this.
_ENTRY_LENGTHS = {_OUTPUT: range(1 << 20), _RESIZE: (_SIZE.size,), _DELIVERED: (_OFFSET.size,)}


class Record(Struct, kw_only=True):
    """Everything about a terminal but its screen."""

    version: int = RECORD_VERSION
    launch: Launch
    observed: Observed
    run: str = ""  # The id of the present output stream. Empty until a program has started.
    ending: Ending | None = None
    starting: bool = False  # Set while the keeper may or may not have started a program.
    # Pid and start time of what an exited command left running, for a close to end.
    survivors: list[tuple[int, float]] = []
    notes: dict[str, Any] = {}  # The values of `Terminal.set_note`, by name.


def encode_record(record: Record) -> bytes:
    return msgspec.json.encode(record, order="deterministic") + b"\n"


def decode_record(stored: bytes) -> Record:
    try:
        record = msgspec.json.decode(stored, type=Record)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise Damaged(str(error)) from None
    if record.version > RECORD_VERSION:
        raise Damaged(f"it was written by a newer Moorage (format {record.version})")
    return record


class CheckpointHeader(Struct, frozen=True, kw_only=True):
    engine: str
    generation: int  # The first log that comes after this checkpoint.
    offset: int
    size: Size
    history_rows: int
    lengths: tuple[int, ...] = ()  # Of each `Part`.

    @property
    def has_index(self) -> bool:
        return len(self.lengths) > Part.INDEX


class Part(IntEnum):
    """The parts of a checkpoint, in stored order. All but the index are of the screen and the tail.

    The native ones only suit one engine.
    """

    NATIVE_HEAD = 0
    NATIVE_HISTORY = 1
    PORTABLE = 2  # A VT snapshot, which any later engine can read.
    PLAIN = 3  # The text alone, which a search reads thirty times faster than a screen.
    INDEX = 4  # A `HistoryIndex`.


class SegmentPlace(Struct, frozen=True, array_like=True):
    """Where a segment is stored. Its text comes first, and its pages follow."""

    pack: int
    offset: int
    text_bytes: int
    pages_bytes: int

    @property
    def end(self) -> int:
        return self.offset + self.text_bytes + self.pages_bytes


class HistoryIndex(Struct, frozen=True):
    """The stored form of a `SealedHistory`."""

    segments: list[tuple[SegmentInfo, SegmentPlace]] = []
    next_serial: int = 1
    next_line: int = 1
    width_changes: tuple[tuple[int, int], ...] = ()


def encode_checkpoint(header: CheckpointHeader, parts: Sequence[bytes]) -> bytes:
    packed = [compress(part) for part in parts]
    header = msgspec.structs.replace(header, lengths=tuple(map(len, packed)))
    return b"".join([CHECKPOINT_MAGIC, msgspec.json.encode(header), b"\n", *packed])


def decode_checkpoint_header(stored: bytes) -> tuple[CheckpointHeader, int]:
    """The header, and where the parts begin."""
    end = stored.find(b"\n", len(CHECKPOINT_MAGIC), MAX_CHECKPOINT_HEADER_BYTES)
    if not stored.startswith((CHECKPOINT_MAGIC, _CHECKPOINT_MAGIC_1)) or end < 0:
        raise Damaged("not a checkpoint that this version knows")
    try:
        return msgspec.json.decode(
            stored[len(CHECKPOINT_MAGIC) : end], type=CheckpointHeader
        ), end + 1
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Damaged(str(error)) from None


def checkpoint_part(stored: bytes, part: Part) -> bytes:
    header, start = decode_checkpoint_header(stored)
    if part >= len(header.lengths):
        raise Damaged("a part is missing")
    start += sum(header.lengths[:part])
    return decompress(stored[start : start + header.lengths[part]])


def checkpoint_index(stored: bytes) -> HistoryIndex:
    if stored.startswith(_CHECKPOINT_MAGIC_1):
        return HistoryIndex()
    try:
        return msgspec.msgpack.decode(checkpoint_part(stored, Part.INDEX), type=HistoryIndex)
    except msgspec.DecodeError as error:
        raise Damaged(str(error)) from None


class EffectsDelivered(NamedTuple):
    """The replies and facts of the stream up to `offset` were sent, so a replay skips them."""

    offset: int


LogEntry = bytes | Size | EffectsDelivered


def encode_entry(entry: LogEntry) -> bytes:
    if isinstance(entry, bytes):
        return _ENTRY.pack(_OUTPUT, len(entry)) + entry
    if isinstance(entry, Size):
        return _ENTRY.pack(_RESIZE, _SIZE.size) + _SIZE.pack(entry.cols, entry.rows)
    return _ENTRY.pack(_DELIVERED, _OFFSET.size) + _OFFSET.pack(entry.offset)


def decode_log(stored: bytes) -> Iterator[LogEntry]:
    """Yields the entries up to the first that is wrong, and there raises `Damaged`.

    A crash may tear the last write, and a power cut may leave zeros. Neither is damage.
    """
    if not stored.startswith(LOG_MAGIC):
        if not LOG_MAGIC.startswith(stored.rstrip(b"\0")):
            raise Damaged("not a log that this version knows")
        return
    position = len(LOG_MAGIC)
    while (start := position + _ENTRY.size) <= len(stored):
        kind, length = _ENTRY.unpack_from(stored, position)
        if length not in _ENTRY_LENGTHS.get(kind, ()):
            if stored[position + 1 :].strip(b"\0"):
                raise Damaged(f"it makes no sense from byte {position} on")
            return
        if (position := start + length) > len(stored):
            return
        body = stored[start:position]
        if kind == _OUTPUT:
            yield body
        else:
            yield (
                Size(*_SIZE.unpack(body))
                if kind == _RESIZE
                else EffectsDelivered(*_OFFSET.unpack(body))
            )
