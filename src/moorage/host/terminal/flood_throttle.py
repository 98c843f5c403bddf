"""Slows the reading of flooding terminals while the user types in another one. Pure.

A read of a PTY that is being written to waits for the kernel to move the next few kilobytes, even
when it is non-blocking. On a busy machine that takes milliseconds, and a key would wait for it too.
"""

import math

# One terminal is read until either limit is reached. Larger slices cost less CPU for each byte.
SLICE_BYTES = 32 << 10
SLICE_SECONDS = 0.001
# For this long after a key, floods in other terminals are slowed.
TYPING_SECONDS = 1.0
MAX_DELAY_SECONDS = 0.1


class FloodThrottle:
    def __init__(self, flood_share: float) -> None:
        self.flood_share = flood_share
        self._typed_in: object = None
        self._typed_at = self._next_slice_at = -math.inf

    def typed(self, reader: object, now: float) -> None:
        self._typed_in, self._typed_at = reader, now

    def delay_after(self, reader: object, began: float, now: float) -> float:
        """How long `reader` must wait, after a slice that left output unread."""
        if reader is self._typed_in or now - self._typed_at > TYPING_SECONDS:
            return 0
        self._next_slice_at = max(self._next_slice_at, began) + (now - began) / self.flood_share
        self._next_slice_at = min(self._next_slice_at, now + MAX_DELAY_SECONDS)
        return self._next_slice_at - now
