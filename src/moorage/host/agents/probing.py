"""Asking the system about an agent's processes and files. All of it blocks: use a worker."""

import contextlib
import json
import os
import sys
from pathlib import Path
from typing import NamedTuple

import msgspec
import psutil

from moorage.agents import conversation
from moorage.agents.arguments import SESSION_ID
from moorage.agents.launcher import REPORTS_VARIABLE, Typed, typed_file
from moorage.agents.patterns import last_match
from moorage.protocol.profile_schema import Profile, Strings
from moorage.rpc.clock import booted_at

MAX_READ_BYTES = 1 << 16
# A process's start is known only this well.
START_SLACK_SECONDS = 0.05


class Started(NamedTuple):
    argv: Strings
    typed: Typed | None
    env: dict[str, str]


def how_started(pid: int, folder: Path) -> Started | None:
    try:
        process = psutil.Process(pid)
        argv, env, typed = tuple(map(_text, process.cmdline())), process.environ(), None
        with contextlib.suppress(OSError, msgspec.MsgspecError):
            path = typed_file(folder, pid)
            if path.stat().st_mtime >= _started_at(process) - 1:
                typed = msgspec.json.decode(path.read_bytes(), type=Typed)
    except (psutil.Error, OSError):
        return None
    return Started(argv, typed, {name: _text(value) for name, value in env.items()})


def is_alive(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def current_session(pid: int, profile: Profile, env: dict[str, str], folder: Path) -> str | None:
    """Found through the agent's own pid, so two agents in one folder are never mixed up."""
    if not (profile.session_reports or profile.session_open_file):
        return None
    env = env | {REPORTS_VARIABLE: str(folder)}
    with contextlib.suppress(psutil.Error, OSError):
        agent = psutil.Process(pid)
        if found := _named_by(agent, profile, env):
            return found
        # Some agents are a script in front of the real program.
        for child in _direct_children(agent):
            with contextlib.suppress(psutil.Error, OSError):
                if os.getpgid(child.pid) == os.getpgid(pid) and (
                    found := _named_by(child, profile, env)
                ):
                    return found
    return None


def jobs(pid: int, shell: int | None, profile: Profile, first_turn_at: float | None) -> list[str]:
    """The names of what the agent started since its first turn, and of its shell's other jobs."""
    found: list[psutil.Process] = []
    with contextlib.suppress(psutil.Error, OSError):
        if first_turn_at is not None:
            cutoff = booted_at() + first_turn_at - START_SLACK_SECONDS
            below = set(psutil.Process(pid).children(recursive=True))
            # `server &` in a tool's shell outlives its parent, but stays in the session.
            for process in below | _session_members(os.getsid(pid)):
                with contextlib.suppress(psutil.Error):
                    if process.pid not in (pid, shell) and _started_at(process) >= cutoff:
                        found.append(process)
    if shell is not None and shell != pid:
        found += _children(shell, but_group=pid)
    return _names(found, profile.helpers, profile.shared_server)


def shell_jobs(shell: int) -> list[str]:
    return _names(_children(shell, but_group=shell))


def command_matches(process: psutil.Process, *patterns: str) -> bool:
    try:
        command = " ".join(process.cmdline()) if any(patterns) else ""
    except psutil.Error:
        return False
    return any(last_match(pattern, command) for pattern in patterns)


def sweep(folder: Path) -> None:
    """Delete the reports of processes that have ended."""
    with contextlib.suppress(OSError):
        for path in folder.iterdir():
            pid = path.name.partition(".")[0]
            if pid.isdecimal() and not is_alive(int(pid)):
                path.unlink(missing_ok=True)


def _named_by(process: psutil.Process, profile: Profile, env: dict[str, str]) -> str | None:
    found: list[tuple[float, str]] = []
    for template in profile.session_reports:
        path = Path(conversation.expand(template, env).replace("{pid}", str(process.pid)))
        with contextlib.suppress(OSError, ValueError, AttributeError, RecursionError):
            # An older file is that of an earlier process with this pid.
            if (written := path.stat().st_mtime) >= _started_at(process) - 1:
                report = json.loads(_head(path))
                ids = (report.get(key) for key in ("session_id", "sessionId", "session"))
                found += [(written, named) for named in ids if isinstance(named, str)]
    for opened in process.open_files() if profile.session_open_file else ():
        if named := last_match(profile.session_open_file, opened.path):
            with contextlib.suppress(OSError):
                path = Path(opened.path)
                if not last_match(profile.session_not_own, _head(path).partition("\n")[0]):
                    found.append((path.stat().st_mtime, named[1] or ""))
    return next(
        (name for _, name in sorted(found, reverse=True) if SESSION_ID.fullmatch(name)), None
    )


def _head(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.read(MAX_READ_BYTES).decode(errors="replace")


def _session_members(session: int) -> set[psutil.Process]:
    members = set()
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            if os.getsid(pid) == session:
                members.add(psutil.Process(pid))
    return members


def _direct_children(parent: psutil.Process) -> list[psutil.Process]:
    """psutil reads every process of the machine for this. Linux can just say."""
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


def _children(pid: int, *, but_group: int) -> list[psutil.Process]:
    found = []
    with contextlib.suppress(psutil.Error):
        for child in _direct_children(psutil.Process(pid)):
            with contextlib.suppress(OSError):
                # A prompt's workers, such as those of zsh-async, have a session of their own.
                if os.getpgid(child.pid) not in (but_group, pid) and (
                    os.getsid(child.pid) == os.getsid(pid)
                ):
                    found.append(child)
    return found


def _names(processes: list[psutil.Process], *left_out: str) -> list[str]:
    names = set()
    for process in processes:
        with contextlib.suppress(psutil.Error):
            if is_alive(process.pid) and not command_matches(process, *left_out):
                names.add(_text(process.name()))
    return sorted(names)


def _started_at(process: psutil.Process) -> float:
    if sys.platform != "linux":
        return process.create_time()
    # Linux gives the time of boot in whole seconds, which would be most of the error.
    return process.create_time() - psutil.boot_time() + booted_at()


def _text(raw: str) -> str:
    return os.fsencode(raw).decode(errors="replace")
