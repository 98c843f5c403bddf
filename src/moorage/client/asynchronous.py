"""The client for asyncio."""

import asyncio
import contextlib
import os
from collections.abc import AsyncGenerator, Callable, Iterable
from typing import Any, Self, TypeVar

from moorage.client.connection import Connection, is_connection_lost, reconnect
from moorage.client.operations import Operations
from moorage.client.steps import Step, Steps, StreamStep, ask
from moorage.home import Home
from moorage.protocol.calls import Call, Stream, reply_type
from moorage.protocol.errors import MoorageError
from moorage.protocol.frames import Kind
from moorage.rpc.caller import Caller
from moorage.rpc.channel import Channel, decode
from moorage.rpc.sockets import dial_unix

R = TypeVar("R")


class AsyncClient(Operations):
    """`Client` with coroutines. Calls may run concurrently, and cancelling a task ends its call."""

    def __init__(
        self, home: str | os.PathLike[str] | Home | None = None, *, start: bool = True
    ) -> None:
        super().__init__(home, start)
        self._caller: Caller | None = None
        self._exit_stack = contextlib.AsyncExitStack()
        self._connect_lock = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.disconnect()

    async def disconnect(self) -> None:
        """Close the connection to the hub. Terminals keep running."""
        self._caller = None
        await self._exit_stack.aclose()

    async def call(
        self,
        call: Call[R],
        *,
        timeout: float | None = None,
        send: Iterable[bytes] | None = None,
        receive: Callable[[bytes], object] | None = None,
    ) -> R:
        """Make any call of `moorage.protocol`."""
        return await self._run(ask(call, timeout=timeout, send=send, receive=receive))

    def stream(self, call: Stream[R]) -> AsyncGenerator[R, None]:
        """Follow any stream of `moorage.protocol`."""
        return self._follow(StreamStep(call))

    async def caller(self) -> Caller:
        """The underlying connection, opened if need be. Use it for a two-way stream like a view."""
        async with self._connect_lock:
            if self._caller is None or self._caller.closed.is_set():
                await self.disconnect()
                # The blocking connection knows how to start Moorage, and to explain a failure.
                await asyncio.to_thread(
                    lambda: Connection.open(self.home, start=self._start).close()
                )
                dial = dial_unix(self.home.socket("hub"), "the hub")
                caller = await self._exit_stack.enter_async_context(dial)
                await caller.hello()
                self._caller = caller
            return self._caller

    async def wait_for_restart(self, error: MoorageError) -> None:
        """If `error` is a lost connection, wait until the hub is back. Otherwise raise it."""
        if not is_connection_lost(error):
            raise error
        await asyncio.to_thread(lambda: reconnect(self.home).close())

    outlast = wait_for_restart  # The earlier name, kept for the programs that call it.

    async def _run(self, steps: Steps[R]) -> R:
        result = None
        while True:
            try:
                step = steps.send(result)
            except StopIteration as end:
                value: R = end.value
                return value
            result = await self._run_step(step)

    async def _run_step(self, step: Step) -> Any:
        while True:
            try:
                with (await self.caller()).open(step.call) as channel:
                    async with asyncio.timeout(step.seconds_left()):
                        return decode(await _exchange(step, channel), reply_type(type(step.call)))
            except TimeoutError:
                raise step.timed_out() from None
            except MoorageError as error:
                if not step.repeatable:
                    raise
                await self.wait_for_restart(error)

    async def _follow(self, stream_step: StreamStep[R]) -> AsyncGenerator[R, None]:
        call = stream_step.call
        while True:
            try:
                with (await self.caller()).open(call) as channel:
                    async for kind, payload in channel.frames():
                        if kind == Kind.ITEM:
                            item = decode(payload, reply_type(type(call)))
                            call = stream_step.resume(item) if stream_step.resume else call
                            yield item
                return
            except MoorageError as error:
                if not stream_step.resume:
                    raise
                await self.wait_for_restart(error)


async def _exchange(step: Step, channel: Channel) -> bytes:
    """Send the step's DATA, and return the call's encoded result or a stream's first item."""
    if step.send is not None:
        for piece in step.send:
            await channel.write(piece)
        channel.end_data()
    async for kind, payload in channel.frames():
        if kind == Kind.ITEM:
            return payload
        if step.receive is not None:
            step.receive(payload)
    return await channel.result()
