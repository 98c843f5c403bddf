"""The base classes of calls, and the table of all of them.

A call is a struct whose tag is its method name, and whose type parameter is its result.
"""

import functools
from enum import Enum, auto
from typing import Any, ClassVar, Generic, TypeVar, get_args, get_origin

import msgspec
from msgspec import Struct

from moorage.protocol import import_submodules
from moorage.protocol.errors import MoorageError

R = TypeVar("R")
Item = TypeVar("Item")


class Route(Enum):
    """Which process serves a call. The hub relays TERMINAL and LOCATION calls with no handler."""

    HUB = auto()
    TERMINAL = auto()  # The host of the terminal that its `terminal` field names.
    LOCATION = auto()  # The host that its `location` field names.
    HOST = auto()  # A host. Only the hub may make such a call.


class Call(Struct, Generic[R], tag_field="method", forbid_unknown_fields=True, omit_defaults=True):
    """A request with one result. A field named `terminal` takes an id, a prefix or a name."""

    route: ClassVar[Route] = Route.HUB
    # The type of the ITEMs that the caller may send while the call is open.
    notes: ClassVar[Any] = None


class Stream(Call[None], Generic[Item]):
    """A request answered by any number of items, until it ends or is cancelled."""


class Greeting(Struct, frozen=True):
    """The result of `Hello`: the server's protocol, its version and its pid.

    `clock` is the time on the server's monotonic clock, in seconds. Deadlines refer to it.
    """

    protocol: int
    version: str
    pid: int
    clock: float | None = None


class Hello(Call[Greeting], tag="hello", forbid_unknown_fields=False):
    """The first call on every connection. Its shape never changes."""

    protocol: int


class _Method(Struct):
    method: str


def method_of(call: type[Call[Any]]) -> str:
    return str(call.__struct_config__.tag)


@functools.cache
def reply_type(call: type[Call[Any]]) -> Any:
    """The type of a call's result, or of a stream's items."""
    for base in getattr(call, "__orig_bases__", ()):
        if get_origin(base) in (Call, Stream):
            return get_args(base)[0]
    raise TypeError(f"{call.__name__} does not say what it gives back")


@functools.cache
def all_calls() -> dict[str, type[Call[Any]]]:
    """Every call that a module of this package declares, by method name."""
    import_submodules("moorage.protocol")
    found: dict[str, type[Call[Any]]] = {}
    pending = Call.__subclasses__()
    while pending:
        call = pending.pop()
        pending.extend(call.__subclasses__())
        if call.__struct_config__.tag == call.__name__:
            continue  # A base class: it declares no method name.
        if found.setdefault(method_of(call), call) is not call:
            raise TypeError(f"two calls are named {method_of(call)}")
    return dict(sorted(found.items()))


def decode_call(payload: bytes) -> Call[Any]:
    method = "call"
    try:
        method = msgspec.json.decode(payload, type=_Method).method
        if method not in all_calls():
            raise MoorageError(
                "not_found",
                f"unknown method {method[:80]!r}; after an upgrade, run `moorage restart`",
            )
        call: Call[Any] = msgspec.json.decode(payload, type=all_calls()[method])
        return call
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise MoorageError("invalid", f"malformed {method}: {error}") from None
