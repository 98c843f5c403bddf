"""Inspects an agent's processes: their arguments and variables, and which jobs run beside it.

Listing processes blocks, so call those functions from a worker thread.
"""

import contextlib
import itertools
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil

from moorage.agents.patterns import last_match
from moorage.protocol.profile_schema import Profile, Strings
from moorage.rpc.clock import booted_at

# The system gives a process's start time only to about this precision.
START_SLACK_SECONDS = 0.05
MAX_SEARCHED = 64
# What reading a process raises once it has ended. On macOS psutil can raise `SystemError` too.
GONE = (psutil.Error, OSError, SystemError)


def argv_of(process: psutil.Process) -> Strings:
    return tuple(map(valid_text, process.cmdline()))


def environment_of(process: psutil.Process) -> dict[str, str]:
    return {valid_text(name): valid_text(value) for name, value in process.environ().items()}


def variable_names(pid: int | None) -> set[str]:
    """The variables that a process started with. Empty if they cannot be read."""
    with contextlib.suppress(*GONE):
        return set(psutil.Process(pid).environ()) if pid else set()
    return set()


def group_tree(pid: int) -> Iterator[list[psutil.Process]]:
    """A process and its descendants in its group, nearest first, each after its ancestors."""
    chains: list[list[psutil.Process]] = []
    with contextlib.suppress(*GONE):
        group, chains = os.getpgid(pid), [[psutil.Process(pid)]]
    for chain in itertools.islice(chains, MAX_SEARCHED):  # The list grows as it is read.
        yield chain
        with contextlib.suppress(*GONE):
            for child in direct_children(chain[-1]):
                with contextlib.suppress(OSError):
                    if os.getpgid(child.pid) == group:
                        chains.append([*chain, child])


def written_since_start(mtime: float, process: psutil.Process) -> bool:
    """False for a file that an earlier process with the same pid left behind."""
    return mtime >= started_at(process) - 1


def is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def group_of(pid: int) -> int | None:
    """None once the process has ended."""
    with contextlib.suppress(OSError):
        return os.getpgid(pid) if is_alive(pid) else None
    return None


def group_has_ended(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except ProcessLookupError:
        return True
    except OSError:
        return False
    # Helper processes can keep the group alive, so check its leader, which is the agent.
    return not is_alive(group)


def agent_jobs(
    pid: int, shell: int | None, profile: Profile, first_turn_at: float | None
) -> list[str]:
    """The names of what the agent started since its first turn, and of its shell's other jobs."""
    found: list[psutil.Process] = []
    with contextlib.suppress(psutil.Error, OSError):
        if first_turn_at is not None:
            cutoff = booted_at() + first_turn_at - START_SLACK_SECONDS
            descendants = set(psutil.Process(pid).children(recursive=True))
            # `server &` in a tool's shell outlives its parent, but stays in the Unix session.
            for process in descendants | _unix_session_members(os.getsid(pid)):
                with contextlib.suppress(psutil.Error):
                    if process.pid not in (pid, shell) and started_at(process) >= cutoff:
                        found.append(process)
    if shell is not None and shell != pid:
        found += _job_processes(shell, except_group=pid)
    return names_of(found, profile.helpers, profile.shared_server)


def shell_jobs(shell: int) -> list[str]:
    """The names of a shell's jobs."""
    return names_of(_job_processes(shell, except_group=shell))


def command_matches(process: psutil.Process, *patterns: str) -> bool:
    try:
        command = " ".join(process.cmdline()) if any(patterns) else ""
    except GONE:
        return False
    return any(last_match(pattern, command) for pattern in patterns)


def _unix_session_members(session: int) -> set[psutil.Process]:
    members = set()
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            if os.getsid(pid) == session:
                members.add(psutil.Process(pid))
    return members


def direct_children(parent: psutil.Process) -> list[psutil.Process]:
    """Read /proc where it lists children, since psutil would scan every process for them."""
    lists = list(Path(f"/proc/{parent.pid}/task").glob("*/children"))
    if not lists:
        return parent.children()
    found = []
    for path in lists:
        with contextlib.suppress(OSError):
            for pid in path.read_bytes().split():
                with contextlib.suppress(psutil.Error):
                    found.append(psutil.Process(int(pid)))
    return found


def _job_processes(pid: int, *, except_group: int) -> list[psutil.Process]:
    """The children of a shell that have a process group of their own, as its jobs do."""
    found = []
    with contextlib.suppress(psutil.Error):
        for child in direct_children(psutil.Process(pid)):
            with contextlib.suppress(OSError):
                # A shell prompt's workers, such as zsh-async's, are in another Unix session.
                if os.getpgid(child.pid) not in (except_group, pid) and (
                    os.getsid(child.pid) == os.getsid(pid)
                ):
                    found.append(child)
    return found


def names_of(processes: list[psutil.Process], *ignored_patterns: str) -> list[str]:
    names = set()
    for process in processes:
        with contextlib.suppress(psutil.Error):
            if is_alive(process.pid) and not command_matches(process, *ignored_patterns):
                names.add(valid_text(process.name()))
    return sorted(names)


def started_at(process: psutil.Process) -> float:
    if sys.platform != "linux":
        return process.create_time()
    # psutil adds a boot time in whole seconds on Linux. Replace it with a precise one.
    return process.create_time() - psutil.boot_time() + booted_at()


def valid_text(raw: str) -> str:
    return os.fsencode(raw).decode(errors="replace")
