"""The threads behind `asyncio.to_thread`: a few, and more only while those few are stuck.

A call that touches a lost network drive may never return. In a pool of fixed size, a handful of
those would stop every sensor, and every start of a terminal.
"""

import asyncio
import os
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from moorage.protocol.errors import MoorageError

P = ParamSpec("P")
T = TypeVar("T")

USUAL_THREADS = 6
# Each terminal has at most a few calls under way.
MAX_THREADS = 4096
STUCK_SECONDS = 0.25
FOLDER_SECONDS = 10


async def is_folder(path: str | Path) -> bool:
    """Raises `timeout` if its drive does not say."""
    try:
        return await asyncio.wait_for(asyncio.to_thread(os.path.isdir, path), FOLDER_SECONDS)
    except TimeoutError:
        raise MoorageError(
            "timeout", f"the folder {path} does not answer; check its drive"
        ) from None


class GrowingThreadPool(ThreadPoolExecutor):
    """`submit` belongs to the loop."""

    def __init__(self) -> None:
        super().__init__(MAX_THREADS, "worker")
        self._loop = asyncio.get_running_loop()
        self._lock = threading.Lock()
        self._waiting: deque[tuple[Future[Any], Callable[[], Any]]] = deque()
        self._working, self._allowed, self._taken = 0, USUAL_THREADS, 0
        self._watching = False

    def submit(self, call: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        done: Future[T] = Future()
        self._waiting.append((done, partial(call, *args, **kwargs)))
        if not self._add_worker() and not self._watching:
            self._watching = True
            self._loop.call_later(STUCK_SECONDS, self._watch, self._taken)
        return done

    def _add_worker(self) -> bool:
        with self._lock:
            if self._working >= self._allowed:
                return False
            self._working += 1
        super().submit(self._work)
        return True

    def _watch(self, taken_before: int) -> None:
        if self._waiting and self._taken == taken_before:
            self._allowed = min(2 * self._working, MAX_THREADS)
            for _ in range(len(self._waiting)):
                self._add_worker()
        self._watching = bool(self._waiting)
        if self._watching:
            self._loop.call_later(STUCK_SECONDS, self._watch, self._taken)

    def _work(self) -> None:
        while job := self._take():
            done, call = job
            if done.set_running_or_notify_cancel():
                try:
                    done.set_result(call())
                except BaseException as error:
                    done.set_exception(error)

    def _take(self) -> tuple[Future[Any], Callable[[], Any]] | None:
        with self._lock:
            if self._waiting:
                self._taken += 1
                return self._waiting.popleft()
            self._working -= 1
            self._allowed = max(USUAL_THREADS, min(self._allowed, 2 * self._working))
            return None
