"""The hub's link to each host: connecting, reconnecting, and passing on what the host reports."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Any, TypeVar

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

FIRST_RETRY_SECONDS = 0.02
# A host that is replaced within this time is not shown as unreachable.
LOCAL_GRACE_SECONDS = 3.0

log = logging.getLogger(__name__)


class HostLink:
    """A call waits for up to `patience` seconds while there is no connection."""

    def __init__(
        self, hosts: "Hosts", location: str, dial: Dial, patience: float, last_retry: float
    ) -> None:
        self.location = location
        self._hosts = hosts
        self._dial = dial
        self._patience = patience
        self._last_retry = last_retry
        self._caller: Caller | None = None
        self._connected = asyncio.Event()

    @property
    def connected(self) -> bool:
        return self._caller is not None and not self._caller.closed.is_set()

    async def ready(self) -> Caller:
        with contextlib.suppress(TimeoutError):
            if not self.connected:
                self._connected.clear()
                async with asyncio.timeout(self._patience):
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
        delay, lost_at = FIRST_RETRY_SECONDS, loop.time()
        while True:
            try:
                async with self._dial() as caller:
                    await self._attend(caller)
            except Exception as error:
                if not isinstance(error, MoorageError):
                    log.exception("the link to %s failed", self.location)
                if self._caller is not None:
                    delay, lost_at = FIRST_RETRY_SECONDS, loop.time()
                if loop.time() - lost_at >= min(self._patience, LOCAL_GRACE_SECONDS):
                    self.report(state="unreachable", detail=str(error), pid=None)
            finally:
                self._caller = None
            await asyncio.sleep(delay)
            delay = min(delay * 1.3, self._last_retry)

    async def _attend(self, caller: Caller) -> None:
        greeting = await caller.hello()
        await caller.call(Configure(self._hosts.settings.current.as_dict()))

        def receive(kind: Kind, payload: bytes) -> None:
            if kind != Kind.ITEM:
                return
            update, first = decode(payload, HostUpdate), self._caller is None
            self._caller = caller
            self._hosts.updated.emit(self.location, update, first)
            if update.warnings is not None:
                self.report(warnings=update.warnings)
            if first:
                known = {"version": greeting.version, "pid": greeting.pid, "home": update.home}
                self.report(state="connected", detail=None, **known)
                self._connected.set()
                self._hosts.connected.emit(self)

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
        settings.changed.connect(self._configure)

    def add(self, location: str, dial: Dial, *, patience: float, last_retry: float) -> HostLink:
        link = self.links[location] = HostLink(self, location, dial, patience, last_retry)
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

    def _configure(self) -> None:
        for link in self.links.values():
            self._tasks.start(link.call(Configure(self.settings.current.as_dict())))
