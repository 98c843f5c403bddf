"""One conversation: finding its file, and turning its records into checked entries."""

import contextlib
import glob
import importlib
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from moorage.agents.conversations import neutral
from moorage.agents.conversations.entries import Entry, Spent
from moorage.agents.conversations.reader import Reader, UnknownRecord
from moorage.agents.conversations.source import Record, Source, SourceError, Unreadable
from moorage.protocol.conversations import Message

# What a reader raises when a record does not have the shape that it expects.
SHAPE_ERRORS = (LookupError, TypeError, AttributeError, ValueError, ArithmeticError, RecursionError)
_MAX_COUNTED = 1000


class Address(Struct, frozen=True, kw_only=True):
    """Where a conversation is stored. `pattern` is a glob with nothing left to expand."""

    agent: str
    reader: str
    session: str
    pattern: str


def reader_named(name: str) -> Reader:
    if name == "neutral":
        return neutral.READER
    if re.fullmatch(r"[\w-]+", name):
        with contextlib.suppress(ModuleNotFoundError):
            module = importlib.import_module(f"moorage.agents.shipped.{name}.conversation")
            reader: Reader = module.READER
            return reader
    raise SourceError(f"there is no reader named {name!r}; check `reader` in the agent's profile")


def newest_file(pattern: str) -> Path:
    """Raises `FileNotFoundError` if no file matches."""
    files = [path for path in map(Path, glob.iglob(pattern)) if path.is_file()]  # noqa: PTH207
    if not files:
        raise FileNotFoundError(pattern)
    return max(files, key=lambda path: path.stat().st_mtime)


def explain(error: OSError | SourceError) -> str:
    """Why a conversation cannot be read, as a sentence for the user."""
    if isinstance(error, FileNotFoundError):
        return "The agent's file of this conversation is gone."
    cause = error.strerror or error if isinstance(error, OSError) else error
    return f"The conversation cannot be read: {cause}."


class Conversation:
    """Use one for a single job, on one thread. It counts the records that it had to leave out."""

    def __init__(self, reader: Reader, source: Source) -> None:
        self.reader = reader
        self.source = source
        self._skipped: dict[int, str] = {}  # Why, by position.
        self._has_messages = self._has_unknown = False

    @classmethod
    def at(cls, address: Address, path: Path | None = None) -> "Conversation":
        """`path` is a file that matched earlier. It saves the search if it is still there."""
        reader = reader_named(address.reader)
        path = path if path and path.is_file() else newest_file(address.pattern)
        return cls(reader, reader.open(path, address.session))

    def entries(self, record: Record) -> list[Entry]:
        """A record's entries, each message with its id and position."""
        if isinstance(record.data, Unreadable):
            self._skip(record, record.data.why)
            return []
        try:
            entries = list(map(checked, self.reader.parse(record.data)))
        except UnknownRecord:
            # Agents add bookkeeping in most versions. It matters only if nothing else is there.
            self._has_unknown = True
            return []
        except SHAPE_ERRORS:
            self._skip(record, "of a form that this version does not know")
            return []
        for index, entry in enumerate(entries):
            position = min(record.position + index, record.end - 1)
            if isinstance(entry, Message):
                self._has_messages = True
                entries[index] = replace(entry, id=entry.id or f"@{position}", position=position)
            elif isinstance(entry, Spent) and not entry.id:
                entries[index] = replace(entry, id=f"@{position}")
        return entries

    def newest_first(self) -> Iterator[Entry]:
        for record in self.source.backward(None):
            yield from reversed(self.entries(record))

    def problem(self) -> str | None:
        """What was left out of all that has been read, as a sentence for the user."""
        if self._has_unknown and not self._has_messages:
            return (
                "The conversation is in a format that this version of Moorage does not know. "
                "The agent may be newer than Moorage."
            )
        if not (count := len(self._skipped)):
            return None
        what = "1 record is" if count == 1 else f"{count} records are"
        whys = " or ".join(sorted(set(self._skipped.values())))
        return f"{'At least ' * (count == _MAX_COUNTED)}{what} left out, as {whys}."

    def _skip(self, record: Record, why: str) -> None:
        if len(self._skipped) < _MAX_COUNTED:
            self._skipped[record.position] = why


def checked(entry: Entry) -> Entry:
    """Raises `ValueError` if a field has the wrong type, which a struct does not check itself."""
    checked_entry: Entry = msgspec.msgpack.decode(msgspec.msgpack.encode(entry), type=type(entry))
    return checked_entry
