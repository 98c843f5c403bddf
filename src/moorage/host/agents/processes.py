"""Inspects an agent's processes: how it was started, and which jobs run beside it.

Listing processes blocks, so call those functions from a worker thread.
"""

import contextlib
import os
import sys
from pathlib import Path
from typing import NamedTuple

import msgspec
import psutil

from moorage.agents.launcher import OriginalCommand, original_command_file
from moorage.agents.patterns import last_match
from moorage.protocol.profile_schema import Profile, Strings
from moorage.rpc.clock import booted_at

# The system gives a process's start time only to about this precision.
START_SLACK_SECONDS = 0.05


class ProcessStart(NamedTuple):
    argv: Strings
    original: OriginalCommand | None  # Set if the launcher started the process.
    env: dict[str, str]


def how_started(pid: int, folder: Path) -> ProcessStart | None:
    try:
        process = psutil.Process(pid)
        argv, env, original = tuple(map(_valid_text, process.cmdline())), process.environ(), None
        with contextlib.suppress(OSError, msgspec.MsgspecError):
            path = original_command_file(folder, pid)
            if written_since_start(path.stat().st_mtime, process):
                original = msgspec.json.decode(path.read_bytes(), type=OriginalCommand)
    except (psutil.Error, OSError):
        return None
    return ProcessStart(argv, original, {name: _valid_text(value) for name, value in env.items()})


def written_since_start(mtime: float, process: psutil.Process) -> bool:
    """False for a file that an earlier process with the same pid left behind."""
    return mtime >= _started_at(process) - 1


def is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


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
                    if process.pid not in (pid, shell) and _started_at(process) >= cutoff:
                        found.append(process)
    if shell is not None and shell != pid:
        found += _job_processes(shell, except_group=pid)
    return _names(found, profile.helpers, profile.shared_server)


def shell_jobs(shell: int) -> list[str]:
    """The names of a shell's jobs."""
    return _names(_job_processes(shell, except_group=shell))


def command_matches(process: psutil.Process, *patterns: str) -> bool:
    try:
        command = " ".join(process.cmdline()) if any(patterns) else ""
    except psutil.Error:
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


def _names(processes: list[psutil.Process], *ignored_patterns: str) -> list[str]:
    names = set()
    for process in processes:
        with contextlib.suppress(psutil.Error):
            if is_alive(process.pid) and not command_matches(process, *ignored_patterns):
                names.add(_valid_text(process.name()))
    return sorted(names)


def _started_at(process: psutil.Process) -> float:
    if sys.platform != "linux":
        return process.create_time()
    # psutil adds a boot time in whole seconds on Linux. Replace it with a precise one.
    return process.create_time() - psutil.boot_time() + booted_at()


def _valid_text(raw: str) -> str:
    return os.fsencode(raw).decode(errors="replace")
