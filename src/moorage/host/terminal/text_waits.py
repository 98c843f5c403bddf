"""Waits for text in terminals. All who wait on one terminal share each read of it."""

import asyncio
import time
from dataclasses import dataclass

import regex

from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.host.terminal.text_matching import (
    Outcome,
    UnsearchedOutput,
    compile_pattern,
    first_matches,
)
from moorage.protocol.errors import MoorageError
from moorage.protocol.terminals import WaitText
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

# The pause between two searches, so that waits do not slow down a flood. It grows with the time
# that a search takes, between these bounds.
MIN_PAUSE_SECONDS, MAX_PAUSE_SECONDS = 0.01, 0.1
PAUSE_PER_SECOND_SEARCHED = 4


@dataclass(eq=False)
class _Waiter:
    pattern: regex.Pattern[str]
    since: int  # The place in the output at which it began to wait.
    result: asyncio.Future[str]


class _SharedSearch:
    def __init__(self, terminal: Terminal) -> None:
        self.waiters: set[_Waiter] = set()
        self.printed = UnsearchedOutput()
        self.changed = asyncio.Event()
        self._terminal = terminal
        self.task = asyncio.create_task(self._run())

    async def _run(self) -> None:
        while True:
            await self.changed.wait()
            self.changed.clear()
            began, waiters = time.monotonic(), list(self.waiters)
            try:
                outcomes = await self._search(waiters)
            except Exception as error:
                outcomes = [error] * len(waiters)
            for waiter, outcome in zip(waiters, outcomes, strict=True):
                if outcome is None or waiter.result.done():
                    continue
                if isinstance(outcome, str):
                    waiter.result.set_result(outcome)
                else:
                    waiter.result.set_exception(outcome)
            pause = PAUSE_PER_SECOND_SEARCHED * (time.monotonic() - began)
            await asyncio.sleep(min(max(pause, MIN_PAUSE_SECONDS), MAX_PAUSE_SECONDS))

    async def _search(self, waiters: list[_Waiter]) -> list[Outcome]:
        ended = not self._terminal.observed.running
        shown = await self._terminal.read_screen(lambda screen: screen.text(unwrap=True))
        # Search the raw output too: the text may have scrolled away since the last read.
        since = [waiter.since for waiter in self.waiters.difference(waiters)]
        start, printed = self.printed.take(keep_from=min(since, default=None))
        asked = [(waiter.pattern, max(0, waiter.since - start)) for waiter in waiters]
        outcomes = await asyncio.to_thread(first_matches, asked, shown, printed)
        too_late = MoorageError("conflict", "the program has ended without that text")
        return [too_late if ended and outcome is None else outcome for outcome in outcomes]


def register(router: Router, terminals: TerminalRegistry, events: TerminalEvents) -> None:
    searches: dict[Terminal, _SharedSearch] = {}

    def changed(terminal: Terminal, data: bytes = b"") -> None:
        if search := searches.get(terminal):
            search.printed.add(data)
            search.changed.set()

    async def wait_text(call: WaitText, _: Channel) -> str:
        terminal, pattern = terminals.require(call.terminal), compile_pattern(call.pattern)
        search = searches[terminal] = searches.get(terminal) or _SharedSearch(terminal)
        waiter = _Waiter(pattern, search.printed.end, asyncio.get_running_loop().create_future())
        search.waiters.add(waiter)
        search.changed.set()
        try:
            return await waiter.result
        finally:
            search.waiters.remove(waiter)
            if not search.waiters:
                searches.pop(terminal).task.cancel()

    events.output.connect(changed)
    events.resized.connect(lambda terminal, _: changed(terminal))
    for signal in (events.redrawn, events.ended, events.removed):
        signal.connect(changed)
    router.add(WaitText, wait_text)
