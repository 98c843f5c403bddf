"""The interface of a conversation's store, whatever its format."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import msgspec

# A larger record is not loaded. It is usually a picture or a tool's whole output.
MAX_RECORD_BYTES = 16 << 20


class SourceError(Exception):
    """The store cannot be read. The text says why, to follow "cannot be read: "."""


class Unreadable(NamedTuple):
    """Stands for the data of a record that is damaged or too large."""

    why: str


class Record(NamedTuple):
    """One stored record. Its messages get the positions from `position` to below `end`."""

    position: int
    end: int
    data: Any


class Source(Protocol):
    """Its methods raise `OSError` or `SourceError`. It holds nothing open between calls."""

    path: Path
    # How many of the last records may still change in place, and must therefore be read again.
    changing: int

    def version(self) -> object:
        """A value that is cheap to get, and that differs after any write."""

    def mark(self, position: int) -> str:
        """A value that differs once the records before `position` have been rewritten."""

    def forward(self, start: int) -> Iterator[Record]:
        """The records from `start`, which is 0 or a record's `position` or `end`."""

    def backward(self, before: int | None) -> Iterator[Record]:
        """The records whose positions are below `before`, or all of them, newest first."""


def file_version(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def decode_json(text: bytes | str) -> Any:
    """The value, or `Unreadable`."""
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        pass
    try:
        # JavaScript cuts text in the middle of an emoji, and only this decoder accepts the result.
        # It also accepts a byte order mark.
        loose = text if isinstance(text, str) else text.decode("utf-8-sig", errors="replace")
        valid = json.dumps(json.loads(loose), ensure_ascii=False).encode(errors="replace")
        return msgspec.json.decode(valid)
    except (ValueError, RecursionError):
        return Unreadable("damaged")
