"""A blocking connection to the hub. It avoids asyncio, whose import would slow every command."""

import contextlib
import itertools
import socket
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, ClassVar, Self, TypeVar

import msgspec

from moorage.home import Home
from moorage.protocol import PROTOCOL_VERSION, frames
from moorage.protocol.calls import Call, Hello, Stream, reply_type
from moorage.protocol.errors import CONNECTION_LOST, Failure, MoorageError
from moorage.protocol.frames import Frame, Kind

R = TypeVar("R")

HUB_SILENT = "the hub does not answer; try `moorage restart`"
HELLO_SECONDS = 30.0
RECONNECT_SECONDS = 30.0
RECONNECT_PAUSE_SECONDS = 0.05


class Connection:
    """Makes one call at a time. A call that exceeds its `timeout` fails with that error code."""

    # Called with each new connection, before its first call.
    on_connect: ClassVar[Callable[["Connection"], None] | None] = None

    def __init__(self, connected: socket.socket) -> None:
        self._socket = connected
        self._buffer = bytearray()
        self._numbers = itertools.count(1)
        try:
            self.greeting = self.call(Hello(PROTOCOL_VERSION), timeout=HELLO_SECONDS)
        except MoorageError as error:
            self.close()
            if isinstance(error, TimedOut):
                raise MoorageError("timeout", HUB_SILENT) from None
            raise
        if Connection.on_connect:
            Connection.on_connect(self)

    @classmethod
    def open(cls, home: Home | None = None, *, start: bool = True) -> Self:
        """Connect to the hub. With `start`, start the background processes if they do not run."""
        home = home or Home.locate()
        with contextlib.suppress(OSError), contextlib.ExitStack() as on_failure:
            connection = on_failure.enter_context(socket.socket(socket.AF_UNIX))
            connection.connect(str(home.socket("hub")))
            on_failure.pop_all()
            with contextlib.suppress(_ConnectionLost):  # The hub was shutting down as we connected.
                return cls(connection)
        if not start:
            raise MoorageError("unreachable", "Moorage is not running; `moorage` starts it")
        from moorage.keeper import control  # Imported late, since Moorage is usually running.

        try:
            return cls(control.connect(home, "hub"))
        except control.StartFailure as error:
            raise MoorageError("failed", str(error)) from None

    def close(self) -> None:
        self._socket.close()

    @property
    def usable(self) -> bool:
        """Whether an idle connection can take a call: it is open, and has no unread frames."""
        try:
            self._socket.settimeout(0)
            self._socket.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def call(
        self,
        call: Call[R],
        *,
        timeout: float | None = None,
        send: Iterable[bytes] | None = None,
        receive: Callable[[bytes], object] | None = None,
    ) -> R:
        """Make a call. `send` is the DATA to send, and `receive` is given the DATA that comes."""
        for kind, payload in self._exchange(call, timeout, send):
            if kind == Kind.DATA and receive is not None:
                receive(payload)
        result: R = msgspec.json.decode(payload, type=reply_type(type(call)))
        return result

    def stream(self, call: Stream[R], *, timeout: float | None = None) -> Generator[R, None, None]:
        for kind, payload in self._exchange(call, timeout, None):
            if kind == Kind.ITEM:
                yield msgspec.json.decode(payload, type=reply_type(type(call)))

    def _exchange(
        self, call: Call[Any], timeout: float | None, data: Iterable[bytes] | None
    ) -> Iterator[tuple[Kind, bytes]]:
        """Make a call, and yield its ITEM and DATA frames and then its RESULT."""
        number = next(self._numbers)
        deadline = None if timeout is None else time.monotonic() + timeout
        chunks, unacked = iter(()) if data is None else _chunks(data), 0
        try:
            self._send(Kind.CALL, number, msgspec.json.encode(call))
        except UnicodeEncodeError as error:
            raise MoorageError("invalid", f"{error.object[:80]!a} is not valid UTF-8") from None
        kind = Kind.CALL
        try:
            while kind != Kind.RESULT:
                if unacked < frames.DATA_WINDOW_BYTES and (chunk := next(chunks, None)) is not None:
                    unacked += len(chunk)
                    self._send(Kind.DATA, number, chunk)
                    continue
                frame = self._receive(deadline)
                if frame.channel not in (0, number):
                    continue  # A late frame of an earlier call that was cancelled.
                kind = frame.kind
                if kind == Kind.ERROR:
                    raise msgspec.json.decode(frame.payload, type=Failure).to_error()
                if kind == Kind.ACK:
                    unacked -= frames.ACK_COUNT.unpack(frame.payload)[0]
                    continue
                yield kind, frame.payload
                if kind == Kind.DATA:
                    self._send(Kind.ACK, number, frames.ACK_COUNT.pack(len(frame.payload)))
        finally:
            if kind not in (Kind.RESULT, Kind.ERROR):
                with contextlib.suppress(MoorageError):
                    self._send(Kind.CANCEL, number, b"")

    def _send(self, kind: Kind, number: int, payload: bytes) -> None:
        frames.check_size(payload)  # The hub would disconnect before we could read its error.
        try:
            self._socket.settimeout(None)
            self._socket.sendall(frames.encode_frame(kind, number, payload))
        except OSError:
            raise _ConnectionLost from None

    def _receive(self, deadline: float | None) -> Frame:
        while (frame := frames.take_frame(self._buffer)) is None:
            try:
                self._socket.settimeout(deadline and max(deadline - time.monotonic(), 1e-6))
                data = self._socket.recv(1 << 18)
            except TimeoutError:
                raise TimedOut from None
            except OSError:
                raise _ConnectionLost from None
            if not data:
                raise _ConnectionLost
            self._buffer += data
        return frame


def is_connection_lost(error: MoorageError) -> bool:
    """True if the connection to the hub or a host was lost during the call, as in a restart."""
    return error.cause == CONNECTION_LOST


def reconnect(home: Home) -> Connection:
    """Wait for a restarting hub, and connect to it. Fails at once if the user has stopped it."""
    from moorage.home.remote import is_remote

    deadline = time.monotonic() + RECONNECT_SECONDS
    while True:
        time.sleep(RECONNECT_PAUSE_SECONDS)
        try:
            return Connection.open(home, start=False)
        except MoorageError:
            if time.monotonic() > deadline or not (home.hub_wanted.exists() or is_remote(home)):
                raise


class TimedOut(MoorageError):
    """The caller's own `timeout` ran out. A timeout in the hub is a plain `MoorageError`."""

    def __init__(self) -> None:
        super().__init__("timeout", "timed out")


class _ConnectionLost(MoorageError):
    def __init__(self) -> None:
        super().__init__(
            "unreachable", "lost the connection to the hub; try again", cause=CONNECTION_LOST
        )


def _chunks(data: Iterable[bytes]) -> Iterator[bytes]:
    """Split data into payloads of DATA frames, followed by the empty one that ends the data."""
    for piece in data:
        for start in range(0, len(piece), frames.DATA_CHUNK_BYTES):
            yield piece[start : start + frames.DATA_CHUNK_BYTES]
    yield b""


# Earlier names, kept for the programs that import them.
was_cut = is_connection_lost
