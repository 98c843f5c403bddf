"""Relaying between the link's connections and Unix sockets on this machine.

A connection that the hub opens goes to the host's socket. The bridge also listens where a hub
would, and carries the connections of `moorage` commands back to the real hub.
"""

import asyncio
import os

import msgspec

from moorage.bridge.daemons import connect_host
from moorage.home import Home
from moorage.keeper.control import StartFailure
from moorage.protocol.calls import method_of
from moorage.protocol.errors import MoorageError
from moorage.protocol.frames import Frame, Kind
from moorage.protocol.hosts import Mirror
from moorage.rpc.callee import encode_error
from moorage.rpc.channel import SendFrame
from moorage.rpc.link import Link, Port
from moorage.rpc.sockets import FrameStream
from moorage.rpc.tasks import Tasks

_MIRROR_CALL_PREFIX = b'{"method":' + msgspec.json.encode(method_of(Mirror))


class _ToLink:
    """The endpoint of a Unix socket, which forwards its frames to the link."""

    def __init__(self, port: Port, send: SendFrame) -> None:
        self.to_socket = send
        self._port = port

    def receive(self, frame: Frame) -> None:
        self._port.send(*frame)

    def lost(self, cause: MoorageError | None) -> None:
        self._port.close()


class _ToSocket:
    """The endpoint of a link's connection, which forwards its frames to a Unix socket."""

    def __init__(self, port: Port) -> None:
        self.stream = FrameStream(lambda send: _ToLink(port, send))
        # Frames that arrived before the socket was connected. None once it is connected.
        self.pending: list[Frame] | None = None
        self._port = port

    def receive(self, frame: Frame) -> None:
        if frame.kind == Kind.CALL and frame.payload.startswith(_MIRROR_CALL_PREFIX):
            # The hub must receive the update that a call caused before it receives the call's
            # result.
            self._port.ordered_channel = frame.channel
        if self.pending is None:
            self.stream.endpoint.to_socket(*frame)
        else:
            self.pending.append(frame)

    def lost(self, cause: MoorageError | None) -> None:
        self.stream.close()


async def relay(home: Home, silence_seconds: float) -> bool:
    """Relay until the link ends. True if the hub asked to stop Moorage on this machine."""
    loop, tasks, reader = asyncio.get_running_loop(), Tasks(), asyncio.StreamReader()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(0, "rb"))
    output, _ = await loop.connect_write_pipe(asyncio.Protocol, os.fdopen(1, "wb"))

    async def connect_to_host(port: Port, end: _ToSocket) -> None:
        try:
            connected = await asyncio.to_thread(connect_host, home)
        except StartFailure as failure:
            port.send(Kind.ERROR, 0, encode_error(MoorageError("unreachable", str(failure))))
            port.close()
            return
        await loop.create_unix_connection(lambda: end.stream, sock=connected)
        pending, end.pending = end.pending or [], None
        for frame in pending:
            end.receive(frame)
        if port.endpoint is None:
            end.stream.close()

    def from_hub(port: Port) -> _ToSocket:
        end = _ToSocket(port)
        end.pending = []
        tasks.start(connect_to_host(port, end))
        return end

    def from_terminal() -> asyncio.Protocol:
        port = link.open()
        end = port.endpoint = _ToSocket(port)
        return end.stream

    link = Link(output, from_hub, silence_seconds=silence_seconds, first_number=2)
    (path := home.socket("hub")).unlink(missing_ok=True)
    server = await loop.create_unix_server(from_terminal, str(path), backlog=1024)
    path.chmod(0o600)
    await link.run(reader)
    server.close()
    return link.quit_requested
