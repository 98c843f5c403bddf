"""The one source of the environment for all that the host starts or looks up.

The host's own environment is that of whoever first started Moorage, so only its session variables
are used, until `moorage up` sends newer ones. The rest comes from the user's login shell.
"""

import asyncio
import contextlib
import math
import os
import shutil
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec

from moorage.host.environment import base_environment, clean_environment, login_shell, startup_files
from moorage.host.preferences import Preferences
from moorage.host.shell.login import LoginResult, read_login
from moorage.host.terminal.storage.blob_stores import BlobStore
from moorage.protocol.environment import (
    SERVICE_VARIABLES,
    EnvironmentSettings,
    GetEnvironment,
    SetLoginSession,
    session_variables,
)
from moorage.protocol.settings import TerminalSettings
from moorage.rpc.channel import Channel
from moorage.rpc.daemon import Warnings
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

# How long a start waits for a new reading, when nothing is known to have changed since the last.
REFRESH_WAIT_SECONDS = 0.25

_SESSION = "session.1"


class _HostParts(NamedTuple):
    preferences: Preferences
    memory: BlobStore  # Survives a restart, and never reaches the disk.
    warnings: Warnings
    tasks: Tasks


class UserEnvironment:
    """Until `start`, as outside a host, it gives this process's own environment."""

    def __init__(self) -> None:
        self._host: _HostParts | None = None
        self._session = session_variables(os.environ)
        self._login = LoginResult({})
        self._read_from: object = None
        self._read_at = -math.inf
        self._reading: asyncio.Task[None] | None = None

    def start(
        self, preferences: Preferences, memory: BlobStore, warnings: Warnings, tasks: Tasks
    ) -> None:
        self._host = _HostParts(preferences, memory, warnings, tasks)
        if _SESSION in memory.names():
            self._session = msgspec.json.decode(memory.read(_SESSION))
        tasks.start(self.current())

    def register(self, router: Router) -> None:
        async def set_session(call: SetLoginSession, _: Channel) -> None:
            # A login without a display must not keep an earlier one's. An agent is worth keeping.
            ended = SERVICE_VARIABLES - {"SSH_AUTH_SOCK", "SSH_AGENT_PID", "XDG_RUNTIME_DIR"}
            self.update_session(call.variables, without=ended)

        async def get(_call: GetEnvironment, _: Channel) -> dict[str, str]:
            return await self.current()

        router.add(SetLoginSession, set_session)
        router.add(GetEnvironment, get)

    def update_session(
        self, variables: Mapping[str, str], without: frozenset[str] = frozenset()
    ) -> None:
        kept = {name: value for name, value in self._session.items() if name not in without}
        if (session := kept | dict(variables)) != self._session and self._host:
            self._session = session
            self._host.memory.put(_SESSION, msgspec.json.encode(session))
            self._host.tasks.start(self.current())

    def for_shell(self) -> dict[str, str]:
        """What a login shell starts from. It adds the rest itself, from its start-up files."""
        return base_environment(self._session)

    async def current(self, *, refresh: bool = True) -> dict[str, str]:
        """The environment that a new login shell would have now.

        This waits for the shell only if the start-up files or the session have changed. Without
        `refresh`, which is for frequent background work, age alone starts no shell.
        """
        if (host := self._host) is None:
            return clean_environment(os.environ)
        if self._reading and self._inputs(host) != self._read_from:
            await asyncio.wait([self._reading])  # It may have begun before the change.
        changed = self._inputs(host) != self._read_from
        max_age = host.preferences.settings.section(EnvironmentSettings).refresh_seconds
        if changed or (refresh and time.monotonic() - self._read_at > max_age):
            if self._reading is None or self._reading.done():
                self._reading = host.tasks.start(self._read(host))
            await asyncio.wait([self._reading], timeout=None if changed else REFRESH_WAIT_SECONDS)
        # With no word from the shell, the host's own PATH finds more programs than the system's.
        fallback = {} if self._login.env else {"PATH": os.environ.get("PATH", os.defpath)}
        env = clean_environment(self._login.env or self.for_shell() | fallback)
        env.pop("PWD", None)
        return env

    async def which(self, program: str, search_path: str | None = None) -> str | None:
        """Find a program on `search_path`, or else on the user's PATH."""
        search_path = search_path or (await self.current())["PATH"]
        return await asyncio.to_thread(shutil.which, program, os.X_OK, search_path)

    async def shell_is_taken_over(self) -> bool:
        """True if a new shell never gets to a prompt of its own, as after `exec tmux`."""
        await self.current(refresh=False)
        return self._login.taken_over

    def _shell(self, host: _HostParts) -> str:
        return login_shell(host.preferences.settings.section(TerminalSettings).shell, self._session)

    def _inputs(self, host: _HostParts) -> object:
        """All that a reading is known to depend on."""
        stamps = []
        home = self._session.get("HOME") or str(Path.home())
        for path in startup_files(self._session | self._login.env | {"HOME": home}):
            with contextlib.suppress(OSError):
                found = os.stat(path)  # noqa: PTH116 - Faster, and each git command comes here.
                stamps.append((found.st_ino, found.st_size, found.st_mtime_ns))
        seconds = host.preferences.settings.section(EnvironmentSettings).timeout_seconds
        return self._shell(host), seconds, self._session, stamps

    async def _read(self, host: _HostParts) -> None:
        inputs, shell = self._inputs(host), self._shell(host)
        seconds = host.preferences.settings.section(EnvironmentSettings).timeout_seconds
        login = await read_login(shell, self.for_shell(), seconds)
        # A shell that is slow for once must not cost the environment that it gave before.
        if not login.problem or inputs != self._read_from or self._login.problem:
            self._login = login
        self._read_from, self._read_at = inputs, time.monotonic()
        warning = f"Commands and git may lack variables of your shell {shell}: {login.problem}"
        host.warnings.set("environment", warning if self._login.problem else None)


# One for the process, like the `os.environ` that it stands in for.
user_environment = UserEnvironment()
