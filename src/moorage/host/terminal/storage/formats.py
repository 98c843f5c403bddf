"""The stored formats, without I/O. Each starts with its version."""

import struct
from collections.abc import Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import msgspec
import zstandard
from msgspec import Struct

from moorage.protocol.hosts import Ending, Launch
from moorage.protocol.records import Observed, Size

RECORD_VERSION = 1
CHECKPOINT_MAGIC = b"MOORAGE CHECKPOINT 1\n"
LOG_MAGIC = b"MOORAGE LOG 1\n"
MAX_CHECKPOINT_HEADER_BYTES = 512

_ENTRY = struct.Struct("<BI")
_SIZE = struct.Struct("<HH")
_OFFSET = struct.Struct("<Q")
_OUTPUT, _RESIZE, _DELIVERED = 1, 2, 3
# An entry of output is one read of a PTY, which is far less than this.
_ENTRY_LENGTHS = {_OUTPUT: range(1 << 20), _RESIZE: (_SIZE.size,), _DELIVERED: (_OFFSET.size,)}


class Damaged(Exception):
    """Stored data is not what it should be."""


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
    lengths: tuple[int, int, int, int] = (0, 0, 0, 0)


class Part(IntEnum):
    """The parts of a checkpoint, in stored order. The native ones only suit one engine."""

    NATIVE_HEAD = 0
    NATIVE_HISTORY = 1
    PORTABLE = 2  # A VT snapshot, which any later engine can read.
    PLAIN = 3  # The text alone, which a search reads thirty times faster than a screen.


def encode_checkpoint(header: CheckpointHeader, parts: tuple[bytes, bytes, bytes, bytes]) -> bytes:
    compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)
    packed = [compressor.compress(part) for part in parts]
    header = msgspec.structs.replace(header, lengths=tuple(map(len, packed)))
    return b"".join([CHECKPOINT_MAGIC, msgspec.json.encode(header), b"\n", *packed])


def decode_checkpoint_header(stored: bytes) -> tuple[CheckpointHeader, int]:
    """The header, and where the parts begin."""
    end = stored.find(b"\n", len(CHECKPOINT_MAGIC), MAX_CHECKPOINT_HEADER_BYTES)
    if not stored.startswith(CHECKPOINT_MAGIC) or end < 0:
        raise Damaged("not a checkpoint that this version knows")
    try:
        return msgspec.json.decode(
            stored[len(CHECKPOINT_MAGIC) : end], type=CheckpointHeader
        ), end + 1
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise Damaged(str(error)) from None


def checkpoint_part(stored: bytes, part: Part) -> bytes:
    header, start = decode_checkpoint_header(stored)
    start += sum(header.lengths[:part])
    # Streaming, so that a damaged size field cannot ask for any amount of memory.
    inflater = zstandard.ZstdDecompressor().decompressobj()
    try:
        content = inflater.decompress(stored[start : start + header.lengths[part]])
    except zstandard.ZstdError as error:
        raise Damaged(str(error)) from None
    if not inflater.eof:
        raise Damaged("it is cut short")
    return content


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
