"""One other machine: keeping a link to it, and serving the calls that its terminals make."""

import asyncio
import contextlib
import logging
import weakref
from collections.abc import AsyncIterator
from typing import Any

from moorage.hub.core import Hub
from moorage.hub.remote import trust
from moorage.hub.remote.questions import Questions
from moorage.hub.remote.session import SILENCE_SECONDS, Refused, Session
from moorage.protocol.calls import Call
from moorage.protocol.errors import MoorageError
from moorage.protocol.remote import HostSettings
from moorage.rpc.callee import Callee, unexpected
from moorage.rpc.caller import Caller
from moorage.rpc.channel import Channel
from moorage.rpc.link import Link, Port
from moorage.rpc.memory import return_free_memory
from moorage.rpc.signal import Signal

QUIT_SECONDS = 30.0

log = logging.getLogger(__name__)


class Machine:
    def __init__(
        self, hub: Hub, name: str, host: HostSettings, owner: str, questions: Questions
    ) -> None:
        self.name = name
        self.host = host
        # What connecting is doing now.
        self.stepped: Signal[[str]] = Signal()
        self._hub = hub
        self._owner = f"{owner}/{name}"
        self._questions = questions
        self._link: asyncio.Future[Link] | None = None
        self._running: asyncio.Task[None] | None = None
        self._held: MoorageError | None = None
        self._ends: weakref.WeakSet[Caller | Callee] = weakref.WeakSet()
        self._open_calls = self._open_bytes = 0

    def release(self) -> None:
        """The user wants another try, whatever went wrong with the last."""
        self._held = None

    async def link(self) -> Link:
        """The link outlives a restart of the host there, so that SSH asks nothing again."""
        if self._running is None or self._running.done():
            if self._held is not None:
                raise MoorageError(self._held.code, self._held.message)
            self._link = asyncio.get_running_loop().create_future()
            self._link.add_done_callback(lambda made: made.cancelled() or made.exception())
            self._running = self._hub.tasks.start(self._run(self._link))
        assert self._link is not None
        return await asyncio.shield(self._link)

    @contextlib.asynccontextmanager
    async def dial(self) -> AsyncIterator[Caller]:
        port = (await self.link()).open()
        caller = port.endpoint = Caller(port.send, f"the host {self.name}")
        self._ends.add(caller)
        try:
            yield caller
        finally:
            port.close()

    async def quit(self) -> None:
        """End Moorage's own processes there, and stay away."""
        link, running = await self.link(), self._running
        self._held = MoorageError("unreachable", "Moorage was stopped there")
        link.request_quit()
        assert running is not None
        await asyncio.wait([running], timeout=QUIT_SECONDS)

    def disconnect(self) -> None:
        if self._running is not None:
            self._running.cancel()

    async def _run(self, made: asyncio.Future[Link]) -> None:
        failure = MoorageError("unreachable", "connecting was given up")
        try:
            env = self._questions.environment(self.name)
            async with Session.start(self.name, self.host, env) as session:
                await session.shake_hands(
                    self.host, self._owner, self.stepped.emit, lambda: bool(self.questions())
                )
                link = Link(
                    session.writer.transport,
                    self._accept,
                    silence_seconds=SILENCE_SECONDS,
                    first_number=1,
                )
                link.swelled.connect(lambda: self._check_memory(link))
                made.set_result(link)
                self._hub.tasks.start(asyncio.to_thread(return_free_memory))  # Of an install.
                await link.run(session.reader)
        except MoorageError as error:
            failure = error
            if (isinstance(error, Refused) and error.needs_user) or self._questions.declined(
                self.name
            ):
                self._held = error
        except Exception as error:
            log.exception("connecting to %s failed", self.name)
            failure = unexpected(error)
        finally:
            self._questions.withdraw(self.name)
            if not made.done():
                made.set_exception(failure)

    def questions(self) -> list[str]:
        return self._questions.open_for(self.name)

    def _accept(self, port: Port) -> Callee:
        callee = Callee(port.send, self._serve, scope=self.name)
        self._ends.add(callee)
        return callee

    async def _serve(self, call: Call[Any], channel: Channel) -> object:
        size = trust.size_of(call)
        crowded = self._open_calls >= trust.MAX_OPEN_CALLS
        if crowded or size > min(trust.largest(call), trust.MAX_HELD_BYTES - self._open_bytes):
            raise MoorageError("limit", f"{self.name} is asking more than one machine may")
        self._open_calls, self._open_bytes = self._open_calls + 1, self._open_bytes + size
        try:
            return await self._hub.serve(call, channel)
        finally:
            self._open_calls, self._open_bytes = self._open_calls - 1, self._open_bytes - size

    def _check_memory(self, link: Link) -> None:
        if sum(end.unread_bytes for end in self._ends) > trust.MAX_HELD_BYTES:
            link.end("it sent far more than was asked for")
