"""Forwards loopback ports on this machine to ports on a remote host, for the web preview."""

import asyncio
import contextlib
import functools

from moorage.hub.hosts.links import HostLinks
from moorage.protocol import LOCAL
from moorage.protocol.errors import MoorageError
from moorage.protocol.remote import ForwardPort, Tunnel
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tunnel import splice

MAX_FORWARDS = 100


class PortForwards:
    """Past `MAX_FORWARDS`, the forward that was requested longest ago is closed."""

    def __init__(self, hosts: HostLinks) -> None:
        self._hosts = hosts
        self._servers: dict[tuple[str, int], asyncio.Server] = {}

    def register(self, router: Router) -> None:
        router.add(ForwardPort, self._serve_forward)

    async def _serve_forward(self, call: ForwardPort, _: Channel) -> int:
        if self._hosts.link(call.location).location == LOCAL:
            return call.port
        key = (call.location, call.port)
        server = self._servers.pop(key, None) or await asyncio.start_server(
            functools.partial(self._tunnel, *key), "127.0.0.1", 0
        )
        self._servers[key] = server
        if len(self._servers) > MAX_FORWARDS:
            self._servers.pop(next(iter(self._servers))).close()
        port: int = server.sockets[0].getsockname()[1]
        return port

    async def _tunnel(
        self, location: str, port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        with contextlib.closing(writer), contextlib.suppress(MoorageError):
            caller = await self._hosts.link(location).ready()
            with caller.open(Tunnel(port)) as channel:
                await splice(channel, reader, writer)
