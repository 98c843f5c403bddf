"""The hub as its features see it, and the routing of every call."""

from collections.abc import Awaitable, Callable
from typing import Any

from msgspec.structs import replace

from moorage.home import Home
from moorage.hub.collections import Collections
from moorage.hub.facts import Facts
from moorage.hub.hosts import Hosts
from moorage.hub.presence import Presences
from moorage.hub.settings import LiveSettings
from moorage.hub.store import Store
from moorage.hub.terminals import Terminals
from moorage.protocol.calls import Call, Route, method_of
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Authored
from moorage.rpc.channel import Channel
from moorage.rpc.daemon import Warnings
from moorage.rpc.router import Router
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks


class Hub:
    """A feature is a module in `features` whose `install` takes this."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.tasks = Tasks()
        self.warnings = Warnings()
        self.router = Router()
        self.store = Store(home.data / "hub.sqlite", self.warnings)
        self.collections = Collections(self.store)
        self.settings = LiveSettings(home.config, self.collections)
        self.hosts = Hosts(self.collections, self.settings, self.tasks)
        self.terminals = Terminals(self.store, self.collections, self.hosts, self.tasks)
        self.facts = Facts(self.store, self.collections, self.hosts, self.terminals)
        self.presences = Presences()
        self.url: str | None = None  # Of the web app, while it is served.
        # All features are installed, and no host has reported yet.
        self.installed: Signal[[]] = Signal()
        # The local host has reported, and clients are being served.
        self.opened: Signal[[]] = Signal()
        # Awaited before a call about a terminal is passed to its host.
        self.before_relay: list[Callable[[Call[Any], Authored], Awaitable[None]]] = []

    async def serve(self, call: Call[Any], channel: Channel) -> object:
        """A `terminal` field reaches a hub's handler as typed, and a host as a whole id."""
        handler = self.router.find(call)
        if handler is None and call.route in (Route.TERMINAL, Route.LOCATION):
            return await self._relay(call, channel)
        if handler is None or (channel.scope is not None and not handler.scoped):
            raise MoorageError("forbidden", f"{method_of(type(call))} cannot be called from here")
        self.settings.refresh()
        try:
            return await handler.serve(call, channel)
        finally:
            # What a caller is told has happened is stored, and has been sent to watchers.
            self.store.commit()
            self.collections.flush()

    async def _relay(self, call: Any, channel: Channel) -> object:
        if call.route is Route.LOCATION:
            call = replace(call, location=channel.scope or call.location)
            return await self.hosts.link(call.location).relay(call, channel)
        authored = self.terminals.resolve(call.terminal, channel.scope)
        call = replace(call, terminal=authored.id)
        for hook in self.before_relay:
            await hook(call, authored)
        return await self.hosts.link(authored.location).relay(call, channel)
