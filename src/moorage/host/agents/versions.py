"""Learns which flags an installed agent accepts, from its help."""

import asyncio
import contextlib
import shutil
import time
from pathlib import Path
from typing import NamedTuple

from moorage.agents import arguments
from moorage.agents.resume_record import AgentLaunch
from moorage.host.programs import run_program
from moorage.protocol.errors import MoorageError
from moorage.rpc.tasks import Tasks

MAX_KNOWN = 256
HELP_TIMEOUT_SECONDS = 60.0
MAX_HELP_BYTES = 1 << 20
KNOWN_SECONDS = 24 * 3600.0
# For a shim or npx, whose own file stays the same when the agent's version changes.
KNOWN_INDIRECTLY_SECONDS = 60.0
_SCRIPT_START = b"#!"


class _Program(NamedTuple):
    key: tuple[object, ...]
    known_seconds: float


class _Help(NamedTuple):
    flags: asyncio.Task[frozenset[str]]
    expires_at: float


class AcceptedFlags:
    def __init__(self, tasks: Tasks) -> None:
        self._tasks = tasks
        self._known: dict[tuple[object, ...], _Help] = {}

    async def of(
        self, command: arguments.AgentCommand, launch: AgentLaunch, wait_seconds: float
    ) -> frozenset[str]:
        """Empty if they are not known in time. The help is still read, for the next start."""
        with contextlib.suppress(TimeoutError, OSError):
            program = await asyncio.to_thread(_identify_program, command, launch)
            known = self._known.get(program.key)
            if known is None or known.expires_at < time.monotonic():
                reading = self._tasks.start(_read_help(command, launch))
                known = _Help(reading, time.monotonic() + program.known_seconds)
                self._known[program.key] = known
                if len(self._known) > MAX_KNOWN:
                    del self._known[next(iter(self._known))]
            if not known.flags.done():
                await asyncio.wait_for(asyncio.shield(known.flags), wait_seconds)
            if not (flags := known.flags.result()):
                self._known.pop(program.key, None)  # The failure may pass.
            return flags
        return frozenset()


def find_program(name: str, env: dict[str, str], cwd: str) -> str | None:
    """Where a command's first word leads. This reads the disk."""
    return shutil.which(str(Path(cwd, name)) if "/" in name else name, path=env.get("PATH"))


def _identify_program(command: arguments.AgentCommand, launch: AgentLaunch) -> _Program:
    found = find_program(command.program[-1], launch.env, launch.cwd)
    if found is not None and "shims" not in Path(found).parts:
        path = Path(found).resolve()
        with path.open("rb") as file:
            is_script = file.read(len(_SCRIPT_START)) == _SCRIPT_START
        # A user's script may run any version, and so may a version manager's one binary.
        if "node_modules" in path.parts or (not is_script and command.profile.name in str(path)):
            status = path.stat()
            return _Program((path, status.st_ctime_ns, status.st_size), KNOWN_SECONDS)
    changed_at = found and Path(found).stat().st_ctime_ns
    key = (command.program, found, changed_at, launch.cwd, launch.env.get("PATH"))
    return _Program(key, KNOWN_INDIRECTLY_SECONDS)


async def _read_help(command: arguments.AgentCommand, launch: AgentLaunch) -> frozenset[str]:
    try:
        output = await run_program(
            (*command.program, *command.profile.help_args),
            launch.cwd,
            # Without a tty, npx would install a package and not ask first.
            env=launch.env | {"npm_config_yes": "false", "NO_COLOR": "1"},
            timeout=HELP_TIMEOUT_SECONDS,
            limit=MAX_HELP_BYTES,
        )
    except MoorageError:
        return frozenset()
    text = (output.stdout + output.stderr).decode(errors="replace")
    return arguments.flags_in_help(text) if output.code == 0 else frozenset()
