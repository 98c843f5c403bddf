"""Every open terminal on every host, and creating, sleeping, waking and closing them."""

import asyncio
import contextlib
import time
import uuid
from typing import Any

from msgspec.structs import replace

from moorage.hub.hosts.links import HostLink, HostLinks
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.storage.database import Database
from moorage.hub.terminals import naming
from moorage.hub.terminals.closed import ClosedTerminals
from moorage.hub.terminals.persistence import load_and_keep_saved
from moorage.hub.terminals.tiles import tiles_overlap
from moorage.protocol import LOCAL
from moorage.protocol.agents import SuspendIdle
from moorage.protocol.collections import AUTHORED, OBSERVED
from moorage.protocol.errors import MoorageError
from moorage.protocol.hosts import HostedTerminal, HostUpdate, Launch, Respawn, Spawn, Suspend
from moorage.protocol.records import (
    DEFAULT_SIZE,
    MAX_TERMINALS,
    Authored,
    Halves,
    Observed,
    SleptBy,
    Tile,
    WakeMode,
)
from moorage.protocol.sensed import PullRequest
from moorage.protocol.settings import TerminalSettings
from moorage.protocol.terminals import NewTerminal
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks

# A stop that has not ended the hub or the link within this time has been given up.
STOP_SECONDS = 60.0


