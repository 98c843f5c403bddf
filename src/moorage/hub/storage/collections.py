"""Collections: keyed records that signal their changes.

A collection is stored in the database, or watched by clients, or both.
"""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import msgspec

from moorage.hub.storage.database import Database
from moorage.protocol.collections import Change, CollectionSpec, Watch, all_collections
from moorage.protocol.errors import MoorageError
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.signal import Signal

T = TypeVar("T")

log = logging.getLogger(__name__)


class Collection(Mapping[str, T]):
    """A mapping that emits `changed` whenever a record is added, replaced or dropped."""

    def __init__(self, records: dict[str, T]) -> None:
        self._records = records
        # Emits the key, the old record and the new one. None stands for an absent record.
        self.changed: Signal[[str, T | None, T | None]] = Signal()

    def __getitem__(self, key: str) -> T:
        return self._records[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)

    def put(self, key: str, record: T) -> None:
        old = self._records.get(key)
        if record != old:
            self._records[key] = record
            self.changed.emit(key, old, record)

    def drop(self, key: str) -> None:
        if key in self._records:
            self.changed.emit(key, self._records.pop(key), None)


def decode_records(database: Database, table: str, record: type[T]) -> dict[str, T]:
    """Load a table. A record that cannot be decoded is logged, and left in the database."""
    records = {}
    for key, stored in database.load(table).items():
        try:
            records[key] = msgspec.json.decode(stored, type=record)
        except (msgspec.DecodeError, UnicodeDecodeError, TypeError) as error:
            log.error("cannot read %s/%s: %s", table, key, error)
    return records


class Collections:
    """Creates every collection, and sends the changes to the clients that watch them."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._served: dict[str, Collection[Any]] = {}
        self._unsent: dict[str, set[str]] = {}
        self._watchers: dict[Channel, set[str]] = {}

    def register(self, router: Router) -> None:
        router.add(Watch, self._serve_watch)

    def private(
        self, table: str, record: type[T], for_disk: Callable[[T], T | None] | None = None
    ) -> Collection[T]:
        """A stored collection that clients cannot watch.

        `for_disk` gives the version of a record that may be written.
        """

        def write(key: str, _: T | None, new: T | None) -> None:
            stored = for_disk(new) if for_disk and new is not None else new
            self._database.write(
                table, key, None if stored is None else msgspec.json.encode(stored)
            )

        collection = Collection(decode_records(self._database, table, record))
        collection.changed.connect(write)
        return collection

    def stored(
        self, spec: CollectionSpec[T], for_disk: Callable[[T], T | None] | None = None
    ) -> Collection[T]:
        """A stored collection that clients can watch. `for_disk` is as for `private`."""
        return self._make_watchable(spec, self.private(spec.name, spec.record, for_disk))

    def live(self, spec: CollectionSpec[T]) -> Collection[T]:
        """A collection that clients can watch, and that is never stored."""
        return self._make_watchable(spec, Collection[T]({}))

    async def _serve_watch(self, call: Watch, channel: Channel) -> None:
        for name in call.collections:
            if name not in all_collections():
                raise MoorageError("not_found", f"no collection is named {name[:80]!r}")
        self._publish()
        for name in dict.fromkeys(call.collections):
            records = {key: _raw(record) for key, record in self._served.get(name, {}).items()}
            channel.emit(Change(collection=name, reset=True, put=records))
        self._watchers[channel] = set(call.collections)
        try:
            await channel.result()
        finally:
            del self._watchers[channel]

    def commit_and_publish(self) -> None:
        """Store all changes and send them to watchers now, not on the loop's next turn."""
        self._database.commit()
        self._publish()

    def _publish(self) -> None:
        unsent, self._unsent = self._unsent, {}
        for name, keys in unsent.items():
            records = self._served[name]
            put = {key: _raw(records[key]) for key in keys if key in records}
            change = _raw(Change(collection=name, put=put, drop=sorted(keys - put.keys())))
            for channel, names in self._watchers.items():
                if name in names:
                    with contextlib.suppress(MoorageError):
                        channel.emit(change)

    def _make_watchable(self, spec: CollectionSpec[T], collection: Collection[T]) -> Collection[T]:
        def queue_change(key: str, _old: T | None, _new: T | None) -> None:
            if self._watchers:
                if not self._unsent:
                    asyncio.get_running_loop().call_soon(self._publish)
                self._unsent.setdefault(spec.name, set()).add(key)

        if self._served.setdefault(spec.name, collection) is not collection:
            raise TypeError(f"the collection {spec.name} has two owners")
        collection.changed.connect(queue_change)
        return collection


def _raw(value: object) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(value))
