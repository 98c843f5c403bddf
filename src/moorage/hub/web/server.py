"""The HTTP server: its routes, and the checks that every request passes first."""

import ssl
from collections.abc import Awaitable, Callable
from pathlib import Path

from aiohttp import web
from msgspec import Struct

from moorage.hub.storage.database import Database
from moorage.hub.web import guard
from moorage.hub.web.calls import error_response, serve_call, serve_socket
from moorage.hub.web.tokens import SHOWN_ID_CHARS, AccessTokens
from moorage.protocol.access import WebSettings
from moorage.protocol.errors import MoorageError
from moorage.protocol.frames import MAX_PAYLOAD_BYTES
from moorage.rpc.callee import Serve
from moorage.rpc.channel import decode

RequestHandler = Callable[[web.Request], Awaitable[web.StreamResponse]]

STATIC = Path(__file__).parent.parent / "static"
MAX_SIGN_IN_BYTES = 1024
_TOKEN_PROTOCOL = "token."
_TOKEN_KEY = web.RequestKey("token_key", str)


class _SignInBody(Struct):
    code: str


class WebServer:
    def __init__(self, database: Database, tokens: AccessTokens, serve: Serve) -> None:
        self.port: int | None = None
        self._database = database
        self._tokens = tokens
        self._serve = serve
        self._site: web.TCPSite | None = None
        self.public_origin: str | None = None
        self.exposure_error: str | None = None
        self._exposed = WebSettings()
        self._public_site: web.TCPSite | None = None

        @web.middleware
        async def check(request: web.Request, handler: RequestHandler) -> web.StreamResponse:
            return await self._check(request, handler)

        app = web.Application(middlewares=[check], client_max_size=MAX_PAYLOAD_BYTES)
        app.on_response_prepare.append(_add_headers)
        app.router.add_post("/api/session", self._sign_in)
        app.router.add_post("/api/call/{method}", lambda request: serve_call(serve, request))
        app.router.add_get("/api/device", _own_device)
        app.router.add_get("/api/socket", self._socket)
        app.router.add_get("/{path:.*}", _static)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True)

    async def listen(self, port: int) -> None:
        """Listen on a loopback port. After an `OSError`, the server keeps its old port."""
        if self._runner.server is None:
            await self._runner.setup()
        site = await self._start("127.0.0.1", port)
        if self._site is not None:
            await self._site.stop()
        self._site, self.port = site, self._runner.addresses[-1][1]

    async def expose(self, settings: WebSettings, origin: str | None) -> None:
        """Open or close the listener for other devices. A failure sets `exposure_error`."""
        if settings == self._exposed and self.exposure_error is None:
            return
        self._exposed, self.public_origin, self.exposure_error = settings, origin, None
        if self._public_site is not None:
            await self._public_site.stop()
            self._public_site = None
        try:
            if settings.address is not None:
                self._public_site = await self._start(*settings.address, _tls(settings))
        except OSError as error:
            self.exposure_error = f"cannot listen on {settings.listen}: {error.strerror or error}"

    async def _start(self, name: str, port: int, tls: ssl.SSLContext | None = None) -> web.TCPSite:
        site = web.TCPSite(self._runner, name, port, ssl_context=tls)
        try:
            await site.start()
        except OSError:
            await site.stop()
            raise
        return site

    async def _check(self, request: web.Request, handler: RequestHandler) -> web.StreamResponse:
        ours = guard.loopback_origins(self.port or 0) | set(filter(None, [self.public_origin]))
        if why := guard.refusal(request.headers.get("Host"), request.headers.get("Origin"), ours):
            return error_response(MoorageError("forbidden", why))
        if request.path.startswith("/api/") and request.path != "/api/session":
            if (key := self._tokens.key_of(_token_of(request))) is None:
                message = "no valid token; run `moorage` to sign in"
                return error_response(MoorageError("forbidden", message), status=401)
            self._tokens.note_use(key)
            request[_TOKEN_KEY] = key
        try:
            return await handler(request)
        except MoorageError as error:
            return error_response(error)

    async def _sign_in(self, request: web.Request) -> web.Response:
        body = await request.clone(client_max_size=MAX_SIGN_IN_BYTES).read()
        device = request.headers.get("User-Agent", "").encode(errors="replace").decode()
        token = self._tokens.redeem(decode(body, _SignInBody).code, device, _token_of(request))
        if token is None:
            message = "This sign-in link is used or too old. Run `moorage` for another."
            return error_response(MoorageError("forbidden", message), status=401)
        self._database.commit()
        return web.json_response({"token": token})

    async def _socket(self, request: web.Request) -> web.StreamResponse:
        return await serve_socket(self._serve, request, self._tokens, request[_TOKEN_KEY])


def _token_of(request: web.Request) -> str:
    """A browser cannot set headers on a WebSocket, so there the token is sent as a subprotocol."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return token
    for offered in request.headers.get("Sec-WebSocket-Protocol", "").split(","):
        if offered.strip().startswith(_TOKEN_PROTOCOL):
            return offered.strip().removeprefix(_TOKEN_PROTOCOL)
    return ""


async def _own_device(request: web.Request) -> web.Response:
    """The caller's own id in the list of devices."""
    return web.json_response({"id": request[_TOKEN_KEY][:SHOWN_ID_CHARS]})


def _tls(settings: WebSettings) -> ssl.SSLContext | None:
    if not settings.certificate:
        return None
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    chain, key = (Path(name).expanduser() for name in (settings.certificate, settings.key))
    try:
        # Without a password, OpenSSL would prompt for one, and the hub has no terminal.
        context.load_cert_chain(chain, key if settings.key else None, password="")
    except OSError as error:
        raise OSError(f"{chain} and its key cannot be used ({error.strerror})") from None
    return context


async def _add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(guard.HEADERS)
    # The build puts a hash of each asset's content into its name.
    immutable_asset = request.path.startswith("/assets/") and response.status == 200
    response.headers["Cache-Control"] = (
        "max-age=31536000, immutable" if immutable_asset else "no-store"
    )


async def _static(request: web.Request) -> web.StreamResponse:
    if not (STATIC / "index.html").exists():
        raise MoorageError("failed", "the web app is not built; run scripts/setup in the checkout")
    try:
        path = (STATIC / (request.match_info["path"] or "index.html")).resolve()
        if path.is_relative_to(STATIC.resolve()) and path.is_file():
            return web.FileResponse(path)
    except (OSError, ValueError):
        pass
    raise MoorageError("not_found", "there is no such page")
