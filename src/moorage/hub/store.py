"""The hub's database: JSON records by table and key, in SQLite.

Whatever changes within one turn of the loop is committed together. If the disk refuses, the
changes wait in memory and are tried again, and the hub goes on.
"""

import asyncio
import contextlib
import os
import sqlite3
from pathlib import Path

from moorage.home import files
from moorage.rpc.daemon import Warnings

# Entry N takes a database from version N to N + 1. Released entries never change.
MIGRATIONS = (
    """CREATE TABLE records (
        collection TEXT NOT NULL, key TEXT NOT NULL, json BLOB NOT NULL,
        PRIMARY KEY (collection, key)
    ) WITHOUT ROWID""",
)
RETRY_SECONDS = 5.0
# Commits are not synced one by one. A power cut loses at most this much.
SYNC_SECONDS = 2.0


class NewerDatabase(Exception):
    pass


class Store:
    def __init__(self, path: Path, warnings: Warnings) -> None:
        self._path = path
        self._warnings = warnings
        self._loop = asyncio.get_running_loop()
        self._pending: dict[tuple[str, str], bytes | None] = {}
        self._commit: asyncio.Handle | None = None
        self._sync: asyncio.Handle | None = None
        self._stored: dict[str, dict[str, bytes]] = {}
        self._database: sqlite3.Connection | None = None
        try:
            self._read()
        except sqlite3.OperationalError as error:
            # The disk is at fault, not the file: with no room for its index it can only be read.
            self._warn_of(error)
            with contextlib.suppress(sqlite3.Error):
                self._read_rows(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True))
        except sqlite3.DatabaseError as error:
            self._start_afresh(error)

    def take(self, table: str) -> dict[str, bytes]:
        """A table's records as they were at the start. Its one owner asks once."""
        return self._stored.pop(table, {})

    def write(self, table: str, key: str, record: bytes | None) -> None:
        self._pending[table, key] = record
        if self._commit is None:
            self._commit = self._loop.call_soon(self.commit)

    def commit(self) -> None:
        if self._commit is not None:
            self._commit.cancel()
            self._commit = None
        if not self._pending:
            return
        changes = self._pending.items()
        try:
            with self._connect() as database:
                database.executemany(
                    "DELETE FROM records WHERE collection = ? AND key = ?",
                    [key for key, record in changes if record is None],
                )
                database.executemany(
                    "INSERT OR REPLACE INTO records VALUES (?, ?, ?)",
                    [(*key, record) for key, record in changes if record is not None],
                )
        except (sqlite3.Error, OSError) as error:
            self._warn_of(error)
            self._commit = self._loop.call_later(RETRY_SECONDS, self.commit)
            return
        self._pending.clear()
        self._warnings.set("database", None)
        if self._sync is None:
            self._sync = self._loop.call_later(SYNC_SECONDS, self._start_sync)

    def scrub(self) -> None:
        """Leave no copy of deleted records in the write-ahead log."""
        self.commit()
        with contextlib.suppress(sqlite3.Error, OSError):
            self._connect().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.commit()
        if self._database is not None:
            self._database.close()

    def _connect(self) -> sqlite3.Connection:
        if self._database is None:
            os.close(os.open(self._path, os.O_RDONLY | os.O_CREAT, 0o600))
            with contextlib.ExitStack() as on_failure:
                database = on_failure.enter_context(contextlib.closing(sqlite3.connect(self._path)))
                for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON"):
                    database.execute(f"PRAGMA {pragma}")
                self._migrate(database)
                on_failure.pop_all()
            self._database = database
        return self._database

    def _migrate(self, database: sqlite3.Connection) -> None:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            raise NewerDatabase(f"{self._path} was written by a newer Moorage; upgrade this one")
        for number, migration in enumerate(MIGRATIONS[version:], version + 1):
            database.executescript(f"BEGIN; {migration}; PRAGMA user_version = {number}; COMMIT")

    def _read(self) -> None:
        try:
            self._read_rows(self._connect())
        except OSError as error:
            raise sqlite3.OperationalError(error.strerror) from None

    def _read_rows(self, database: sqlite3.Connection) -> None:
        for table, key, record in database.execute("SELECT collection, key, json FROM records"):
            self._stored.setdefault(table, {})[key] = record

    def _start_afresh(self, error: Exception) -> None:
        """Keep the damaged files for the user, and go on with the records that could be read."""
        kept = files.set_aside(self._path)
        for suffix in ("-wal", "-shm"):
            with contextlib.suppress(FileNotFoundError):
                Path(f"{self._path}{suffix}").replace(f"{kept}{suffix}")
        if self._database is not None:
            self._database.close()
            self._database = None
        self._warnings.set(
            "damaged database",
            f"the database was damaged ({error}) and is kept as {kept}; "
            "terminals go on, but names and layout may be lost",
        )
        for table, records in self._stored.items():
            for key, record in records.items():
                self.write(table, key, record)

    def _start_sync(self) -> None:
        def sync() -> None:
            with contextlib.suppress(OSError):
                files.sync(Path(f"{self._path}-wal"))

        self._sync = None
        self._loop.run_in_executor(None, sync)

    def _warn_of(self, error: Exception) -> None:
        self._warnings.set(
            "database", f"changes are not being saved to {self._path}: {error}; make room there"
        )
