"""One attachment: a view's stream drawn in the outer terminal, and the keys sent back."""

import asyncio
import contextlib
import os
import signal
import time
from typing import Any

from moorage.cli.attach import outer, streams
from moorage.client import AsyncClient
from moorage.protocol import views
from moorage.protocol.attention import Attend, AttentionSettings, Presence
from moorage.protocol.errors import MoorageError
from moorage.protocol.frames import Kind
from moorage.rpc.channel import Channel, decode
from moorage.rpc.tasks import together

# For the last output of a program that has ended to be drawn.
LAST_OUTPUT_SECONDS = 0.2
PRESENCE_EVERY_SECONDS = 5.0
_WATCH_FOCUS, _UNWATCH_FOCUS = b"\x1b[?1004h", b"\x1b[?1004l"
_KEEP_TITLE, _RESTORE_TITLE = b"\x1b[22;0t", b"\x1b[23;0t"


class Session:
    def __init__(self, client: AsyncClient, terminal: str, detach: int, history: int) -> None:
        self._client = client
        self._terminal = terminal
        self._detach = detach
        self._history = history
        self._output = streams.Output()
        self._view: Channel | None = None
        self._attending: Channel | None = None
        self._looking_told_at = -PRESENCE_EVERY_SECONDS
        self._loop = asyncio.get_running_loop()
        self._ended: asyncio.Future[str] = self._loop.create_future()

    async def run(self) -> str:
        """Returns why it ended, for the user."""
        size = outer.size()
        await self._client.resize(self._terminal, size.cols, size.rows)
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGQUIT):
            self._loop.add_signal_handler(number, self._end, "detached")
        self._loop.add_signal_handler(signal.SIGWINCH, self._take_size)
        with outer.raw():
            # The line feeds move what the user had on screen into their history.
            outer.write(_KEEP_TITLE + _WATCH_FOCUS + b"\n" * size.rows)
            work = asyncio.create_task(together([self._watch(), self._await_exit()]))
            try:
                either: list[asyncio.Future[Any]] = [work, self._ended]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                if not self._ended.done():
                    work.result()
                return self._ended.result()
            finally:
                work.cancel()
                with contextlib.suppress(OSError):  # It may have hung up.
                    outer.write(self._output.undo() + _UNWATCH_FOCUS + _RESTORE_TITLE)
                    outer.write(b"\x1b[%dH\r\n" % outer.size().rows)

    def _end(self, why: str) -> None:
        if not self._ended.done():
            self._ended.set_result(why)

    async def _await_exit(self) -> None:
        code = await self._client.wait_exit(self._terminal)
        await asyncio.sleep(LAST_OUTPUT_SECONDS)
        self._end("it is no longer running" if code is None else f"it exited with {code}")

    async def _watch(self) -> None:
        while True:
            try:
                return await self._follow()
            except MoorageError as error:
                await self._client.outlast(error)

    async def _follow(self) -> None:
        caller = await self._client.caller()
        with (
            caller.open(views.View(self._terminal, self._history)) as view,
            caller.open(Attend(tells=False)) as attending,
        ):
            self._view, self._attending, self._history = view, attending, 0
            self._take_size()
            self._take_focus(True)
            typing = asyncio.create_task(self._type(view))
            try:
                async for kind, payload in view.frames():
                    if kind == Kind.DATA:
                        outer.write(self._output.shown(payload))
                    else:
                        self._take_item(view, decode(payload, views.ViewItem))
            finally:
                typing.cancel()

    def _take_item(self, view: Channel, item: views.ViewItem) -> None:
        if isinstance(item, views.Snapshot):
            outer.write(self._output.undo() + b"\x1b[H\x1b[J")
        elif isinstance(item, views.Resized):
            # No two terminals rewrap alike, so the screen is drawn again from the model.
            view.emit(views.WantHistory(0))

    async def _type(self, view: Channel) -> None:
        readable = asyncio.Event()
        while True:
            self._loop.add_reader(outer.KEYBOARD, readable.set)
            try:
                await readable.wait()
            finally:
                self._loop.remove_reader(outer.KEYBOARD)
                readable.clear()
            try:
                data = os.read(outer.KEYBOARD, 1 << 16)
            except OSError:
                data = b""
            for piece in streams.read_input(data, self._detach) if data else ["detach"]:
                if isinstance(piece, bytes):
                    await view.write(piece)
                    if time.monotonic() - self._looking_told_at > PRESENCE_EVERY_SECONDS:
                        self._tell_presence(looking=True)
                elif piece == "detach":
                    return self._end("detached")
                else:
                    self._take_focus(piece == "focus")

    def _take_size(self) -> None:
        if self._view is not None:
            self._view.emit(views.Measured(outer.size()))
            self._view.emit(views.Claim())

    def _take_focus(self, focused: bool) -> None:
        if self._view is not None:
            self._view.emit(views.Focus(focused))
        if focused:
            self._take_size()
        self._tell_presence(looking=focused)

    def _tell_presence(self, *, looking: bool) -> None:
        self._looking_told_at = time.monotonic()
        if self._attending is not None:
            presence = Presence(
                visible=(self._terminal,),
                looking_at=self._terminal if looking else None,
                seconds=AttentionSettings().presence_seconds if looking else 0,
            )
            self._attending.emit(presence)
