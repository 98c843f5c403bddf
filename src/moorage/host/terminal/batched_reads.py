"""Reading the trickles of unwatched terminals together, in rounds.

Waking up costs more than a small read does, and a spinner causes many a second. A terminal is read
at once while anyone could feel the wait: a viewer, a typist, or a program with much to print.
"""

import asyncio
import math
import selectors
from collections.abc import Callable

# Output below this rate is a trickle. It is less than the smallest tty, of 1 KiB, takes in rounds.
TRICKLE_BYTES_PER_SECOND = 16 << 10
# So many seconds' worth of it may come at once.
BURST_SECONDS = 1.0
# How long a terminal stays urgent after the last cause.
URGENT_SECONDS = 1.0


class Urgency:
    """Whether a terminal must be read at once. Pure."""

    def __init__(self) -> None:
        self._level_at = -math.inf  # When all that it has printed will have drained at a trickle.

    def stirred(self, now: float) -> None:
        self._level_at = now + BURST_SECONDS + URGENT_SECONDS

    def printed(self, count: int, now: float) -> None:
        level_at = max(self._level_at, now) + count / TRICKLE_BYTES_PER_SECOND
        self._level_at = min(level_at, now + BURST_SECONDS + URGENT_SECONDS)

    def holds(self, now: float) -> bool:
        return self._level_at - now > BURST_SECONDS


class BatchedReads:
    """Like the loop's readers, but called at most every `seconds`. Idle, it has no timer."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._loop = asyncio.get_running_loop()
        self._selector = selectors.DefaultSelector()
        self._wait()

    def add_reader(self, descriptor: int, ready: Callable[[], None]) -> None:
        self._selector.register(descriptor, selectors.EVENT_READ, ready)

    def remove_reader(self, descriptor: int) -> None:
        self._selector.unregister(descriptor)

    def _wait(self) -> None:
        self._loop.add_reader(self._selector.fileno(), self._begin)

    def _begin(self) -> None:
        self._loop.remove_reader(self._selector.fileno())
        self._round()

    def _round(self) -> None:
        if not (found := self._selector.select(0)):
            self._wait()
            return
        self._loop.call_later(self.seconds, self._round)
        for key, _ in found:
            if self._selector.get_map().get(key.fd) is key:
                key.data()
