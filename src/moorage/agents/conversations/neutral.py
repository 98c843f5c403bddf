"""The reader named `neutral`, for a log of Moorage's own records, which any agent can write.

Each line is a `Message`, or has the kind `usage` with the fields of `Spent`, or the kind `gauges`
with those of `Gauges`.
"""

from collections.abc import Iterator
from typing import Any, get_args

import msgspec

from moorage.agents.conversations.entries import Entry, Gauges, Spent
from moorage.agents.conversations.reader import Reader, UnknownRecord
from moorage.protocol.conversations import Message, MessageKind

_TYPES: dict[str, Any] = dict.fromkeys(get_args(MessageKind), Message)
_TYPES |= {"usage": Spent, "gauges": Gauges}


def parse(record: Any) -> Iterator[Entry]:
    if record.get("kind") not in _TYPES:
        raise UnknownRecord
    yield msgspec.convert(record, _TYPES[record["kind"]])


READER = Reader(parse)
