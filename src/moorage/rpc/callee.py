"""The end of a connection that serves calls, each in a task of its own."""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable
from typing import Any

from moorage import __version__
from moorage.protocol import PROTOCOL_VERSION
from moorage.protocol.calls import Call, Greeting, Hello, decode_call
from moorage.protocol.errors import MoorageError
from moorage.protocol.frames import DEADLINE_SECONDS, Frame, Kind
from moorage.rpc.channel import Channel, SendFrame, encode
from moorage.rpc.clock import uptime
from moorage.rpc.deadlines import late_error

Serve = Callable[[Call[Any], Channel], Awaitable[object]]

MAX_OPEN_CALLS = 10_000
OLDEST_PROTOCOL = 1

log = logging.getLogger(__name__)


def encode_error(error: MoorageError) -> bytes:
    return encode(error.to_failure())


def greet(hello: Hello) -> Greeting:
    """Answer a `hello`, or raise a `version` error if its protocol is not supported."""
    if not OLDEST_PROTOCOL <= hello.protocol <= PROTOCOL_VERSION:
        raise MoorageError(
            "version",
            f"Moorage {__version__} speaks protocol {PROTOCOL_VERSION}, not {hello.protocol}; "
            "run `moorage restart` to bring both sides to one version",
        )
    return Greeting(PROTOCOL_VERSION, __version__, os.getpid(), uptime())


class Callee:
    """Serves one connection's calls. A handler is cancelled if its caller cancels or disconnects.

    With `scope`, the caller may touch only the terminals of that location.
    """

    def __init__(self, send: SendFrame, serve: Serve, *, scope: str | None = None) -> None:
        self._send = send
        self._serve = serve
        self._scope = scope
        self._greeted = False
        self._calls: dict[int, tuple[Channel, asyncio.Task[None]]] = {}
        # The deadline for the next frame of each channel.
        self._deadlines: dict[int, float] = {}

    @property
    def unread_bytes(self) -> int:
        return sum(channel.unread_bytes for channel, _ in self._calls.values())

    def receive(self, frame: Frame) -> None:
        """Handle one frame. Raises `MoorageError` if the connection must be closed."""
        kind, number, payload = frame
        deadline = self._deadlines.pop(number, None)
        if kind == Kind.DEADLINE:
            if len(self._deadlines) >= MAX_OPEN_CALLS:
                raise MoorageError("invalid", "malformed frames: deadlines with nothing after them")
            self._deadlines[number] = DEADLINE_SECONDS.unpack(payload)[0]
        elif deadline is not None and uptime() > deadline:
            # Ending the call also drops whatever follows on it, such as the rest of a line.
            self._send(Kind.ERROR, number, encode_error(late_error()))
            if number in self._calls:
                self._cancel(number)
        elif kind == Kind.CALL:
            self._open(number, payload)
        elif kind in (Kind.RESULT, Kind.ERROR):
            raise MoorageError("invalid", f"malformed frame: a caller cannot send {kind.name}")
        elif number in self._calls:
            if kind == Kind.CANCEL:
                self._cancel(number)
                return
            try:
                self._calls[number][0].receive(kind, payload)
            except MoorageError as error:
                self._send(Kind.ERROR, number, encode_error(error))
                self._cancel(number)

    def lost(self, reason: MoorageError | None) -> None:
        """Cancel every open call. With a `reason`, first tell the peer why it is disconnected."""
        if reason is not None:
            self._send(Kind.ERROR, 0, encode_error(reason))
        for number in list(self._calls):
            self._cancel(number)

    def _open(self, number: int, payload: bytes) -> None:
        if number == 0 or number in self._calls:
            raise MoorageError("invalid", f"malformed frame: channel {number} is in use")
        try:
            call = decode_call(payload)
            if isinstance(call, Hello):
                self._send(Kind.RESULT, number, encode(greet(call)))
                self._greeted = True
                return
            if not self._greeted:
                raise MoorageError("version", "the first call must be an accepted `hello`")
            if len(self._calls) >= MAX_OPEN_CALLS:
                raise MoorageError("limit", f"more than {MAX_OPEN_CALLS} calls are open")
        except MoorageError as error:
            self._send(Kind.ERROR, number, encode_error(error))
            return
        channel = Channel(number, self._send, scope=self._scope)
        self._calls[number] = (channel, asyncio.create_task(self._run(call, channel)))

    async def _run(self, call: Call[Any], channel: Channel) -> None:
        try:
            channel.send(Kind.RESULT, encode(await self._serve(call, channel)))
        except MoorageError as error:
            channel.send(Kind.ERROR, encode_error(error))
        except Exception as error:
            log.exception("%s failed", type(call).__name__)
            channel.send(Kind.ERROR, encode_error(internal_error(error)))
        finally:
            if not channel.closed:
                channel.finish(b"null")
                del self._calls[channel.number]

    def _cancel(self, number: int) -> None:
        channel, task = self._calls.pop(number)
        channel.finish(MoorageError("unreachable", "the caller went away"))
        task.cancel()


def internal_error(error: Exception) -> MoorageError:
    """The error that the user is shown for a bug in a handler."""
    return MoorageError(
        "failed", f"{type(error).__name__}: {error}; `moorage status` shows where the logs are"
    )
