"""Searching this host's terminals. No terminal is woken or paged in for it."""

import asyncio
import contextlib
import os
from collections import deque
from concurrent.futures import Executor
from functools import partial

import msgspec

from moorage.host.preferences import Preferences
from moorage.host.search import line_calls
from moorage.host.search.history_text import HistoryText, with_history_text
from moorage.host.search.matching import Matcher
from moorage.host.search.messages import SearchJob, SearchSetup, TextPart
from moorage.host.search.parts import search_parts
from moorage.host.search.process import SearchProcess
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.errors import MoorageError
from moorage.protocol.search import (
    SearchHost,
    SearchResult,
    SearchSettings,
    trimmed,
)
from moorage.rpc.channel import Channel
from moorage.rpc.memory import return_free_memory
from moorage.rpc.router import Router
from moorage.rpc.tasks import run_concurrently

MAX_SEARCHES = 4  # Running at once. Further searches wait.
MAX_PROCESSES = min(4, os.cpu_count() or 1)  # For one search.
# A process takes about as long to start as this many terminals take to search.
TERMINALS_PER_PROCESS = 16
LINES_PER_ITEM = 500


def register(
    router: Router, terminals: TerminalRegistry, worker: Executor, preferences: Preferences
) -> None:
    slots = asyncio.Semaphore(MAX_SEARCHES)

    async def search(call: SearchHost, channel: Channel) -> None:
        async with slots:
            try:
                await _Search(terminals, preferences, call, channel).run()
            finally:
                worker.submit(return_free_memory)

    router.add(SearchHost, search)
    line_calls.register(router, terminals)


def _joined(older: SearchResult, newer: SearchResult) -> SearchResult:
    return SearchResult(
        terminal=newer.terminal,
        lines=older.lines + newer.lines,
        omitted=older.omitted + newer.omitted,
        error=older.error or newer.error,
    )


class _Search:
    def __init__(
        self,
        terminals: TerminalRegistry,
        preferences: Preferences,
        call: SearchHost,
        channel: Channel,
    ) -> None:
        self._terminals = terminals
        self._preferences = preferences
        self._call = call
        self._channel = channel
        self._lines_left = call.limit
        known = (terminals[key] for key in call.ids if key in terminals)
        self._waiting = deque(sorted(known, key=lambda t: -(t.observed.last_activity_at or 0)))
        # Results go out in this order, whichever process is done first.
        self._unsent = deque(terminal.id for terminal in self._waiting)
        self._done: dict[str, SearchResult] = {}

    async def run(self) -> None:
        count = min(MAX_PROCESSES, 1 + len(self._waiting) // TERMINALS_PER_PROCESS)
        await run_concurrently(self._work() for _ in range(count))

    async def _work(self) -> None:
        query, settings = self._call.query, self._preferences.settings.section(SearchSettings)
        async with contextlib.AsyncExitStack() as stack:
            searcher: SearchProcess | Matcher
            if query.regex:
                setup = SearchSetup(query, settings.regex_seconds)
                searcher = await stack.enter_async_context(SearchProcess.start(setup))
            else:
                searcher = Matcher(query)
            while self._waiting:
                terminal = self._waiting.popleft()
                self._done[terminal.id] = await self._search(terminal, searcher)
                while self._unsent and self._unsent[0] in self._done:
                    self._send(self._done.pop(self._unsent.popleft()))

    async def _search(self, terminal: Terminal, searcher: SearchProcess | Matcher) -> SearchResult:
        if terminal.id not in self._terminals:
            return SearchResult(terminal=terminal.id)
        limit, cols = min(self._lines_left, self._call.limit_each), terminal.observed.size.cols

        def job_of(text: HistoryText, parts: list[TextPart], newer: SearchResult) -> SearchJob:
            oldest, left = text.sealed.first_line, limit - len(newer.lines)
            return SearchJob(
                terminal=terminal.id, cols=cols, limit=left, oldest_line=oldest, parts=parts
            )

        def search_here(matcher: Matcher, text: HistoryText) -> SearchResult:
            result = SearchResult(terminal=terminal.id)
            for parts in text.batches():
                result = _joined(search_parts(job_of(text, parts, result), matcher), result)
            return result

        try:
            if isinstance(searcher, Matcher):
                return await with_history_text(terminal, partial(search_here, searcher))
            text = await with_history_text(terminal, lambda text: text)
        except (OSError, MoorageError) as error:
            return SearchResult(terminal=terminal.id, error=f"its screen cannot be read: {error}")
        result, batches = SearchResult(terminal=terminal.id), text.batches()
        while parts := await asyncio.to_thread(next, batches, None):
            result = _joined(await searcher.search(job_of(text, parts, result)), result)
        return result

    def _send(self, found: SearchResult) -> None:
        found = trimmed(found, self._lines_left)
        self._lines_left -= len(found.lines)
        if found.lines or found.omitted or found.error:
            for start in range(0, len(found.lines) or 1, LINES_PER_ITEM):
                lines = found.lines[start : start + LINES_PER_ITEM]
                omitted = 0 if start else found.omitted
                self._channel.emit(msgspec.structs.replace(found, lines=lines, omitted=omitted))
