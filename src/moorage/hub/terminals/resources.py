"""Asks hosts for the memory and CPU of their terminals, for as long as a client wants them."""

import asyncio
import contextlib
import time

from msgspec.structs import replace

from moorage.hub.hosts.links import HostLink, HostLinks
from moorage.hub.settings.live import LiveSettings
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol.errors import MoorageError
from moorage.protocol.resources import GetResources, HostResources, SampleResources, WatchResources
from moorage.protocol.tasks import FleetSettings
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

# A host that takes longer is left out, so that it does not hold up the others.
SAMPLE_TIMEOUT_SECONDS = 15.0


class ResourceSamples:
    def __init__(
        self, settings: LiveSettings, hosts: HostLinks, terminals: TerminalCatalog, tasks: Tasks
    ) -> None:
        self._settings = settings
        self._hosts = hosts
        self._terminals = terminals
        self._tasks = tasks
        # The latest sample of each host for the watchers, who share it, and when it was asked for.
        self._shared: dict[str, tuple[float, asyncio.Task[HostResources | None]]] = {}

    def register(self, router: Router) -> None:
        router.add(GetResources, self._serve_get, scoped=True)
        router.add(WatchResources, self._serve_watch, scoped=True)

    @property
    def interval(self) -> float:
        return self._settings.current.section(FleetSettings).sample_seconds

    async def take(self, link: HostLink, *, cpu: bool = False) -> HostResources | None:
        """Measure a host now. None if it does not answer."""
        with contextlib.suppress(MoorageError, TimeoutError):
            async with asyncio.timeout(SAMPLE_TIMEOUT_SECONDS):
                sample = await link.call(SampleResources(cpu))
            own = {half.id for half in self._terminals.within(link.location)}
            terminals = {key: use for key, use in sample.terminals.items() if key in own}
            return replace(sample, location=link.location, terminals=terminals)
        return None

    def _links(self, scope: str | None) -> list[HostLink]:
        links = self._hosts.links.values()
        return [link for link in links if link.connected and scope in (None, link.location)]

    async def _serve_get(self, _: GetResources, channel: Channel) -> list[HostResources]:
        taking = (self.take(link, cpu=True) for link in self._links(channel.scope))
        return [sample for sample in await asyncio.gather(*taking) if sample]

    def _recent(self, link: HostLink) -> asyncio.Task[HostResources | None]:
        at, task = self._shared.get(link.location, (0.0, None))
        if task is None or (task.done() and time.monotonic() - at >= 0.9 * self.interval):
            task = self._tasks.start(self.take(link, cpu=True))
            self._shared[link.location] = (time.monotonic(), task)
        return task

    async def _serve_watch(self, _: WatchResources, channel: Channel) -> None:
        sent: dict[str, asyncio.Task[HostResources | None]] = {}

        def send(task: asyncio.Task[HostResources | None]) -> None:
            if not task.cancelled() and (sample := task.result()):
                with contextlib.suppress(MoorageError):
                    channel.emit(sample)

        while True:
            for link in self._links(channel.scope):
                if (task := self._recent(link)) is not sent.get(link.location):
                    sent[link.location] = task
                    task.add_done_callback(send)
            await asyncio.sleep(self.interval)
