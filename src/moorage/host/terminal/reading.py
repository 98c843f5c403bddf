"""Reading a screen: once, or as a running preview."""

import asyncio
import contextlib
from collections.abc import Iterable, Iterator

from moorage.host.terminal import text_waits
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Size
from moorage.protocol.terminals import Read
from moorage.protocol.views import Preview, Run, ScreenPreview
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.screen import Screen

MIN_PREVIEW_SECONDS = 0.1


class _ScreenWatchers:
    """Events by terminal, so that one terminal's output does not wake every watcher."""

    def __init__(self, events: TerminalEvents) -> None:
        self._watchers: dict[str, list[asyncio.Event]] = {}
        for signal in (events.output, events.resized):
            signal.connect(lambda terminal, _: self._notify(terminal))
        for event in (events.redrawn, events.ended, events.removed):
            event.connect(self._notify)

    @contextlib.contextmanager
    def watch(self, terminal: Terminal) -> Iterator[asyncio.Event]:
        watchers = self._watchers.setdefault(terminal.id, [])
        watchers.append(changed := asyncio.Event())
        try:
            yield changed
        finally:
            watchers.remove(changed)
            if not watchers:
                del self._watchers[terminal.id]

    def _notify(self, terminal: Terminal) -> None:
        for changed in self._watchers.get(terminal.id, ()):
            changed.set()


def register(router: Router, terminals: TerminalRegistry, events: TerminalEvents) -> None:
    watchers = _ScreenWatchers(events)

    async def read(call: Read, channel: Channel) -> None:
        if call.tail is not None and call.tail < 0:
            raise MoorageError("invalid", f"cannot read the last {call.tail} lines")
        history = call.history or call.tail is not None
        terminal = terminals.require(call.terminal)
        pieces = await terminal.read_screen(lambda s: _content(s, call), history=history)
        # Sealed history is read off the terminal's queue, and no faster than the caller takes it.
        while (piece := await asyncio.to_thread(next, pieces, None)) is not None:
            await channel.write(piece)

    async def preview(call: Preview, channel: Channel) -> None:
        with watchers.watch(terminals.require(call.terminal)) as changed:
            while True:
                changed.clear()
                channel.emit(await terminals.require(call.terminal).read_screen(_picture))
                await asyncio.sleep(max(call.interval, MIN_PREVIEW_SECONDS))
                await changed.wait()

    router.add(Read, read)
    router.add(Preview, preview)
    text_waits.register(router, terminals, events)


def _content(screen: Screen, call: Read) -> Iterator[bytes]:
    whole = call.history and call.tail is None
    if call.format == "vt":
        return screen.snapshot_in_pieces() if whole else iter([screen.snapshot(call.tail or 0)])
    if whole:
        return _encoded(screen.text_in_pieces(unwrap=call.unwrap))
    return _encoded([screen.text(tail=call.tail, unwrap=call.unwrap)])


def _encoded(pieces: Iterable[str]) -> Iterator[bytes]:
    """Text that is not empty ends in a line feed."""
    previous = ""
    for piece in filter(None, pieces):
        if previous:
            yield previous.encode(errors="replace")
        previous = piece
    if previous:
        yield f"{previous}\n".encode(errors="replace")


def _picture(screen: Screen) -> ScreenPreview:
    return ScreenPreview(
        Size(*screen.size), [[Run(*run) for run in row] for row in screen.preview()]
    )
