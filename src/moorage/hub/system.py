"""The hub's own status and warnings, and the call that prepares it to stop."""

import asyncio
from collections.abc import Callable

from moorage import __version__
from moorage.home import Home
from moorage.hub.hosts.links import HostLinks
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.keeper import control
from moorage.protocol import LOCAL
from moorage.protocol.system import WARNINGS, GetStatus, HubStatus, PrepareStop
from moorage.rpc.channel import Channel
from moorage.rpc.daemon import Warnings
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks


def register(
    router: Router,
    *,
    home: Home,
    warnings: Warnings,
    settings: LiveSettings,
    hosts: HostLinks,
    terminals: TerminalCatalog,
    tasks: Tasks,
    web_url: Callable[[], str | None],
) -> None:
    async def status(_call: GetStatus, channel: Channel) -> HubStatus:
        states = [host for host in hosts.states.values() if channel.scope in (None, host.location)]
        if channel.scope is not None:
            return HubStatus(version=__version__, url=None, hosts=states, warnings=[])
        problems = [*warnings.all(), *filter(None, [settings.error])]
        return HubStatus(version=__version__, url=web_url(), hosts=states, warnings=problems)

    async def prepare_stop(call: PrepareStop, channel: Channel) -> None:
        await terminals.prepare_stop(LOCAL, durable_too=call.all)
        if channel.closed:
            # The caller ran in one of those terminals, so the hub finishes the stop in its place.
            home.hub_wanted.unlink(missing_ok=True)
            await asyncio.to_thread(control.ask, home, "quit" if call.all else "reconcile")

    router.add(GetStatus, status, scoped=True)
    router.add(PrepareStop, lambda call, channel: tasks.finish(prepare_stop(call, channel)))


def publish_warnings(collections: Collections, warnings: Warnings) -> None:
    """Keep the hub's warnings in a collection that clients can watch."""
    published = collections.live(WARNINGS)

    def publish() -> None:
        published.put("hub", list(warnings.all()))

    publish()
    warnings.changed.connect(publish)
