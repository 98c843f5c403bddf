"""A monotonic clock that all processes share, and that keeps counting during a suspend."""

import time

# CLOCK_BOOTTIME on Linux and CLOCK_MONOTONIC on macOS count the time spent in a suspend, which
# `time.monotonic` does not.
_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def uptime() -> float:
    """Seconds since boot. Values from different processes can be compared."""
    return time.clock_gettime(_CLOCK)


def booted_at() -> float:
    """The Unix time of the boot, by the wall clock now. Adding an uptime gives a Unix time."""
    return time.time() - uptime()
