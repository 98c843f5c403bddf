"""Closed terminals: kept for a while so that they can be reopened, and then deleted."""

import asyncio
import time

from msgspec.structs import replace

from moorage.hub import naming
from moorage.hub.collections import Collections
from moorage.hub.hosts import Hosts
from moorage.hub.store import Store
from moorage.protocol.errors import MoorageError
from moorage.protocol.hosts import Hosted, Remove, Suspend
from moorage.protocol.records import Halves, without_live_fields
from moorage.protocol.settings import TerminalSettings
from moorage.protocol.terminals import ClosedTerminal
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks

MAX_KEPT = 500
SWEEP_SECONDS = 600.0
# As `closed_at`: it only waits for its host to delete it.
_DOOMED = 0.0


class Closed:
    """The record is stored before the host is asked, so a close survives a crash of either."""

    def __init__(self, store: Store, collections: Collections, hosts: Hosts, tasks: Tasks) -> None:
        self.records = collections.private("closed", ClosedTerminal, _for_disk)
        # Its host has deleted it. Whoever kept something about it should do so too.
        self.purged: Signal[[str]] = Signal()
        self._store = store
        self._hosts = hosts
        self._tasks = tasks
        self._ending: dict[str, asyncio.Task[None]] = {}
        hosts.connected.connect(lambda _: self._sweep())
        tasks.start(self._sweep_forever())

    def reopenable(self, scope: str | None = None) -> list[ClosedTerminal]:
        """Latest first."""
        hours = self._hosts.settings.current.section(TerminalSettings).reopen_hours
        oldest = max(_DOOMED, time.time() - hours * 3600)
        kept = [closed for closed in self.records.values() if closed.closed_at > oldest]
        kept.sort(key=lambda closed: -closed.closed_at)
        return [c for c in kept[:MAX_KEPT] if scope in (None, c.authored.location)]

    def find(self, wanted: str, scope: str | None = None) -> ClosedTerminal:
        return self.records[naming.find((c.authored for c in self.reopenable(scope)), wanted).id]

    def add(self, halves: Halves, *, purge: bool) -> asyncio.Task[None]:
        authored, observed = halves.authored, halves.observed
        hours = self._hosts.settings.current.section(TerminalSettings).reopen_hours
        kept = not purge and authored.lifetime == "durable" and hours > 0
        authored = replace(authored, pr=authored.pr or (observed.pr if observed else None))
        observed = observed and without_live_fields(observed)
        closed_at = time.time() if kept else _DOOMED
        self.records.put(authored.id, ClosedTerminal(authored, observed, closed_at))
        ending = self._end(authored.id)
        if len(self.records) > MAX_KEPT:
            self._sweep()
        return ending

    async def purge(self, wanted: str, scope: str | None = None) -> None:
        closed = self.find(wanted, scope)
        await asyncio.shield(self.add(Halves(closed.authored, closed.observed), purge=True))

    async def take(self, wanted: str, scope: str | None = None) -> ClosedTerminal:
        """Hand a terminal back, once its processes are gone."""
        try:
            key = self.find(wanted, scope).authored.id
            await asyncio.shield(self._end(key))
            closed = self.find(key)
        except MoorageError as error:
            if error.code != "not_found":
                raise
            raise MoorageError(
                "not_found", f"no terminal that can be reopened has the id or name {wanted[:80]!r}"
            ) from None
        self.records.drop(key)
        return closed

    async def settle(self, location: str) -> None:
        """Wait for the closes that are under way on a host."""
        there = (key for key, c in self.records.items() if c.authored.location == location)
        if ending := [self._ending[key] for key in there if key in self._ending]:
            await asyncio.wait(ending)

    def take_report(self, location: str, hosted: Hosted) -> bool:
        """True if the terminal is a closed one. A close that was cut short is finished."""
        key = hosted.observed.id
        closed = self.records.get(key)
        if closed is not None and closed.authored.location == location:
            self.records.put(key, replace(closed, observed=without_live_fields(hosted.observed)))
            if hosted.ending not in ("suspended", "lost") and key not in self._ending:
                self._end(key)
        return closed is not None

    def _end(self, key: str) -> asyncio.Task[None]:
        task = self._ending[key] = self._tasks.start(self._ask_host(key))
        task.add_done_callback(lambda _: self._ending.get(key) is task and self._ending.pop(key))
        return task

    async def _ask_host(self, key: str) -> None:
        if (closed := self.records.get(key)) is None:
            return
        self._store.commit()
        link = self._hosts.link(closed.authored.location)
        if closed.closed_at != _DOOMED:
            await link.call(Suspend(key))
            return
        await link.call(Remove(key))
        self.records.drop(key)
        self.purged.emit(key)
        self._store.scrub()

    def _sweep(self) -> None:
        kept = {closed.authored.id for closed in self.reopenable()}
        for key, closed in list(self.records.items()):
            link = self._hosts.links.get(closed.authored.location)
            if key not in kept and key not in self._ending and link and link.connected:
                self.records.put(key, replace(closed, closed_at=_DOOMED))
                self._end(key)

    async def _sweep_forever(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            self._sweep()


def _for_disk(closed: ClosedTerminal) -> ClosedTerminal:
    return replace(closed, observed=None) if closed.closed_at == _DOOMED else closed
