"""A clock that nobody sets."""

import time

# Linux has the first, and macOS the second. Unlike `time.monotonic`, they count a suspend.
_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def uptime() -> float:
    """Seconds since boot, and so the same in every process."""
    return time.clock_gettime(_CLOCK)


def booted_at() -> float:
    """Added to an uptime, this gives the time of day as the clock is set now."""
    return time.time() - uptime()
