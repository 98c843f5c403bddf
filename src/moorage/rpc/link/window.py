"""How much may be on the wire at once. No I/O, and the caller reads the clock.

What has been handed to `ssh` can no longer be overtaken by a keystroke. So the window grows only
while round trips stay near the shortest one seen, and the backlog waits in the lanes instead.
"""

from collections import deque

from moorage.rpc.link.packets import MAX_PIECE_BYTES

MIN_BYTES = 8 << 10
FIRST_BYTES = 32 << 10
MAX_BYTES = 2 << 20
# The queueing delay that a full link may add to a keystroke.
TARGET_SECONDS = 0.025


class Window:
    def __init__(self) -> None:
        self.size: float = FIRST_BYTES
        self.in_flight = 0
        self._sent: deque[tuple[int, float]] = deque()
        self._shortest = float("inf")

    @property
    def room(self) -> float:
        return self.size - self.in_flight

    @property
    def piece_bytes(self) -> int:
        return min(MAX_PIECE_BYTES, int(self.size) // 2)

    def sent(self, count: int, now: float) -> None:
        self._sent.append((count, now))
        self.in_flight += count

    def received(self, count: int, now: float) -> None:
        was_full, left, sent_at = self.in_flight >= self.size / 2, count, None
        while self._sent and self._sent[0][0] <= left:
            size, sent_at = self._sent.popleft()
            left -= size
            self.in_flight -= size
        if sent_at is not None:
            self._adapt(count - left, now - sent_at, was_full)

    def _adapt(self, count: int, round_trip: float, was_full: bool) -> None:
        self._shortest = min(self._shortest, round_trip)
        queued = round_trip - self._shortest
        if queued <= TARGET_SECONDS:
            if was_full:
                self.size = min(MAX_BYTES, self.size + count * (1 - queued / TARGET_SECONDS))
        elif self.size > MIN_BYTES:
            self.size = max(MIN_BYTES, self.size - count * (queued - TARGET_SECONDS) / round_trip)
        else:
            self._shortest = round_trip  # No queue of ours is to blame: the route has changed.
