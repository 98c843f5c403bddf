"""Finds the id of a running agent's conversation, from its reports, open files or logs.

Every function here blocks, so call it from a worker thread.
"""

import contextlib
import glob
import hashlib
import json
import os
import re
from pathlib import Path
from typing import NamedTuple

import psutil

from moorage.agents import paths
from moorage.agents.arguments import SESSION_ID
from moorage.agents.patterns import last_match
from moorage.host.agents.processes import GONE, group_tree, is_alive, written_since_start
from moorage.protocol.profile_schema import Profile

MAX_READ_BYTES = 1 << 16
MAX_LOG_START_BYTES = 1024


class _SessionCandidate(NamedTuple):
    written_at: float
    session: str


def current_session(pid: int, profile: Profile, env: dict[str, str], folder: Path) -> str | None:
    """The agent's session id. It is found by pid, so two agents in one folder are not confused."""
    if not (profile.session_reports or profile.session_open_file):
        return None
    env = env | {paths.REPORTS_VARIABLE: str(folder)}
    # Some agents are a script that starts the real program as its child.
    for chain in group_tree(pid):
        with contextlib.suppress(*GONE):
            if found := _session_of(chain[-1], profile, env):
                return found
    return None


def sessions_written(
    pid: int, profile: Profile, env: dict[str, str], folder: str, since: float, until: float
) -> set[str]:
    """The conversations that could be this agent's, and were last written between the two times."""
    digest = hashlib.sha256(os.fsencode(folder)).hexdigest()
    pattern = profile.session_log_id.replace("{folder_sha256}", digest)
    if "{pid}" in pattern:
        pids = "|".join(str(chain[-1].pid) for chain in group_tree(pid))
        pattern = pattern.replace("{pid}", f"(?:{pids or pid})")
    # Some agents escape all but ASCII in their JSON.
    spellings = {json.dumps(folder, ensure_ascii=escaped)[1:-1] for escaped in (False, True)}
    pattern = pattern.replace("{folder}", f"(?:{'|'.join(map(re.escape, sorted(spellings)))})")
    found = set()
    for name in glob.iglob(paths.expand(profile.session_logs, env, for_glob=True)):  # noqa: PTH207
        with contextlib.suppress(OSError):
            if since <= (path := Path(name)).stat().st_mtime <= until:
                match = last_match(pattern, paths.read_start(path, MAX_LOG_START_BYTES))
                if match and SESSION_ID.fullmatch(match[1] or ""):
                    found.add(match[1])
    return found


def files_show_work(profile: Profile, env: dict[str, str], session: str) -> bool:
    for template, pattern in profile.working_files.items():
        path = Path(paths.expand(template, env).replace("{session}", session))
        with contextlib.suppress(OSError):
            if last_match(pattern, paths.read_start(path, MAX_LOG_START_BYTES)):
                return True
    return False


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
                report = json.loads(paths.read_start(path, MAX_READ_BYTES))
                ids = (report.get(key) for key in ("session_id", "sessionId", "session"))
                found += [_SessionCandidate(written_at, id_) for id_ in ids if isinstance(id_, str)]
    for opened in process.open_files() if profile.session_open_file else ():
        if match := last_match(profile.session_open_file, opened.path):
            with contextlib.suppress(OSError):
                path = Path(opened.path)
                first_line = paths.read_start(path, MAX_READ_BYTES).partition("\n")[0]
                if not last_match(profile.session_not_own, first_line):
                    found.append(_SessionCandidate(path.stat().st_mtime, match[1] or ""))
    valid = [candidate for candidate in found if SESSION_ID.fullmatch(candidate.session)]
    return max(valid).session if valid else None
