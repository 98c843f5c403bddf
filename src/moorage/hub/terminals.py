"""The hub's terminals: their two halves, and making, sleeping, waking and closing them."""

import asyncio
import time
import uuid
from typing import Any

from msgspec.structs import replace

from moorage.hub import naming
from moorage.hub.closed import Closed
from moorage.hub.collections import Collections
from moorage.hub.hosts import HostLink, Hosts
from moorage.hub.saving import keep_saved
from moorage.hub.store import Store
from moorage.protocol import LOCAL
from moorage.protocol.agents import SuspendIdle
from moorage.protocol.collections import AUTHORED, OBSERVED
from moorage.protocol.errors import MoorageError
from moorage.protocol.hosts import Hosted, HostUpdate, Launch, Respawn, Spawn, Suspend
from moorage.protocol.records import (
    DEFAULT_SIZE,
    MAX_TERMINALS,
    Authored,
    Halves,
    SleptBy,
    Start,
)
from moorage.protocol.sensed import PullRequest
from moorage.protocol.settings import TerminalSettings
from moorage.protocol.terminals import NewTerminal
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks


class Terminals:
    """A host is asked, and the halves change when it reports. So a crash of either strands none."""

    def __init__(self, store: Store, collections: Collections, hosts: Hosts, tasks: Tasks) -> None:
        self.authored = collections.live(AUTHORED)
        self.observed = collections.live(OBSERVED)
        self.closed = Closed(store, collections, hosts, tasks)
        # It was closed, or its host no longer has it.
        self.removed: Signal[[Halves]] = Signal()
        self._store = store
        self._hosts = hosts
        self._tasks = tasks
        # Waiting for their host to report them: just asked for, or on a host that was removed.
        self._starting = collections.private("starting", Authored)
        self._spawning: set[str] = set()
        self._falling_asleep: dict[str, tuple[SleptBy, PullRequest | None]] = {}
        self._suspending: dict[str, asyncio.Task[Any] | None] = {}
        keep_saved(store, self.authored, self.observed)
        hosts.updated.connect(self._take_update)

    def resolve(self, wanted: str, scope: str | None = None) -> Authored:
        """By id, prefix or name. With `scope`, only among that location's terminals."""
        if (found := self.authored.get(wanted)) and scope in (None, found.location):
            return found
        return naming.find(self.within(scope), wanted)

    def within(self, scope: str | None) -> list[Authored]:
        return [half for half in self.authored.values() if scope in (None, half.location)]

    def halves(self, terminal: str) -> Halves:
        authored = self.resolve(terminal)
        return Halves(authored, self.observed.get(authored.id))

    def link(self, terminal: str) -> HostLink:
        return self._hosts.link(self.resolve(terminal).location)

    def update(self, terminal: str, **fields: Any) -> Authored:
        """Change authored fields, once they are checked."""
        old = self.resolve(terminal)
        if "name" in fields:
            fields["name"] = naming.check_name(fields["name"], self._names() - {old.name})
        if "intent" in fields:
            fields["intent"] = naming.check_intent(fields["intent"])
        if fields.get("parent_id"):
            fields["parent_id"] = self._parent(fields["parent_id"], old.id).id
        self.authored.put(old.id, replace(old, **fields))
        return self.authored[old.id]

    async def new(self, call: NewTerminal) -> Halves:
        return await self._tasks.finish(self._new(call))

    async def sleep(self, terminal: str, by: SleptBy = "user") -> Halves:
        """For Eco, the host refuses if anything would be lost."""
        authored = self.resolve(terminal)
        observed = self.observed.get(authored.id)
        self._falling_asleep[authored.id] = (by, observed.pr if observed else None)
        await self._tasks.finish(self._suspend(authored.id, by))
        return self.halves(authored.id)

    async def finish_falling_asleep(self, terminal: str) -> None:
        if task := self._suspending.get(terminal):
            await asyncio.wait([task])

    async def wake(self, terminal: str, start: Start = "auto") -> Halves:
        before = self.halves(terminal)
        observed = await self.link(terminal).call(Respawn(before.authored.id, start))
        return Halves(self.authored.get(observed.id, before.authored), observed)

    async def close(self, terminal: str, *, purge: bool = False) -> None:
        authored = self.resolve(terminal)
        await self.link(authored.id).ready()
        if authored.id in self.authored:
            await asyncio.shield(self._close(authored.id, purge=purge))

    async def reopen(self, wanted: str, scope: str | None = None) -> Halves:
        closed = await self.closed.take(wanted, scope)
        authored = replace(
            closed.authored,
            name=None if closed.authored.name in self._names() else closed.authored.name,
            parent_id=closed.authored.parent_id
            if closed.authored.parent_id in self.authored
            else None,
            state="sleeping",
            slept_at=closed.closed_at,
            slept_by="user",
        )
        self.authored.put(authored.id, authored)
        if closed.observed is not None:
            self.observed.put(authored.id, closed.observed)
        return self.halves(authored.id)

    async def wind_down(self, location: str, *, durable_too: bool) -> None:
        """For a stop: close a host's ephemeral terminals, and perhaps put the rest to sleep."""
        await self._hosts.link(location).ready()
        await asyncio.gather(
            *(
                self.close(half.id) if half.lifetime == "ephemeral" else self.sleep(half.id, "stop")
                for half in self.within(location)
                if half.lifetime == "ephemeral" or (durable_too and half.state == "active")
            ),
            return_exceptions=True,  # One that ended by itself meanwhile must not stop the rest.
        )
        await self.closed.settle(location)

    def forget_host(self, location: str) -> None:
        """Its programs may run on, so what was authored is kept for the day that it is back."""
        for half in self.within(location):
            self._starting.put(half.id, half)
            self.forget(half.id)
        for key in list(self._starting)[:-MAX_TERMINALS]:
            self._starting.drop(key)
        for key, closed in list(self.closed.records.items()):
            if closed.authored.location == location:
                self.closed.records.drop(key)

    def forget(self, terminal: str) -> None:
        """Drop both halves, and leave the host as it is."""
        halves = self.halves(terminal)
        self.authored.drop(terminal)
        self.observed.drop(terminal)
        self._falling_asleep.pop(terminal, None)
        for child in [half for half in self.authored.values() if half.parent_id == terminal]:
            self.authored.put(child.id, replace(child, parent_id=None))
        self.removed.emit(halves)

    async def _new(self, call: NewTerminal) -> Halves:
        parent = self._parent(call.parent_id, None) if call.parent_id else None
        link = self._hosts.link(call.location or (parent.location if parent else LOCAL))
        await link.ready()
        if len(self.within(link.location)) + len(self._spawning) >= MAX_TERMINALS:
            raise MoorageError(
                "limit", f"a host may have {MAX_TERMINALS:,} terminals; close some first"
            )
        settings = self._hosts.settings.current.section(TerminalSettings)
        authored = Authored(
            id=str(uuid.uuid4()),
            location=link.location,
            created_at=time.time(),
            name=naming.check_name(call.name, self._names()),
            intent=naming.check_intent(call.intent),
            lifetime=call.lifetime or settings.lifetime,
            parent_id=parent.id if parent else None,
        )
        launch = Launch(argv=call.argv, cwd=call.cwd, env=call.env)
        size = (call.size or DEFAULT_SIZE).check()
        self._starting.put(authored.id, authored)
        self._store.commit()
        self._spawning.add(authored.id)
        try:
            seen = await link.call(
                Spawn(authored.id, launch, size, authored.lifetime, call.inherit)
            )
        except MoorageError as error:
            # If the link broke, the host may have it all the same, and will say so.
            if error.code != "unreachable":
                self._starting.drop(authored.id)
            raise
        finally:
            self._spawning.discard(authored.id)
        return Halves(self.authored.get(authored.id, authored), seen)

    async def _suspend(self, terminal: str, by: SleptBy) -> None:
        self._suspending[terminal] = asyncio.current_task()
        try:
            link = self.link(terminal)
            await link.call(SuspendIdle(terminal) if by == "eco" else Suspend(terminal))
        except MoorageError as error:
            if error.code != "unreachable":
                self._falling_asleep.pop(terminal, None)
            raise
        finally:
            self._suspending.pop(terminal, None)

    def _close(self, terminal: str, *, purge: bool = False) -> asyncio.Task[None]:
        ending = self.closed.add(self.halves(terminal), purge=purge)
        self.forget(terminal)
        return ending

    def _names(self) -> set[str | None]:
        starting = (half for half in self._starting.values() if half.id in self._spawning)
        return {half.name for half in (*self.authored.values(), *starting)}

    def _parent(self, wanted: str, child: str | None) -> Authored:
        parent = ancestor = self.resolve(wanted)
        while ancestor.id != child and ancestor.parent_id in self.authored:
            ancestor = self.authored[ancestor.parent_id or ""]
        if ancestor.id == child:
            raise MoorageError("invalid", "a terminal cannot be inside itself or its own child")
        return parent

    def _take_update(self, location: str, update: HostUpdate, first: bool) -> None:
        gone = set(update.removed)
        if first:
            present = {hosted.observed.id for hosted in update.terminals}
            gone = self.authored.keys() - present
            for half in list(self._starting.values()):
                if half.location == location and half.id not in present | self._spawning:
                    self._starting.drop(half.id)
        for hosted in update.terminals:
            self._take_terminal(location, hosted)
        for key in gone:
            if key in self.authored and self.authored[key].location == location:
                self.forget(key)
        for half in self.within(location) if first else ():
            if half.parent_id not in self.authored:
                self.authored.put(half.id, replace(half, parent_id=None))

    def _take_terminal(self, location: str, hosted: Hosted) -> None:
        key = hosted.observed.id
        if self.closed.take_report(location, hosted):
            return
        known = self.authored.get(key)
        authored = known or self._starting.get(key)
        if authored is None and len(self.within(location)) < MAX_TERMINALS:
            authored = Authored(
                id=key, location=location, created_at=time.time(), lifetime=hosted.lifetime
            )
        if authored is None or authored.location != location:
            return  # No host speaks for another's terminals.
        if known is None:
            self._starting.drop(key)
            if authored.name is not None and authored.name in self._names():
                authored = replace(authored, name=None)
        self.authored.put(key, self._with_state(authored, hosted))
        self.observed.put(key, hosted.observed)
        if hosted.ending == "left":
            # Later, so that the facts that came with this update still find their terminal.
            asyncio.get_running_loop().call_soon(lambda: key in self.authored and self._close(key))

    def _with_state(self, authored: Authored, hosted: Hosted) -> Authored:
        asleep = hosted.ending in ("suspended", "lost")
        reason = self._falling_asleep.pop(authored.id, None) if asleep else None
        if asleep == (authored.state == "sleeping"):
            return authored
        if not asleep:
            return replace(authored, state="active", slept_at=None, slept_by=None, pr=None)
        seen = self.observed.get(authored.id)
        by, pr = reason or ("reboot" if hosted.ending == "lost" else "user", seen and seen.pr)
        return replace(authored, state="sleeping", slept_at=time.time(), slept_by=by, pr=pr)
