"""One run of `ssh`, or of the command in its place: the handshake, an install, then the link."""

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
from moorage.hub.remote import launch
from moorage.protocol.errors import MoorageError
from moorage.protocol.frames import DATA_CHUNK_BYTES
from moorage.protocol.remote import HostSettings
from moorage.rpc.channel import decode

# Before the link runs. The time that the user takes to answer SSH does not count.
HANDSHAKE_SILENCE_SECONDS = 90.0
# Once the link runs.
SILENCE_SECONDS = 8.0
MAX_NOISE_BYTES = 4 << 20
KEPT_ERROR_BYTES = 8 << 10
EXIT_SECONDS = 2.0
_INSTALLER = Path(moorage.__file__).parent / "bridge/install.py"


class Refused(MoorageError):
    def __init__(self, diagnosis: launch.Diagnosis) -> None:
        super().__init__("unreachable", diagnosis.message)
        self.needs_user = diagnosis.needs_user


class _Event(Struct):
    step: str | None = None
    error: str | None = None
    platform: dict[str, object] | None = None
    ready: bool = False


class Session:
    def __init__(self, process: Process, target: str) -> None:
        assert process.stdin is not None
        assert process.stdout is not None
        assert process.stderr is not None
        self.writer, self.reader = process.stdin, process.stdout
        self._process = process
        self._target = target
        self._errors = b""
        self._reading_errors = asyncio.create_task(self._keep_errors(process.stderr))

    @classmethod
    @contextlib.asynccontextmanager
    async def start(
        cls, name: str, host: HostSettings, env: dict[str, str]
    ) -> AsyncIterator["Session"]:
        argv = launch.command(name, host)
        try:
            # With no tty of its own, SSH brings its questions to the askpass program.
            process = await asyncio.create_subprocess_exec(
                *argv, env=env, stdin=PIPE, stdout=PIPE, stderr=PIPE, start_new_session=True
            )
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise Refused(launch.Diagnosis(f"cannot run {argv[0]}: {cause}")) from None
        session = cls(process, argv[0] if host.command else host.ssh or name)
        try:
            yield session
        finally:
            session._end()

    async def shake_hands(
        self,
        host: HostSettings,
        owner: str,
        tell: Callable[[str], None],
        asking: Callable[[], bool],
    ) -> None:
        """Afterwards the far end is a bridge of this very release, and its host is running."""
        from moorage.hub.remote import parcel  # Slow to load, and most hubs have no other host.

        release, _ = await asyncio.to_thread(parcel.program)
        mark = f"moorage-{secrets.token_hex(8)} "
        request = {"mark": mark, "release": release, "folder": host.folder, "owner": owner}
        timing = {"silence_seconds": SILENCE_SECONDS}
        await self._send(launch.script(host, _INSTALLER.read_text(), {**request, **timing}))
        async with contextlib.AsyncExitStack() as sending:
            async for event in self._events(mark.encode(), asking):
                if event.error is not None:
                    raise Refused(launch.Diagnosis(event.error[:1000]))
                if event.ready:
                    return
                if event.step is not None:
                    tell(event.step[:200])
                if event.platform is not None:
                    await sending.aclose()
                    tell("Packing Moorage for that machine")
                    platform = decode(json.dumps(event.platform).encode(), parcel.Platform)
                    name, libraries = await asyncio.to_thread(parcel.libraries, platform)
                    program = parcel.program()[1]
                    sizes = {"libraries_bytes": len(libraries), "program_bytes": len(program)}
                    header = json.dumps({"libraries": name, **sizes}).encode() + b"\n"
                    # Apart, so that its progress, or why it gave up, is read meanwhile.
                    task = asyncio.create_task(self._send(header + libraries + program))
                    sending.callback(task.cancel)

    async def why_it_ended(self) -> Refused:
        await asyncio.wait([self._reading_errors], timeout=EXIT_SECONDS)
        return Refused(launch.diagnose(self._target, self._errors.decode(errors="replace")))

    async def _events(self, mark: bytes, asking: Callable[[], bool]) -> AsyncIterator[_Event]:
        """Lines without the mark are banners, or the noise of a shell's start-up files."""
        room, asked = MAX_NOISE_BYTES, False
        while room > 0:
            try:
                async with asyncio.timeout(HANDSHAKE_SILENCE_SECONDS):
                    line = await self.reader.readline()
            except TimeoutError:
                if not (asked or asking()):
                    raise Refused(launch.Diagnosis(f"{self._target} does not answer")) from None
                asked = asking()  # An answer that came just now earns one more round.
                continue
            except ValueError:  # An endless line, of which the reader has dropped a buffer's worth.
                room -= DATA_CHUNK_BYTES
                continue
            if not line:
                raise await self.why_it_ended()
            room -= len(line)
            if line.startswith(mark):
                yield decode(line.removeprefix(mark), _Event)
        raise Refused(launch.Diagnosis(f"{self._target} prints without end as you log in"))

    async def _send(self, data: bytes) -> None:
        # If the far end has gone, its last words say why. uvloop then raises RuntimeError.
        with contextlib.suppress(OSError, RuntimeError):
            self.writer.write(data)
            await self.writer.drain()

    async def _keep_errors(self, errors: asyncio.StreamReader) -> None:
        while data := await errors.read(KEPT_ERROR_BYTES):
            self._errors = (self._errors + data)[-KEPT_ERROR_BYTES:]

    def _end(self) -> None:
        self._reading_errors.cancel()
        self.writer.close()
        if self._process.returncode is None:
            # SIGTERM would wait in a process that is stopped.
            with contextlib.suppress(OSError):
                os.killpg(self._process.pid, signal.SIGKILL)
