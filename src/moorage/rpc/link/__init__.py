"""Many connections over one byte stream to another machine: compressed, fair, and watched.

Either end may open a connection. The hub's lead to the host, and the bridge's are those of
`moorage` commands in that machine's terminals. Nothing here trusts the other end.
"""

import asyncio
import itertools
import time
from collections.abc import Callable

from moorage.protocol.errors import MoorageError
from moorage.protocol.frames import MAX_PAYLOAD_BYTES, Kind, encode_frame, take_frame
from moorage.rpc.clock import uptime
from moorage.rpc.link.lanes import MAX_PARTIAL_BYTES, Lanes
from moorage.rpc.link.packets import Packer, Packet, Type, Unpacker
from moorage.rpc.link.window import Window
from moorage.rpc.signal import Signal
from moorage.rpc.sockets import MAX_UNSENT_BYTES, Endpoint

BEATS_PER_SILENCE = 8
MAX_CONNECTIONS = 512
MAX_PARTIAL_FRAMES = 10_000
# A keystroke or its echo may go past a full window, so it never waits for a round trip.
SMALL_FRAME_BYTES = 1 << 10
SMALL_RESERVE_BYTES = 16 << 10
CONFIRM_BYTES = 2 << 10
READ_BYTES = 256 << 10
# After this much the loop serves others, however well the sender's bytes compress.
YIELD_BYTES = 64 << 10


class Port:
    """One connection on a link."""

    def __init__(self, link: "Link", number: int) -> None:
        self.endpoint: Endpoint | None = None
        # The channel whose items an answer on another channel must not overtake.
        self.ordered_channel: int | None = None
        self.number = number
        self._link = link

    def send(self, kind: Kind, channel: int, payload: bytes) -> None:
        self._link.send(self, kind, channel, payload)

    def close(self, cause: MoorageError | None = None) -> None:
        self._link.close_port(self, cause)


