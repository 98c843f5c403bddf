"""What `moorage doctor` looks at. A finding that is not `ok` says what to do."""

import os
import platform
import re
import resource
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Literal

from msgspec import Struct

import moorage
from moorage.client import Client, MoorageError
from moorage.home import Home
from moorage.home.remote import is_remote
from moorage.protocol import LOCAL
from moorage.protocol.system import GetStatus

ANSWER_SECONDS = 10
LOW_DISK_BYTES = 1 << 30
ROOMY_TERMINALS = 200
DESCRIPTORS_PER_TERMINAL = 5
_PROGRAMS = {
    "git": "worktrees, branches and diffs",
    "ssh": "other machines",
    "gh": "pull requests and their checks",
}
_GIT_VERSIONS = {(2, 31): _PROGRAMS["git"], (2, 38): "merging a worktree"}


class Finding(Struct, frozen=True):
    check: str
    level: Literal["ok", "warning", "problem"]
    detail: str


def examine(home: Home) -> Iterator[Finding]:
    system = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    yield Finding("version", "ok", f"Moorage {moorage.__version__}, {system}")
    try:
        with Client(home) as client:
            yield from _running(client)
            if not is_remote(home):
                yield from _settings(client)
    except MoorageError as error:
        yield Finding("processes", "problem", error.message)
    if home.data.is_dir():
        yield _storage(home)
    if not is_remote(home):
        yield _web_app()
    yield _descriptors()
    for program, use in _PROGRAMS.items():
        found = shutil.which(program)
        if found and program == "git":
            yield _git(found)
        else:
            yield Finding(program, "ok" if found else "warning", found or f"install it for {use}")


def _running(client: Client) -> Iterator[Finding]:
    status = client.call(GetStatus(), timeout=ANSWER_SECONDS)
    if status.version == moorage.__version__:
        yield Finding("processes", "ok", "the hub answers")
    else:
        detail = f"version {status.version} still runs; `moorage restart` upgrades it"
        yield Finding("processes", "warning", detail)
    for host in status.hosts:
        check, detail = f"host {host.location}", host.detail or host.state
        if host.state == "connected":
            yield Finding(check, "ok", "connected")
        else:
            yield Finding(check, "problem" if host.location == LOCAL else "warning", detail)
        yield from (Finding(check, "warning", warning) for warning in host.warnings)
    of_the_file = str(client.home.config)  # Told with the settings.
    yield from (Finding("hub", "warning", w) for w in status.warnings if of_the_file not in w)


def _settings(client: Client) -> Iterator[Finding]:
    state = client.settings()
    yield Finding("settings", "problem" if state.error else "ok", state.error or state.path)
    shell = state.values["terminal"]["shell"] or os.environ.get("SHELL") or "/bin/sh"
    found = shutil.which(shell)
    missing = f"{shell} cannot be run; choose another with `moorage settings set terminal.shell`"
    yield Finding("shell", "ok" if found else "problem", found or missing)


def _git(path: str) -> Finding:
    said = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
    version = tuple(map(int, re.findall(r"\d+", said)[:2]))
    for needed, use in _GIT_VERSIONS.items():
        if version < needed:
            return Finding("git", "warning", "upgrade it to {}.{} for {}".format(*needed, use))
    return Finding("git", "ok", path)


def _storage(home: Home) -> Finding:
    free = shutil.disk_usage(home.data).free
    for folder in (home.data, home.run):
        if folder.exists() and folder.stat().st_mode & 0o077:
            return Finding("storage", "problem", f"others can enter {folder}; `chmod 700` it")
    if not os.access(home.data, os.W_OK):
        return Finding("storage", "problem", f"{home.data} cannot be written; mend its owner")
    if free < LOW_DISK_BYTES:
        return Finding("storage", "warning", f"only {free >> 20} MB are free for {home.data}")
    return Finding("storage", "ok", f"{home.data}, with {free >> 30} GB free")


def _web_app() -> Finding:
    if (Path(moorage.__file__).parent / "hub/static/index.html").exists():
        return Finding("web app", "ok", "built")
    return Finding("web app", "problem", "it is not built; reinstall, or run scripts/build")


def _descriptors() -> Finding:
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if limit == resource.RLIM_INFINITY or limit >= ROOMY_TERMINALS * DESCRIPTORS_PER_TERMINAL:
        return Finding("open files", "ok", "the limit leaves room for hundreds of terminals")
    room = limit // DESCRIPTORS_PER_TERMINAL
    return Finding(
        "open files", "warning", f"enough for about {room} terminals; raise `ulimit -Hn`"
    )
