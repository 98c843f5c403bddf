"""Serves this host's part of a search of conversations."""

import asyncio
import sys

import msgspec
from msgspec.structs import replace

from moorage.host.conversations import search
from moorage.host.conversations.finder import ConversationFinder
from moorage.host.preferences import Preferences
from moorage.host.programs import run_program
from moorage.host.terminal.registry import TerminalRegistry
from moorage.protocol.conversations import ConversationHits, SearchHostConversations
from moorage.protocol.errors import Failure, MoorageError
from moorage.protocol.search import SearchSettings
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

MAX_SEARCHES = 4  # Running at once. Further searches wait.
MAX_SECONDS = 600
# At most this many matches are sent, so that they fit in what a connection buffers.
MAX_MATCHES = 10_000
MESSAGES_PER_ITEM = 500


def register(
    router: Router,
    terminals: TerminalRegistry,
    finder: ConversationFinder,
    preferences: Preferences,
) -> None:
    slots = asyncio.Semaphore(MAX_SEARCHES)

    async def serve(call: SearchHostConversations, channel: Channel) -> None:
        known = (terminals[key] for key in call.ids if key in terminals)
        ordered = sorted(known, key=lambda terminal: -(terminal.observed.last_activity_at or 0))
        addresses = {each.id: found for each in ordered if (found := finder.all_of(each))}
        if not addresses:
            return
        job = search.SearchJob(
            query=call.query,
            regex_seconds=preferences.settings.section(SearchSettings).regex_seconds,
            limit=min(call.limit, MAX_MATCHES),
            limit_each=call.limit_each,
            addresses=addresses,
        )
        async with slots:
            results = await _run(job)
        for hits in results:
            for start in range(0, len(hits.messages) or 1, MESSAGES_PER_ITEM):
                part = hits.messages[start : start + MESSAGES_PER_ITEM]
                channel.emit(replace(hits, messages=part))

    router.add(SearchHostConversations, serve)


async def _run(job: search.SearchJob) -> list[ConversationHits]:
    # With -I, the user's Python settings cannot affect it. It then needs to be told where we are.
    start = f"import sys; sys.path[:] = {sys.path!r}; import {search.__name__} as s; s.main()"
    argv = [sys.executable, "-I", "-c", start]
    output = await run_program(argv, "/", stdin=msgspec.json.encode(job), timeout=MAX_SECONDS)
    if output.code or output.truncated:
        raise MoorageError("failed", "the search of conversations failed; try `moorage restart`")
    answer = await asyncio.to_thread(
        msgspec.json.decode, output.stdout, type=list[ConversationHits] | Failure
    )
    if isinstance(answer, Failure):
        raise answer.to_error()
    return list(answer)
