"""The table that maps each type of call to its handler."""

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
        """Register the handler of a call.

        With `scoped`, callers that are limited to one location may make the call too. The handler
        must then touch and return only what belongs to `channel.scope`.
        """
        if call in self._handlers:
            raise TypeError(f"{method_of(call)} has two handlers")
        self._handlers[call] = Handler(serve, scoped)

    def find(self, call: Call[Any]) -> Handler | None:
        return self._handlers.get(type(call))
