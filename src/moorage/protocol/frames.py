"""Framing, the same between client and hub as between hub and host.

A frame is a kind, a channel and a payload. A CALL opens a channel, and a RESULT or an ERROR
closes it. In between, either side may send ITEMs (JSON) and DATA (raw bytes). On a WebSocket a
message is one frame without the length.

A caller may send a DEADLINE just before a CALL or DATA on the same channel. If that frame arrives
after the deadline, it is dropped and the call fails with the cause `late_input`.
"""

import struct
from enum import IntEnum
from typing import NamedTuple

from moorage.protocol.errors import MoorageError

HEADER = struct.Struct(">BII")
MESSAGE_HEADER = struct.Struct(">BI")
ACK_COUNT = struct.Struct(">I")
DEADLINE_SECONDS = struct.Struct(">d")

MAX_PAYLOAD_BYTES = 16 << 20
DATA_CHUNK_BYTES = 64 << 10
# How much DATA a sender may have unacknowledged on one channel.
DATA_WINDOW_BYTES = 1 << 20


class Kind(IntEnum):
    CALL = 1
    RESULT = 2
    ERROR = 3
    ITEM = 4
    DATA = 5  # An empty payload ends the sender's data.
    ACK = 6  # How many more bytes of DATA were consumed.
    CANCEL = 7
    DEADLINE = 8  # A time on the server's clock. Sent only if its `Greeting` has a `clock`.


class Frame(NamedTuple):
    kind: Kind
    channel: int
    payload: bytes


_KINDS = {kind.value: kind for kind in Kind}


def _check_header(kind: int, length: int) -> Kind:
    if kind not in _KINDS:
        raise MoorageError("invalid", f"malformed frame: unknown kind {kind}")
    if length > MAX_PAYLOAD_BYTES:
        raise MoorageError(
            "limit", f"oversized frame: {length} bytes, and the limit is {MAX_PAYLOAD_BYTES}"
        )
    if kind == Kind.ACK and length != ACK_COUNT.size:
        raise MoorageError("invalid", f"malformed frame: an ACK of {length} bytes")
    if kind == Kind.DEADLINE and length != DEADLINE_SECONDS.size:
        raise MoorageError("invalid", f"malformed frame: a DEADLINE of {length} bytes")
    return _KINDS[kind]


def check_size(payload: bytes) -> bytes:
    """Return `payload`, or raise a `limit` error if it does not fit in a frame."""
    if len(payload) > MAX_PAYLOAD_BYTES:
        raise MoorageError(
            "limit", f"a message of {len(payload)} bytes is over the limit of {MAX_PAYLOAD_BYTES}"
        )
    return payload


def encode_frame(kind: Kind, channel: int, payload: bytes) -> bytes:
    return HEADER.pack(kind, channel, len(payload)) + payload


def take_frame(buffer: bytearray) -> Frame | None:
    """Remove and return the first frame, or None if more bytes are needed.

    A malformed or oversized frame is rejected from its header, without waiting for its payload.
    """
    if len(buffer) < HEADER.size:
        return None
    number, channel, length = HEADER.unpack_from(buffer)
    kind = _check_header(number, length)
    end = HEADER.size + length
    if len(buffer) < end:
        return None
    payload = bytes(buffer[HEADER.size : end])
    del buffer[:end]
    return Frame(kind, channel, payload)


def encode_message(kind: Kind, channel: int, payload: bytes) -> bytes:
    """Encode a frame as a WebSocket message, which needs no length."""
    return MESSAGE_HEADER.pack(kind, channel) + payload


def decode_message(message: bytes) -> Frame:
    if len(message) < MESSAGE_HEADER.size:
        raise MoorageError("invalid", f"malformed frame: only {len(message)} bytes")
    number, channel = MESSAGE_HEADER.unpack_from(message)
    payload = message[MESSAGE_HEADER.size :]
    return Frame(_check_header(number, len(payload)), channel, payload)
