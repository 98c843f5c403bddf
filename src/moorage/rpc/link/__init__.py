"""A link multiplexes many connections over one byte stream to another machine.

It compresses the stream, shares it fairly between calls, and uses heartbeats to detect a dead peer.
Either end may open a connection: the hub to reach the remote host, and the bridge for a `moorage`
command that runs in a remote terminal. Neither end trusts the other.
"""

import asyncio
import itertools
import time
from collections.abc import Callable

from moorage.protocol.errors import MoorageError
from moorage.protocol.frames import MAX_PAYLOAD_BYTES, Kind, encode_frame, take_frame
from moorage.rpc.clock import uptime
from moorage.rpc.link.lanes import MAX_PARTIAL_BYTES, Lanes
from moorage.rpc.link.packets import Packer, Packet, PacketType, Unpacker
from moorage.rpc.link.window import Window
from moorage.rpc.signal import Signal
from moorage.rpc.sockets import MAX_UNSENT_BYTES, Endpoint

HEARTBEATS_PER_TIMEOUT = 8
MAX_CONNECTIONS = 512
MAX_PARTIAL_FRAMES = 10_000
# Frames up to SMALL_FRAME_BYTES, such as a keystroke or its echo, may exceed a full window by
# SMALL_RESERVE_BYTES in all, so that they need not wait for a round trip.
SMALL_FRAME_BYTES = 1 << 10
SMALL_RESERVE_BYTES = 16 << 10
# The receiver sends a RECEIVED packet once this much has arrived.
CONFIRM_BYTES = 2 << 10
READ_BYTES = 256 << 10
# Yield to the event loop after this much work. Decompressed bytes count too, since a small read can
# expand to a great many.
YIELD_BYTES = 64 << 10


class Port:
    """One of the connections that a link carries. Its `endpoint` receives the frames."""

    def __init__(self, link: "Link", number: int) -> None:
        self.endpoint: Endpoint | None = None
        # Calls and results on other channels never overtake the frames of this channel.
        self.ordered_channel: int | None = None
        self.number = number
        self._link = link

    def send(self, kind: Kind, channel: int, payload: bytes) -> None:
        self._link.send(self, kind, channel, payload)

    def close(self, cause: MoorageError | None = None) -> None:
        self._link.close_port(self, cause)


