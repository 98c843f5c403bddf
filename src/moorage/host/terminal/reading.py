"""Reading a screen: once, as a running preview, or until some text shows."""

import asyncio
import contextlib
from collections.abc import Callable, Iterable, Iterator

from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.host.terminal.text_matching import UnsearchedOutput, compile_pattern, first_match
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Size
from moorage.protocol.terminals import Read, WaitText
from moorage.protocol.views import Preview, Run, ScreenPreview
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.screen import Screen

MIN_PREVIEW_SECONDS = 0.1
# The pause between two searches for text, so that a wait does not slow down a flood.
RECHECK_SECONDS = 0.01


class _ScreenWatchers:
    """Callbacks by terminal, so that one terminal's output does not call every watcher."""

    def __init__(self, events: TerminalEvents) -> None:
        self._callbacks: dict[str, list[Callable[[bytes], None]]] = {}
        events.output.connect(self._notify)
        events.resized.connect(lambda terminal, _: self._notify(terminal))
        for signal in (events.redrawn, events.ended, events.removed):
            signal.connect(self._notify)

    @contextlib.contextmanager
    def watch(
        self, terminal: Terminal, printed: UnsearchedOutput | None = None
    ) -> Iterator[asyncio.Event]:
        changed = asyncio.Event()

        def callback(data: bytes) -> None:
            changed.set()
            if printed is not None:
                printed.add(data)

        callbacks = self._callbacks.setdefault(terminal.id, [])
        callbacks.append(callback)
        try:
            yield changed
        finally:
            callbacks.remove(callback)
            if not callbacks:
                del self._callbacks[terminal.id]

    def _notify(self, terminal: Terminal, data: bytes = b"") -> None:
        for callback in self._callbacks.get(terminal.id, ()):
            callback(data)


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

    async def wait_text(call: WaitText, _: Channel) -> str:
        terminal, pattern = terminals.require(call.terminal), compile_pattern(call.pattern)
        printed = UnsearchedOutput()
        with watchers.watch(terminal, printed) as changed:
            while True:
                changed.clear()
                ended = not terminal.observed.running
                shown = await terminal.read_screen(lambda screen: screen.text(unwrap=True))
                # Search the raw output too: the text may have scrolled away since the last read.
                found = await asyncio.to_thread(first_match, pattern, shown, printed.take())
                if found is not None:
                    return found
                if ended:
                    raise MoorageError("conflict", "the program has ended without that text")
                await asyncio.sleep(RECHECK_SECONDS)
                await changed.wait()

    router.add(Read, read)
    router.add(Preview, preview)
    router.add(WaitText, wait_text)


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
