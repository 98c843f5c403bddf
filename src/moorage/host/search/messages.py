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


class TextPart(Struct, frozen=True, array_like=True):
    """A segment's text, or that of the tail and the screen."""

    first_line: int
    rows_below: int
    data: bytes
    compressed: bool
    open_end: bool = False  # Its last line goes on in the next part.


class SearchJob(Struct, frozen=True, kw_only=True):
    """Consecutive parts of one terminal's text. The answer is a `SearchResult`."""

    terminal: str
    cols: int
    limit: int
    oldest_line: int
    parts: list[TextPart]


def encode(message: object) -> bytearray:
    framed = bytearray(LENGTH.size)
    msgspec.msgpack.Encoder().encode_into(message, framed, LENGTH.size)
    LENGTH.pack_into(framed, 0, len(framed) - LENGTH.size)
    return framed
