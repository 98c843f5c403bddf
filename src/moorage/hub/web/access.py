"""Starts the web server, and serves the calls that grant and revoke access to it.

Nothing listens on a port until the user asks for it.
"""

import asyncio
import contextlib
import errno
import importlib
import socket
from typing import TYPE_CHECKING

from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.storage.database import Database
from moorage.hub.web import guard, tailscale
from moorage.hub.web.tokens import AccessTokens
from moorage.protocol.access import (
    GetTailscaleOrigin,
    NewToken,
    Pair,
    RevokeTokens,
    ServeWithTailscale,
    WaitForPairing,
    WebSettings,
)
from moorage.protocol.errors import MoorageError
from moorage.protocol.system import OpenWeb, SignIn
from moorage.rpc.callee import Serve
from moorage.rpc.channel import Channel
from moorage.rpc.daemon import Warnings
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

if TYPE_CHECKING:
    from moorage.hub.web.server import WebServer

DEFAULT_PORT = 7717


class WebAccess:
    def __init__(
        self,
        warnings: Warnings,
        database: Database,
        collections: Collections,
        settings: LiveSettings,
        serve: Serve,
        tasks: Tasks,
    ) -> None:
        self._warnings = warnings
        self._database = database
        self._settings = settings
        self._serve = serve
        self._tasks = tasks
        self.url: str | None = None  # Of the web app, once it is served.
        self._tokens = AccessTokens(collections)
        self.devices = self._tokens.devices
        # The port is stored, so that a page that was left open finds the next hub at that port.
        self._remembered = collections.private("web", int)
        self._server: WebServer | None = None
        self._listen_lock = asyncio.Lock()
        settings.changed.connect(self.apply_settings)

    def register(self, router: Router) -> None:
        router.add(OpenWeb, self._serve_open)
        router.add(Pair, self._serve_pair)
        router.add(WaitForPairing, self._serve_wait_for_pairing)
        router.add(GetTailscaleOrigin, lambda _call, _channel: tailscale.origin())
        router.add(ServeWithTailscale, self._serve_with_tailscale)
        router.add(NewToken, self._serve_new_token)
        router.add(RevokeTokens, self._serve_revoke)

    def preload_server(self) -> None:
        """Import the server while the host starts. A later import would delay the first keys."""
        if "port" in self._remembered:
            with contextlib.suppress(ImportError):  # `_listen` reports it.
                importlib.import_module("moorage.hub.web.server")

    def apply_settings(self) -> None:
        """Start or reconfigure the server, if it was ever opened or the user has configured it."""
        configured = self._settings.current.section(WebSettings) != WebSettings()
        if "port" in self._remembered or configured:
            self._tasks.start(self._listen(None))

    async def _listen(self, port: int | None) -> "WebServer":
        """Listen on `port`. With None, use the last or default port, or else any free one."""
        from moorage.hub.web.server import WebServer  # aiohttp is large, and slow to load.

        async with self._listen_lock:
            if self._server is None:
                self._server = WebServer(self._database, self._tokens, self._serve)
            server = self._server
            if server.port is None or port not in (None, 0, server.port):
                wanted = self._remembered.get("port", DEFAULT_PORT) if port is None else port
                try:
                    await server.listen(wanted)
                except OSError as error:
                    if port is not None:
                        raise _cannot_listen(port, error) from None
                    await server.listen(0)
            assert server.port is not None
            self._remembered.put("port", server.port)
            self.url = f"http://127.0.0.1:{server.port}/"
            settings = self._settings.current.section(WebSettings)
            await server.expose(settings, guard.public_origin(settings, socket.gethostname()))
            self._warnings.set("web", server.exposure_error)
            return server

    async def _serve_open(self, call: OpenWeb, _: Channel) -> SignIn:
        if not 0 <= (call.port or 0) <= 0xFFFF:
            raise MoorageError("invalid", f"impossible port {call.port}: give 0 to 65535")
        await self._listen(call.port)
        return SignIn(f"{self.url}#code={self._tokens.new_code()}")

    async def _serve_pair(self, _call: Pair, _: Channel) -> SignIn:
        server = await self._listen(None)
        if server.exposure_error or not server.public_origin:
            closed = "only this machine can reach Moorage; set web.origin, or web.listen with TLS"
            raise MoorageError("conflict", server.exposure_error or closed)
        return SignIn(f"{server.public_origin}/#code={self._tokens.new_code()}")

    async def _serve_wait_for_pairing(self, call: WaitForPairing, _: Channel) -> bool:
        return await self._tokens.wait_until_used(call.url.partition("#code=")[2])

    async def _serve_with_tailscale(self, _call: ServeWithTailscale, _: Channel) -> None:
        server = await self._listen(None)
        assert server.port is not None
        self._settings.set(("web", "origin"), await tailscale.serve(server.port))

    async def _serve_new_token(self, call: NewToken, _: Channel) -> str:
        await self._listen(None)
        return self._tokens.new_token(call.name)

    async def _serve_revoke(self, call: RevokeTokens, _: Channel) -> int:
        return self._tokens.revoke(call.id)


def _cannot_listen(port: int, error: OSError) -> MoorageError:
    cause = "it is in use" if error.errno == errno.EADDRINUSE else error.strerror
    return MoorageError(
        "conflict", f"cannot listen on port {port}: {cause}; pick another, or 0 for a free one"
    )
