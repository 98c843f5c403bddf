"""Gathers what the agents of every host have used."""

import asyncio
from datetime import date, datetime, time, timedelta

from moorage.agents.usage import OpenTerminal, summed
from moorage.hub.hosts.links import HostLinks
from moorage.hub.hosts.reaching import connected_host
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol.errors import MoorageError
from moorage.protocol.usage import GetHostUsage, GetUsage, HostUsage, Usage
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router


def register(router: Router, *, hosts: HostLinks, terminals: TerminalCatalog) -> None:
    async def ask(location: str, call: GetHostUsage) -> HostUsage:
        try:
            return await (await connected_host(hosts, location)).call(call)
        except MoorageError as error:
            problem = f"The use on {location} is left out: {error.message}."
            return HostUsage(rows=[], limits=[], problems=[problem])

    async def usage(call: GetUsage, channel: Channel) -> Usage:
        days = [date.today() - timedelta(ago) for ago in reversed(range(call.days))]
        request = GetHostUsage([datetime.combine(day, time()).timestamp() for day in days])
        locations = [channel.scope] if channel.scope else list(hosts.links)
        answers = await asyncio.gather(*(ask(location, request) for location in locations))
        open_terminals = {
            each.id: OpenTerminal(each.name, observed.conversation if observed else None)
            for each in terminals.within(channel.scope)
            for observed in [terminals.observed.get(each.id)]
        }
        by_host = dict(zip(locations, answers, strict=True))
        return summed(by_host, [day.isoformat() for day in days], open_terminals)

    router.add(GetUsage, usage, scoped=True)
