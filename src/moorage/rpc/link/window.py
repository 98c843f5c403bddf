"""The congestion window of a link: how many bytes may be in flight. No I/O, and no clock.

A keystroke cannot overtake bytes that `ssh` already has. So the window grows only while round trips
stay near the shortest one seen, and any backlog waits in the lanes instead.
"""

from collections import deque

from moorage.rpc.link.packets import MAX_PIECE_BYTES

MIN_BYTES = 8 << 10
INITIAL_BYTES = 32 << 10
MAX_BYTES = 2 << 20
# The queueing delay that a full link may add to a keystroke.
TARGET_SECONDS = 0.025


class Window:
    def __init__(self) -> None:
        self.size: float = INITIAL_BYTES
        self.in_flight = 0
        self._sent: deque[tuple[int, float]] = deque()
        self._min_round_trip = float("inf")

    @property
    def room(self) -> float:
        """How many more bytes may be sent. It is negative while the window is exceeded."""
        return self.size - self.in_flight

    @property
    def piece_bytes(self) -> int:
        """The most that one packet should carry."""
        return min(MAX_PIECE_BYTES, int(self.size) // 2)

    def sent(self, count: int, now: float) -> None:
        self._sent.append((count, now))
        self.in_flight += count

    def received(self, count: int, now: float) -> None:
        """Record that the peer has confirmed `count` more bytes, and adapt the window's size."""
        was_full, left, sent_at = self.in_flight >= self.size / 2, count, None
        while self._sent and self._sent[0][0] <= left:
            size, sent_at = self._sent.popleft()
            left -= size
            self.in_flight -= size
        if sent_at is not None:
            self._adapt(count - left, now - sent_at, was_full)

    def _adapt(self, count: int, round_trip: float, was_full: bool) -> None:
        self._min_round_trip = min(self._min_round_trip, round_trip)
        queueing_delay = round_trip - self._min_round_trip
        if queueing_delay <= TARGET_SECONDS:
            if was_full:
                self.size = min(
                    MAX_BYTES, self.size + count * (1 - queueing_delay / TARGET_SECONDS)
                )
        elif self.size > MIN_BYTES:
            self.size = max(
                MIN_BYTES, self.size - count * (queueing_delay - TARGET_SECONDS) / round_trip
            )
        else:
            # The window is at its minimum, so the delay is not ours: the route has become slower.
            self._min_round_trip = round_trip
