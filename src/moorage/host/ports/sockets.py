"""What the system says of TCP ports. Every function here blocks."""

import contextlib
import errno
import os
import socket
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import psutil

from moorage.host.file_names import shown_name

_ADDRESSES = (
    (socket.AF_INET, "127.0.0.1"),
    (socket.AF_INET, "0.0.0.0"),
    (socket.AF_INET6, "::1"),
    (socket.AF_INET6, "::"),
)
REACHED_BY_LOOPBACK = ("127.0.0.1", "::1", "0.0.0.0", "::", "::ffff:127.0.0.1")
_LINUX_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_LINUX_LISTEN = "0A"


class ListeningSocket(NamedTuple):
    port: int
    pid: int
    program: str


def is_free(port: int) -> bool:
    """True if a server could bind the port. Nothing listens, so no firewall asks the user."""
    for family, address in _ADDRESSES:
        try:
            with socket.socket(family) as probe:
                # Without this, the closed connections of a stopped server would count.
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind((address, port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return False
    return True


def listening_inodes() -> frozenset[str] | None:
    """A cheap value that changes when any listening socket does. None except on Linux."""
    if not _LINUX_TABLES[0].exists():
        return None
    found = set()
    for table in _LINUX_TABLES:
        with contextlib.suppress(OSError), table.open() as lines:
            next(lines, None)
            found |= {row[9] for row in map(str.split, lines) if row[3] == _LINUX_LISTEN}
    return frozenset(found)


def listening_sockets() -> set[ListeningSocket]:
    """The sockets of this user's programs that can be reached at `localhost`."""
    found = set()
    for pid, address in _listening_addresses():
        if pid and address[0] in REACHED_BY_LOOPBACK:
            with contextlib.suppress(psutil.Error):
                found.add(ListeningSocket(address[1], pid, shown_name(psutil.Process(pid).name())))
    return found


def session_of(pid: int, sessions: Collection[int]) -> int | None:
    """Which of these sessions the process, or else its nearest ancestor, is in."""
    with contextlib.suppress(OSError, psutil.Error):
        for process in (child := psutil.Process(pid), *child.parents()):
            if (session := os.getsid(process.pid)) in sessions:
                return session
    return None


def _listening_addresses() -> list[tuple[int | None, tuple[str, int]]]:
    # macOS lists the sockets of the whole system only for root.
    with contextlib.suppress(psutil.AccessDenied):
        sockets = psutil.net_connections("tcp")
        return [(s.pid, s.laddr) for s in sockets if s.status == psutil.CONN_LISTEN and s.laddr]
    found: list[tuple[int | None, tuple[str, int]]] = []
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            held = process.net_connections("tcp")
            found += [(process.pid, s.laddr) for s in held if s.status == psutil.CONN_LISTEN]
    return found
