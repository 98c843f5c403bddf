"""How floods of output share the loop with the user's keys. Pure.

A read of a PTY that is being written to waits for the kernel to move the next few kilobytes, even
when it is non-blocking. On a busy machine that takes milliseconds, and a key would wait for it too.
"""

import math

# One terminal's turn ends with whichever comes first. Longer ones cost less a byte.
TURN_BYTES = 32 << 10
TURN_SECONDS = 0.001
# For this long after a key, the floods of other terminals give way.
TYPING_SECONDS = 1.0
MAX_REST_SECONDS = 0.1


class FloodThrottle:
    def __init__(self, flood_share: float) -> None:
        self.flood_share = flood_share
        self._typist: object = None
        self._typed_at = self._free_at = -math.inf

    def typed(self, reader: object, now: float) -> None:
        self._typist, self._typed_at = reader, now

    def rest_after(self, reader: object, began: float, now: float) -> float:
        """How long a reader waits, after a turn at whose end it had more to read."""
        if reader is self._typist or now - self._typed_at > TYPING_SECONDS:
            return 0
        self._free_at = max(self._free_at, began) + (now - began) / self.flood_share
        self._free_at = min(self._free_at, now + MAX_REST_SECONDS)
        return self._free_at - now
