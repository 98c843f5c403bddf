"""The blocking client."""

import contextlib
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from typing import Any, Self, TypeVar

from moorage.client.connection import Connection, TimedOut, is_connection_lost, reconnect
from moorage.client.operations import Operations
from moorage.client.steps import Step, Steps, StreamStep, ask
from moorage.home import Home
from moorage.protocol.calls import Call, Stream
from moorage.protocol.errors import MoorageError

R = TypeVar("R")


class Client(Operations):
    """A thread-safe client that reconnects after a restart. Every failure is a `MoorageError`.

    `home` defaults to `MOORAGE_HOME`, or else to the user's own instance. With `start`, a call
    starts Moorage if it is not running.
    """

    def __init__(
        self, home: str | os.PathLike[str] | Home | None = None, *, start: bool = True
    ) -> None:
        super().__init__(home, start)
        self._idle: list[Connection] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.disconnect()

    def disconnect(self) -> None:
        """Close the idle connections to the hub. Terminals keep running."""
        while self._idle:
            self._idle.pop().close()

    def call(
        self,
        call: Call[R],
        *,
        timeout: float | None = None,
        send: Iterable[bytes] | None = None,
        receive: Callable[[bytes], object] | None = None,
    ) -> R:
        """Make any call of `moorage.protocol`."""
        return self._run(ask(call, timeout=timeout, send=send, receive=receive))

    def stream(self, call: Stream[R]) -> Generator[R, None, None]:
        """Follow any stream of `moorage.protocol`."""
        return self._follow(StreamStep(call))

    def _run(self, steps: Steps[R]) -> R:
        result = None
        while True:
            try:
                step = steps.send(result)
            except StopIteration as end:
                value: R = end.value
                return value
            result = self._run_step(step)

    def _run_step(self, step: Step) -> Any:
        while True:
            try:
                with self._connection() as hub:
                    if isinstance(step.call, Stream):
                        with contextlib.closing(hub.stream(step.call)) as items:
                            return next(items)
                    left = step.seconds_left()
                    return hub.call(step.call, timeout=left, send=step.send, receive=step.receive)
            except MoorageError as error:
                if isinstance(error, TimedOut):
                    raise step.timed_out() from None
                if not (step.repeatable and is_connection_lost(error)):
                    raise
            self._idle.append(reconnect(self.home))

    def _follow(self, stream_step: StreamStep[R]) -> Generator[R, None, None]:
        call = stream_step.call
        while True:
            try:
                with self._connection() as hub, contextlib.closing(hub.stream(call)) as items:
                    for item in items:
                        call = stream_step.resume(item) if stream_step.resume else call
                        yield item
                return
            except MoorageError as error:
                if not (stream_step.resume and is_connection_lost(error)):
                    raise
            self._idle.append(reconnect(self.home))

    @contextlib.contextmanager
    def _connection(self) -> Iterator[Connection]:
        """Borrow a connection. Each open call has its own, so a stream blocks no other call."""
        connection = self._idle_connection() or Connection.open(self.home, start=self._start)
        try:
            yield connection
        except BaseException:
            connection.close()
            raise
        self._idle.append(connection)

    def _idle_connection(self) -> Connection | None:
        with contextlib.suppress(IndexError):
            while not (connection := self._idle.pop()).usable:
                connection.close()
            return connection
        return None
