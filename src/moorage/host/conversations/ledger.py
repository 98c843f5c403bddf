"""The stored counts of each conversation. They outlive its terminal and the agent's own files.

Every method blocks, so call them from a worker thread, one at a time.
"""

import contextlib
import sqlite3
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from moorage.agents.conversations.tally import PERIOD_SECONDS, Tally
from moorage.home import files
from moorage.protocol.usage import MAX_DAYS

_TABLE = "CREATE TABLE IF NOT EXISTS accounts (key TEXT PRIMARY KEY, used_at REAL, json BLOB)"
_KEPT_SECONDS = (MAX_DAYS + 1) * 86_400


class Owner(Struct, frozen=True, kw_only=True):
    """Whose use a conversation counts as. The fields are as in `ConversationUsage`."""

    agent: str
    terminal: str
    title: str = ""
    project: str | None = None
    worktree: str | None = None
    branch: str | None = None


class Account(Struct):
    owner: Owner
    tally: Tally


class Ledger:
    """With no path it stays in memory. The methods raise `sqlite3.Error` and `OSError`."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._database: sqlite3.Connection | None = None

    def load(self, key: str) -> Account | None:
        return next(self._select("key = ?", key), None)

    def since(self, at: float) -> Iterator[Account]:
        return self._select("used_at >= ?", at)

    def save(self, accounts: dict[str, Account]) -> None:
        rows = [(key, _used_at(a.tally), msgspec.json.encode(a)) for key, a in accounts.items()]
        with self._connection() as database:
            database.executemany("REPLACE INTO accounts VALUES (?, ?, ?)", rows)

    def _select(self, condition: str, value: object) -> Iterator[Account]:
        query = f"SELECT json FROM accounts WHERE {condition}"
        rows: Iterable[tuple[bytes]] = self._connection().execute(query, [value])
        for (stored,) in rows:
            with contextlib.suppress(msgspec.MsgspecError):
                yield msgspec.json.decode(stored, type=Account)

    def _connection(self) -> sqlite3.Connection:
        if self._database is None:
            try:
                self._database = self._connect()
            except sqlite3.DatabaseError as error:
                if self._path is None or isinstance(error, sqlite3.OperationalError):
                    raise
                files.set_aside(self._path)
                self._database = self._connect()
        return self._database

    def _connect(self) -> sqlite3.Connection:
        if self._path:
            self._path.touch(0o600)
        with sqlite3.connect(self._path or ":memory:", check_same_thread=False) as database:
            database.execute(_TABLE)
            database.execute(
                "DELETE FROM accounts WHERE used_at < ?", [time.time() - _KEPT_SECONDS]
            )
        return database


def _used_at(tally: Tally) -> float:
    if not tally.periods:
        return time.time()
    return max((max(tally.periods) + 1) * PERIOD_SECONDS, tally.limits_at)
