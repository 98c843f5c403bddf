"""The end of a connection that makes calls."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator, Iterator
from typing import Any, TypeVar

import msgspec

from moorage.protocol import PROTOCOL_VERSION
from moorage.protocol.calls import Call, Greeting, Hello, Stream, reply_type
from moorage.protocol.errors import CONNECTION_LOST, Failure, MoorageError
from moorage.protocol.frames import Frame, Kind
from moorage.rpc.channel import Channel, SendFrame, decode, encode

R = TypeVar("R")


class Caller:
    """Makes calls on one connection. `peer` names the other end in errors, as in "the host"."""

    def __init__(self, send: SendFrame, peer: str) -> None:
        self._send = send
        self._peer = peer
        self._numbers = itertools.count(1)
        self._channels: dict[int, Channel] = {}
        self._lost: MoorageError | None = None
        self.closed = asyncio.Event()

    @property
    def unread_bytes(self) -> int:
        return sum(channel.unread_bytes for channel in self._channels.values())

    async def hello(self) -> Greeting:
        return await self.call(Hello(PROTOCOL_VERSION))

    @contextlib.contextmanager
    def open(self, call: Call[Any]) -> Iterator[Channel]:
        """Start a call and yield its channel. Leaving the block cancels the call if it is open."""
        if self._lost is not None:
            raise MoorageError(self._lost.code, self._lost.message, cause=self._lost.cause)
        payload = encode(call)
        channel = Channel(next(self._numbers), self._send)
        self._channels[channel.number] = channel
        try:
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
        elif kind in (Kind.CALL, Kind.CANCEL):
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
