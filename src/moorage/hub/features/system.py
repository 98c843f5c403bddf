"""Calls about the hub itself: its collections, facts, settings, health and end."""

import asyncio

from moorage import __version__
from moorage.hub.core import Hub
from moorage.keeper import control
from moorage.protocol import LOCAL
from moorage.protocol.collections import Watch
from moorage.protocol.facts import Events, Fact
from moorage.protocol.settings import SetSetting
from moorage.protocol.system import WARNINGS, GetStatus, HubStatus, PrepareStop
from moorage.rpc.channel import Channel


def install(hub: Hub) -> None:
    async def events(call: Events, channel: Channel) -> None:
        def tell(fact: Fact) -> None:
            authored = hub.terminals.authored.get(fact.terminal)
            in_scope = channel.scope in (None, authored and authored.location)
            if in_scope and fact.seq > call.since:
                channel.emit(fact)

        def tell_once_stored(fact: Fact) -> None:
            # Or a crash could give this number to another fact, which a follower would skip.
            asyncio.get_running_loop().call_soon(tell, fact)

        for fact in hub.facts.since(call.since):
            tell(fact)
        if call.follow:
            with hub.facts.told.connected(tell_once_stored):
                await channel.result()

    async def set_setting(call: SetSetting, _: Channel) -> None:
        hub.settings.set(call.key, call.value)

    async def status(_call: GetStatus, channel: Channel) -> HubStatus:
        hosts = [h for h in hub.hosts.states.values() if channel.scope in (None, h.location)]
        if channel.scope is not None:
            return HubStatus(version=__version__, url=None, hosts=hosts, warnings=[])
        warnings = [*hub.warnings.all(), *filter(None, [hub.settings.error])]
        return HubStatus(version=__version__, url=hub.url, hosts=hosts, warnings=warnings)

    async def prepare_stop(call: PrepareStop, channel: Channel) -> None:
        await hub.terminals.wind_down(LOCAL, durable_too=call.all)
        if channel.closed:  # The caller ran in one of those terminals, and cannot go on.
            hub.home.hub_wanted.unlink(missing_ok=True)
            await asyncio.to_thread(control.ask, hub.home, "quit" if call.all else "reconcile")

    hub.router.add(Watch, hub.collections.watch)
    hub.router.add(Events, events, scoped=True)
    hub.router.add(SetSetting, set_setting)
    hub.router.add(GetStatus, status, scoped=True)
    hub.router.add(PrepareStop, lambda *given: hub.tasks.finish(prepare_stop(*given)))
    hub.tasks.start(hub.settings.follow())
    shown = hub.collections.live(WARNINGS)
    hub.warnings.changed.connect(lambda: shown.put("hub", list(hub.warnings.all())))
    hub.warnings.changed.emit()
