"""The hub's fact log: the facts of every host, renumbered into one sequence.

One commit holds a fact, the position reached in its host's log, and whatever listeners store
because of the fact. After a crash either all of these were stored, or the host sends the fact
again. So each fact takes effect exactly once.
"""

import asyncio

import msgspec

from moorage.hub.hosts.links import HostLinks
from moorage.hub.storage.collections import Collections, decode_records
from moorage.hub.storage.database import Database
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol.facts import Events, Fact, FactRings
from moorage.protocol.hosts import HostUpdate
from moorage.protocol.privacy import redacted
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.signal import Signal

_TABLE = "facts"


class FactHistory:
    def __init__(
        self,
        database: Database,
        collections: Collections,
        hosts: HostLinks,
        terminals: TerminalCatalog,
    ) -> None:
        # Emits each new fact, after the terminal's halves have been updated.
        self.added: Signal[[Fact]] = Signal()
        self._database = database
        self._hosts = hosts
        self._terminals = terminals
        self._rings = FactRings()
        self._counter = collections.private("fact-counter", int)
        for fact in sorted(decode_records(database, _TABLE, Fact).values(), key=lambda f: f.seq):
            self._add_to_rings(fact)
        terminals.update_applied.connect(self._add_from_update)
        terminals.closed.purged.connect(self._forget)

    def register(self, router: Router) -> None:
        router.add(Events, self._serve_events, scoped=True)

    @property
    def last_seq(self) -> int:
        return self._counter.get("last", 0)

    def since(self, seq: int) -> list[Fact]:
        return self._rings.since(seq)

    async def _serve_events(self, call: Events, channel: Channel) -> None:
        def send(fact: Fact) -> None:
            authored = self._terminals.authored.get(fact.terminal)
            in_scope = channel.scope in (None, authored and authored.location)
            if in_scope and fact.seq > call.since:
                channel.emit(fact)

        def send_after_commit(fact: Fact) -> None:
            # If the fact were sent before its commit, a crash could give its number to another
            # fact, which the client would then skip.
            asyncio.get_running_loop().call_soon(send, fact)

        for fact in self.since(call.since):
            send(fact)
        if call.follow:
            with self.added.connected(send_after_commit):
                await channel.result()

    def _add_from_update(self, location: str, update: HostUpdate, _first: bool) -> None:
        for reported in update.facts:
            authored = self._terminals.authored.get(reported.terminal)
            if authored is None or authored.location != location:
                continue
            fact = msgspec.structs.replace(reported, seq=self.last_seq + 1)
            self._counter.put("last", fact.seq)
            self._add_to_rings(fact)
            durable = authored.lifetime == "durable"
            stored = fact if durable else redacted(fact)
            self._database.write(_TABLE, str(fact.seq), msgspec.json.encode(stored))
            self.added.emit(fact)
        if update.facts:
            self._hosts.advance_fact_cursor(location, update.epoch, update.facts[-1].seq)

    def _add_to_rings(self, fact: Fact) -> None:
        if oldest := self._rings.add(fact):
            self._database.write(_TABLE, str(oldest.seq), None)

    def _forget(self, terminal: str) -> None:
        for fact in self._rings.forget(terminal):
            self._database.write(_TABLE, str(fact.seq), None)
