"""What a host and its search process say to each other: each message follows its length."""

import struct

import msgspec
from msgspec import Struct

from moorage.protocol.search import Query

LENGTH = struct.Struct("<Q")


class SearchSetup(Struct, frozen=True):
    """The first message. The answer is null, or what is wrong with the query."""

    query: Query
    seconds: float


class SearchJob(Struct, frozen=True, kw_only=True):
    """One terminal, as plain text or as a saved screen. The answer is a `SearchResult`."""

    terminal: str
    cols: int
    limit: int
    content: bytes | tuple[bytes, bytes]


def encode(message: object) -> bytearray:
    framed = bytearray(LENGTH.size)
    msgspec.msgpack.Encoder().encode_into(message, framed, LENGTH.size)
    LENGTH.pack_into(framed, 0, len(framed) - LENGTH.size)
    return framed
