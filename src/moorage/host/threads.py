"""The host's thread pools. The one behind `asyncio.to_thread` grows while its threads are stuck.

A call that touches a lost network drive may never return. In a pool of fixed size, a handful of
those would stop every sensor, and every start of a terminal.
"""

import asyncio
import contextlib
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
# High enough for every terminal to have a call stuck.
MAX_THREADS = 4096
# The pool doubles when no waiting call has been started for this long.
STUCK_SECONDS = 0.25
FOLDER_SECONDS = 10


async def is_folder(path: str | Path) -> bool:
    """Raises `timeout` if the folder's drive does not respond."""
    try:
        return await asyncio.wait_for(asyncio.to_thread(os.path.isdir, path), FOLDER_SECONDS)
    except TimeoutError:
        raise MoorageError(
            "timeout", f"the folder {path} does not answer; check its drive"
        ) from None


class ThreadPool(ThreadPoolExecutor):
    """If there is no memory for another thread, a call waits for those that exist."""

    def __init__(self, threads: int, name: str) -> None:
        super().__init__(threads, name)
        super().submit(int)  # Starts the first thread, while there is memory for it.

    def _adjust_thread_count(self) -> None:
        with contextlib.suppress(RuntimeError):
            super()._adjust_thread_count()


class GrowingThreadPool(ThreadPool):
    """Call `submit` only from the event loop."""

    def __init__(self) -> None:
        super().__init__(MAX_THREADS, "worker")
        self._loop = asyncio.get_running_loop()
        self._lock = threading.Lock()
        self._waiting: deque[tuple[Future[Any], Callable[[], Any]]] = deque()
        self._working, self._allowed, self._started_calls = 0, USUAL_THREADS, 0
        self._check_scheduled = False

    def submit(self, call: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        done: Future[T] = Future()
        self._waiting.append((done, partial(call, *args, **kwargs)))
        if not self._add_worker() and not self._check_scheduled:
            self._check_scheduled = True
            self._loop.call_later(STUCK_SECONDS, self._grow_if_stuck, self._started_calls)
        return done

    def _add_worker(self) -> bool:
        with self._lock:
            if self._working >= self._allowed:
                return False
            self._working += 1
        super().submit(self._work)
        return True

    def _grow_if_stuck(self, started_before: int) -> None:
        if self._waiting and self._started_calls == started_before:
            self._allowed = min(2 * self._working, MAX_THREADS)
            for _ in range(len(self._waiting)):
                self._add_worker()
        self._check_scheduled = bool(self._waiting)
        if self._check_scheduled:
            self._loop.call_later(STUCK_SECONDS, self._grow_if_stuck, self._started_calls)

    def _work(self) -> None:
        while job := self._next_call():
            done, call = job
            if done.set_running_or_notify_cancel():
                try:
                    done.set_result(call())
                except BaseException as error:
                    done.set_exception(error)

    def _next_call(self) -> tuple[Future[Any], Callable[[], Any]] | None:
        with self._lock:
            if self._waiting:
                self._started_calls += 1
                return self._waiting.popleft()
            self._working -= 1
            self._allowed = max(USUAL_THREADS, min(self._allowed, 2 * self._working))
            return None
