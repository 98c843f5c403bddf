"""One view's stream: a snapshot, then live output, and a new snapshot in place of a backlog."""

import asyncio
from typing import Literal, NamedTuple

from moorage.host.preferences import Preferences
from moorage.host.terminal.pty import MAX_QUEUED_INPUT_BYTES
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.view_counts import ViewCounts
from moorage.host.views.outbox import Outbox
from moorage.host.views.viewer_group import ViewerGroup
from moorage.protocol import views
from moorage.protocol.errors import MoorageError
from moorage.protocol.frames import ACK_COUNT, Kind
from moorage.protocol.records import Size
from moorage.protocol.settings import TerminalSettings
from moorage.rpc.channel import Channel, decode
from moorage.rpc.tasks import Tasks
from moorage.screen import Screen

Reason = Literal["open", "skip", "history"]
MAX_CELL_PIXELS = 1000
# Input up to this size is acknowledged after its echo, or after a pause, so that the echo is first.
KEY_BYTES = 64
KEY_ACK_SECONDS = 0.05


class _Taken(NamedTuple):
    content: bytes
    size: Size
    history: int
    total: int
    window: views.HistoryWindow


def _take(screen: Screen, rows: int | None, around: int | None, total: int) -> _Taken:
    size = Size(*screen.size)
    if rows is None:
        return _Taken(screen.snapshot(None), size, total, total, views.HistoryWindow())
    content, window = screen.view_snapshot(rows, around=around)
    if rows == 0 and around is None:
        return _Taken(content, size, 0, total, views.HistoryWindow(has_older=total > 0))
    held = len(window.rows) - size.rows
    history = min(rows, held) if around is None else held
    marks = tuple(views.HistoryMark(*mark) for mark in window.marks)
    # The total counts old rows at the width that they had, so it may disagree with the window.
    total = max(total, history + 1) if window.has_older or window.gap else history
    shown = views.HistoryWindow(marks, window.has_older, around, window.gap)
    return _Taken(content, size, history, total, shown)


