"""Joining the link's connections to Unix sockets: the host's, and the one that stands for a hub."""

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

_MIRROR = b'{"method":' + msgspec.json.encode(method_of(Mirror))


class _ToLink:
    def __init__(self, port: Port, send: SendFrame) -> None:
        self.to_socket = send
        self._port = port

    def receive(self, frame: Frame) -> None:
        self._port.send(*frame)

    def lost(self, cause: MoorageError | None) -> None:
        self._port.close()


class _ToSocket:
    """Frames wait here until the socket is connected."""

    def __init__(self, port: Port) -> None:
        self.stream = FrameStream(lambda send: _ToLink(port, send))
        self.early: list[Frame] | None = None
        self._port = port

    def receive(self, frame: Frame) -> None:
        if frame.kind == Kind.CALL and frame.payload.startswith(_MIRROR):
            # The hub must hear what a call changed before it hears the call's answer.
            self._port.ordered_channel = frame.channel
        if self.early is None:
            self.stream.endpoint.to_socket(*frame)
        else:
            self.early.append(frame)

    def lost(self, cause: MoorageError | None) -> None:
        self.stream.close()


async def relay(home: Home, silence_seconds: float) -> bool:
    """Until the link ends. True if the hub asked for Moorage's end on this machine."""
    loop, tasks, reader = asyncio.get_running_loop(), Tasks(), asyncio.StreamReader()
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(0, "rb"))
    output, _ = await loop.connect_write_pipe(asyncio.Protocol, os.fdopen(1, "wb"))

    async def join_host(port: Port, end: _ToSocket) -> None:
        try:
            connected = await asyncio.to_thread(connect_host, home)
        except StartFailure as failure:
            port.send(Kind.ERROR, 0, encode_error(MoorageError("unreachable", str(failure))))
            port.close()
            return
        await loop.create_unix_connection(lambda: end.stream, sock=connected)
        early, end.early = end.early or [], None
        for frame in early:
            end.receive(frame)
        if port.endpoint is None:
            end.stream.close()

    def from_hub(port: Port) -> _ToSocket:
        end = _ToSocket(port)
        end.early = []
        tasks.start(join_host(port, end))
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
