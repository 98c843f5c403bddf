"""Coalesces a burst of events into one run of a coroutine."""

import asyncio
import math
from collections.abc import Callable, Coroutine

from moorage.rpc.tasks import Tasks

# The loop's clock is coarse. A deadline this close to the present one does not move the timer.
SLACK_SECONDS = 0.002


class Debouncer:
    """Runs `work` by the earliest deadline given, never twice at once. It has no idle timer."""

    def __init__(self, work: Callable[[], Coroutine[None, None, None]], tasks: Tasks) -> None:
        self._work = work
        self._tasks = tasks
        self._loop = asyncio.get_running_loop()
        self._due = math.inf
        self._timer: asyncio.TimerHandle | None = None
        self._running: asyncio.Task[None] | None = None
        self._stopped = False

    def run_within(self, seconds: float) -> None:
        due = self._loop.time() + seconds
        if due < self._due - SLACK_SECONDS and not self._stopped:
            self._due = due
            self._arm()

    def stop(self) -> None:
        self._stopped = True
        for pending in (self._timer, self._running):
            if pending is not None:
                pending.cancel()

    def _arm(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
        if self._running is None and self._due < math.inf and not self._stopped:
            self._timer = self._loop.call_at(self._due, self._run)

    def _run(self) -> None:
        self._due, self._timer = math.inf, None
        self._running = self._tasks.start(self._work())
        self._running.add_done_callback(self._finished)

    def _finished(self, _: object) -> None:
        self._running = None
        self._arm()
