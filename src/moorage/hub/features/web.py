"""Opening the web app. Nothing listens on a port until the user asks for that."""

import asyncio
import errno
from typing import TYPE_CHECKING

from moorage.hub.core import Hub
from moorage.hub.web.sessions import Sessions
from moorage.protocol.errors import MoorageError
from moorage.protocol.system import OpenWeb, SignIn
from moorage.rpc.channel import Channel

if TYPE_CHECKING:
    from moorage.hub.web.server import WebServer

DEFAULT_PORT = 7717


def install(hub: Hub) -> None:
    sessions = Sessions(hub.collections)
    # A page that was left open must find the next hub where it left the last.
    remembered = hub.collections.private("web", int)
    server: WebServer | None = None
    opening = asyncio.Lock()

    async def listen(port: int | None) -> None:
        from moorage.hub.web.server import WebServer  # aiohttp is slow to load, and large.

        nonlocal server
        async with opening:
            server = server or WebServer(hub, sessions)
            if server.port is None or port not in (None, 0, server.port):
                wanted = remembered.get("port", DEFAULT_PORT) if port is None else port
                try:
                    await server.listen(wanted)
                except OSError as error:
                    if port is not None:
                        raise _cannot_listen(port, error) from None
                    await server.listen(0)
            assert server.port is not None
            remembered.put("port", server.port)
            hub.url = f"http://127.0.0.1:{server.port}/"

    async def open_web(call: OpenWeb, _: Channel) -> SignIn:
        if not 0 <= (call.port or 0) <= 0xFFFF:
            raise MoorageError("invalid", f"impossible port {call.port}: give 0 to 65535")
        await listen(call.port)
        return SignIn(f"{hub.url}#code={sessions.new_code()}")

    hub.router.add(OpenWeb, open_web)
    if "port" in remembered:
        hub.opened.connect(lambda: hub.tasks.start(listen(None)))


def _cannot_listen(port: int, error: OSError) -> MoorageError:
    cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
    return MoorageError(
        "conflict", f"cannot listen on port {port}: {cause}; pick another, or 0 for a free one"
    )
