"""Stores whose records have numbers, and change in place: a database, or one document."""

import contextlib
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from moorage.agents.conversations.source import (
    Record,
    SourceError,
    Unreadable,
    file_version,
)

# Each record has room for this many messages' positions.
STRIDE = 10_000
CHANGING_RECORDS = 4
LOCK_SECONDS = 1.0
# A document is loaded whole, so a larger one is refused.
MAX_DOCUMENT_BYTES = 32 << 20


class SqliteRows:
    """A session's rows in a database.

    `numbers` is a query for one column, `number`, such as a rowid, which grows with each new record
    of the session `:session`. `load` gives the data of the record with one of those numbers.
    """

    changing = CHANGING_RECORDS

    def __init__(
        self,
        path: Path,
        session: str,
        numbers: str,
        load: Callable[[sqlite3.Connection, int], Any],
    ) -> None:
        self.path = path
        self._session = session
        self._numbers = numbers
        self._load = load

    def version(self) -> object:
        try:
            log = file_version(self.path.with_name(f"{self.path.name}-wal"))
        except FileNotFoundError:
            log = None
        return file_version(self.path), log

    def mark(self, position: int) -> str:
        with connected(self.path) as database:
            return str(self._select(database, "count(*)", "< :bound", position))

    def forward(self, start: int) -> Iterator[Record]:
        return self._records(">= :bound ORDER BY number", start)

    def backward(self, before: int | None) -> Iterator[Record]:
        return self._records("< :bound ORDER BY number DESC", 1 << 62 if before is None else before)

    def _records(self, condition: str, bound: int) -> Iterator[Record]:
        with connected(self.path) as database:
            for number in self._select(database, "number", condition, bound):
                try:
                    data = self._load(database, number)
                except (ValueError, TypeError, LookupError):
                    data = Unreadable("damaged")
                yield _record(number, data)

    def _select(self, database: sqlite3.Connection, what: str, test: str, bound: int) -> list[int]:
        query = f"SELECT {what} FROM ({self._numbers}) WHERE number * {STRIDE} {test}"
        rows = database.execute(query, {"session": self._session, "bound": bound})
        return [row[0] for row in rows]


@contextlib.contextmanager
def connected(path: Path) -> Iterator[sqlite3.Connection]:
    """A read-only connection to an agent's database. Its errors become `SourceError`."""
    try:
        address = f"{path.absolute().as_uri()}?mode=ro"
        database = sqlite3.connect(address, LOCK_SECONDS, uri=True, check_same_thread=False)
        with contextlib.closing(database):
            database.text_factory = lambda text: text.decode(errors="replace")
            yield database
    except sqlite3.Error as error:
        if str(error).startswith("no such "):
            raise SourceError(f"its format is not known to this version ({error})") from None
        raise SourceError(str(error)) from None


class Document:
    """A file that the agent writes whole. `split` turns its text into the data of its records."""

    changing = CHANGING_RECORDS

    def __init__(self, path: Path, split: Callable[[str], Sequence[Any]]) -> None:
        self.path = path
        self._split = split

    def version(self) -> object:
        return file_version(self.path)

    def mark(self, position: int) -> str:
        return str(sum(record.position < position for record in self._records()))

    def forward(self, start: int) -> Iterator[Record]:
        return (record for record in self._records() if record.position >= start)

    def backward(self, before: int | None) -> Iterator[Record]:
        return (r for r in reversed(self._records()) if before is None or r.position < before)

    def _records(self) -> list[Record]:
        if self.path.stat().st_size > MAX_DOCUMENT_BYTES:
            raise SourceError(f"it is one document of over {MAX_DOCUMENT_BYTES >> 20} MB")
        text = self.path.read_text(encoding="utf-8-sig", errors="replace")
        try:
            return [_record(number, data) for number, data in enumerate(self._split(text))]
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
            raise SourceError("it is half written, or its format is not known") from None


def _record(number: int, data: Any) -> Record:
    return Record(number * STRIDE, (number + 1) * STRIDE, data)
