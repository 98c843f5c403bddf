"""Keeps a terminal's stored record up to date, one write at a time."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Executor

import msgspec

from moorage.host.terminal.storage.blob_stores import BlobStore
from moorage.host.terminal.storage.formats import Record, encode_record
from moorage.protocol.records import without_live_fields

RECORD = "record.json"
# A program that reports a new folder in a loop must not keep the disk busy.
MIN_SAVE_INTERVAL_SECONDS = 0.2


class RecordFile:
    def __init__(
        self, record: Record, blobs: BlobStore, workers: Executor, failed: Callable[[str], None]
    ) -> None:
        self._record = record
        self._blobs = blobs
        self._workers = workers
        self._failed = failed
        self._stored = hash(self._encode()) if RECORD in blobs.names() else None
        self._writing = asyncio.Lock()
        self._saver: asyncio.Task[None] | None = None
        self._wanted = self._closed = False

    async def save(self) -> str | None:
        """Returns why it could not be stored, if so. The user has then been warned."""
        async with self._writing:
            content = self._encode()
            if self._closed or hash(content) == self._stored:
                return None
            loop = asyncio.get_running_loop()
            try:
                await loop.run_in_executor(self._workers, self._blobs.put, RECORD, content)
            except OSError as error:
                self._failed(cause := error.strerror or str(error))
                return cause
            self._stored = hash(content)
            return None

    def save_soon(self) -> None:
        self._wanted = True
        if self._saver is None:
            self._saver = asyncio.create_task(self._save_while_wanted())

    def close(self) -> None:
        self._closed = True

    async def _save_while_wanted(self) -> None:
        try:
            while self._wanted:
                self._wanted = False
                await self.save()
                await asyncio.sleep(MIN_SAVE_INTERVAL_SECONDS)
        finally:
            self._saver = None

    def _encode(self) -> bytes:
        observed = without_live_fields(self._record.observed)
        return encode_record(msgspec.structs.replace(self._record, observed=observed))
