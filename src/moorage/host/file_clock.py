"""The clock that tells whether a file changed before or after an event."""

import sys
import time

_LINUX_COARSE_CLOCK = 5  # CLOCK_REALTIME_COARSE, which Python does not name.


def file_time() -> float:
    """The time by the clock that stamps files. On Linux it is a few milliseconds behind."""
    return time.clock_gettime(_LINUX_COARSE_CLOCK) if sys.platform == "linux" else time.time()
