"""Keeps the archive's entries and their files within the limits, and serves reading them."""

import asyncio
import contextlib
import itertools
import time
from pathlib import Path
from typing import Any

import msgspec
import zstandard
from msgspec.structs import replace

from moorage.home.files import write_atomically
from moorage.hub.archive import policy
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.terminals.closed import ClosedTerminals
from moorage.hub.terminals.search import check_query
from moorage.protocol import archive as calls
from moorage.protocol.archive import ARCHIVE, ArchivedTask, ArchivedWork, ArchiveSettings
from moorage.protocol.errors import MoorageError
from moorage.protocol.search import SearchSettings
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

SWEEP_SECONDS = 3600


class ArchiveStore:
    """An entry's terminal is closed but held, with its screen and what is needed to resume it."""

    def __init__(
        self,
        folder: Path,
        collections: Collections,
        settings: LiveSettings,
        closed: ClosedTerminals,
        tasks: Tasks,
    ) -> None:
        self._folder = folder
        self._collections = collections
        self._settings = settings
        self._closed = closed
        self.entries = collections.stored(ARCHIVE)
        settings.changed.connect(self.expire)
        tasks.start(self._expire_forever())

    def register(self, router: Router) -> None:
        router.add(calls.ShowArchived, self._serve_show)
        router.add(calls.SearchArchive, self._serve_search, scoped=True)
        router.add(calls.PurgeArchive, self._serve_purge)

    def find(self, wanted: str) -> ArchivedTask:
        return policy.find_entry(self.entries.values(), wanted)

    async def add(self, entry: ArchivedTask, work: ArchivedWork) -> None:
        """The entry is on the disk when this returns."""
        content = await asyncio.to_thread(zstandard.compress, msgspec.json.encode(work))
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            await asyncio.to_thread(write_atomically, self._path(entry), content)
        except OSError as error:
            raise MoorageError("failed", f"cannot write to the archive: {error.strerror}") from None
        self.entries.put(entry.id, replace(entry, stored_bytes=len(content)))
        if entry.terminal:
            self._closed.hold(entry.terminal)
        self._collections.commit_and_publish()

    def update(self, key: str, **fields: Any) -> None:
        """An ephemeral task has no entry, so a missing one is no error."""
        if entry := self.entries.get(key):
            self.entries.put(key, replace(entry, **fields))

    def drop(self, entry: ArchivedTask) -> None:
        """Delete an entry, and its terminal too unless that is open."""
        self.entries.drop(entry.id)
        self._path(entry).unlink(missing_ok=True)
        if entry.terminal:
            self._closed.release(entry.terminal)

    def expire(self) -> None:
        limits = self._settings.current.section(ArchiveSettings)
        for key in policy.expired(self.entries.values(), limits, time.time()):
            self.drop(self.entries[key])

    async def _expire_forever(self) -> None:
        while True:
            self.expire()
            await asyncio.sleep(SWEEP_SECONDS)

    def _path(self, entry: ArchivedTask) -> Path:
        return self._folder / f"{entry.id}.json.zst"

    def _read(self, entry: ArchivedTask) -> ArchivedWork:
        try:
            content = zstandard.decompress(self._path(entry).read_bytes())
            return msgspec.json.decode(content, type=ArchivedWork)
        except (OSError, zstandard.ZstdError, msgspec.DecodeError) as error:
            raise MoorageError("failed", f"{self._path(entry)} cannot be read: {error}") from None

    async def _serve_show(self, call: calls.ShowArchived, _: Channel) -> ArchivedWork:
        return await asyncio.to_thread(self._read, self.find(call.entry))

    async def _serve_search(
        self, call: calls.SearchArchive, channel: Channel
    ) -> list[calls.ArchiveHit]:
        check_query(call.query)
        pattern = policy.pattern_of(call.query)
        seconds = self._settings.current.section(SearchSettings).regex_seconds
        found: list[calls.ArchiveHit] = []

        def search(entry: ArchivedTask) -> None:
            with contextlib.suppress(MoorageError):  # It was purged meanwhile, or is damaged.
                hits = policy.hits(entry, self._read(entry), pattern, seconds)
                found.extend(itertools.islice(hits, call.limit - len(found)))

        for entry in sorted(self.entries.values(), key=lambda each: -each.archived_at):
            if len(found) < call.limit and channel.scope in (None, entry.location):
                try:
                    await asyncio.to_thread(search, entry)
                except TimeoutError:
                    raise MoorageError("limit", "that regex takes too long") from None
        return found

    async def _serve_purge(self, call: calls.PurgeArchive, _: Channel) -> int:
        entries = {entry.id: entry for entry in map(self.find, call.entries)}
        for entry in entries.values():
            self.drop(entry)
        return len(entries)
