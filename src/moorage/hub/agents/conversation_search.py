"""Searches the conversations of every host at once, and merges the results into one stream."""

from msgspec.structs import replace

from moorage.hub.hosts.links import HostLinks
from moorage.hub.hosts.reaching import connected_host
from moorage.hub.settings.live import LiveSettings
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.hub.terminals.search import check_query
from moorage.protocol.conversations import (
    ConversationHits,
    SearchConversations,
    SearchHostConversations,
)
from moorage.protocol.errors import MoorageError
from moorage.protocol.search import SearchSettings
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import run_concurrently


def register(
    router: Router, *, settings: LiveSettings, hosts: HostLinks, terminals: TerminalCatalog
) -> None:
    async def search(call: SearchConversations, channel: Channel) -> None:
        check_query(call.query)
        named = [terminals.resolve(wanted, channel.scope) for wanted in call.terminals]
        ids_by_host: dict[str, set[str]] = {}
        for terminal in named or terminals.within(channel.scope):
            if (observed := terminals.observed.get(terminal.id)) and observed.last_agent_command:
                ids_by_host.setdefault(terminal.location, set()).add(terminal.id)
        default_limit = settings.current.section(SearchSettings).max_matches
        remaining = limit = default_limit if call.limit is None else call.limit

        async def search_host(location: str, ids: set[str]) -> None:
            nonlocal remaining
            request = SearchHostConversations(call.query, tuple(ids), limit, call.limit_each)
            try:
                async for hits in (await connected_host(hosts, location)).stream(request):
                    if (extra := len(hits.messages) - remaining) > 0:
                        hits = replace(hits, messages=hits.messages[extra:], more=True)
                    remaining -= len(hits.messages)
                    if hits.terminal in ids:
                        channel.emit(hits)
            except MoorageError as error:
                if error.code in ("invalid", "limit"):  # The query is at fault, not this host.
                    raise
                for terminal in ids:
                    channel.emit(ConversationHits(terminal=terminal, error=error.message))

        await run_concurrently(search_host(location, ids) for location, ids in ids_by_host.items())

    router.add(SearchConversations, search, scoped=True)
