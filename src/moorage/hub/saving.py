"""Storing the two halves. They are joined only to be written, and split again when read."""

import asyncio

import msgspec

from moorage.hub.collections import Collection, decode_records
from moorage.hub.store import Store
from moorage.protocol.records import Authored, Observed, Terminal, join

_TABLE = "terminals"
# The host has the observed half on its own disk. This copy is for while that host is away.
OBSERVED_SAVE_SECONDS = 5.0


def keep_saved(
    store: Store, authored: Collection[Authored], observed: Collection[Observed]
) -> None:
    stored = decode_records(store, _TABLE, Terminal).values()
    for terminal in sorted(stored, key=lambda terminal: terminal.created_at):
        fields = msgspec.structs.asdict(terminal)
        authored.put(terminal.id, msgspec.convert(fields, Authored))
        observed.put(terminal.id, msgspec.convert(fields | {"pr": None}, Observed))
    stale: set[str] = set()

    def save(key: str) -> None:
        record = None
        if half := authored.get(key):
            # A title or a folder is output too, which an ephemeral terminal never puts on disk.
            seen = observed.get(key) if half.lifetime == "durable" else None
            record = msgspec.json.encode(join(half, seen, saving=True))
        store.write(_TABLE, key, record)

    def save_stale() -> None:
        while stale:
            save(stale.pop())

    def save_later(key: str, old: Observed | None, _new: Observed | None) -> None:
        if old is None:
            save(key)
            return
        if not stale:
            asyncio.get_running_loop().call_later(OBSERVED_SAVE_SECONDS, save_stale)
        stale.add(key)

    authored.changed.connect(lambda key, _old, _new: save(key))
    observed.changed.connect(save_later)
