"""Runs the user's `attention.command` for a notice.

The notice reaches the command only in environment variables, so the shell never parses its text.
"""

import asyncio
import contextlib
import os
import signal
from pathlib import Path
from subprocess import DEVNULL

from moorage.home import Home
from moorage.hub.settings.live import LiveSettings
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol.attention import AttentionSettings, Notice
from moorage.protocol.labels import label_of_halves
from moorage.rpc.daemon import Warnings

MAX_CONCURRENT = 4
MAX_QUEUED = 100

_WARNING_SUBJECT = "attention command"


class NoticeCommand:
    """A failure is shown as a warning, until the command succeeds or the settings change."""

    def __init__(
        self, home: Home, warnings: Warnings, settings: LiveSettings, terminals: TerminalCatalog
    ) -> None:
        self._home = home
        self._warnings = warnings
        self._terminals = terminals
        self._slots = asyncio.Semaphore(MAX_CONCURRENT)
        self._queued = 0
        settings.changed.connect(lambda: warnings.set(_WARNING_SUBJECT, None))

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
        self._warnings.set(_WARNING_SUBJECT, failure and f"attention.command {failure}")

    def _environment(self, notice: Notice) -> dict[str, str]:
        halves = self._terminals.halves(notice.terminal)
        fields = {
            "KIND": notice.kind,
            "TERMINAL": notice.terminal,
            "NAME": label_of_halves(halves),
            "TITLE": notice.title,
            "TEXT": notice.text or notice.reply or "",
            "REPLY": notice.reply or "",
            "REPLY_SOURCE": notice.reply_source or "",
        }
        own = {f"MOORAGE_NOTICE_{key}": value.replace("\0", "") for key, value in fields.items()}
        return dict(os.environ) | self._home.environment() | own


async def _run(command: str, env: dict[str, str], seconds: float) -> str | None:
    """Run the command for at most `seconds`. Returns what went wrong, or None."""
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