class Link:
    """`accept` gives the endpoint for a connection that the other end has opened."""

    def __init__(
        self,
        transport: asyncio.WriteTransport,
        accept: Callable[[Port], Endpoint],
        *,
        silence_seconds: float,
        first_number: int,
    ) -> None:
        self.cause: MoorageError | None = None
        self.quit_requested = False
        # Some more has been taken in: the time to check what the endpoints now hold.
        self.swelled: Signal[[]] = Signal()
        self._transport = transport
        self._accept = accept
        self._silence = silence_seconds
        self._parity = first_number % 2
        self._numbers = itertools.count(first_number, 2)
        self._ports: dict[int, Port] = {}
        self._packer, self._unpacker = Packer(), Unpacker()
        self._lanes, self._window = Lanes(), Window()
        self._partial: dict[tuple[int, int], bytearray] = {}
        self._partial_bytes = self._unconfirmed = 0
        self._heard_at = uptime()
        self._ended = asyncio.Event()

    def open(self) -> Port:
        if self.cause is not None:
            raise self.cause
        port = Port(self, next(self._numbers))
        self._ports[port.number] = port
        self._write(Packet(Type.OPEN, port.number))
        return port

    def request_quit(self) -> None:
        self._write(Packet(Type.QUIT))

    async def run(self, reader: asyncio.StreamReader) -> None:
        """Until the link ends. `cause` then says why."""
        tasks = [asyncio.create_task(self._read(reader)), asyncio.create_task(self._beat())]
        try:
            await self._ended.wait()
        finally:
            for task in tasks:
                task.cancel()
            self.end("the link was closed")

    def end(self, why: str) -> None:
        if self.cause is None:
            self.cause = MoorageError("unreachable", why)
            self._ended.set()
            # Later, because an endpoint may be in the middle of a send.
            asyncio.get_running_loop().call_soon(self._lose_ports)

    def send(self, port: Port, kind: Kind, channel: int, payload: bytes) -> None:
        if self.cause is not None or self._ports.get(port.number) is not port:
            return
        frame, ordered = encode_frame(kind, channel, payload), channel == port.ordered_channel
        self._lanes.add((port.number, channel), kind, frame, ordered=ordered)
        if self._lanes.queued_bytes > MAX_UNSENT_BYTES:
            self.end("far more was to be sent than the link could carry")
        self._pump()

    def close_port(self, port: Port, cause: MoorageError | None, *, tell: bool = True) -> None:
        if self._ports.get(port.number) is not port:
            return
        endpoint, port.endpoint = port.endpoint, None
        if endpoint is not None:
            endpoint.lost(cause)
        if self._ports.pop(port.number, None) is None:
            return  # The endpoint has closed it.
        self._lanes.drop(port.number)
        for key in [key for key in self._partial if key[0] == port.number]:
            self._partial_bytes -= len(self._partial.pop(key))
        if tell:
            self._write(Packet(Type.CLOSE, port.number))
        self._pump()

    def _lose_ports(self) -> None:
        for port in list(self._ports.values()):
            port.close(self.cause)

    def _pump(self) -> None:
        window = self._window
        while self.cause is None and window.room > -SMALL_RESERVE_BYTES:
            if window.room > 0:
                taken = self._lanes.take(window.piece_bytes)
            else:
                taken = self._lanes.take_small(SMALL_FRAME_BYTES)
            if taken is None:
                return
            (connection, channel), piece = taken
            size = self._write(Packet(Type.PIECE, connection, channel, piece))
            window.sent(size, time.monotonic())

    def _write(self, packet: Packet) -> int:
        if self.cause is not None or self._transport.is_closing():
            return 0
        self._transport.write(packed := self._packer.pack(packet))
        if self._transport.get_write_buffer_size() > MAX_PAYLOAD_BYTES:
            self.end("the other end is not reading")
        return len(packed)

    async def _beat(self) -> None:
        while not self._fell_silent():
            self._write(Packet(Type.BEAT))
            await asyncio.sleep(self._silence / BEATS_PER_SILENCE)

    def _fell_silent(self) -> bool:
        if uptime() - self._heard_at > self._silence:
            self.end(f"nothing came from it for {self._silence:g} s")
        return self.cause is not None

    async def _read(self, reader: asyncio.StreamReader) -> None:
        worked = 0
        try:
            # What comes after the silence is dropped: the user was told that it was not sent.
            while (data := await reader.read(READ_BYTES)) and not self._fell_silent():
                self._unpacker.feed(data)
                while self.cause is None and (taken := self._unpacker.take()):
                    self._heard_at = uptime()
                    self._receive(*taken)
                    worked += taken[1] + len(taken[0].piece)
                    if worked > YIELD_BYTES:
                        worked = 0
                        self.swelled.emit()
                        await asyncio.sleep(0)
        except (MoorageError, OSError) as error:
            self.end(str(error)[:500])
        finally:
            self.end("the link was closed")

    def _receive(self, packet: Packet, size: int) -> None:
        port = self._ports.get(packet.connection)
        if packet.type == Type.PIECE:
            if port is not None:
                self._take_piece(port, packet)
            self._unconfirmed += size
            if self._unconfirmed >= CONFIRM_BYTES:
                self._write(Packet(Type.RECEIVED, number=self._unconfirmed))
                self._unconfirmed = 0
        elif packet.type == Type.RECEIVED:
            self._window.received(packet.number, time.monotonic())
            self._pump()
        elif packet.type == Type.OPEN:
            self._take_connection(packet.connection)
        elif packet.type == Type.CLOSE and port is not None:
            self.close_port(port, None, tell=False)
        elif packet.type == Type.QUIT:
            self.quit_requested = True
            self.end("it was told to quit")

    def _take_connection(self, number: int) -> None:
        if number in self._ports or number % 2 == self._parity:
            raise MoorageError("invalid", f"malformed packet: connection {number} is not free")
        if len(self._ports) >= MAX_CONNECTIONS:
            self._write(Packet(Type.CLOSE, number))
            return
        port = self._ports[number] = Port(self, number)
        port.endpoint = self._accept(port)

    def _take_piece(self, port: Port, packet: Packet) -> None:
        key = (port.number, packet.number)
        buffer = self._partial.pop(key, bytearray())
        self._partial_bytes -= len(buffer)
        buffer += packet.piece
        try:
            while port.endpoint is not None and (frame := take_frame(buffer)):
                port.endpoint.receive(frame)
        except MoorageError as error:
            port.close(error)
        if buffer and port.endpoint is not None:
            self._partial[key] = buffer
            self._partial_bytes += len(buffer)
        if self._partial_bytes > MAX_PARTIAL_BYTES or len(self._partial) > MAX_PARTIAL_FRAMES:
            raise MoorageError("limit", "it began far more than it finished")
