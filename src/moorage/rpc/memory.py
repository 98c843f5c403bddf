"""Giving freed memory back to the system."""

import contextlib
import ctypes
import sys


def return_free_memory() -> None:
    """Release the C allocator's free pages. This can be slow, so call it on a worker thread."""
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError):  # Only glibc has or needs `malloc_trim`.
            ctypes.CDLL(None).malloc_trim(0)
