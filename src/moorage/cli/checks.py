"""The checks of `moorage doctor`. A result that is not `ok` says what to do about it."""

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
from moorage.agents import profiles
from moorage.cli.agent_checks import installed_agents
from moorage.client import Client, MoorageError
from moorage.home import Home
from moorage.home.remote import is_remote
from moorage.protocol import LOCAL
from moorage.protocol.profiles import ProfileSettings
from moorage.protocol.settings import Settings
from moorage.protocol.system import GetStatus

ANSWER_SECONDS = 10
LOW_DISK_BYTES = 1 << 30
WANTED_TERMINALS = 200
DESCRIPTORS_PER_TERMINAL = 5
_PROGRAMS = {
    "git": "worktrees, branches and diffs",
    "ssh": "other machines",
    "gh": "pull requests and their checks",
}
_GIT_VERSIONS = {(2, 31): _PROGRAMS["git"], (2, 38): "merging a worktree"}


class CheckResult(Struct, frozen=True):
    check: str
    level: Literal["ok", "warning", "problem"]
    detail: str


def run_checks(home: Home) -> Iterator[CheckResult]:
    system = f"Python {platform.python_version()} on {platform.system()} {platform.machine()}"
    yield CheckResult("version", "ok", f"Moorage {moorage.__version__}, {system}")
    try:
        with Client(home) as client:
            yield from _check_processes(client)
            if not is_remote(home):
                yield from _check_settings(client)
    except MoorageError as error:
        yield CheckResult("processes", "problem", error.message)
    if home.data.is_dir():
        yield _check_storage(home)
    if not is_remote(home):
        yield _check_web_app()
    yield _check_open_files()
    for program, use in _PROGRAMS.items():
        found = shutil.which(program)
        if found and program == "git":
            yield _check_git(found)
        else:
            yield CheckResult(
                program, "ok" if found else "warning", found or f"install it for {use}"
            )


def _check_processes(client: Client) -> Iterator[CheckResult]:
    status = client.call(GetStatus(), timeout=ANSWER_SECONDS)
    if status.version == moorage.__version__:
        yield CheckResult("processes", "ok", "the hub answers")
    else:
        detail = f"version {status.version} still runs; `moorage restart` upgrades it"
        yield CheckResult("processes", "warning", detail)
    for host in status.hosts:
        check, detail = f"host {host.location}", host.detail or host.state
        if host.state == "connected":
            yield CheckResult(check, "ok", "connected")
        else:
            yield CheckResult(check, "problem" if host.location == LOCAL else "warning", detail)
        yield from (CheckResult(check, "warning", warning) for warning in host.warnings)
    # Skip the warnings that name the settings file, since `_check_settings` reports its error.
    settings_path = str(client.home.config)
    yield from (CheckResult("hub", "warning", w) for w in status.warnings if settings_path not in w)


def _check_settings(client: Client) -> Iterator[CheckResult]:
    state = client.settings()
    yield CheckResult("settings", "problem" if state.error else "ok", state.error or state.path)
    shell = state.values["terminal"]["shell"] or os.environ.get("SHELL") or "/bin/sh"
    found = shutil.which(shell)
    missing = f"{shell} cannot be run; choose another with `moorage settings set terminal.shell`"
    yield CheckResult("shell", "ok" if found else "problem", found or missing)
    in_force = profiles.in_force(Settings(state.values).tables(ProfileSettings))
    for agent in installed_agents(in_force.values()):
        detail = "; ".join([agent.description, *agent.shortfalls])
        yield CheckResult(f"agent {agent.name}", "warning" if agent.shortfalls else "ok", detail)


def _check_git(path: str) -> CheckResult:
    output = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
    version = tuple(map(int, re.findall(r"\d+", output)[:2]))
    for needed, use in _GIT_VERSIONS.items():
        if version < needed:
            return CheckResult("git", "warning", "upgrade it to {}.{} for {}".format(*needed, use))
    return CheckResult("git", "ok", path)


def _check_storage(home: Home) -> CheckResult:
    free = shutil.disk_usage(home.data).free
    for folder in (home.data, home.run):
        if folder.exists() and folder.stat().st_mode & 0o077:
            return CheckResult("storage", "problem", f"others can enter {folder}; `chmod 700` it")
    if not os.access(home.data, os.W_OK):
        return CheckResult("storage", "problem", f"{home.data} cannot be written; mend its owner")
    if free < LOW_DISK_BYTES:
        return CheckResult("storage", "warning", f"only {free >> 20} MB are free for {home.data}")
    return CheckResult("storage", "ok", f"{home.data}, with {free >> 30} GB free")


def _check_web_app() -> CheckResult:
    if (Path(moorage.__file__).parent / "hub/static/index.html").exists():
        return CheckResult("web app", "ok", "built")
    return CheckResult("web app", "problem", "it is not built; reinstall, or run scripts/build")


def _check_open_files() -> CheckResult:
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    if limit == resource.RLIM_INFINITY or limit >= WANTED_TERMINALS * DESCRIPTORS_PER_TERMINAL:
        return CheckResult("open files", "ok", "the limit leaves room for hundreds of terminals")
    room = limit // DESCRIPTORS_PER_TERMINAL
    return CheckResult(
        "open files", "warning", f"enough for about {room} terminals; raise `ulimit -Hn`"
    )
