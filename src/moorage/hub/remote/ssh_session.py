"""One run of `ssh`, or of the command that replaces it: the handshake and the install.

After the handshake, the process's stdin and stdout carry the link.
"""

import asyncio
import contextlib
import json
import os
import secrets
import signal
from asyncio.subprocess import PIPE, Process
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from msgspec import Struct

import moorage
from moorage.hub.remote import ssh_command
from moorage.protocol.errors import MoorageError
from moorage.protocol.frames import DATA_CHUNK_BYTES
from moorage.protocol.remote import HostSettings
from moorage.rpc.channel import decode

# The longest silence during the handshake. Time that the user takes to answer SSH does not count.
HANDSHAKE_SILENCE_SECONDS = 90.0
# The longest silence on a running link.
SILENCE_SECONDS = 8.0
MAX_NOISE_BYTES = 4 << 20
STDERR_TAIL_BYTES = 8 << 10
EXIT_SECONDS = 2.0
_INSTALLER = Path(moorage.__file__).parent / "bridge/install.py"


class ConnectError(MoorageError):
    """Connecting to a remote machine failed. `needs_user` is as in `Diagnosis`."""

    def __init__(self, diagnosis: ssh_command.Diagnosis) -> None:
        super().__init__("unreachable", diagnosis.message)
        self.needs_user = diagnosis.needs_user


class _InstallerEvent(Struct):
    """One line of JSON from `bridge/install.py`, which runs on the remote machine."""

    step: str | None = None
    error: str | None = None
    platform: dict[str, object] | None = None
    ready: bool = False


class SshSession:
    def __init__(self, process: Process, target: str) -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        assert process.stderr is not None
        self.writer, self.reader = process.stdin, process.stdout
        self._process = process
        self._target = target
        self._stderr_tail = b""
        self._reading_stderr = asyncio.create_task(self._read_stderr(process.stderr))

    @classmethod
    @contextlib.asynccontextmanager
    async def start(
        cls, name: str, host: HostSettings, env: dict[str, str]
    ) -> AsyncIterator["SshSession"]:
        argv = ssh_command.command(name, host)
        try:
            # In a new session SSH has no tty, so it asks its questions through the askpass program.
            process = await asyncio.create_subprocess_exec(
                *argv, env=env, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise ConnectError(ssh_command.Diagnosis(f"cannot run {argv[0]}: {cause}")) from None
        session = cls(process, argv[0] if host.command else host.ssh or name)
        try:
            yield session
        finally:
            session._kill()

    async def handshake(
        self,
        host: HostSettings,
        owner: str,
        report_step: Callable[[str], None],
        question_is_open: Callable[[], bool],
    ) -> None:
        """Install this release on the machine if it is missing, and start its bridge and host."""
        # Imported late, because it is slow to load and most hubs have no remote host.
        from moorage.hub.remote import install_bundle

        release, _ = await asyncio.to_thread(install_bundle.program)
        mark = f"moorage-{secrets.token_hex(8)} "
        request = {"mark": mark, "release": release, "folder": host.folder, "owner": owner}
        timing = {"silence_seconds": SILENCE_SECONDS}
        await self._send(ssh_command.script(host, _INSTALLER.read_text(), {**request, **timing}))
        async with contextlib.AsyncExitStack() as sending:
            async for event in self._events(mark.encode(), question_is_open):
                if event.error is not None:
                    raise ConnectError(ssh_command.Diagnosis(event.error[:1000]))
                if event.ready:
                    return
                if event.step is not None:
                    report_step(event.step[:200])
                if event.platform is not None:
                    await sending.aclose()
                    report_step("Packing Moorage for that machine")
                    platform = decode(json.dumps(event.platform).encode(), install_bundle.Platform)
                    name, libraries = await asyncio.to_thread(install_bundle.libraries, platform)
                    program = install_bundle.program()[1]
                    sizes = {"libraries_bytes": len(libraries), "program_bytes": len(program)}
                    header = json.dumps({"libraries": name, **sizes}).encode() + b"\n"
                    # Send in a task, so that the installer's progress and errors are read
                    # meanwhile.
                    task = asyncio.create_task(self._send(header + libraries + program))
                    sending.callback(task.cancel)

    async def _diagnose_exit(self) -> ConnectError:
        await asyncio.wait([self._reading_stderr], timeout=EXIT_SECONDS)
        return ConnectError(
            ssh_command.diagnose(self._target, self._stderr_tail.decode(errors="replace"))
        )

    async def _events(
        self, mark: bytes, question_is_open: Callable[[], bool]
    ) -> AsyncIterator[_InstallerEvent]:
        """The installer's events. Lines without `mark` are login noise, such as banners."""
        remaining, was_open = MAX_NOISE_BYTES, False
        while remaining > 0:
            try:
                async with asyncio.timeout(HANDSHAKE_SILENCE_SECONDS):
                    line = await self.reader.readline()
            except TimeoutError:
                if not (was_open or question_is_open()):
                    raise ConnectError(
                        ssh_command.Diagnosis(f"{self._target} does not answer")
                    ) from None
                # A question that was just answered allows one more wait.
                was_open = question_is_open()
                continue
            except ValueError:  # The line is too long, and the reader has dropped one buffer of it.
                remaining -= DATA_CHUNK_BYTES
                continue
            if not line:
                raise await self._diagnose_exit()
            remaining -= len(line)
            if line.startswith(mark):
                yield decode(line.removeprefix(mark), _InstallerEvent)
        raise ConnectError(
            ssh_command.Diagnosis(f"{self._target} prints without end as you log in")
        )

    async def _send(self, data: bytes) -> None:
        # If the process has ended, its stderr explains why. uvloop raises RuntimeError in that
        # case.
        with contextlib.suppress(OSError, RuntimeError):
            self.writer.write(data)
            await self.writer.drain()

    async def _read_stderr(self, errors: asyncio.StreamReader) -> None:
        while data := await errors.read(STDERR_TAIL_BYTES):
            self._stderr_tail = (self._stderr_tail + data)[-STDERR_TAIL_BYTES:]

    def _kill(self) -> None:
        self._reading_stderr.cancel()
        self.writer.close()
        if self._process.returncode is None:
            # A stopped process would not act on SIGTERM.
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
