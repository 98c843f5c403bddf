"""Sends each client's call to its handler in the hub, or relays it to a host."""

from collections.abc import Awaitable, Callable
from typing import Any

from msgspec.structs import replace

from moorage.hub.hosts.links import HostLinks
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol.calls import Call, Route, method_of
from moorage.protocol.errors import MoorageError
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router


class Dispatcher:
    """`before_relay` is awaited with a call and its terminal's id before a host gets the call."""

    def __init__(
        self,
        router: Router,
        collections: Collections,
        settings: LiveSettings,
        hosts: HostLinks,
        terminals: TerminalCatalog,
        before_relay: Callable[[Call[Any], str], Awaitable[None]],
    ) -> None:
        self._router = router
        self._collections = collections
        self._settings = settings
        self._hosts = hosts
        self._terminals = terminals
        self._before_relay = before_relay

    async def serve(self, call: Call[Any], channel: Channel) -> object:
        """Serve one call.

        A handler in the hub gets the `terminal` field as the caller wrote it, which may be a name
        or an id prefix. A host always gets the whole id.
        """
        handler = self._router.find(call)
        if handler is None and call.route in (Route.TERMINAL, Route.LOCATION):
            return await self._relay(call, channel)
        if handler is None or (channel.scope is not None and not handler.scoped):
            raise MoorageError("forbidden", f"{method_of(type(call))} cannot be called from here")
        self._settings.refresh()
        try:
            return await handler.serve(call, channel)
        finally:
            # By the time the caller has the result, its effects are stored and sent to watchers.
            self._collections.commit_and_publish()

    async def _relay(self, call: Any, channel: Channel) -> object:
        if call.route is Route.LOCATION:
            call = replace(call, location=channel.scope or call.location)
            return await self._hosts.link(call.location).relay(call, channel)
        authored = self._terminals.resolve(call.terminal, channel.scope)
        call = replace(call, terminal=authored.id)
        await self._before_relay(call, authored.id)
        return await self._hosts.link(authored.location).relay(call, channel)
