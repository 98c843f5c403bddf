"""Finding and ending a terminal's processes."""

import asyncio
import contextlib
import os
import signal
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import psutil

ProcessTest = Callable[[psutil.Process], bool]

POLL_SECONDS = 0.01
KILL_SECONDS = 5.0
MAX_SURVIVORS = 1000


def process_tree(
    session: int | None, known: Iterable[psutil.Process] = (), spared: Sequence[ProcessTest] = ()
) -> set[psutil.Process]:
    """The living members of a session, those in `known`, and the descendants of both.

    A daemon that has left both the session and its parent, such as a tmux server or an
    ssh-agent, is no longer the terminal's. Neither is a Moorage that was started from it, or a
    descendant outside the session that is `spared`.
    """
    members = {process for process in known if _alive(process)}
    for pid in psutil.pids() if session else ():
        with contextlib.suppress(OSError, psutil.Error):
            if os.getsid(pid) == session and _alive(process := psutil.Process(pid)):
                members.add(process)
    if not members:
        return members
    children = defaultdict(list)
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(pid)
            children[process.ppid()].append(process)
    pending = list(members)
    while pending:
        for child in children.pop(pending.pop().pid, ()):
            if _alive(child) and not any(is_spared(child) for is_spared in (_is_keeper, *spared)):
                members.add(child)
                pending.append(child)
    return members


def survivors(session: int) -> list[tuple[int, float]]:
    """Pid and start time of what is left of a session. The pair tells a reused pid apart."""
    found = []
    for process in process_tree(session):
        with contextlib.suppress(psutil.Error):
            found.append((process.pid, process.create_time()))
    return found[:MAX_SURVIVORS]


def still_running(remembered: Iterable[tuple[int, float]]) -> list[psutil.Process]:
    """The processes from `survivors` that have not ended since."""
    found = []
    for pid, created in remembered:
        with contextlib.suppress(psutil.Error):
            if (process := psutil.Process(pid)).create_time() == created:
                found.append(process)
    return found


async def end_process_tree(
    session: int | None,
    known: Iterable[psutil.Process],
    grace: float,
    spared: Sequence[ProcessTest],
) -> None:
    """Hang up, as a closing terminal does; then SIGTERM; and when the grace is over, SIGKILL."""
    members = set(known)
    steps = [
        ((signal.SIGHUP, signal.SIGCONT), grace / 3),
        ((signal.SIGTERM,), grace * 2 / 3),
        ((signal.SIGKILL,), KILL_SECONDS),
        ((signal.SIGKILL,), KILL_SECONDS),  # For children forked just before the first kill.
    ]
    for signals, seconds in steps:
        members = await asyncio.to_thread(process_tree, session, members, spared)
        if not members:
            return
        for process in await asyncio.to_thread(_parents_first, members):
            for number in signals:
                with contextlib.suppress(psutil.Error):
                    process.send_signal(number)
        deadline = time.monotonic() + seconds
        while any(map(_alive, members)) and time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)


def _parents_first(members: set[psutil.Process]) -> list[psutil.Process]:
    """Signal parents first: a script that outlived its command would start the next one."""
    pids = {process.pid for process in members}
    children = defaultdict[int | None, list[psutil.Process]](list)
    for process in members:
        with contextlib.suppress(psutil.Error):
            parent = process.ppid()
            children[parent if parent in pids else None].append(process)
    ordered = children.pop(None, [])
    for process in ordered:
        ordered += children.pop(process.pid, ())
    # What remains in `children` lost its parent during the scan.
    return ordered + [process for orphans in children.values() for process in orphans]


def command_line(process: psutil.Process) -> list[str]:
    with _system_error_as_gone(process):
        return process.cmdline()


def environment(process: psutil.Process) -> dict[str, str]:
    with _system_error_as_gone(process):
        return process.environ()


@contextlib.contextmanager
def _system_error_as_gone(process: psutil.Process) -> Iterator[None]:
    """On macOS, psutil can raise `SystemError` for a process that ends while it is being read."""
    try:
        yield
    except SystemError:
        raise psutil.NoSuchProcess(process.pid) from None


def _alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _is_keeper(process: psutil.Process) -> bool:
    try:
        return command_line(process)[2:4] == ["-m", "moorage.keeper"]
    except psutil.Error:
        return False
