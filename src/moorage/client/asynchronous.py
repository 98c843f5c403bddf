"""The client for asyncio."""

import asyncio
import contextlib
import os
from collections.abc import AsyncGenerator, Callable, Iterable
from typing import Any, Self, TypeVar

from moorage.client.connection import Connection, reconnect, was_cut
from moorage.client.operations import Operations
from moorage.client.steps import Flow, Step, Steps, ask
from moorage.home import Home
from moorage.protocol.calls import Call, Stream, reply_type
from moorage.protocol.errors import MoorageError
from moorage.protocol.frames import Kind
from moorage.rpc.caller import Caller
from moorage.rpc.channel import Channel, decode
from moorage.rpc.sockets import dial_unix

R = TypeVar("R")


class AsyncClient(Operations):
    """`Client` with coroutines. Any number may run at once, and cancelling one ends its call."""

    def __init__(
        self, home: str | os.PathLike[str] | Home | None = None, *, start: bool = True
    ) -> None:
        super().__init__(home, start)
        self._caller: Caller | None = None
        self._dialled = contextlib.AsyncExitStack()
        self._dialling = asyncio.Lock()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.disconnect()

    async def disconnect(self) -> None:
        """No terminal is touched."""
        self._caller = None
        await self._dialled.aclose()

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
        return self._follow(Flow(call))

    async def caller(self) -> Caller:
        """The connection itself, for a stream that goes both ways, such as a view."""
        async with self._dialling:
            if self._caller is None or self._caller.closed.is_set():
                await self.disconnect()
                await asyncio.to_thread(
                    lambda: Connection.open(self.home, start=self._start).close()
                )
                dial = dial_unix(self.home.socket("hub"), "the hub")
                caller = await self._dialled.enter_async_context(dial)
                await caller.hello()
                self._caller = caller
            return self._caller

    async def outlast(self, error: MoorageError) -> None:
        """Return once the restart that caused `error` is over. Any other error is raised."""
        if not was_cut(error):
            raise error
        await asyncio.to_thread(lambda: reconnect(self.home).close())

    async def _run(self, steps: Steps[R]) -> R:
        result = None
        while True:
            try:
                step = steps.send(result)
            except StopIteration as end:
                value: R = end.value
                return value
            result = await self._take(step)

    async def _take(self, step: Step) -> Any:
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
                await self.outlast(error)

    async def _follow(self, flow: Flow[R]) -> AsyncGenerator[R, None]:
        call = flow.call
        while True:
            try:
                with (await self.caller()).open(call) as channel:
                    async for kind, payload in channel.frames():
                        if kind == Kind.ITEM:
                            item = decode(payload, reply_type(type(call)))
                            call = flow.resume(item) if flow.resume else call
                            yield item
                return
            except MoorageError as error:
                if not flow.resume:
                    raise
                await self.outlast(error)


async def _exchange(step: Step, channel: Channel) -> bytes:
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
