"""Runs the user's login shell without a terminal, to read the environment that it sets up."""

import asyncio
import contextlib
import os
import shlex
import signal
import tempfile
from collections.abc import Mapping
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import NamedTuple

from moorage.host.shell.launch import integrated

MAX_REPORT_BYTES = 8 << 20
# The time for a second try, with a shell that is not interactive.
FALLBACK_SECONDS = 3.0

# Reports go through a named pipe: start-up files may print anything or close any descriptor, and
# a file would put secrets on the disk. A report is its variables, and then a field with no "=".
_REPORT = """{ /usr/bin/env -0; printf '%s\\0' "$1"; } >"${0%/*}/pipe"\n"""


class LoginResult(NamedTuple):
    env: dict[str, str]
    # True if the start-up files end the shell, or replace it with a program such as tmux.
    taken_over: bool = False
    problem: str | None = None


async def read_login(shell: str, base: Mapping[str, str], seconds: float) -> LoginResult:
    """Start `shell` from the environment `base`. The result's `env` is empty if nothing worked."""
    problem = None
    try:
        # Version managers set themselves up only in an interactive shell. The C shells take -l
        # only alone, and then read the command from their input.
        flags = ["-l"] if shell.endswith("csh") else ["-l", "-i", "-c"]
        reports, timed_out = await _run(shell, flags, base, seconds)
        if timed_out:
            problem = f"its start-up files took more than {seconds:g} s"
        if "done" in reports:
            return LoginResult(reports["done"])
        if "leaving" in reports and not timed_out:
            return LoginResult(reports["leaving"], taken_over=True)
        reports |= (await _run(shell, ["-l", "-c"], base, min(seconds, FALLBACK_SECONDS)))[0]
    except (OSError, ValueError) as error:
        return LoginResult({}, problem=getattr(error, "strerror", None) or str(error))
    env = reports.get("done") or reports.get("leaving") or {}
    return LoginResult(env, not timed_out, problem or (None if env else "it ended too early"))


def parse_reports(data: bytes) -> dict[str, dict[str, str]]:
    """The last whole report of each kind. Variables that are not UTF-8 cannot be passed on."""
    reports: dict[str, dict[str, str]] = {}
    env: dict[str, str] = {}
    for field in data.split(b"\0")[:-1]:
        with contextlib.suppress(UnicodeDecodeError):
            name, is_variable, value = field.decode().partition("=")
            if is_variable:
                env[name] = value
            else:
                reports[name], env = env, {}
    return reports


async def _run(
    shell: str, flags: list[str], base: Mapping[str, str], seconds: float
) -> tuple[dict[str, dict[str, str]], bool]:
    """The shell's reports, and whether it ran out of time."""
    loop, data = asyncio.get_running_loop(), bytearray()
    with tempfile.TemporaryDirectory(prefix="moorage-") as folder, contextlib.ExitStack() as stack:
        script = Path(folder, "report")
        script.write_text(_REPORT)
        os.mkfifo(Path(folder, "pipe"), 0o600)
        pipe = os.open(Path(folder, "pipe"), os.O_RDWR | os.O_NONBLOCK)
        stack.callback(os.close, pipe)

        def receive() -> None:
            with contextlib.suppress(BlockingIOError):
                while chunk := os.read(pipe, 1 << 16):
                    data.extend(chunk[: MAX_REPORT_BYTES - len(data)])

        loop.add_reader(pipe, receive)
        stack.callback(loop.remove_reader, pipe)
        command = shlex.join(["/bin/sh", str(script), "done"])
        argv, env = [shell, *(flag for flag in flags if flag != "-c")], dict(base)
        if "-i" in flags and Path(shell).name != "fish" and (launch := integrated(argv, env)):
            argv, env = launch[0], env | launch[1] | {"MOORAGE_REPORT": str(script)}
        if "-c" in flags:
            argv += ["-c", command]
        # If a start-up file replaces the shell with another, that one reads the command as input.
        # The lines before it are for start-up files that ask questions.
        ended = await _run_to_end(argv, env, "#\n" * 20 + f" {command}\n", seconds)
        receive()
    return parse_reports(bytes(data)), not ended


async def _run_to_end(argv: list[str], env: dict[str, str], text: str, seconds: float) -> bool:
    process = await asyncio.create_subprocess_exec(
        *argv,
        env=env,
        cwd=env["HOME"] if os.path.isdir(env["HOME"]) else "/",  # noqa: PTH112
        stdin=PIPE,
        stdout=DEVNULL,
        stderr=DEVNULL,
        start_new_session=True,
    )
    try:
        async with asyncio.timeout(seconds):
            # uvloop raises this if the shell has ended already, and closed its input.
            with contextlib.suppress(RuntimeError):
                await process.communicate(os.fsencode(text))
            await process.wait()
    except TimeoutError:
        return False
    finally:
        if process.returncode is None:
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
    return True
