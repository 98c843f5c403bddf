"""Which function serves which call."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple, TypeVar

from moorage.protocol.calls import Call, method_of
from moorage.rpc.channel import Channel

C = TypeVar("C", bound=Call[Any])


class Handler(NamedTuple):
    serve: Callable[[Any, Channel], Awaitable[object]]
    scoped: bool


class Router:
    def __init__(self) -> None:
        self._handlers: dict[type, Handler] = {}

    def add(
        self,
        call: type[C],
        serve: Callable[[C, Channel], Awaitable[object]],
        *,
        scoped: bool = False,
    ) -> None:
        """With `scoped`, callers limited to one location may make the call too.

        The handler must then keep all that it touches and returns to `channel.scope`.
        """
        if call in self._handlers:
            raise TypeError(f"{method_of(call)} has two handlers")
        self._handlers[call] = Handler(serve, scoped)

    def find(self, call: Call[Any]) -> Handler | None:
        return self._handlers.get(type(call))
