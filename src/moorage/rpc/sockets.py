"""Frames over a byte stream: the thin asyncio adapter under callers and callees."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Generic, Protocol, TypeVar, cast

from moorage.protocol.errors import MoorageError
from moorage.protocol.frames import MAX_PAYLOAD_BYTES, Frame, Kind, encode_frame, take_frame
from moorage.rpc.callee import Callee, Serve
from moorage.rpc.caller import Caller
from moorage.rpc.channel import SendFrame

# A peer with this much unsent output has stopped reading. It is dropped, and may connect again.
MAX_UNSENT_BYTES = 4 * MAX_PAYLOAD_BYTES


class Endpoint(Protocol):
    """The receiver of a connection's frames, such as a `Caller` or a `Callee`."""

    def receive(self, frame: Frame) -> None: ...
    def lost(self, reason: MoorageError | None) -> None: ...


E = TypeVar("E", bound=Endpoint)


class FrameStream(asyncio.Protocol, Generic[E]):
    """Connects an endpoint to an asyncio transport. `make_endpoint` is given the send function."""

    def __init__(self, make_endpoint: Callable[[SendFrame], E]) -> None:
        self.endpoint = make_endpoint(self._send)
        self._buffer = bytearray()
        self._transport: asyncio.Transport | None = None
        self._unsent = b""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._buffer += data
        try:
            while self._transport is not None and (frame := take_frame(self._buffer)):
                self.endpoint.receive(frame)
        except MoorageError as error:
            self.close(error)

    def connection_lost(self, exc: Exception | None) -> None:
        self.close()

    def close(self, reason: MoorageError | None = None) -> None:
        if (transport := self._transport) is not None:
            self.endpoint.lost(reason)
            self._transport = None
            transport.close()

    def _send(self, kind: Kind, channel: int, payload: bytes) -> None:
        transport = self._transport
        if transport is None or transport.is_closing():
            return
        self._unsent += encode_frame(kind, channel, payload)
        if kind == Kind.DEADLINE:
            return  # A deadline goes out with its input, so that the reader wakes only once.
        transport.write(self._unsent)
        self._unsent = b""
        if transport.get_write_buffer_size() > MAX_UNSENT_BYTES:
            transport.abort()


async def serve_unix(path: Path, serve: Serve) -> asyncio.AbstractServer:
    """Serve calls on a Unix socket.

    An existing socket at `path` is deleted as stale, so the caller must hold its role's lock.
    """
    path.unlink(missing_ok=True)
    server = await asyncio.get_running_loop().create_unix_server(
        lambda: FrameStream(lambda send: Callee(send, serve)), str(path), backlog=1024
    )
    path.chmod(0o600)
    return server


@contextlib.asynccontextmanager
async def dial_unix(path: Path, peer: str) -> AsyncIterator[Caller]:
    """Connect to a Unix socket, and yield a `Caller`. Its first call must be `hello`."""
    stream = FrameStream(lambda send: Caller(send, peer))
    try:
        await asyncio.get_running_loop().create_unix_connection(lambda: stream, str(path))
    except OSError as error:
        raise MoorageError("unreachable", f"cannot reach {peer}: {error.strerror}") from None
    try:
        yield stream.endpoint
    finally:
        stream.close()