class Link:
    """One end of a link. `accept` returns the endpoint for a connection that the peer has opened.

    The link ends when nothing arrives for `silence_seconds`. One end has an odd `first_number` and
    the other an even one, so that their connection numbers never collide.
    """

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
        # Emitted after each YIELD_BYTES of input, so that the owner can check its memory limits.
        self.received_batch: Signal[[]] = Signal()
        self._transport = transport
        self._accept = accept
        self._silence_seconds = silence_seconds
        self._parity = first_number % 2
        self._numbers = itertools.count(first_number, 2)
        self._ports: dict[int, Port] = {}
        self._packer, self._unpacker = Packer(), Unpacker()
        self._lanes, self._window = Lanes(), Window()
        self._partial: dict[tuple[int, int], bytearray] = {}
        self._partial_bytes = self._unconfirmed = 0
        self._last_received_at = uptime()
        self._ended = asyncio.Event()

    def open(self) -> Port:
        if self.cause is not None:
            raise self.cause
        port = Port(self, next(self._numbers))
        self._ports[port.number] = port
        self._write(Packet(PacketType.OPEN, port.number))
        return port

    def request_quit(self) -> None:
        """Ask the bridge to end Moorage's processes on its machine."""
        self._write(Packet(PacketType.QUIT))

    async def run(self, reader: asyncio.StreamReader) -> None:
        """Read packets and send heartbeats until the link ends. `cause` then says why it ended."""
        tasks = [
            asyncio.create_task(self._read(reader)),
            asyncio.create_task(self._send_heartbeats()),
        ]
        try:
            await self._ended.wait()
        finally:
            for task in tasks:
                task.cancel()
            self.end("the link was closed")

    def end(self, reason: str) -> None:
        if self.cause is None:
            self.cause = MoorageError("unreachable", reason)
            self._ended.set()
            # Close the ports later, because an endpoint may be in the middle of a send.
            asyncio.get_running_loop().call_soon(self._close_ports)

    def send(self, port: Port, kind: Kind, channel: int, payload: bytes) -> None:
        if self.cause is not None or self._ports.get(port.number) is not port:
            return
        frame, ordered = encode_frame(kind, channel, payload), channel == port.ordered_channel
        self._lanes.add((port.number, channel), kind, frame, ordered=ordered)
        if self._lanes.queued_bytes > MAX_UNSENT_BYTES:
            self.end("far more was to be sent than the link could carry")
        self._flush()

    def close_port(
        self, port: Port, cause: MoorageError | None, *, notify_peer: bool = True
    ) -> None:
        if self._ports.get(port.number) is not port:
            return
        endpoint, port.endpoint = port.endpoint, None
        if endpoint is not None:
            endpoint.lost(cause)
        if self._ports.pop(port.number, None) is None:
            return  # `endpoint.lost` has already closed the port.
        self._lanes.drop(port.number)
        for key in [key for key in self._partial if key[0] == port.number]:
            self._partial_bytes -= len(self._partial.pop(key))
        if notify_peer:
            self._write(Packet(PacketType.CLOSE, port.number))
        self._flush()

    def _close_ports(self) -> None:
        for port in list(self._ports.values()):
            port.close(self.cause)

    def _flush(self) -> None:
        """Send queued frames while the window has room, and after that only small ones."""
        window = self._window
        while self.cause is None and window.room > -SMALL_RESERVE_BYTES:
            if window.room > 0:
                taken = self._lanes.take(window.piece_bytes)
            else:
                taken = self._lanes.take_small(SMALL_FRAME_BYTES)
            if taken is None:
                return
            (connection, channel), piece = taken
            size = self._write(Packet(PacketType.PIECE, connection, channel, piece))
            window.sent(size, time.monotonic())

    def _write(self, packet: Packet) -> int:
        """Write one packet, and return its size on the wire."""
        if self.cause is not None or self._transport.is_closing():
            return 0
        self._transport.write(packed := self._packer.pack(packet))
        if self._transport.get_write_buffer_size() > MAX_PAYLOAD_BYTES:
            self.end("the other end is not reading")
        return len(packed)

    async def _send_heartbeats(self) -> None:
        while not self._end_if_silent():
            self._write(Packet(PacketType.HEARTBEAT))
            await asyncio.sleep(self._silence_seconds / HEARTBEATS_PER_TIMEOUT)

    def _end_if_silent(self) -> bool:
        """End the link if the peer has been silent for too long. True if the link has ended."""
        if uptime() - self._last_received_at > self._silence_seconds:
            self.end(f"nothing came from it for {self._silence_seconds:g} s")
        return self.cause is not None

    async def _read(self, reader: asyncio.StreamReader) -> None:
        bytes_since_yield = 0
        try:
            # Drop data that arrives after the timeout, as after a suspend. It may hold input that
            # the user has already been told was not sent.
            while (data := await reader.read(READ_BYTES)) and not self._end_if_silent():
                self._unpacker.feed(data)
                while self.cause is None and (taken := self._unpacker.take()):
                    self._last_received_at = uptime()
                    self._receive(*taken)
                    bytes_since_yield += taken[1] + len(taken[0].piece)
                    if bytes_since_yield > YIELD_BYTES:
                        bytes_since_yield = 0
                        self.received_batch.emit()
                        await asyncio.sleep(0)
        except (MoorageError, OSError) as error:
            self.end(str(error)[:500])
        finally:
            self.end("the link was closed")

    def _receive(self, packet: Packet, size: int) -> None:
        port = self._ports.get(packet.connection)
        if packet.type == PacketType.PIECE:
            if port is not None:
                self._receive_piece(port, packet)
            self._unconfirmed += size
            if self._unconfirmed >= CONFIRM_BYTES:
                self._write(Packet(PacketType.RECEIVED, number=self._unconfirmed))
                self._unconfirmed = 0
        elif packet.type == PacketType.RECEIVED:
            self._window.received(packet.number, time.monotonic())
            self._flush()
        elif packet.type == PacketType.OPEN:
            self._accept_connection(packet.connection)
        elif packet.type == PacketType.CLOSE and port is not None:
            self.close_port(port, None, notify_peer=False)
        elif packet.type == PacketType.QUIT:
            self.quit_requested = True
            self.end("it was told to quit")

    def _accept_connection(self, number: int) -> None:
        if number in self._ports or number % 2 == self._parity:
            raise MoorageError("invalid", f"malformed packet: connection {number} is not free")
        if len(self._ports) >= MAX_CONNECTIONS:
            self._write(Packet(PacketType.CLOSE, number))
            return
        port = self._ports[number] = Port(self, number)
        port.endpoint = self._accept(port)

    def _receive_piece(self, port: Port, packet: Packet) -> None:
        """Add a piece to its channel's buffer, and deliver each frame that is now complete."""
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
