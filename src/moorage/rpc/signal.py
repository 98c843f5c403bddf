"""Synchronous in-process events, with which one part of a process notifies others."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Generic, ParamSpec

P = ParamSpec("P")

log = logging.getLogger(__name__)


class Signal(Generic[P]):
    """Calls its listeners in the order of connection. One that raises is logged, and skipped."""

    def __init__(self) -> None:
        self._listeners: tuple[Callable[P, object], ...] = ()

    def connect(self, listener: Callable[P, object]) -> None:
        self._listeners += (listener,)

    @contextlib.contextmanager
    def connected(self, listener: Callable[P, object]) -> Iterator[None]:
        """Connect `listener` for the duration of a `with` block."""
        self.connect(listener)
        try:
            yield
        finally:
            self._listeners = tuple(other for other in self._listeners if other is not listener)

    def emit(self, *args: P.args, **kwargs: P.kwargs) -> None:
        for listener in self._listeners:
            try:
                listener(*args, **kwargs)
            except Exception:
                log.exception("a listener failed")


async def each_change(signal: Signal[...], key: str) -> AsyncIterator[None]:
    """Yield now, and again after `signal` has emitted `key` first. A burst counts as one change."""
    changed = asyncio.Event()

    def listen(emitted: str, *_: object) -> None:
        if emitted == key:
            changed.set()

    with signal.connected(listen):
        while True:
            yield
            await changed.wait()
            changed.clear()
