"""Giving freed memory back to the system."""

import contextlib
import ctypes
import sys


def return_free_memory() -> None:
    """For a worker thread."""
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError):  # Only glibc has it, and only glibc needs it.
            ctypes.CDLL(None).malloc_trim(0)
