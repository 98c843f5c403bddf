"""Searches the terminals of every host at once, and merges the results into one stream."""

from moorage.hub.hosts.links import HostLinks
from moorage.hub.hosts.reaching import connected_host
from moorage.hub.settings.live import LiveSettings
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol import LOCAL
from moorage.protocol.errors import MoorageError
from moorage.protocol.search import (
    MAX_QUERY_CHARS,
    Query,
    Search,
    SearchHost,
    SearchResult,
    SearchSettings,
    trimmed,
)
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import run_concurrently


def register(
    router: Router, *, settings: LiveSettings, hosts: HostLinks, terminals: TerminalCatalog
) -> None:
    async def search(call: Search, channel: Channel) -> None:
        check_query(call.query)
        named = [terminals.resolve(wanted, channel.scope) for wanted in call.terminals]
        # One host is asked even if there are no terminals, so that a bad regex is always an error.
        ids_by_host: dict[str, set[str]] = {channel.scope or LOCAL: set()} if not named else {}
        for terminal in named or terminals.within(channel.scope):
            ids_by_host.setdefault(terminal.location, set()).add(terminal.id)
        default_limit = settings.current.section(SearchSettings).max_matches
        remaining = limit = default_limit if call.limit is None else call.limit

        async def search_host(location: str, ids: set[str]) -> None:
            nonlocal remaining
            try:
                request = SearchHost(call.query, tuple(ids), limit, call.limit_each)
                async for found in (await connected_host(hosts, location)).stream(request):
                    found = trimmed(found, remaining)
                    remaining -= len(found.lines)
                    if found.terminal in ids:
                        channel.emit(found)
            except MoorageError as error:
                if error.code in ("invalid", "limit"):  # The query is at fault, not this host.
                    raise
                for terminal in ids:
                    channel.emit(SearchResult(terminal=terminal, error=error.message))

        await run_concurrently(search_host(location, ids) for location, ids in ids_by_host.items())

    router.add(Search, search, scoped=True)


def check_query(query: Query) -> None:
    if not query.text:
        raise MoorageError("invalid", "there is nothing to search for; give some text")
    if len(query.text) > MAX_QUERY_CHARS:
        raise MoorageError("limit", f"a search may have {MAX_QUERY_CHARS} characters at most")
    if "\n" in query.text:
        raise MoorageError("invalid", "a match lies within one line; leave out the line break")
