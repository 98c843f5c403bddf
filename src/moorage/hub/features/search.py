"""Searching every host at once."""

from moorage.hub.core import Hub
from moorage.protocol import LOCAL
from moorage.protocol.errors import MoorageError
from moorage.protocol.search import (
    MAX_QUERY_CHARS,
    Found,
    Query,
    Search,
    SearchHost,
    SearchSettings,
    trimmed,
)
from moorage.rpc.channel import Channel
from moorage.rpc.tasks import together


def install(hub: Hub) -> None:
    async def search(call: Search, channel: Channel) -> None:
        _check(call.query)
        named = [hub.terminals.resolve(wanted, channel.scope) for wanted in call.terminals]
        # One host is asked even with no terminal, so that a bad regex is always an error.
        places: dict[str, set[str]] = {channel.scope or LOCAL: set()} if not named else {}
        for terminal in named or hub.terminals.within(channel.scope):
            places.setdefault(terminal.location, set()).add(terminal.id)
        settings = hub.settings.current.section(SearchSettings)
        room = limit = settings.max_matches if call.limit is None else call.limit

        async def search_host(location: str, ids: set[str]) -> None:
            nonlocal room
            try:
                link = hub.hosts.link(location)
                if location != LOCAL and not link.connected:
                    raise MoorageError("unreachable", f"the host {location} is unreachable")
                asked = SearchHost(call.query, tuple(ids), limit, call.limit_each)
                async for found in (await link.ready()).stream(asked):
                    found = trimmed(found, room)
                    room -= len(found.lines)
                    if found.terminal in ids:
                        channel.emit(found)
            except MoorageError as error:
                if error.code in ("invalid", "limit"):  # The query's fault, so no host's.
                    raise
                for terminal in ids:
                    channel.emit(Found(terminal=terminal, error=error.message))

        await together(search_host(location, ids) for location, ids in places.items())

    hub.router.add(Search, search, scoped=True)


def _check(query: Query) -> None:
    if not query.text:
        raise MoorageError("invalid", "there is nothing to search for; give some text")
    if len(query.text) > MAX_QUERY_CHARS:
        raise MoorageError("limit", f"a search may have {MAX_QUERY_CHARS} characters at most")
    if "\n" in query.text:
        raise MoorageError("invalid", "a match lies within one line; leave out the line break")
