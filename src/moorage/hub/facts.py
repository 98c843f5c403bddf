"""The hub's fact log: every host's facts in one numbering, each told once.

A fact, the place reached in its host's log, and whatever listeners store because of it go into
one commit. So after a crash either all of them happened, or the host tells the fact again.
"""

import msgspec

from moorage.hub.collections import Collections, decode_records
from moorage.hub.hosts import Hosts
from moorage.hub.store import Store
from moorage.hub.terminals import Terminals
from moorage.protocol.facts import Fact, FactRings
from moorage.protocol.hosts import HostUpdate
from moorage.protocol.privacy import redacted
from moorage.rpc.signal import Signal

_TABLE = "facts"


class Facts:
    def __init__(
        self, store: Store, collections: Collections, hosts: Hosts, terminals: Terminals
    ) -> None:
        self.told: Signal[[Fact]] = Signal()
        self._store = store
        self._hosts = hosts
        self._terminals = terminals
        self._rings = FactRings()
        self._counter = collections.private("fact-counter", int)
        for fact in sorted(decode_records(store, _TABLE, Fact).values(), key=lambda f: f.seq):
            self._keep(fact)
        hosts.updated.connect(self._take_update)
        terminals.closed.purged.connect(self._forget)

    @property
    def last_seq(self) -> int:
        return self._counter.get("last", 0)

    def since(self, seq: int) -> list[Fact]:
        return self._rings.since(seq)

    def _take_update(self, location: str, update: HostUpdate, _first: bool) -> None:
        for reported in update.facts:
            authored = self._terminals.authored.get(reported.terminal)
            if authored is None or authored.location != location:
                continue
            fact = msgspec.structs.replace(reported, seq=self.last_seq + 1)
            self._counter.put("last", fact.seq)
            self._keep(fact)
            durable = authored.lifetime == "durable"
            stored = fact if durable else redacted(fact)
            self._store.write(_TABLE, str(fact.seq), msgspec.json.encode(stored))
            self.told.emit(fact)
        if update.facts:
            self._hosts.mark_told(location, update.epoch, update.facts[-1].seq)

    def _keep(self, fact: Fact) -> None:
        if oldest := self._rings.add(fact):
            self._store.write(_TABLE, str(oldest.seq), None)

    def _forget(self, terminal: str) -> None:
        for fact in self._rings.forget(terminal):
            self._store.write(_TABLE, str(fact.seq), None)
