"""Collections: the hub's keyed sets of records, served as a snapshot and then changes."""

import functools
from typing import Any, Generic, TypeVar

from msgspec import Raw, Struct

from moorage.protocol import import_submodules
from moorage.protocol.calls import Stream
from moorage.protocol.records import Authored, Observed

T = TypeVar("T")

_DECLARED: dict[str, "CollectionSpec[Any]"] = {}


class CollectionSpec(Generic[T]):
    """A collection's name and record type. Declaring one also generates its TypeScript type."""

    def __init__(self, name: str, record: type[T]) -> None:
        self.name = name
        self.record = record
        _DECLARED[name] = self


@functools.cache
def all_collections() -> dict[str, CollectionSpec[Any]]:
    """Every collection that a module of this package declares, by name."""
    import_submodules("moorage.protocol")
    return _DECLARED


AUTHORED = CollectionSpec("authored", Authored)
OBSERVED = CollectionSpec("observed", Observed)


class Change(Struct, frozen=True, kw_only=True):
    """Records to set and keys to drop. With `reset`, `put` is the whole collection."""

    collection: str
    reset: bool = False
    put: dict[str, Raw] = {}
    drop: list[str] = []


class Watch(Stream[Change], tag="watch"):
    """Stream collections: first a `reset` change for each, in order, and then every change."""

    collections: list[str]
