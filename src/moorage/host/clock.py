"""A clock that nobody sets."""

import time

# Both go on while the machine sleeps. On macOS, `time.monotonic` does not.
_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def uptime() -> float:
    """Seconds since boot, and so the same in every process."""
    return time.clock_gettime(_CLOCK)


def booted_at() -> float:
    """Added to an uptime, this gives the time of day as the clock is set now."""
    return time.time() - uptime()
