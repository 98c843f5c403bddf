"""Finds the id of a running agent's conversation, from its reports or the files it has open.

Every function here blocks, so call it from a worker thread.
"""

import contextlib
import json
import os
from pathlib import Path
from typing import NamedTuple

import psutil

from moorage.agents import paths
from moorage.agents.arguments import SESSION_ID
from moorage.agents.launcher import REPORTS_VARIABLE
from moorage.agents.patterns import last_match
from moorage.host.agents.processes import direct_children, is_alive, written_since_start
from moorage.protocol.profile_schema import Profile

MAX_READ_BYTES = 1 << 16


class _SessionCandidate(NamedTuple):
    written_at: float
    session: str


def current_session(pid: int, profile: Profile, env: dict[str, str], folder: Path) -> str | None:
    """The agent's session id. It is found by pid, so two agents in one folder are not confused."""
    if not (profile.session_reports or profile.session_open_file):
        return None
    env = env | {REPORTS_VARIABLE: str(folder)}
    with contextlib.suppress(psutil.Error, OSError):
        agent = psutil.Process(pid)
        if found := _session_of(agent, profile, env):
            return found
        # Some agents are a script that starts the real program as its child.
        for child in direct_children(agent):
            with contextlib.suppress(psutil.Error, OSError):
                if os.getpgid(child.pid) == os.getpgid(pid) and (
                    found := _session_of(child, profile, env)
                ):
                    return found
    return None


def delete_stale_reports(folder: Path) -> None:
    """Delete the files in the reports folder whose processes have ended."""
    with contextlib.suppress(OSError):
        for path in folder.iterdir():
            pid = path.name.partition(".")[0]
            if pid.isdecimal() and not is_alive(int(pid)):
                path.unlink(missing_ok=True)


def _session_of(process: psutil.Process, profile: Profile, env: dict[str, str]) -> str | None:
    """The most recently written of the session ids that this one process gives."""
    found: list[_SessionCandidate] = []
    for template in profile.session_reports:
        path = Path(paths.expand(template, env).replace("{pid}", str(process.pid)))
        with contextlib.suppress(OSError, ValueError, AttributeError, RecursionError):
            if written_since_start(written_at := path.stat().st_mtime, process):
                report = json.loads(_read_start(path))
                ids = (report.get(key) for key in ("session_id", "sessionId", "session"))
                found += [_SessionCandidate(written_at, id_) for id_ in ids if isinstance(id_, str)]
    for opened in process.open_files() if profile.session_open_file else ():
        if match := last_match(profile.session_open_file, opened.path):
            with contextlib.suppress(OSError):
                path = Path(opened.path)
                if not last_match(profile.session_not_own, _read_start(path).partition("\n")[0]):
                    found.append(_SessionCandidate(path.stat().st_mtime, match[1] or ""))
    valid = [candidate for candidate in found if SESSION_ID.fullmatch(candidate.session)]
    return max(valid).session if valid else None


def _read_start(path: Path) -> str:
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return file.read(MAX_READ_BYTES).decode(errors="replace")
