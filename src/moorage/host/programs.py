"""Runs a program without a terminal, with a time limit and a limit on its output."""

import asyncio
import contextlib
import os
import signal
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from moorage.host.file_names import shown_name
from moorage.host.processes import end_process_tree
from moorage.host.user_environment import user_environment
from moorage.protocol.errors import MoorageError

DEFAULT_TIMEOUT_SECONDS = 30.0
DEFAULT_LIMIT_BYTES = 32 << 20
MAX_STDERR_BYTES = 16 << 10
MAX_ERROR_SUMMARY_CHARS = 500
# The wait between SIGTERM and SIGKILL. Git uses it to remove its lock files.
KILL_AFTER_SECONDS = 2.0
# The wait for the last output. A git hook may leave a process that never closes the pipes.
PIPES_AFTER_EXIT_SECONDS = 2.0
# The limit on searching the PATH for git. After it, the shell searches instead.
FIND_GIT_SECONDS = 2.0

# The event loop blocks while a child starts, and changing to a folder on a lost network drive can
# hang for ever. So the child starts as a shell, which changes folder under the time limit.
_NOT_STARTED = 125
_ENTER_AND_RUN = f"""
fail() {{ printf "$1" >&2; exit {_NOT_STARTED}; }}
[ -d "$0" ] || fail "no folder"
CDPATH= cd -P -- "$0" 2>/dev/null || fail "no entry"
command -v "$1" >/dev/null || fail "no program"
exec "$@"
"""

# Runs a program beside a watcher of the host's pipe, which closes even if the host is killed.
_END_WITH_HOST = """
exec 3<&0 </dev/null 2>&1
( { read -r _ <&3; kill -s KILL 0; } >/dev/null 2>&1 & )
exec "$@" 3<&-
"""

# If inherited, these variables would point git at another repository.
_REPOSITORY_VARIABLES = frozenset({
    "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_CONFIG_COUNT",
    "GIT_CONFIG_PARAMETERS", "GIT_DIFF_OPTS", "GIT_DIR", "GIT_EXTERNAL_DIFF", "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE", "GIT_ICASE_PATHSPECS", "GIT_INDEX_FILE", "GIT_LITERAL_PATHSPECS",
    "GIT_NAMESPACE", "GIT_NOGLOB_PATHSPECS", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX",
    "GIT_SHALLOW_FILE", "GIT_WORK_TREE",
})  # fmt: skip
_NONINTERACTIVE_ENV = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_EDITOR": "true",
    "GIT_PAGER": "cat",
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "LANGUAGE": "en",
    "NO_COLOR": "1",
    "TERM": "dumb",
}


class ProgramOutput(NamedTuple):
    code: int
    stdout: bytes
    stderr: bytes
    truncated: bool = False  # The program printed more than the limit, and was stopped.

    @property
    def text(self) -> str:
        """Standard output without its last newline, as text that is safe to put in a message."""
        return shown_name(self.stdout).removesuffix("\n")

    @property
    def fields(self) -> list[bytes]:
        """The NUL-terminated records of standard output. An unfinished last record is left out."""
        return self.stdout.split(b"\0")[:-1]

    @property
    def error_summary(self) -> str:
        """The program's error message in one line, without git's prefixes and hints."""
        lines = shown_name(self.stderr.strip() or self.stdout).splitlines()
        messages = (line.removeprefix("fatal: ").removeprefix("error: ").strip() for line in lines)
        whole = " ".join(line for line in messages if line and not line.startswith("hint:"))
        if len(whole) > MAX_ERROR_SUMMARY_CHARS:
            return "…" + whole[-MAX_ERROR_SUMMARY_CHARS:]
        return whole or f"it exited with status {self.code}"


class _OutputCollector(asyncio.SubprocessProtocol):
    def __init__(self, limit: int) -> None:
        self.stdout, self.stderr = bytearray(), bytearray()
        self.exited, self.drained = asyncio.Event(), asyncio.Event()
        self.exited_or_full = asyncio.Event()
        self._limit = limit
        self._open = {1, 2}

    @property
    def full(self) -> bool:
        return len(self.stdout) > self._limit

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        if fd == 2:
            self.stderr += data
            del self.stderr[:-MAX_STDERR_BYTES]
        elif not self.full:
            self.stdout += data
        if self.full:
            self.exited_or_full.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._open.discard(fd)
        if not self._open:
            self.drained.set()

    def process_exited(self) -> None:
        self.exited.set()
        self.exited_or_full.set()


class _OutputForwarder(_OutputCollector):
    def __init__(self, receive: Callable[[bytes], object]) -> None:
        super().__init__(0)
        self._receive = receive

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert isinstance(data, bytes)
        self._receive(data)