class TerminalCatalog:
    """Holds both halves of each open terminal: what the user authored, and what its host observed.

    A method that starts or suspends a program only asks the host. The halves change when the host
    reports the result, so they stay right if either process crashes in between.
    """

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
        self.authored = collections.live(AUTHORED)
        self.observed = collections.live(OBSERVED)
        self.closed = ClosedTerminals(database, collections, settings, hosts, tasks)
        # Emits as `HostLinks.updated` does, once the update's terminals are in the collections.
        self.update_applied: Signal[[str, HostUpdate, bool]] = Signal()
        # Authored halves that wait for a host to report their terminal: either it was just
        # requested, or its host was removed.
        self._unreported = collections.private("starting", Authored)
        self._spawning: set[str] = set()
        self._stopping_until: dict[str, float] = {}
        # For each sleep that the host has not reported yet: who asked, and the pull request then.
        self._sleep_requests: dict[str, tuple[SleptBy, PullRequest | None]] = {}
        self._suspending: dict[str, asyncio.Task[Any] | None] = {}
        load_and_keep_saved(database, self.authored, self.observed)
        hosts.connected.connect(lambda link: self._stopping_until.pop(link.location, None))
        hosts.updated.connect(self._apply_update)
        hosts.updated.connect(self.update_applied.emit)

    def resolve(self, wanted: str, scope: str | None = None) -> Authored:
        """Find a terminal by id, id prefix, name or branch. With `scope`, only on that host."""
        if (found := self.authored.get(wanted)) and scope in (None, found.location):
            return found
        return naming.find(self.within(scope), wanted, self.observed)

    def within(self, scope: str | None) -> list[Authored]:
        """The terminals on the host `scope`, or on every host if it is None."""
        return [half for half in self.authored.values() if scope in (None, half.location)]

    def halves(self, terminal: str) -> Halves:
        authored = self.resolve(terminal)
        return Halves(authored, self.observed.get(authored.id))

    def link(self, terminal: str) -> HostLink:
        return self._hosts.link(self.resolve(terminal).location)

    def update(self, terminal: str, **fields: Any) -> Authored:
        """Validate and change authored fields."""
        old = self.resolve(terminal)
        if "name" in fields:
            fields["name"] = naming.check_name(fields["name"], self._names_in_use() - {old.name})
        if "intent" in fields:
            fields["intent"] = naming.check_intent(fields["intent"])
        if fields.get("parent_id"):
            fields["parent_id"] = self._checked_parent(fields["parent_id"], old.id).id
        self.authored.put(old.id, replace(old, **fields))
        return self.authored[old.id]

    async def new(self, call: NewTerminal, terminal_id: str | None = None) -> Halves:
        return await self._tasks.finish(self._new(call, terminal_id or str(uuid.uuid4())))

    def is_stopping(self, location: str) -> bool:
        """True while a stop is under way, which would end any program that is started now."""
        return time.monotonic() < self._stopping_until.get(location, 0)

    async def sleep(self, terminal: str, by: SleptBy = "user") -> Halves:
        """Put a terminal to sleep. If Eco asks, the host refuses when work would be lost."""
        authored = self.resolve(terminal)
        observed = self.observed.get(authored.id)
        self._sleep_requests[authored.id] = (by, observed.pr if observed else None)
        await self._tasks.finish(self._suspend(authored.id, by))
        return self.halves(authored.id)

    async def wait_for_sleep(self, terminal: str) -> None:
        """If the terminal is being put to sleep, wait until that has succeeded or failed."""
        if task := self._suspending.get(terminal):
            await asyncio.wait([task])

    async def wait_for_exit(self, terminal: str) -> int | None:
        """The exit code. None if it is not known, or if the terminal is closed first."""
        await self.link(terminal).ready()
        ended: asyncio.Future[int | None] = asyncio.get_running_loop().create_future()

        def check(key: str, _old: Observed | None, now: Observed | None) -> None:
            if key == terminal and not ended.done() and not (now and now.running):
                ended.set_result(now.exit_code if now else None)

        check(terminal, None, self.observed.get(terminal))
        with self.observed.changed.connected(check):
            return await ended

    async def wake(self, terminal: str, start: WakeMode = "auto") -> Halves:
        before = self.halves(terminal)
        observed = await self.link(terminal).call(Respawn(before.authored.id, start))
        return Halves(self.authored.get(observed.id, before.authored), observed)

    async def close(self, terminal: str, *, purge: bool = False) -> None:
        authored = self.resolve(terminal)
        await self.link(authored.id).ready()
        if authored.id in self.authored:
            await asyncio.shield(self._close(authored.id, purge=purge))

    async def reopen(self, wanted: str, scope: str | None = None) -> Halves:
        """Bring a closed terminal back as a sleeping one."""
        closed = await self.closed.take_for_reopen(wanted, scope)
        authored = replace(
            closed.authored,
            name=None if closed.authored.name in self._names_in_use() else closed.authored.name,
            parent_id=closed.authored.parent_id
            if closed.authored.parent_id in self.authored
            else None,
            canvas_layout=self._tile_if_free(closed.authored.canvas_layout),
            state="sleeping",
            slept_at=closed.closed_at,
            slept_by="user",
        )
        self.authored.put(authored.id, authored)
        if closed.observed is not None:
            self.observed.put(authored.id, closed.observed)
        for child in closed.children:
            # A child that was closed or moved since stays as it is.
            with contextlib.suppress(MoorageError):
                if child in self.authored and self.authored[child].parent_id is None:
                    self.update(child, parent_id=authored.id)
        return self.halves(authored.id)

    async def prepare_stop(self, location: str, *, durable_too: bool) -> None:
        """Close a host's ephemeral terminals. With `durable_too`, put the others to sleep."""
        self._stopping_until[location] = time.monotonic() + STOP_SECONDS
        await self._hosts.link(location).ready()
        await asyncio.gather(
            *(
                self.close(half.id) if half.lifetime == "ephemeral" else self.sleep(half.id, "stop")
                for half in self.within(location)
                if half.lifetime == "ephemeral" or (durable_too and half.state == "active")
            ),
            return_exceptions=True,  # A terminal that has just ended must not stop the rest.
        )
        await self.closed.wait_for_closes(location)

    def forget_host(self, location: str) -> None:
        """Drop a removed host's terminals, but keep their authored halves in case it returns."""
        for half in self.within(location):
            self._unreported.put(half.id, half)
            self._forget(half.id)
        for key in list(self._unreported)[:-MAX_TERMINALS]:
            self._unreported.drop(key)
        for key, closed in list(self.closed.records.items()):
            if closed.authored.location == location:
                self.closed.records.drop(key)

    def _forget(self, terminal: str) -> None:
        """Drop both halves without telling the host."""
        self.authored.drop(terminal)
        self.observed.drop(terminal)
        self._sleep_requests.pop(terminal, None)
        for child in [half for half in self.authored.values() if half.parent_id == terminal]:
            self.authored.put(child.id, replace(child, parent_id=None))

    async def _new(self, call: NewTerminal, terminal_id: str) -> Halves:
        parent = self._checked_parent(call.parent_id, None) if call.parent_id else None
        link = self._hosts.link(call.location or (parent.location if parent else LOCAL))
        await link.ready()
        if len(self.within(link.location)) + len(self._spawning) >= MAX_TERMINALS:
            raise MoorageError(
                "limit", f"a host may have {MAX_TERMINALS:,} terminals; close some first"
            )
        settings = self._settings.current.section(TerminalSettings)
        authored = Authored(
            id=terminal_id,
            location=link.location,
            created_at=time.time(),
            name=naming.check_name(call.name, self._names_in_use()),
            intent=naming.check_intent(call.intent),
            lifetime=call.lifetime or settings.lifetime,
            parent_id=parent.id if parent else None,
        )
        launch = Launch(argv=call.argv, cwd=call.cwd, env=call.env)
        size = (call.size or DEFAULT_SIZE).check()
        self._unreported.put(authored.id, authored)
        self._database.commit()
        self._spawning.add(authored.id)
        try:
            observed = await link.call(
                Spawn(authored.id, launch, size, authored.lifetime, call.inherit)
            )
        except MoorageError as error:
            # If the link broke, the host may still have started the terminal, and will report it.
            if error.code != "unreachable":
                self._unreported.drop(authored.id)
            raise
        finally:
            self._spawning.discard(authored.id)
        return Halves(self.authored.get(authored.id, authored), observed)

    async def _suspend(self, terminal: str, by: SleptBy) -> None:
        self._suspending[terminal] = asyncio.current_task()
        try:
            link = self.link(terminal)
            await link.call(SuspendIdle(terminal) if by == "eco" else Suspend(terminal))
        except MoorageError as error:
            if error.code != "unreachable":
                self._sleep_requests.pop(terminal, None)
            raise
        finally:
            self._suspending.pop(terminal, None)

    def _close(self, terminal: str, *, purge: bool = False) -> asyncio.Task[None]:
        children = tuple(half.id for half in self.authored.values() if half.parent_id == terminal)
        ending = self.closed.add(self.halves(terminal), purge=purge, children=children)
        self._forget(terminal)
        return ending

    def _tile_if_free(self, tile: Tile | None) -> Tile | None:
        """None if another tile has taken that spot. The canvas then finds a new one."""
        others = (half.canvas_layout for half in self.authored.values() if half.canvas_layout)
        return None if tile and any(tiles_overlap(tile, other) for other in others) else tile

    def _names_in_use(self) -> set[str | None]:
        starting = (half for half in self._unreported.values() if half.id in self._spawning)
        return {half.name for half in (*self.authored.values(), *starting)}

    def _checked_parent(self, wanted: str, child: str | None) -> Authored:
        parent = ancestor = self.resolve(wanted)
        while ancestor.id != child and ancestor.parent_id in self.authored:
            ancestor = self.authored[ancestor.parent_id or ""]
        if ancestor.id == child:
            raise MoorageError("invalid", "a terminal cannot be inside itself or its own child")
        return parent

    def _apply_update(self, location: str, update: HostUpdate, first: bool) -> None:
        gone = set(update.removed)
        if first:
            present = {hosted.observed.id for hosted in update.terminals}
            gone = self.authored.keys() - present
            for half in list(self._unreported.values()):
                if half.location == location and half.id not in present | self._spawning:
                    self._unreported.drop(half.id)
        for hosted in update.terminals:
            self._apply_report(location, hosted)
        for key in gone:
            if key in self.authored and self.authored[key].location == location:
                self._forget(key)
        for half in self.within(location) if first else ():
            if half.parent_id not in self.authored:
                self.authored.put(half.id, replace(half, parent_id=None))

    def _apply_report(self, location: str, hosted: HostedTerminal) -> None:
        """Apply a host's report of one terminal. A terminal that the hub lacks is adopted."""
        key = hosted.observed.id
        if self.closed.apply_report(location, hosted):
            return
        known = self.authored.get(key)
        authored = known or self._unreported.get(key)
        if authored is None and len(self.within(location)) < MAX_TERMINALS:
            authored = Authored(
                id=key, location=location, created_at=time.time(), lifetime=hosted.lifetime
            )
        if authored is None or authored.location != location:
            return  # The host is full, or the terminal belongs to another host.
        if known is None:
            self._unreported.drop(key)
            if authored.name is not None and authored.name in self._names_in_use():
                authored = replace(authored, name=None)
        self.authored.put(key, self._with_sleep_state(authored, hosted))
        self.observed.put(key, hosted.observed)
        if hosted.ending == "left":
            # The user left the shell. Close it on the next turn of the loop, so that the facts in
            # this update still find their terminal.
            asyncio.get_running_loop().call_soon(lambda: key in self.authored and self._close(key))

    def _with_sleep_state(self, authored: Authored, hosted: HostedTerminal) -> Authored:
        asleep = hosted.ending in ("suspended", "lost")
        reason = self._sleep_requests.pop(authored.id, None) if asleep else None
        if asleep == (authored.state == "sleeping"):
            return authored
        if not asleep:
            return replace(authored, state="active", slept_at=None, slept_by=None, pr=None)
        observed = self.observed.get(authored.id)
        by, pr = reason or (
            "reboot" if hosted.ending == "lost" else "user",
            observed and observed.pr,
        )
        return replace(authored, state="sleeping", slept_at=time.time(), slept_by=by, pr=pr)
