"""Operations without I/O, written once for both clients.

An operation is a generator: it yields a `Step` for each call that it needs, and is sent the
result. `@operation` makes it a plain method of `Client`, and a coroutine of `AsyncClient`.
"""

import functools
import time
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator, Iterable
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    ParamSpec,
    Self,
    TypeVar,
    cast,
    overload,
)

from moorage.protocol.calls import Call, Stream
from moorage.protocol.errors import MoorageError

if TYPE_CHECKING:
    from moorage.client.asynchronous import AsyncClient
    from moorage.client.blocking import Client

P = ParamSpec("P")
R = TypeVar("R")

# Even with `timeout=0`, the hub gets this long to answer that the condition already holds.
SHORTEST_WAIT_SECONDS = 0.25
# A longer timeout would overflow a socket's timer, and is treated as none.
LONGEST_WAIT_SECONDS = 1e8


class Step:
    """One call that an operation makes. If the call is a stream, the result is its first item.

    A `repeatable` step is made again if the hub or the host restarts in the middle of it.
    `waiting_for` completes the message of a timeout.
    """

    def __init__(
        self,
        call: Call[Any],
        *,
        timeout: float | None = None,
        waiting_for: str = "an answer",
        repeatable: bool = False,
        send: Iterable[bytes] | None = None,
        receive: Callable[[bytes], object] | None = None,
    ) -> None:
        self.call, self.repeatable, self.send, self.receive = call, repeatable, send, receive
        self._timeout, self._waiting_for, self._started = timeout, waiting_for, time.monotonic()
        if timeout is not None and not timeout >= 0:
            raise MoorageError("invalid", f"a timeout cannot be {timeout} seconds")

    def seconds_left(self) -> float | None:
        if self._timeout is None or self._timeout > LONGEST_WAIT_SECONDS:
            return None
        return max(self._started + self._timeout - time.monotonic(), SHORTEST_WAIT_SECONDS)

    def then_wait(self, call: Call[Any], what: str) -> "Step":
        """A repeatable step that shares this step's deadline."""
        step = Step(call, timeout=self._timeout, waiting_for=what, repeatable=True)
        step._started = self._started
        return step

    def timed_out(self) -> MoorageError:
        after = "" if self._timeout is None else f" after {self._timeout:g} s"
        return MoorageError("timeout", f"timed out{after} waiting for {self._waiting_for}")


Steps = Generator[Step, Any, R]


def ask(call: Call[R], **options: Any) -> Steps[R]:
    """Make one call, and return its result. `options` are passed to the step."""
    result: R = yield Step(call, **options)
    return result


def wait(call: Call[R], what: str, timeout: float | None) -> Steps[R]:
    """Make a call that waits for `what`, and repeat it after a restart."""
    return ask(call, timeout=timeout, waiting_for=what, repeatable=True)


def first(call: Stream[R]) -> Steps[R]:
    """Return the first item of a stream."""
    item: R = yield Step(call)
    return item


def data_of(call: Call[Any]) -> Steps[bytes]:
    """Make a call, and return all the DATA that it sends."""
    data = bytearray()
    yield Step(call, receive=data.extend)
    return bytes(data)


def as_tuple(values: Iterable[R]) -> tuple[R, ...]:
    """`values` as a tuple. A single string counts as one value, not as its characters."""
    return cast(tuple[R, ...], (values,)) if isinstance(values, str) else tuple(values)


class StreamStep(Generic[R]):
    """A stream to follow. After a restart, it goes on with the call `resume(last_item)`."""

    def __init__(self, call: Stream[R], resume: Callable[[R], Stream[R]] | None = None) -> None:
        self.call, self.resume = call, resume


def _bound(method: Callable[..., object], client: Any, driver: str) -> Any:
    """Bind `method` to the client, and pass what it returns to the client's method `driver`."""

    @functools.wraps(bound := method.__get__(client))
    def run(*arguments: object, **options: object) -> object:
        return getattr(client, driver)(bound(*arguments, **options))

    return run


class operation(Generic[P, R]):
    """Decorates a generator of steps, which each client then runs in its own way."""

    def __init__(self, method: Callable[Concatenate[Any, P], Steps[R]]) -> None:
        self.steps = method
        self.__doc__ = method.__doc__

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: "Client", owner: type) -> Callable[P, R]: ...
    @overload
    def __get__(
        self, client: "AsyncClient", owner: type
    ) -> Callable[P, Coroutine[Any, Any, R]]: ...
    def __get__(self, client: object, owner: type) -> Any:
        return self if client is None else _bound(self.steps, client, "_run")


class streaming(Generic[P, R]):
    """Decorates a method that returns a stream, which each client makes its kind of generator."""

    def __init__(self, method: Callable[Concatenate[Any, P], StreamStep[R]]) -> None:
        self._method = method
        self.__doc__ = method.__doc__

    @overload
    def __get__(self, client: None, owner: type) -> Self: ...
    @overload
    def __get__(self, client: "Client", owner: type) -> Callable[P, Generator[R, None, None]]: ...
    @overload
    def __get__(
        self, client: "AsyncClient", owner: type
    ) -> Callable[P, AsyncGenerator[R, None]]: ...
    def __get__(self, client: object, owner: type) -> Any:
        return self if client is None else _bound(self._method, client, "_follow")


# Earlier names, kept for the programs that import them.
Flow = StreamStep
several = as_tuple