class Viewer:
    def __init__(
        self,
        group: ViewerGroup,
        channel: Channel,
        terminals: TerminalRegistry,
        view_counts: ViewCounts,
        preferences: Preferences,
        tasks: Tasks,
    ) -> None:
        self.measured: views.ViewSize | None = None
        self.focused = False
        self._terminals = terminals
        self._view_counts = view_counts
        self._tasks = tasks
        self._group = group
        self._terminal = group.terminal
        self._channel = channel
        self._outbox = Outbox(preferences.settings.section(TerminalSettings).view_window_bytes)
        self._needs_attention = asyncio.Event()
        self._history_wanted: views.WantHistory | None = None
        self._input_unacked = self._keys_unacked = 0

    async def run(self, call: views.View) -> None:
        """Snapshots are taken here, one at a time. Live output needs no task."""
        self._channel.listen(self._receive)
        if call.resume is not None:
            position = call.resume
            model = self._terminal.model
            await model.run(lambda _: None, lambda _: self._resume(position), needs="screen")
        if not self._outbox.in_sync:
            await self._snapshot("open", views.WantHistory(call.history))
        while self._terminal.id in self._terminals:
            self._needs_attention.clear()
            if (wanted := self._history_wanted) and self._outbox.drained:
                self._history_wanted = None
                await self._snapshot("history" if self._outbox.in_sync else "skip", wanted)
            elif not self._outbox.in_sync and self._outbox.drained:
                await self._snapshot("skip", views.WantHistory(0))
            else:
                await self._needs_attention.wait()

    def send_live(self, content: bytes | views.Resized) -> None:
        self._outbox.add_live(content)
        self._send_queued()
        self._ack_keys()

    def skip(self) -> None:
        self._outbox.fall_behind()
        self.notify()

    def notify(self) -> None:
        self._needs_attention.set()

    def _resume(self, position: views.Position) -> None:
        if (missed := self._group.missed_since(position)) is not None:
            self._channel.emit(views.Resumed())
            self._outbox.in_sync = True
            if missed:
                self.send_live(missed)

    async def _snapshot(self, reason: Reason, wanted: views.WantHistory) -> None:
        terminal = self._terminal
        rows = wanted.rows and max(0, wanted.rows)
        screen_only = rows == 0 and wanted.around is None

        def take(screen: Screen) -> _Taken:
            # A temporary copy without the history does not know the history's length.
            known = terminal.model.resident or not screen_only
            total = screen.history_rows if known else terminal.journal.history_rows
            return _take(screen, rows, wanted.around, total)

        def taken(result: _Taken) -> None:
            snapshot = views.Snapshot(
                "skip" if reason == "history" and not self._outbox.in_sync else reason,
                views.Position(terminal.record.run, terminal.offset),
                result.size,
                length=len(result.content),
                history=result.history,
                history_total=result.total,
                history_limit=terminal.model.config.history.lines,
                window=result.window,
            )
            self._outbox.add_snapshot(snapshot, result.content)
            self._send_queued()

        await terminal.model.run(take, taken, needs="screen" if screen_only else "history")

    def _send_queued(self) -> None:
        for content in self._outbox.sendable():
            if isinstance(content, bytes):
                sent = self._view_counts.bytes_sent
                sent[self._terminal.id] = sent.get(self._terminal.id, 0) + len(content)
                self._channel.send(Kind.DATA, content)
            else:
                self._channel.emit(content)
        if (self._history_wanted or not self._outbox.in_sync) and self._outbox.drained:
            self.notify()

    def _receive(self, kind: Kind, payload: bytes) -> None:
        if kind == Kind.ACK:
            self._outbox.acknowledge(ACK_COUNT.unpack(payload)[0])
            self._send_queued()
        elif kind == Kind.ITEM:
            self._handle_note(decode(payload, views.ViewNote))
        elif payload:
            self._handle_input(payload)

    def _handle_note(self, note: views.ViewNote) -> None:
        match note:
            case views.ViewSize(size, width, height):
                if not (0 < width <= MAX_CELL_PIXELS and 0 < height <= MAX_CELL_PIXELS):
                    raise MoorageError("invalid", f"impossible cell size {width}x{height}")
                self.measured = views.ViewSize(size and size.clamp(), width, height)
                if self._group.size_owner is self:
                    self._group.resize_to_owner()
            case views.ClaimSize():
                self._claim_size()
            case views.Focus(focused):
                self.focused = focused
                self._group.report_focus()
            case views.WantHistory():
                self._history_wanted = note
                self.notify()

    def _claim_size(self) -> None:
        self._group.size_owner = self
        self._group.resize_to_owner()

    def _handle_input(self, data: bytes) -> None:
        try:
            pty = self._terminal.live_pty()
            if len(pty.unwritten) > 2 * MAX_QUEUED_INPUT_BYTES:
                raise MoorageError("limit", "the program is not reading its input")
        except MoorageError as error:
            self._channel.emit(views.InputRefused(error.message))
            self._channel.ack(len(data))
            return
        self._claim_size()
        self._terminal.write(data)
        if pty.full or self._input_unacked:
            if not self._input_unacked:
                self._tasks.start(self._ack_when_there_is_room())
            self._input_unacked += len(data)
        elif len(data) > KEY_BYTES:
            self._channel.ack(len(data))
        else:
            if not self._keys_unacked:
                asyncio.get_running_loop().call_later(KEY_ACK_SECONDS, self._ack_keys)
            self._keys_unacked += len(data)

    def _ack_keys(self) -> None:
        if self._keys_unacked:
            self._channel.ack(self._keys_unacked)
            self._keys_unacked = 0

    async def _ack_when_there_is_room(self) -> None:
        if self._terminal.pty is not None:
            await self._terminal.pty.room()
        self._channel.ack(self._input_unacked)
        self._input_unacked = 0
