"""Running the user's own command for a notice. Its text reaches the command only as variables."""

import asyncio
import contextlib
import os
import signal
from pathlib import Path
from subprocess import DEVNULL

from moorage.hub.core import Hub
from moorage.protocol.attention import AttentionSettings, Notice

AT_ONCE = 4
MAX_QUEUED = 100

_SUBJECT = "attention command"


class NoticeCommand:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._slots = asyncio.Semaphore(AT_ONCE)
        self._queued = 0
        hub.settings.changed.connect(lambda: hub.warnings.set(_SUBJECT, None))

    async def run(self, notice: Notice, settings: AttentionSettings) -> None:
        failure: str | None = f"was left out: {MAX_QUEUED} notices are waiting for it"
        if self._queued < MAX_QUEUED:
            self._queued += 1
            env = self._environment(notice)
            try:
                async with self._slots:
                    failure = await _run(settings.command, env, settings.command_seconds)
            finally:
                self._queued -= 1
        self._hub.warnings.set(_SUBJECT, failure and f"attention.command {failure}")

    def _environment(self, notice: Notice) -> dict[str, str]:
        halves = self._hub.terminals.halves(notice.terminal)
        agent = halves.observed and halves.observed.agent
        fields = {
            "KIND": notice.kind,
            "TERMINAL": notice.terminal,
            "NAME": halves.authored.name or (agent.name if agent else notice.terminal[:8]),
            "TITLE": notice.title,
            "TEXT": notice.text,
        }
        own = {f"MOORAGE_NOTICE_{key}": value.replace("\0", "") for key, value in fields.items()}
        return dict(os.environ) | self._hub.home.environment() | own


async def _run(command: str, env: dict[str, str], seconds: float) -> str | None:
    """What went wrong, if anything."""
    try:
        process = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", command),
            env=env,
            cwd=Path.home(),
            stdin=DEVNULL,
            stdout=DEVNULL,
            stderr=DEVNULL,
            start_new_session=True,
        )
    except (OSError, ValueError) as error:
        return f"cannot start: {error}"
    try:
        code = await asyncio.wait_for(process.wait(), seconds)
    except TimeoutError:
        return f"was ended after {seconds:g} s"
    finally:
        if process.returncode is None:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
    return f"exited with {code}; try it in a shell" if code else None
