"""One remote machine: the SSH connection to it, and the calls that its terminals make."""

import asyncio
import contextlib
import logging
import weakref
from collections.abc import AsyncIterator
from typing import Any

from moorage.hub.remote import trust
from moorage.hub.remote.ssh_questions import SshQuestions
from moorage.hub.remote.ssh_session import SILENCE_SECONDS, ConnectError, SshSession
from moorage.protocol.calls import Call
from moorage.protocol.errors import NOT_RETRYING, MoorageError
from moorage.protocol.remote import HostSettings
from moorage.rpc.callee import Callee, Serve, internal_error
from moorage.rpc.caller import Caller
from moorage.rpc.channel import Channel
from moorage.rpc.link import Link, Port
from moorage.rpc.memory import return_free_memory
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks

QUIT_SECONDS = 30.0

log = logging.getLogger(__name__)


class RemoteMachine:
    """Owns the SSH session, and the multiplexed `Link` that runs over it."""

    def __init__(
        self,
        name: str,
        host: HostSettings,
        hub_id: str,
        questions: SshQuestions,
        serve: Serve,
        tasks: Tasks,
    ) -> None:
        self.name = name
        self.host = host
        # Emits a line of text for each step of connecting.
        self.progress: Signal[[str]] = Signal()
        self._owner = f"{hub_id}/{name}"
        self._questions = questions
        self._serve = serve
        self._tasks = tasks
        self._link: asyncio.Future[Link] | None = None
        self._running: asyncio.Task[None] | None = None
        # While this is set, `link` fails with this message and does not try to connect.
        self._stopped_because: str | None = None
        self._endpoints: weakref.WeakSet[Caller | Callee] = weakref.WeakSet()
        self._open_calls = self._open_bytes = 0

    def allow_retry(self) -> None:
        """Let `link` try again after a failure that needed the user."""
        self._stopped_because = None

    async def link(self) -> Link:
        """Return the link, connecting first if there is none.

        The link outlives a restart of the remote host process, so SSH does not ask its questions
        again.
        """
        if self._running is None or self._running.done():
            if self._stopped_because is not None:
                raise MoorageError("unreachable", self._stopped_because, cause=NOT_RETRYING)
            self._link = asyncio.get_running_loop().create_future()
            # Retrieve the exception, so that asyncio does not log it when nobody is waiting.
            self._link.add_done_callback(
                lambda connected: connected.cancelled() or connected.exception()
            )
            self._running = self._tasks.start(self._run(self._link))
        assert self._link is not None
        return await asyncio.shield(self._link)

    @contextlib.asynccontextmanager
    async def dial(self) -> AsyncIterator[Caller]:
        """Open a connection to the remote host process over the link."""
        port = (await self.link()).open()
        caller = port.endpoint = Caller(port.send, f"the host {self.name}")
        self._endpoints.add(caller)
        try:
            yield caller
        finally:
            port.close()

    async def quit(self) -> None:
        """End Moorage's own processes on the machine, and do not reconnect."""
        link, running = await self.link(), self._running
        self._stopped_because = "Moorage was stopped there"
        link.request_quit()
        assert running is not None
        await asyncio.wait([running], timeout=QUIT_SECONDS)

    def disconnect(self) -> None:
        if self._running is not None:
            self._running.cancel()

    async def _run(self, connected: asyncio.Future[Link]) -> None:
        failure = MoorageError("unreachable", "connecting was given up")
        try:
            env = await self._questions.environment(self.name)
            async with SshSession.start(self.name, self.host, env) as session:
                await session.handshake(
                    self.host, self._owner, self.progress.emit, lambda: bool(self.open_questions())
                )
                link = Link(
                    session.writer.transport,
                    self._accept,
                    silence_seconds=SILENCE_SECONDS,
                    first_number=1,
                )
                link.received_batch.connect(lambda: self._check_memory(link))
                connected.set_result(link)
                # An install leaves much freed memory behind.
                self._tasks.start(asyncio.to_thread(return_free_memory))
                await link.run(session.reader)
        except MoorageError as error:
            failure = error
            needs_user = isinstance(error, ConnectError) and error.needs_user
            if needs_user or self._questions.declined(self.name):
                self._stopped_because = error.message
                failure = MoorageError(error.code, error.message, cause=NOT_RETRYING)
        except Exception as error:
            log.exception("connecting to %s failed", self.name)
            failure = internal_error(error)
        finally:
            self._questions.withdraw(self.name)
            if not connected.done():
                connected.set_exception(failure)

    def open_questions(self) -> list[str]:
        return self._questions.open_for(self.name)

    def _accept(self, port: Port) -> Callee:
        """Serve a client that runs on the machine. It may touch only that machine's terminals."""
        callee = Callee(port.send, self._serve_within_limits, scope=self.name)
        self._endpoints.add(callee)
        return callee

    async def _serve_within_limits(self, call: Call[Any], channel: Channel) -> object:
        size = trust.size_of(call)
        too_many = self._open_calls >= trust.MAX_OPEN_CALLS
        if too_many or size > min(
            trust.max_call_bytes(call), trust.MAX_HELD_BYTES - self._open_bytes
        ):
            raise MoorageError("limit", f"{self.name} is asking more than one machine may")
        self._open_calls, self._open_bytes = self._open_calls + 1, self._open_bytes + size
        try:
            return await self._serve(call, channel)
        finally:
            self._open_calls, self._open_bytes = self._open_calls - 1, self._open_bytes - size

    def _check_memory(self, link: Link) -> None:
        if sum(end.unread_bytes for end in self._endpoints) > trust.MAX_HELD_BYTES:
            link.end("it sent far more than was asked for")
