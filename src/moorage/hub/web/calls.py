"""Carries calls over HTTP: many on one WebSocket, or one in a POST."""

import asyncio
from collections import deque
from typing import Any

import msgspec
from aiohttp import WSMsgType, web

from moorage.hub.web.tokens import AccessTokens
from moorage.protocol import frames
from moorage.protocol.calls import Hello, Stream, decode_call
from moorage.protocol.errors import ErrorCode, MoorageError
from moorage.protocol.frames import Kind
from moorage.rpc.callee import Callee, Serve, encode_error, greet
from moorage.rpc.channel import Channel, decode, encode
from moorage.rpc.sockets import MAX_UNSENT_BYTES

_STATUS: dict[ErrorCode, int] = {
    "invalid": 400,
    "ambiguous": 400,
    "version": 400,
    "forbidden": 403,
    "not_found": 404,
    "conflict": 409,
    "confirm": 409,
    "limit": 413,
    "unreachable": 503,
    "timeout": 504,
}


def error_response(error: MoorageError, status: int | None = None) -> web.Response:
    return web.Response(
        status=status or _STATUS.get(error.code, 500),
        body=encode_error(error),
        content_type="application/json",
    )


async def serve_call(serve: Serve, request: web.Request) -> web.Response:
    """Serve a POST whose body is the call's fields. The response is its DATA or its result."""
    fields = decode(await request.read() or b"{}", dict[str, Any])
    call = decode_call(msgspec.json.encode(fields | {"method": request.match_info["method"]}))
    if isinstance(call, Stream):
        raise MoorageError("invalid", "that call is a stream; make it on /api/socket")
    data = bytearray()

    def collect(kind: Kind, _: int, payload: bytes) -> None:
        if kind == Kind.DATA:
            data.extend(payload)
            if len(data) > MAX_UNSENT_BYTES:
                channel.finish(MoorageError("limit", "the answer is too large; use /api/socket"))
            channel.receive(Kind.ACK, frames.ACK_COUNT.pack(len(payload)))

    # A POST has no frames, so this channel collects and acknowledges the DATA itself. The empty
    # DATA tells the handler that the caller sends none.
    channel = Channel(1, collect)
    channel.receive(Kind.DATA, b"")
    serving = asyncio.ensure_future(_greet_or_serve(serve, call, channel))
    serving.add_done_callback(lambda _: channel.finish(b""))
    try:
        await channel.result()
        result = await serving
    finally:
        serving.cancel()
    if data:
        return web.Response(body=bytes(data), content_type="application/octet-stream")
    return web.Response(body=encode(result), content_type="application/json")


async def _greet_or_serve(serve: Serve, call: Any, channel: Channel) -> object:
    return greet(call) if isinstance(call, Hello) else await serve(call, channel)


async def serve_socket(
    serve: Serve, request: web.Request, tokens: AccessTokens, token_key: str
) -> web.StreamResponse:
    """Serve calls on a WebSocket until it closes, stops reading, or its token is revoked."""
    socket = web.WebSocketResponse(
        protocols=["moorage"],
        compress=False,
        max_msg_size=frames.MAX_PAYLOAD_BYTES + frames.MESSAGE_HEADER.size,
    )
    await socket.prepare(request)

    def drop() -> None:
        if request.transport is not None:
            request.transport.abort()

    def drop_if_revoked(key: str, _old: object, new: object) -> None:
        if key == token_key and new is None:
            drop()

    def send(kind: Kind, channel: int, payload: bytes) -> None:
        if not queue.add(frames.encode_message(kind, channel, payload)):
            drop()

    queue = _SocketSendQueue(socket)
    callee = Callee(send, serve)
    sending = asyncio.create_task(queue.run())
    try:
        with tokens.records.changed.connected(drop_if_revoked):
            async for message in socket:
                if message.type != WSMsgType.BINARY:
                    raise MoorageError("invalid", "malformed frame: frames are binary messages")
                tokens.note_use(token_key)
                callee.receive(frames.decode_message(message.data))
    except MoorageError as error:
        if not socket.closed:
            await socket.send_bytes(frames.encode_message(Kind.ERROR, 0, encode_error(error)))
    finally:
        callee.lost(None)
        sending.cancel()
    return socket


class _SocketSendQueue:
    """A bounded queue, so that synchronous code can send on a WebSocket."""

    def __init__(self, socket: web.WebSocketResponse) -> None:
        self._socket = socket
        self._messages: deque[bytes] = deque()
        self._bytes = 0
        self._waiting = asyncio.Event()

    def add(self, message: bytes) -> bool:
        """Queue a message. False if the queue is full, because the client stopped reading."""
        if self._bytes > MAX_UNSENT_BYTES:
            return False
        self._messages.append(message)
        self._bytes += len(message)
        self._waiting.set()
        return True

    async def run(self) -> None:
        while True:
            await self._waiting.wait()
            self._waiting.clear()
            while self._messages:
                message = self._messages.popleft()
                self._bytes -= len(message)
                try:
                    await self._socket.send_bytes(message)
                except ConnectionError:
                    return
