"""Writing files so that a crash leaves the old content or the new, never a partial file."""

import contextlib
import fcntl
import os
import sys
import tempfile
import time
from pathlib import Path


def write_atomically(path: Path, content: bytes, mode: int = 0o600) -> None:
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.", suffix=".part")
    part = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            os.fchmod(descriptor, mode)
            file.write(content)
            file.flush()
            _fsync(descriptor)
        part.replace(path)
    except BaseException:
        part.unlink(missing_ok=True)
        raise
    sync(path.parent)


def sync(path: Path) -> None:
    """Make a file's content, or a folder's entries, survive a power cut."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        _fsync(descriptor)
    finally:
        os.close(descriptor)


def _fsync(descriptor: int) -> None:
    # On macOS, fsync leaves the data in the drive's cache and F_FULLFSYNC does not. Some file
    # systems there lack F_FULLFSYNC.
    if sys.platform == "darwin":
        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def set_aside(path: Path) -> Path:
    """Rename a damaged file so that the user can still inspect it, and return its new path."""
    return path.replace(path.with_name(f"damaged-{time.time_ns()}-{path.name}"))
