"""The hub's database: JSON records by table and key, in SQLite.

All writes made within one turn of the event loop are committed together. If a commit fails, as on a
full disk, the writes wait in memory and are retried while the hub keeps running.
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
# Commits are synced to disk together, this often. A power cut loses at most this many seconds.
SYNC_SECONDS = 2.0


class NewerDatabaseError(Exception):
    """The file has a schema version that this release does not know."""


class Database:
    """Reads every record once at startup, and afterwards only writes."""

    def __init__(self, path: Path, warnings: Warnings) -> None:
        self._path = path
        self._warnings = warnings
        self._loop = asyncio.get_running_loop()
        self._pending: dict[tuple[str, str], bytes | None] = {}
        self._commit_timer: asyncio.Handle | None = None
        self._sync_timer: asyncio.Handle | None = None
        self._loaded: dict[str, dict[str, bytes]] = {}
        self._connection: sqlite3.Connection | None = None
        try:
            self._read()
        except sqlite3.OperationalError as error:
            # The disk is at fault, not the file. Without room for the write-ahead log's index,
            # SQLite can open the file only as immutable.
            self._warn_not_saving(error)
            with contextlib.suppress(sqlite3.Error):
                self._read_rows(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True))
        except sqlite3.DatabaseError as error:
            self._replace_damaged_file(error)

    def load(self, table: str) -> dict[str, bytes]:
        """Hand over a table's records as they were at startup. A second call returns none."""
        return self._loaded.pop(table, {})

    def write(self, table: str, key: str, record: bytes | None) -> None:
        """Queue a record for the next commit. None deletes it."""
        self._pending[table, key] = record
        if self._commit_timer is None:
            self._commit_timer = self._loop.call_soon(self.commit)

    def commit(self) -> None:
        """Write the queued records now. A failure becomes a warning, and is retried later."""
        if self._commit_timer is not None:
            self._commit_timer.cancel()
            self._commit_timer = None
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
            self._warn_not_saving(error)
            self._commit_timer = self._loop.call_later(RETRY_SECONDS, self.commit)
            return
        self._pending.clear()
        self._warnings.set("database", None)
        if self._sync_timer is None:
            self._sync_timer = self._loop.call_later(SYNC_SECONDS, self._start_sync)

    def scrub(self) -> None:
        """Commit, and leave no copy of deleted records in the write-ahead log."""
        self.commit()
        with contextlib.suppress(sqlite3.Error, OSError):
            self._connect().execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.commit()
        if self._connection is not None:
            self._connection.close()

    def _connect(self) -> sqlite3.Connection:
        if self._connection is None:
            os.close(os.open(self._path, os.O_RDONLY | os.O_CREAT, 0o600))
            with contextlib.ExitStack() as on_failure:
                database = on_failure.enter_context(contextlib.closing(sqlite3.connect(self._path)))
                for pragma in ("journal_mode = WAL", "synchronous = NORMAL", "secure_delete = ON"):
                    database.execute(f"PRAGMA {pragma}")
                self._migrate(database)
                on_failure.pop_all()
            self._connection = database
        return self._connection

    def _migrate(self, database: sqlite3.Connection) -> None:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > len(MIGRATIONS):
            raise NewerDatabaseError(
                f"{self._path} was written by a newer Moorage; upgrade this one"
            )
        for number, migration in enumerate(MIGRATIONS[version:], version + 1):
            database.executescript(f"BEGIN; {migration}; PRAGMA user_version = {number}; COMMIT")

    def _read(self) -> None:
        try:
            self._read_rows(self._connect())
        except OSError as error:
            raise sqlite3.OperationalError(error.strerror) from None

    def _read_rows(self, database: sqlite3.Connection) -> None:
        for table, key, record in database.execute("SELECT collection, key, json FROM records"):
            self._loaded.setdefault(table, {})[key] = record

    def _replace_damaged_file(self, error: Exception) -> None:
        """Set the damaged files aside, and start new ones with the records that were read."""
        kept = files.set_aside(self._path)
        for suffix in ("-wal", "-shm"):
            with contextlib.suppress(FileNotFoundError):
                Path(f"{self._path}{suffix}").replace(f"{kept}{suffix}")
        if self._connection is not None:
            self._connection.close()
            self._connection = None
        self._warnings.set(
            "damaged database",
            f"the database was damaged ({error}) and is kept as {kept}; "
            "terminals go on, but names and layout may be lost",
        )
        for table, records in self._loaded.items():
            for key, record in records.items():
                self.write(table, key, record)

    def _start_sync(self) -> None:
        def sync() -> None:
            with contextlib.suppress(OSError):
                files.sync(Path(f"{self._path}-wal"))

        self._sync_timer = None
        self._loop.run_in_executor(None, sync)

    def _warn_not_saving(self, error: Exception) -> None:
        self._warnings.set(
            "database", f"changes are not being saved to {self._path}: {error}; make room there"
        )
