"""The hub's link to each host: connecting, reconnecting, and passing on what the host reports."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Any, NamedTuple, TypeVar

import msgspec

from moorage.hub.collections import Collections
from moorage.hub.settings import LiveSettings
from moorage.protocol.calls import Call
from moorage.protocol.errors import MoorageError
from moorage.protocol.frames import Kind
from moorage.protocol.hosts import HOSTS, Configure, HostState, HostUpdate, Mirror
from moorage.rpc.caller import Caller
from moorage.rpc.channel import Channel, decode
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks

R = TypeVar("R")
Dial = Callable[[], AbstractAsyncContextManager[Caller]]

RETRY_GROWTH = 1.4
# For a host to report, once the way to it is open.
REPORT_SECONDS = 60.0

log = logging.getLogger(__name__)


class Manner(NamedTuple):
    """How the hub treats one host. Times are in seconds."""

    patience: float  # How long a call waits for a connection.
    grace: float  # A host that is back within this time is not shown as unreachable.
    first_retry: float
    last_retry: float
    settings: Callable[[dict[str, Any]], dict[str, Any]] = lambda values: values
    updates: Callable[[HostUpdate], HostUpdate] = lambda update: update


class HostLink:
    def __init__(self, hosts: "Hosts", location: str, dial: Dial, manner: Manner) -> None:
        self.location = location
        self._hosts = hosts
        self._dial = dial
        self._manner = manner
        self._hurried = asyncio.Event()
        self._caller: Caller | None = None
        self._was_connected = False
        self._connected = asyncio.Event()

    @property
    def connected(self) -> bool:
        return self._caller is not None and not self._caller.closed.is_set()

    async def ready(self) -> Caller:
        # What is typed at a machine that has been lost must be refused, and never sent later.
        lost = self._was_connected or self._hosts.state_of(self.location) == "unreachable"
        return await self._within(0 if lost and not self._manner.grace else self._manner.patience)

    async def retry(self) -> None:
        """Cut short the wait before the next attempt, and wait for its end."""
        self._hurried.set()
        await self._within(REPORT_SECONDS)

    async def configure(self) -> None:
        await self.call(self._configuration())

    def _configuration(self) -> Configure:
        return Configure(self._manner.settings(self._hosts.settings.current.as_dict()))

    async def _within(self, seconds: float) -> Caller:
        with contextlib.suppress(TimeoutError):
            if not self.connected:
                self._connected.clear()
                async with asyncio.timeout(seconds):
                    await self._connected.wait()
        if self._caller is None or not self.connected:
            state = self._hosts.states.get(self.location)
            detail = f": {state.detail}" if state and state.detail else ""
            raise MoorageError("unreachable", f"the host {self.location} is unreachable{detail}")
        return self._caller

    async def call(self, call: Call[R]) -> R:
        return await (await self.ready()).call(call)

    async def relay(self, call: Call[Any], client: Channel) -> object:
        return await (await self.ready()).relay(call, client)

    def report(self, **fields: Any) -> None:
        """Change what clients see of this host."""
        states = self._hosts.states
        if self.location in states:
            states.put(self.location, msgspec.structs.replace(states[self.location], **fields))

    async def run(self) -> None:
        loop = asyncio.get_running_loop()
        manner = self._manner
        delay, lost_at = manner.first_retry, loop.time()
        while True:
            try:
                async with self._dial() as caller:
                    await self._attend(caller)
            except Exception as error:
                if not isinstance(error, MoorageError):
                    log.exception("the link to %s failed", self.location)
                if self._caller is not None:
                    delay, lost_at = manner.first_retry, loop.time()
                if loop.time() - lost_at >= manner.grace:
                    self.report(state="unreachable", detail=str(error)[:1000], pid=None)
            finally:
                self._caller = None
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._hurried.wait(), delay)
            self._hurried.clear()
            delay = min(delay * RETRY_GROWTH, manner.last_retry)

    async def _attend(self, caller: Caller) -> None:
        greeting = await caller.hello()
        await caller.call(configuration := self._configuration())

        def receive(kind: Kind, payload: bytes) -> None:
            if kind != Kind.ITEM:
                return
            update, first = self._manner.updates(decode(payload, HostUpdate)), self._caller is None
            self._caller, self._was_connected = caller, True
            self._hosts.updated.emit(self.location, update, first)
            if update.warnings is not None:
                self.report(warnings=update.warnings)
            if first:
                known = {"version": greeting.version[:40], "pid": greeting.pid, "home": update.home}
                self.report(state="connected", detail=None, **known)
                self._connected.set()
                self._hosts.connected.emit(self)
                if self._configuration() != configuration:
                    self._hosts.configure()

        with caller.open(self._hosts.mirror_call(self.location)) as channel:
            # Taken at once, so that an update is applied before a result that was sent after it.
            channel.listen(receive)
            await channel.result()
        raise MoorageError("unreachable", "it stopped reporting")


class Hosts:
    def __init__(self, collections: Collections, settings: LiveSettings, tasks: Tasks) -> None:
        self.settings = settings
        self.states = collections.live(HOSTS)
        self.links: dict[str, HostLink] = {}
        # The location, its update, and whether that is a connection's first: all its terminals.
        self.updated: Signal[[str, HostUpdate, bool]] = Signal()
        # After each connect and reconnect.
        self.connected: Signal[[HostLink]] = Signal()
        self._tasks = tasks
        self._running: dict[str, asyncio.Task[None]] = {}
        self._cursors = collections.private("fact-cursors", Mirror)
        settings.changed.connect(self.configure)

    def add(self, location: str, dial: Dial, manner: Manner) -> HostLink:
        link = self.links[location] = HostLink(self, location, dial, manner)
        self.states.put(location, HostState(location=location, state="connecting"))
        self._running[location] = self._tasks.start(link.run())
        return link

    def remove(self, location: str) -> None:
        self._running.pop(location).cancel()
        del self.links[location]
        self.states.drop(location)

    def link(self, location: str) -> HostLink:
        if location not in self.links:
            known = ", ".join(self.links)
            raise MoorageError("not_found", f"no host is named {location[:80]!r}; there is {known}")
        return self.links[location]

    def mirror_call(self, location: str) -> Mirror:
        """Asks for the facts that have not been told yet."""
        return self._cursors.get(location, Mirror())

    def mark_told(self, location: str, epoch: str, seq: int) -> None:
        self._cursors.put(location, Mirror(epoch, seq))

    def state_of(self, location: str) -> str | None:
        return self.states[location].state if location in self.states else None

    def configure(self) -> None:
        for link in self.links.values():
            self._tasks.start(link.configure())
