"""Closed terminals. Each is kept for a while so that it can be reopened, and then deleted."""

import asyncio
import time

from msgspec.structs import replace

from moorage.hub.hosts.links import HostLinks
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.storage.database import Database
from moorage.hub.terminals import naming
from moorage.protocol.errors import MoorageError
from moorage.protocol.hosts import HostedTerminal, Remove, Suspend
from moorage.protocol.records import Halves, without_live_fields
from moorage.protocol.settings import TerminalSettings
from moorage.protocol.terminals import ClosedTerminal
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks

MAX_KEPT = 500
SWEEP_SECONDS = 600.0
# The `closed_at` of a terminal that cannot be reopened. Its record stays until its host deletes it.
_AWAITING_DELETE = 0.0


class ClosedTerminals:
    """A close is stored before the host is asked, so it survives a crash of either process."""

    def __init__(
        self,
        database: Database,
        collections: Collections,
        settings: LiveSettings,
        hosts: HostLinks,
        tasks: Tasks,
    ) -> None:
        self._database = database
        self._settings = settings
        self._hosts = hosts
        self._tasks = tasks
        self.records = collections.private("closed", ClosedTerminal, _for_disk)
        # Those that the archive keeps. They do not expire, and are found only by their whole id.
        self._held = collections.private("held-terminals", bool)
        # Emits a terminal's id once its host has deleted it. Listeners drop what they keep about
        # it.
        self.purged: Signal[[str]] = Signal()
        self._ending: dict[str, asyncio.Task[None]] = {}
        hosts.connected.connect(lambda _: self._sweep())
        tasks.start(self._sweep_forever())

    def reopenable(self, scope: str | None = None) -> list[ClosedTerminal]:
        """The terminals that can still be reopened, most recently closed first."""
        hours = self._settings.current.section(TerminalSettings).reopen_hours
        oldest = max(_AWAITING_DELETE, time.time() - hours * 3600)
        kept = [closed for closed in self.records.values() if closed.closed_at > oldest]
        kept = [closed for closed in kept if closed.authored.id not in self._held]
        kept.sort(key=lambda closed: -closed.closed_at)
        return [c for c in kept[:MAX_KEPT] if scope in (None, c.authored.location)]

    def find(self, wanted: str, scope: str | None = None) -> ClosedTerminal:
        if scope is None and wanted in self._held and wanted in self.records:
            return self.records[wanted]
        return self.records[naming.find((c.authored for c in self.reopenable(scope)), wanted).id]

    def hold(self, terminal: str) -> None:
        """Keep a terminal, once it is closed, until it is released."""
        self._held.put(terminal, True)

    def release(self, terminal: str) -> None:
        """End a hold. If the terminal is closed, it is deleted."""
        self._held.drop(terminal)
        if closed := self.records.get(terminal):
            self.records.put(terminal, replace(closed, closed_at=_AWAITING_DELETE))
            self._sweep()

    def add(
        self, halves: Halves, *, purge: bool, children: tuple[str, ...] = ()
    ) -> asyncio.Task[None]:
        """Record a close. The returned task ends once the host has ended the processes."""
        authored, observed = halves.authored, halves.observed
        hours = self._settings.current.section(TerminalSettings).reopen_hours
        wanted = hours > 0 or authored.id in self._held
        kept = not purge and authored.lifetime == "durable" and wanted
        authored = replace(authored, pr=authored.pr or (observed.pr if observed else None))
        observed = observed and without_live_fields(observed)
        closed_at = time.time() if kept else _AWAITING_DELETE
        self.records.put(authored.id, ClosedTerminal(authored, observed, closed_at, children))
        ending = self._end(authored.id)
        if len(self.records) > MAX_KEPT:
            self._sweep()
        return ending

    async def purge(self, wanted: str, scope: str | None = None) -> None:
        closed = self.find(wanted, scope)
        await asyncio.shield(self.add(Halves(closed.authored, closed.observed), purge=True))

    async def take_for_reopen(self, wanted: str, scope: str | None = None) -> ClosedTerminal:
        """Remove and return a closed terminal, once its processes have ended."""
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

    async def wait_for_closes(self, location: str) -> None:
        """Wait for the closes that are in progress on a host."""
        on_host = (key for key, c in self.records.items() if c.authored.location == location)
        if ending := [self._ending[key] for key in on_host if key in self._ending]:
            await asyncio.wait(ending)

    def apply_report(self, location: str, hosted: HostedTerminal) -> bool:
        """Apply a host's report if it is about a closed terminal, and return whether it is.

        If the host has not suspended the terminal, its close was interrupted, and is repeated.
        """
        key = hosted.observed.id
        closed = self.records.get(key)
        if closed is not None and closed.authored.location == location:
            self.records.put(key, replace(closed, observed=without_live_fields(hosted.observed)))
            if hosted.ending not in ("suspended", "lost") and key not in self._ending:
                self._end(key)
        return closed is not None

    def _end(self, key: str) -> asyncio.Task[None]:
        task = self._ending[key] = self._tasks.start(self._suspend_or_remove(key))
        task.add_done_callback(lambda _: self._ending.get(key) is task and self._ending.pop(key))
        return task

    async def _suspend_or_remove(self, key: str) -> None:
        if (closed := self.records.get(key)) is None:
            return
        self._database.commit()
        link = self._hosts.link(closed.authored.location)
        if closed.closed_at != _AWAITING_DELETE:
            await link.call(Suspend(key))
            return
        await link.call(Remove(key))
        self.records.drop(key)
        self.purged.emit(key)
        self._database.scrub()

    def _sweep(self) -> None:
        """Delete the terminals that can no longer be reopened, if their host is connected."""
        kept = {closed.authored.id for closed in self.reopenable()} | self._held.keys()
        for key, closed in list(self.records.items()):
            link = self._hosts.links.get(closed.authored.location)
            if key not in kept and key not in self._ending and link and link.connected:
                self.records.put(key, replace(closed, closed_at=_AWAITING_DELETE))
                self._end(key)

    async def _sweep_forever(self) -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            self._sweep()


def _for_disk(closed: ClosedTerminal) -> ClosedTerminal:
    return replace(closed, observed=None) if closed.closed_at == _AWAITING_DELETE else closed
