"""One run of `moorage attach`: it draws a view in the outer terminal, and sends the keys back."""

import asyncio
import contextlib
import os
import signal
import time
from typing import Any

from moorage.cli.attach import filters, outer
from moorage.client import AsyncClient
from moorage.protocol import views
from moorage.protocol.attention import AttentionSettings, Presence, WatchNotices
from moorage.protocol.errors import LATE_INPUT, MoorageError
from moorage.protocol.frames import Kind
from moorage.protocol.keyboard import plain_keys
from moorage.rpc.channel import Channel, decode
from moorage.rpc.tasks import run_concurrently

# How long to wait, after the program exits, for its last output to be drawn.
LAST_OUTPUT_SECONDS = 0.2
PRESENCE_EVERY_SECONDS = 5.0
_FOCUS_REPORTS_ON, _FOCUS_REPORTS_OFF = b"\x1b[?1004h", b"\x1b[?1004l"
_SAVE_TITLE, _RESTORE_TITLE = b"\x1b[22;0t", b"\x1b[23;0t"


class AttachSession:
    def __init__(self, client: AsyncClient, terminal: str, detach_key: int, history: int) -> None:
        self._client = client
        self._terminal = terminal
        self._detach_key = detach_key
        self._history = history
        self._output = filters.OutputFilter()
        self._line = filters.LineGuard()
        # A warning that waits for the next snapshot, which would otherwise erase it.
        self._warning = ""
        self._snapshot_left = 0
        self._view: Channel | None = None
        self._presence_channel: Channel | None = None
        self._presence_sent_at = -PRESENCE_EVERY_SECONDS
        self._loop = asyncio.get_running_loop()
        self._ended: asyncio.Future[str] = self._loop.create_future()

    async def run(self) -> str:
        """Run until the user detaches or the program ends, and return the reason as a phrase."""
        size = outer.size()
        await self._client.resize(self._terminal, size.cols, size.rows)
        for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM, signal.SIGQUIT):
            self._loop.add_signal_handler(number, self._end, "detached")
        self._loop.add_signal_handler(signal.SIGWINCH, self._claim_size)
        with outer.raw():
            # The line feeds scroll what the user had on screen into the outer terminal's history.
            outer.write(_SAVE_TITLE + _FOCUS_REPORTS_ON + b"\n" * size.rows)
            work = asyncio.create_task(
                run_concurrently([self._follow_across_restarts(), self._await_exit()])
            )
            try:
                either: list[asyncio.Future[Any]] = [work, self._ended]
                await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
                if not self._ended.done():
                    work.result()
                return self._ended.result()
            finally:
                work.cancel()
                with contextlib.suppress(OSError):  # The outer terminal may have hung up.
                    outer.write(self._output.reset() + _FOCUS_REPORTS_OFF + _RESTORE_TITLE)
                    outer.write(b"\x1b[%dH\r\n" % outer.size().rows)

    def _end(self, why: str) -> None:
        if not self._ended.done():
            self._ended.set_result(why)

    async def _await_exit(self) -> None:
        code = await self._client.wait_exit(self._terminal)
        await asyncio.sleep(LAST_OUTPUT_SECONDS)
        self._end("it is no longer running" if code is None else f"it exited with {code}")

    async def _follow_across_restarts(self) -> None:
        while True:
            try:
                return await self._follow()
            except MoorageError as error:
                if error.cause == LATE_INPUT:
                    self._line.lost()
                    self._warning = f"Input not sent: {error.message}"
                else:
                    await self._client.wait_for_restart(error)
                # What was typed in the meantime would arrive late.
                if missed := outer.read_waiting():
                    if self._detach_key in plain_keys(missed):
                        return self._end("detached")
                    self._line.allowed(missed)
                    self._line.lost()
                    self._warning = self._warning or "Input not sent: Moorage could not be reached"

    async def _follow(self) -> None:
        caller = await self._client.caller()
        limit = (await self._client.settings()).values["terminal"].get("late_input_seconds", 0)
        caller.late_input_seconds = lambda: limit
        with (
            caller.open(views.View(self._terminal, self._history)) as view,
            caller.open(WatchNotices(tells=False)) as presence_channel,
        ):
            self._view, self._presence_channel, self._history = view, presence_channel, 0
            self._claim_size()
            self._set_focus(True)
            typing = asyncio.create_task(self._forward_input(view))
            try:
                async for kind, payload in view.frames():
                    if kind == Kind.DATA:
                        self._draw(payload)
                    else:
                        self._handle_item(view, decode(payload, views.ViewItem))
            finally:
                typing.cancel()

    def _draw(self, data: bytes) -> None:
        outer.write(self._output.filter(data))
        self._snapshot_left -= len(data)
        if self._warning and self._snapshot_left <= 0:
            outer.warn(self._warning)
            self._warning = ""

    def _handle_item(self, view: Channel, item: views.ViewItem) -> None:
        if isinstance(item, views.Snapshot):
            self._snapshot_left = item.length
            outer.write(self._output.reset() + b"\x1b[H\x1b[J")
        elif isinstance(item, views.Resized):
            # Terminals rewrap lines differently, so ask for a new snapshot and redraw from it.
            view.emit(views.WantHistory(0))

    async def _forward_input(self, view: Channel) -> None:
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
            for piece in filters.read_input(data, self._detach_key) if data else ["detach"]:
                if isinstance(piece, bytes) and not self._line.allowed(piece):
                    outer.warn("Part of this line was lost. Check it, and press Enter again")
                elif isinstance(piece, bytes):
                    await view.write(piece)
                    if time.monotonic() - self._presence_sent_at > PRESENCE_EVERY_SECONDS:
                        self._send_presence(looking=True)
                elif piece == "detach":
                    return self._end("detached")
                else:
                    self._set_focus(piece == "focus")

    def _claim_size(self) -> None:
        """Make the attached terminal take the size of the outer one."""
        if self._view is not None:
            self._view.emit(views.ViewSize(outer.size()))
            self._view.emit(views.ClaimSize())

    def _set_focus(self, focused: bool) -> None:
        if self._view is not None:
            self._view.emit(views.Focus(focused))
        if focused:
            self._claim_size()
        self._send_presence(looking=focused)

    def _send_presence(self, *, looking: bool) -> None:
        """Tell the hub whether the user is looking at this terminal, which then needs no notice."""
        self._presence_sent_at = time.monotonic()
        if self._presence_channel is not None:
            presence = Presence(
                visible=(self._terminal,),
                looking_at=self._terminal if looking else None,
                seconds=AttentionSettings().presence_seconds if looking else 0,
            )
            self._presence_channel.emit(presence)