async def run_program(
    argv: Sequence[str],
    cwd: str | Path,
    *,
    stdin: bytes | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = DEFAULT_TIMEOUT_SECONDS,
    limit: int = DEFAULT_LIMIT_BYTES,
) -> ProgramOutput:
    """Run `argv` in `cwd` until it exits. Cancelling ends the program and its children.

    `env` is added to the user's environment. Raises `not_found` if the program or the folder is
    missing, and `timeout` if the program runs too long.
    """
    collector, name = _OutputCollector(limit), " ".join(argv[:2])
    transport = await _spawn(collector, argv, cwd, env or {}, piped=stdin is not None)
    try:
        if stdin is not None:
            _write_stdin(transport, stdin)
        async with asyncio.timeout(timeout):
            await collector.exited_or_full.wait()
        if not collector.full:
            await _wait(collector.drained, PIPES_AFTER_EXIT_SECONDS)
    except TimeoutError:
        raise MoorageError("timeout", f"{name} took more than {timeout:g} s in {cwd}") from None
    finally:
        await _stop(transport, collector)
    code = 0 if collector.full else transport.get_returncode() or 0
    if code:
        _raise_if_not_started(code, bytes(collector.stderr), argv[0], cwd)
    return ProgramOutput(
        code, bytes(collector.stdout[:limit]), bytes(collector.stderr), collector.full
    )


async def stream_program(
    argv: Sequence[str],
    cwd: str | Path,
    receive: Callable[[bytes], object],
    *,
    env: Mapping[str, str],
    timeout: float,
) -> int | None:
    """Run `argv`, and pass on both its outputs as they come. Returns None if it runs too long.

    Whatever it started is ended with it, and also if the host is killed.
    """
    forwarder, code = _OutputForwarder(receive), None
    watched = ("/bin/sh", "-c", _END_WITH_HOST, "sh", *argv)
    transport = await _spawn(forwarder, watched, cwd, env, piped=True)
    try:
        await _wait(forwarder.exited, timeout)
        code = transport.get_returncode()
        if code is not None:
            await _wait(forwarder.drained, PIPES_AFTER_EXIT_SECONDS)
    finally:
        with contextlib.closing(transport):
            await end_process_tree(transport.get_pid(), (), KILL_AFTER_SECONDS, ())
    return 128 - code if code and code < 0 else code


async def _spawn(
    collector: _OutputCollector,
    argv: Sequence[str],
    cwd: str | Path,
    env: Mapping[str, str],
    *,
    piped: bool,
) -> asyncio.SubprocessTransport:
    if any("\0" in part for part in (*argv, str(cwd))):
        raise MoorageError("invalid", "a name or a path cannot hold a NUL character")
    users = await user_environment.current(refresh=False)
    inherited = {k: v for k, v in users.items() if k not in _REPOSITORY_VARIABLES}
    variables = inherited | _NONINTERACTIVE_ENV | dict(env)
    command = await _command_in(cwd, argv, variables["PATH"])
    try:
        transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: collector,
            *command,
            env=variables,
            stdin=asyncio.subprocess.PIPE if piped else asyncio.subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError as error:
        raise MoorageError("failed", f"cannot run {argv[0]} in {cwd}: {error.strerror}") from None
    return transport


async def _command_in(cwd: str | Path, argv: Sequence[str], search_path: str) -> Sequence[str]:
    """The command that runs `argv` in `cwd`. Git gets `-C`, which saves a shell for each run."""
    if argv[0] == "git" and Path(cwd).is_absolute():
        with contextlib.suppress(TimeoutError):  # The PATH may lead to a lost drive.
            async with asyncio.timeout(FIND_GIT_SECONDS):
                if git := await user_environment.which("git", search_path):
                    return (git, "-C", str(cwd), *argv[1:])
    return ("/bin/sh", "-c", _ENTER_AND_RUN, str(cwd), *argv)


def _raise_if_not_started(code: int, stderr: bytes, program: str, cwd: str | Path) -> None:
    reason = stderr if code == _NOT_STARTED else b""
    if program == "git" and code == 128 and stderr.startswith(b"fatal: cannot change to '"):
        reason = b"no entry" if stderr.endswith(b"Permission denied\n") else b"no folder"
    if reason.endswith(b"no folder"):
        raise MoorageError("not_found", f"there is no folder {cwd}")
    if reason.endswith(b"no entry"):
        raise MoorageError("failed", f"cannot run {program} in {cwd}: Permission denied")
    if reason.endswith(b"no program"):
        raise MoorageError("not_found", f"{program} is not on the PATH; install it")


def _write_stdin(transport: asyncio.SubprocessTransport, data: bytes) -> None:
    pipe: asyncio.WriteTransport = transport.get_pipe_transport(0)  # type: ignore[assignment]
    if not pipe.is_closing():
        pipe.write(data)
        pipe.close()


async def _stop(transport: asyncio.SubprocessTransport, collector: _OutputCollector) -> None:
    try:
        for number in (signal.SIGTERM, signal.SIGKILL):
            if not collector.exited.is_set():
                with contextlib.suppress(OSError):
                    os.killpg(transport.get_pid(), number)
                await _wait(collector.exited, KILL_AFTER_SECONDS)
    finally:
        transport.close()


async def _wait(event: asyncio.Event, seconds: float) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
