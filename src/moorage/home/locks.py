"""File locks that allow one keeper, one host and one hub in each home.

The kernel frees a lock when its holder dies, so no lock goes stale.
"""

import fcntl
import os
import struct
import sys

from moorage.home.paths import Home, Role


def take_role(home: Home, role: Role) -> bool:
    """Hold the role's lock until this process ends. False if another process holds it."""
    descriptor = os.open(home.lock(role), os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        return False
    return True


def role_holder(home: Home, role: Role) -> int | None:
    """The pid of the process that holds the role's lock, or None.

    Never call this for your own role: closing any descriptor of the file frees a POSIX lock.
    """
    try:
        descriptor = os.open(home.lock(role), os.O_RDONLY)
    except (FileNotFoundError, NotADirectoryError):
        return None
    try:
        # `struct flock` has its fields in a different order on Linux and on macOS.
        if sys.platform == "linux":
            layout = struct.Struct("hhqqi4x")
            probe = layout.pack(fcntl.F_WRLCK, 0, 0, 0, 0)
            kind, _, _, _, pid = layout.unpack(fcntl.fcntl(descriptor, fcntl.F_GETLK, probe))
        else:
            layout = struct.Struct("qqihh")
            probe = layout.pack(0, 0, 0, fcntl.F_WRLCK, 0)
            _, _, pid, kind, _ = layout.unpack(fcntl.fcntl(descriptor, fcntl.F_GETLK, probe))
    finally:
        os.close(descriptor)
    return None if kind == fcntl.F_UNLCK else int(pid)
