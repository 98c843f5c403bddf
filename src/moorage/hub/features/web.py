"""Opening the web app, and who may use it. Nothing listens on a port until the user asks."""

import asyncio
import errno
import importlib
import socket
from typing import TYPE_CHECKING

from moorage.hub.core import Hub
from moorage.hub.web import guard
from moorage.hub.web.sessions import Sessions
from moorage.protocol.access import NewToken, Pair, RevokeTokens, WebSettings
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

    async def listen(port: int | None) -> "WebServer":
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
            settings = hub.settings.current.section(WebSettings)
            await server.expose(settings, guard.public_origin(settings, socket.gethostname()))
            hub.warnings.set("web", server.exposure_error)
            return server

    def follow_settings() -> None:
        if "port" in remembered or hub.settings.current.section(WebSettings) != WebSettings():
            hub.tasks.start(listen(None))

    def load_early() -> None:
        """While the host is still starting. Later, the first keys would wait for it."""
        if "port" in remembered:
            importlib.import_module("moorage.hub.web.server")

    async def open_web(call: OpenWeb, _: Channel) -> SignIn:
        if not 0 <= (call.port or 0) <= 0xFFFF:
            raise MoorageError("invalid", f"impossible port {call.port}: give 0 to 65535")
        await listen(call.port)
        return SignIn(f"{hub.url}#code={sessions.new_code()}")

    async def pair(_call: Pair, _: Channel) -> SignIn:
        serving = await listen(None)
        if serving.exposure_error or not serving.public_origin:
            closed = "only this machine can reach Moorage; set web.origin, or web.listen with TLS"
            raise MoorageError("conflict", serving.exposure_error or closed)
        return SignIn(f"{serving.public_origin}/#code={sessions.new_code()}")

    async def new_token(call: NewToken, _: Channel) -> str:
        await listen(None)
        return sessions.new_token(call.name)

    async def revoke(call: RevokeTokens, _: Channel) -> int:
        return sessions.revoke(call.id)

    hub.router.add(OpenWeb, open_web)
    hub.router.add(Pair, pair)
    hub.router.add(NewToken, new_token)
    hub.router.add(RevokeTokens, revoke)
    hub.installed.connect(load_early)
    hub.opened.connect(follow_settings)
    hub.settings.changed.connect(follow_settings)


def _cannot_listen(port: int, error: OSError) -> MoorageError:
    cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
    return MoorageError(
        "conflict", f"cannot listen on port {port}: {cause}; pick another, or 0 for a free one"
    )
