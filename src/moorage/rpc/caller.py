"""The end of a connection that makes calls."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any, TypeVar

import msgspec

from moorage.protocol import PROTOCOL_VERSION
from moorage.protocol.calls import Call, Greeting, Hello, Stream, method_of, reply_type
from moorage.protocol.errors import CONNECTION_LOST, Failure, MoorageError
from moorage.protocol.frames import DATA_CHUNK_BYTES, DEADLINE_SECONDS, Frame, Kind
from moorage.rpc.channel import Channel, SendFrame, decode, encode
from moorage.rpc.clock import uptime
from moorage.rpc.deadlines import INPUT_METHODS, INPUT_STREAM, RESYNC_SECONDS, ServerClock

R = TypeVar("R")


class Caller:
    """Makes calls on one connection. `peer` names the other end in errors, as in "the host"."""

    def __init__(self, send: SendFrame, peer: str) -> None:
        self._send = send
        self._peer = peer
        self._numbers = itertools.count(1)
        self._channels: dict[int, Channel] = {}
        self._lost: MoorageError | None = None
        self._clock = ServerClock()
        self._greeted_at = uptime()
        self._resyncing: asyncio.Task[None] | None = None
        self.closed = asyncio.Event()
        # How long input may take to reach the peer. 0 means that there is no limit.
        self.late_input_seconds: Callable[[], float] = lambda: 0

    @property
    def unread_bytes(self) -> int:
        return sum(channel.unread_bytes for channel in self._channels.values())

    async def hello(self) -> Greeting:
        self._greeted_at = asked_at = uptime()
        greeting = await self.call(Hello(PROTOCOL_VERSION))
        if greeting.clock is not None:
            self._clock.observe(greeting.clock, asked_at=asked_at, answered_at=uptime())
        return greeting

    @contextlib.contextmanager
    def open(self, call: Call[Any]) -> Iterator[Channel]:
        """Start a call and yield its channel. Leaving the block cancels the call if it is open."""
        if self._lost is not None:
            raise MoorageError(self._lost.code, self._lost.message, cause=self._lost.cause)
        payload = encode(call)
        method = method_of(type(call))
        send = self._input_sender() if method == INPUT_STREAM else self._send
        channel = Channel(next(self._numbers), send)
        self._channels[channel.number] = channel
        try:
            if method in INPUT_METHODS:
                self._send_deadline(channel.number)
            channel.send(Kind.CALL, payload)
            yield channel
        finally:
            channel.send(Kind.CANCEL, b"")
            channel.finish(MoorageError("failed", "the call was cancelled"))
            del self._channels[channel.number]

    async def call(self, call: Call[R]) -> R:
        with self.open(call) as channel:
            result: R = decode(await channel.result(), reply_type(type(call)))
            return result

    async def stream(self, call: Stream[R]) -> AsyncIterator[R]:
        with self.open(call) as channel:
            async for kind, payload in channel.frames():
                if kind == Kind.ITEM:
                    yield decode(payload, reply_type(type(call)))

    async def relay(self, call: Call[Any], client: Channel) -> msgspec.Raw:
        """Forward a client's call to this peer, and return the result without decoding it.

        ACKs are forwarded too, so flow control runs from end to end and nothing piles up here.
        """
        with self.open(call) as channel:
            channel.listen(client.send)
            client.listen(channel.send)
            return msgspec.Raw(await channel.result())

    def receive(self, frame: Frame) -> None:
        kind, number, payload = frame
        if kind == Kind.ERROR:
            error = decode(payload, Failure).to_error()
            if number == 0:
                raise error  # Channel 0 says why the connection is being dropped.
            if number in self._channels:
                self._channels[number].finish(error)
        elif kind in (Kind.CALL, Kind.CANCEL, Kind.DEADLINE):
            raise MoorageError("invalid", f"{self._peer} sent a {kind.name}, as only callers may")
        elif (channel := self._channels.get(number)) is not None:
            if kind == Kind.RESULT:
                channel.finish(payload)
            else:
                channel.receive(kind, payload)

    def lost(self, reason: MoorageError | None) -> None:
        """Fail every open call, and every later one, with the cause `connection_lost`."""
        detail = f": {reason.message}" if reason else ""
        # Clients of the first release recognize this error by its first three words.
        message = f"lost the connection to {self._peer}{detail}"
        self._lost = MoorageError("unreachable", message, cause=CONNECTION_LOST)
        for channel in self._channels.values():
            channel.finish(self._lost)
        self.closed.set()

    def _input_sender(self) -> SendFrame:
        """A send function that puts a deadline on DATA. A long paste has one only at its start."""
        continues = False

        def send(kind: Kind, number: int, payload: bytes) -> None:
            nonlocal continues
            if kind == Kind.DATA:
                if not continues:
                    self._send_deadline(number)
                continues = len(payload) == DATA_CHUNK_BYTES
            self._send(kind, number, payload)

        return send

    def _send_deadline(self, number: int) -> None:
        now, limit = uptime(), self.late_input_seconds()
        if not limit or self._clock.offset is None:
            return
        self._send(Kind.DEADLINE, number, DEADLINE_SECONDS.pack(now + self._clock.offset + limit))
        if now - self._greeted_at > RESYNC_SECONDS:
            self._greeted_at = now
            self._resyncing = asyncio.create_task(self._resync())

    async def _resync(self) -> None:
        with contextlib.suppress(MoorageError):  # The connection is lost, which open calls report.
            await self.hello()
