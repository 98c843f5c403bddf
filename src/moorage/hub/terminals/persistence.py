"""Stores the two halves of each terminal, joined into one record of the database."""

import asyncio

import msgspec

from moorage.hub.storage.collections import Collection, decode_records
from moorage.hub.storage.database import Database
from moorage.protocol.records import Authored, Observed, Terminal, join

_TABLE = "terminals"
# Changes to an observed half are saved in batches, this often. The host has its own copy on disk,
# and the hub's is needed only while that host is unreachable.
OBSERVED_SAVE_SECONDS = 5.0


def load_and_keep_saved(
    database: Database, authored: Collection[Authored], observed: Collection[Observed]
) -> None:
    """Fill both collections from the database, and save their changes from now on."""
    stored = decode_records(database, _TABLE, Terminal).values()
    for terminal in sorted(stored, key=lambda terminal: terminal.created_at):
        fields = msgspec.structs.asdict(terminal)
        authored.put(terminal.id, msgspec.convert(fields, Authored))
        observed.put(terminal.id, msgspec.convert(fields | {"pr": None}, Observed))
    unsaved: set[str] = set()

    def save(key: str) -> None:
        record = None
        if half := authored.get(key):
            # The title and the folder come from output, which an ephemeral terminal never stores.
            observed_half = observed.get(key) if half.lifetime == "durable" else None
            record = msgspec.json.encode(join(half, observed_half, saving=True))
        database.write(_TABLE, key, record)

    def save_unsaved() -> None:
        while unsaved:
            save(unsaved.pop())

    def save_later(key: str, old: Observed | None, _new: Observed | None) -> None:
        if old is None:
            save(key)
            return
        if not unsaved:
            asyncio.get_running_loop().call_later(OBSERVED_SAVE_SECONDS, save_unsaved)
        unsaved.add(key)

    authored.changed.connect(lambda key, _old, _new: save(key))
    observed.changed.connect(save_later)
