"""Reads the slow output of unwatched terminals in batches.

Waking up costs more than a small read does, and a spinner causes many reads a second. A terminal
is still read at once while a delay could be felt: it has a view, it was just typed in, or its
program has much to print.
"""

import asyncio
import math
import selectors
from collections.abc import Callable

# Output below this rate can be batched: even a tty buffer of 1 KiB does not fill between batches.
SLOW_BYTES_PER_SECOND = 16 << 10
# A burst of this many seconds' worth of such output still counts as slow.
BURST_SECONDS = 1.0
# How long a terminal is read at once after its last input or fast output.
URGENT_SECONDS = 1.0


class Urgency:
    """Decides whether a terminal must be read at once. It is a leaky bucket of its output."""

    def __init__(self) -> None:
        # The time at which the bucket will be empty. Each byte of output moves it later.
        self._empty_at = -math.inf

    def make_urgent(self, now: float) -> None:
        self._empty_at = now + BURST_SECONDS + URGENT_SECONDS

    def printed(self, count: int, now: float) -> None:
        empty_at = max(self._empty_at, now) + count / SLOW_BYTES_PER_SECOND
        self._empty_at = min(empty_at, now + BURST_SECONDS + URGENT_SECONDS)

    def is_urgent(self, now: float) -> bool:
        return self._empty_at - now > BURST_SECONDS


class BatchedReads:
    """Like the loop's `add_reader`, but calls back at most every `seconds`. No idle timer."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._loop = asyncio.get_running_loop()
        self._selector = selectors.DefaultSelector()
        self._wait_for_output()

    def add_reader(self, descriptor: int, ready: Callable[[], None]) -> None:
        self._selector.register(descriptor, selectors.EVENT_READ, ready)

    def remove_reader(self, descriptor: int) -> None:
        self._selector.unregister(descriptor)

    def _wait_for_output(self) -> None:
        self._loop.add_reader(self._selector.fileno(), self._start_batches)

    def _start_batches(self) -> None:
        self._loop.remove_reader(self._selector.fileno())
        self._read_batch()

    def _read_batch(self) -> None:
        if not (found := self._selector.select(0)):
            self._wait_for_output()
            return
        self._loop.call_later(self.seconds, self._read_batch)
        for key, _ in found:
            if self._selector.get_map().get(key.fd) is key:
                key.data()
