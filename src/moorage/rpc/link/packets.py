"""The wire format of a link: packets whose payloads are pieces of one deflate stream. No I/O."""

import struct
import zlib
from enum import IntEnum
from typing import NamedTuple

from moorage.protocol.errors import MoorageError

# Starts every packet. These bytes never occur in UTF-8, so the reader can skip any text that a
# background job on the remote machine prints between packets.
MAGIC = b"\xf5\xfe"
# Magic, type, connection, number, and the length of the compressed payload.
HEADER = struct.Struct(">2sBIIH")
MAX_PIECE_BYTES = 32 << 10


class PacketType(IntEnum):
    OPEN = 1
    CLOSE = 2
    PIECE = 3  # Carries the next bytes of the frames on the channel `number`.
    RECEIVED = 4  # `number` more bytes of pieces have arrived.
    HEARTBEAT = 5
    QUIT = 6  # To the bridge: end Moorage's processes on that machine.


class Packet(NamedTuple):
    type: PacketType
    connection: int = 0
    number: int = 0
    piece: bytes = b""


_TYPES = {kind.value: kind for kind in PacketType}


class Packer:
    """Encodes packets. They share one compression context, so they must be sent in order."""

    def __init__(self) -> None:
        # Level 1 gets most of the gain on terminal output, and adds no noticeable latency.
        self._deflater = zlib.compressobj(1, wbits=-zlib.MAX_WBITS)

    def pack(self, packet: Packet) -> bytes:
        payload = b""
        if packet.piece:
            payload = self._deflater.compress(packet.piece)
            payload += self._deflater.flush(zlib.Z_SYNC_FLUSH)
        return HEADER.pack(MAGIC, *packet[:3], len(payload)) + payload


class Unpacker:
    """Decodes packets from a byte stream, and skips anything between them."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._inflater = zlib.decompressobj(-zlib.MAX_WBITS)

    def feed(self, data: bytes) -> None:
        self._buffer += data

    def take(self) -> tuple[Packet, int] | None:
        """The next packet and its size on the wire, or None if more bytes are needed."""
        buffer = self._buffer
        start = buffer.find(MAGIC)
        del buffer[: start if start >= 0 else -1]
        if len(buffer) < HEADER.size:
            return None
        _, kind, connection, number, length = HEADER.unpack_from(buffer)
        if kind not in _TYPES:
            raise MoorageError("invalid", f"malformed packet: unknown type {kind}")
        if len(buffer) < (end := HEADER.size + length):
            return None
        piece = self._inflate(buffer[HEADER.size : end]) if length else b""
        del buffer[:end]
        return Packet(_TYPES[kind], connection, number, piece), end

    def _inflate(self, payload: bytearray) -> bytes:
        try:
            piece = self._inflater.decompress(payload, MAX_PIECE_BYTES + 1)
        except zlib.error as error:
            raise MoorageError("invalid", f"malformed packet: {error}") from None
        if len(piece) > MAX_PIECE_BYTES or self._inflater.eof:
            raise MoorageError("invalid", "malformed packet: it does not hold one piece")
        return piece
