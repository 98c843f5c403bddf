"""Keyed records that announce their changes, are stored if asked, and can be watched."""

import asyncio
import contextlib
import logging
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar

import msgspec

from moorage.hub.store import Store
from moorage.protocol.collections import Change, CollectionSpec, Watch, all_collections
from moorage.protocol.errors import MoorageError
from moorage.rpc.channel import Channel
from moorage.rpc.signal import Signal

T = TypeVar("T")

log = logging.getLogger(__name__)


class Collection(Mapping[str, T]):
    def __init__(self, records: dict[str, T]) -> None:
        self._records = records
        # The key, the record as it was, and as it is. None where there is none.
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


def decode_records(store: Store, table: str, record: type[T]) -> dict[str, T]:
    """One that cannot be read is left in the database as it is."""
    records = {}
    for key, stored in store.take(table).items():
        try:
            records[key] = msgspec.json.decode(stored, type=record)
        except (msgspec.DecodeError, UnicodeDecodeError, TypeError) as error:
            log.error("cannot read %s/%s: %s", table, key, error)
    return records


class Collections:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._served: dict[str, Collection[Any]] = {}
        self._unsent: dict[str, set[str]] = {}
        self._watchers: dict[Channel, set[str]] = {}

    def private(
        self, table: str, record: type[T], for_disk: Callable[[T], T | None] | None = None
    ) -> Collection[T]:
        """Stored, and never served. `for_disk` takes out what must not be written."""

        def write(key: str, _: T | None, new: T | None) -> None:
            stored = for_disk(new) if for_disk and new is not None else new
            self._store.write(table, key, None if stored is None else msgspec.json.encode(stored))

        collection = Collection(decode_records(self._store, table, record))
        collection.changed.connect(write)
        return collection

    def stored(
        self, spec: CollectionSpec[T], for_disk: Callable[[T], T | None] | None = None
    ) -> Collection[T]:
        return self._serve(spec, self.private(spec.name, spec.record, for_disk))

    def live(self, spec: CollectionSpec[T]) -> Collection[T]:
        """Served, and never stored."""
        return self._serve(spec, Collection[T]({}))

    def get(self, spec: CollectionSpec[T]) -> Collection[T]:
        """Another feature's collection, to read. It exists once all features are installed."""
        return self._served[spec.name]

    async def watch(self, call: Watch, channel: Channel) -> None:
        for name in call.collections:
            if name not in all_collections():
                raise MoorageError("not_found", f"no collection is named {name[:80]!r}")
        self.flush()
        for name in dict.fromkeys(call.collections):
            records = {key: _raw(record) for key, record in self._served.get(name, {}).items()}
            channel.emit(Change(collection=name, reset=True, put=records))
        self._watchers[channel] = set(call.collections)
        try:
            await channel.result()
        finally:
            del self._watchers[channel]

    def flush(self) -> None:
        unsent, self._unsent = self._unsent, {}
        for name, keys in unsent.items():
            records = self._served[name]
            put = {key: _raw(records[key]) for key in keys if key in records}
            change = _raw(Change(collection=name, put=put, drop=sorted(keys - put.keys())))
            for channel, names in self._watchers.items():
                if name in names:
                    with contextlib.suppress(MoorageError):
                        channel.emit(change)

    def _serve(self, spec: CollectionSpec[T], collection: Collection[T]) -> Collection[T]:
        def note(key: str, _old: T | None, _new: T | None) -> None:
            if self._watchers:
                if not self._unsent:
                    asyncio.get_running_loop().call_soon(self.flush)
                self._unsent.setdefault(spec.name, set()).add(key)

        if self._served.setdefault(spec.name, collection) is not collection:
            raise TypeError(f"the collection {spec.name} has two owners")
        collection.changed.connect(note)
        return collection


def _raw(value: object) -> msgspec.Raw:
    return msgspec.Raw(msgspec.json.encode(value))
