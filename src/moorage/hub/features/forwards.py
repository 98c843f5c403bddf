"""Ports on this machine's loopback that lead to ports on another's, for the preview."""

import asyncio
import contextlib
import functools

from moorage.hub.core import Hub
from moorage.protocol import LOCAL
from moorage.protocol.errors import MoorageError
from moorage.protocol.remote import ForwardPort, Tunnel
from moorage.rpc.channel import Channel
from moorage.rpc.tunnel import splice

MAX_FORWARDS = 100


def install(hub: Hub) -> None:
    servers: dict[tuple[str, int], asyncio.Server] = {}

    async def carry(
        location: str, port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        with contextlib.closing(writer), contextlib.suppress(MoorageError):
            caller = await hub.hosts.link(location).ready()
            with caller.open(Tunnel(port)) as channel:
                await splice(channel, reader, writer)

    async def forward(call: ForwardPort, _: Channel) -> int:
        if hub.hosts.link(call.location).location == LOCAL:
            return call.port
        key = (call.location, call.port)
        server = servers.pop(key, None) or await asyncio.start_server(
            functools.partial(carry, *key), "127.0.0.1", 0
        )
        servers[key] = server
        if len(servers) > MAX_FORWARDS:
            servers.pop(next(iter(servers))).close()
        port: int = server.sockets[0].getsockname()[1]
        return port

    hub.router.add(ForwardPort, forward)
