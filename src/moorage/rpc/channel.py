"""One open call: its frames, its flow control and its result. Both ends use the same class."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable
from typing import Any

import msgspec

from moorage.protocol.errors import MoorageError
from moorage.protocol.frames import (
    ACK_COUNT,
    DATA_CHUNK_BYTES,
    DATA_WINDOW_BYTES,
    MAX_PAYLOAD_BYTES,
    Kind,
    check_size,
)

SendFrame = Callable[[Kind, int, bytes], None]
Listener = Callable[[Kind, bytes], None]

# The limit on received frames that have not been read yet. Only a sender that ignores flow control
# gets near it.
MAX_UNREAD_BYTES = 2 * MAX_PAYLOAD_BYTES
# Counted for each queued frame, so that a flood of empty frames reaches the limit too.
_FRAME_OVERHEAD_BYTES = 100


def decode(payload: bytes, expected: Any) -> Any:
    try:
        return msgspec.json.decode(payload, type=expected)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise MoorageError("invalid", f"malformed message: {error}") from None


def encode(value: object) -> bytes:
    return check_size(msgspec.json.encode(value))


class Channel:
    """One open call. Received frames queue until they are read, or go to the `listen` callback."""

    def __init__(self, number: int, send: SendFrame, *, scope: str | None = None) -> None:
        self.number = number
        # The only location whose terminals the caller may touch. None means every location.
        self.scope = scope
        self._send = send
        self._listener: Listener | None = None
        self._unread: deque[tuple[Kind, bytes]] = deque()
        self._unread_bytes = 0
        self._unacked = 0
        self._changed = asyncio.Event()
        self._outcome: bytes | MoorageError | None = None

    @property
    def closed(self) -> bool:
        return self._outcome is not None

    @property
    def unread_bytes(self) -> int:
        return self._unread_bytes

    def send(self, kind: Kind, payload: bytes) -> None:
        if self._outcome is None:
            self._send(kind, self.number, payload)

    def emit(self, item: object) -> None:
        """Send `item` as a JSON ITEM."""
        self.send(Kind.ITEM, encode(item))

    def ack(self, count: int) -> None:
        """Tell the sender that `count` more bytes of its DATA were consumed."""
        self.send(Kind.ACK, ACK_COUNT.pack(count))

    async def write(self, data: bytes) -> None:
        """Send DATA, no faster than the other end consumes it."""
        for start in range(0, len(data), DATA_CHUNK_BYTES):
            while self._unacked >= DATA_WINDOW_BYTES and not self.closed:
                await self._wait_for_change()
            chunk = data[start : start + DATA_CHUNK_BYTES]
            self._unacked += len(chunk)
            self.send(Kind.DATA, chunk)

    def end_data(self) -> None:
        self.send(Kind.DATA, b"")

    def listen(self, listener: Listener) -> None:
        """Pass every ITEM, DATA and ACK to `listener` as it arrives, the queued ones first.

        The listener is then in charge of acknowledging DATA.
        """
        self._listener = listener
        while self._unread:
            listener(*self._pop_unread())

    async def frames(self) -> AsyncIterator[tuple[Kind, bytes]]:
        """Yield ITEM and DATA frames until the call ends. DATA is acknowledged once handled."""
        while True:
            while self._unread:
                kind, payload = self._pop_unread()
                if kind != Kind.ACK:
                    yield kind, payload
                if kind == Kind.DATA and payload:
                    self.ack(len(payload))
            if self.closed:
                await self.result()
                return
            await self._wait_for_change()

    async def data(self) -> AsyncIterator[bytes]:
        """Yield the payloads of DATA frames until the sender ends its data."""
        async for kind, payload in self.frames():
            if kind == Kind.DATA:
                if not payload:
                    return
                yield payload

    async def all_data(self, limit: int, what: str) -> bytes:
        """Collect the sender's DATA. Past `limit` bytes, raise an error that names `what`."""
        whole = bytearray()
        async for chunk in self.data():
            whole += chunk
            if len(whole) > limit:
                raise MoorageError("limit", f"{what} is over the limit of {limit:,} bytes")
        return bytes(whole)

    async def result(self) -> bytes:
        """Wait for the call's result. On the serving side, this waits until the caller is gone."""
        while self._outcome is None:
            await self._wait_for_change()
        if isinstance(self._outcome, MoorageError):
            raise self._outcome
        return self._outcome

    def receive(self, kind: Kind, payload: bytes) -> None:
        if self._listener is not None:
            self._listener(kind, payload)
            return
        if kind == Kind.ACK:
            self._unacked -= ACK_COUNT.unpack(payload)[0]
        else:
            self._unread.append((kind, payload))
            self._unread_bytes += len(payload) + _FRAME_OVERHEAD_BYTES
            if self._unread_bytes > MAX_UNREAD_BYTES:
                self._unread.clear()
                raise MoorageError("limit", "the other side sent far more than was read")
        self._changed.set()

    def finish(self, outcome: bytes | MoorageError) -> None:
        """End the call with an encoded result or an error. Only the first outcome counts."""
        if self._outcome is None:
            self._outcome = outcome
            self._listener = None
            self._changed.set()

    def _pop_unread(self) -> tuple[Kind, bytes]:
        kind, payload = self._unread.popleft()
        self._unread_bytes -= len(payload) + _FRAME_OVERHEAD_BYTES
        return kind, payload

    async def _wait_for_change(self) -> None:
        self._changed.clear()
        await self._changed.wait()
