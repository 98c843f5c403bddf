"""The hub's link to each host: connecting, reconnecting, and passing on what the host reports."""

import asyncio
import contextlib
import logging
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Any, NamedTuple, TypeVar

import msgspec

from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.protocol import LOCAL
from moorage.protocol.calls import Call
from moorage.protocol.errors import NOT_RETRYING, MoorageError
from moorage.protocol.frames import Kind
from moorage.protocol.hosts import HOSTS, Configure, HostState, HostUpdate, Mirror
from moorage.protocol.settings import TerminalSettings
from moorage.rpc.caller import Caller
from moorage.rpc.channel import Channel, decode
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks

R = TypeVar("R")
Dial = Callable[[], AbstractAsyncContextManager[Caller]]

BACKOFF_FACTOR = 1.4
# How long `retry` waits for the host's first update.
FIRST_UPDATE_SECONDS = 60.0

log = logging.getLogger(__name__)


class LinkPolicy(NamedTuple):
    """How the hub waits for, retries and filters one host. Times are in seconds."""

    call_wait: float  # How long a call waits for a connection.
    grace: float  # A host that is back within this time is not shown as unreachable.
    min_retry: float
    max_retry: float
    # Applied to the settings before they are sent to the host.
    filter_settings: Callable[[dict[str, Any]], dict[str, Any]] = lambda values: values
    # Applied to each update that the host sends.
    filter_update: Callable[[HostUpdate], HostUpdate] = lambda update: update


class HostLink:
    """The connection to one host. It reconnects for as long as `run` is running."""

    def __init__(self, hosts: "HostLinks", location: str, dial: Dial, policy: LinkPolicy) -> None:
        self.location = location
        self._hosts = hosts
        self._dial = dial
        self._policy = policy
        self._retry_now = asyncio.Event()
        self._caller: Caller | None = None
        self._was_connected = False
        self._connected = asyncio.Event()

    @property
    def connected(self) -> bool:
        return self._caller is not None and not self._caller.closed.is_set()

    async def ready(self) -> Caller:
        """Wait for the connection as long as the policy allows. Raises if there is none."""
        # Without a grace period, a call to a lost host fails at once. Otherwise what the user types
        # now could arrive much later.
        lost = self._was_connected or self._hosts.state_of(self.location) == "unreachable"
        return await self._wait_connected(
            0 if lost and not self._policy.grace else self._policy.call_wait
        )

    async def retry(self) -> None:
        """Try to connect now, without the backoff, and wait until the host is connected."""
        self._retry_now.set()
        await self._wait_connected(FIRST_UPDATE_SECONDS)

    async def configure(self) -> None:
        await self.call(self._configuration())

    def _configuration(self) -> Configure:
        return Configure(self._policy.filter_settings(self._hosts.settings.current.as_dict()))

    async def _wait_connected(self, seconds: float) -> Caller:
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

    def update_state(self, **fields: Any) -> None:
        """Change fields of the `HostState` that clients see."""
        states = self._hosts.states
        if self.location in states:
            states.put(self.location, msgspec.structs.replace(states[self.location], **fields))

    async def run(self) -> None:
        """Stay connected, with exponential backoff between attempts."""
        loop = asyncio.get_running_loop()
        policy = self._policy
        delay, lost_at = policy.min_retry, loop.time()
        while True:
            try:
                async with self._dial() as caller:
                    await self._mirror(caller)
            except Exception as error:
                if not isinstance(error, MoorageError):
                    log.exception("the link to %s failed", self.location)
                if self._caller is not None:
                    delay, lost_at = policy.min_retry, loop.time()
                if loop.time() - lost_at >= policy.grace:
                    retrying = getattr(error, "cause", None) != NOT_RETRYING
                    detail = str(error)[:1000]
                    self.update_state(
                        state="unreachable", detail=detail, pid=None, retrying=retrying
                    )
            finally:
                self._caller = None
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._retry_now.wait(), delay)
            self._retry_now.clear()
            delay = min(delay * BACKOFF_FACTOR, policy.max_retry)

    async def _mirror(self, caller: Caller) -> None:
        """Configure the host, and then pass on its updates until the connection ends."""
        settings = self._hosts.settings
        caller.late_input_seconds = lambda: (
            settings.current.section(TerminalSettings).late_input_seconds
        )
        greeting = await caller.hello()
        await caller.call(configuration := self._configuration())

        def receive(kind: Kind, payload: bytes) -> None:
            if kind != Kind.ITEM:
                return
            update, first = (
                self._policy.filter_update(decode(payload, HostUpdate)),
                self._caller is None,
            )
            self._caller, self._was_connected = caller, True
            self._hosts.updated.emit(self.location, update, first)
            if update.warnings is not None:
                self.update_state(warnings=update.warnings)
            if first:
                known = {"version": greeting.version[:40], "pid": greeting.pid, "home": update.home}
                self.update_state(state="connected", detail=None, retrying=True, **known)
                self._connected.set()
                self._hosts.connected.emit(self)
                if self._configuration() != configuration:
                    self._hosts.configure()

        with caller.open(self._hosts.mirror_call(self.location)) as channel:
            # A listener runs synchronously, so an update is applied before any result that the host
            # sent after it.
            channel.listen(receive)
            await channel.result()
        raise MoorageError("unreachable", "it stopped reporting")


class HostLinks:
    """The link to every host by location, and signals for what they report."""

    def __init__(self, collections: Collections, settings: LiveSettings, tasks: Tasks) -> None:
        self.settings = settings
        self.states = collections.live(HOSTS)
        self.links: dict[str, HostLink] = {}
        # Emits the location, the update, and whether it is the connection's first update, which
        # lists all of the host's terminals.
        self.updated: Signal[[str, HostUpdate, bool]] = Signal()
        # Emitted after each connect and reconnect.
        self.connected: Signal[[HostLink]] = Signal()
        self._tasks = tasks
        self._running: dict[str, asyncio.Task[None]] = {}
        self._fact_cursors = collections.private("fact-cursors", Mirror)
        settings.changed.connect(self.configure)

    def add(self, location: str, dial: Dial, policy: LinkPolicy) -> HostLink:
        link = self.links[location] = HostLink(self, location, dial, policy)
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

    def link_in_scope(self, location: str | None, scope: str | None) -> HostLink:
        """The link that a call asks for. A caller with a `scope` may use only that host.

        No `location` means the caller's own machine.
        """
        if scope is not None and location not in (None, scope):
            raise MoorageError("forbidden", f"from here only {scope} can be used")
        return self.link(scope or location or LOCAL)

    def mirror_call(self, location: str) -> Mirror:
        """The call that streams a host's updates, without the facts that the hub already has."""
        return self._fact_cursors.get(location, Mirror())

    def advance_fact_cursor(self, location: str, epoch: str, seq: int) -> None:
        """Record that the hub has this host's facts up to `seq`."""
        self._fact_cursors.put(location, Mirror(epoch, seq))

    def state_of(self, location: str) -> str | None:
        return self.states[location].state if location in self.states else None

    def configure(self) -> None:
        """Send the current settings to every host."""
        for link in self.links.values():
            self._tasks.start(link.configure())
