"""Serves samples of the host's memory and CPU, and reports when its memory is short."""

import asyncio
import time

from msgspec.structs import replace

from moorage.host.preferences import Preferences
from moorage.host.resources import machine
from moorage.host.resources.oom import OomKills
from moorage.host.resources.sampler import Sampler
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.registry import TerminalRegistry
from moorage.protocol.resources import HostResources, SampleResources, WatchMemoryShortage
from moorage.protocol.tasks import FleetSettings
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

# CPU use is measured over at least this long.
CPU_WINDOW_SECONDS = 0.3
# The machine's totals are read at least this often.
MAX_POLL_SECONDS = 5.0


class ResourceCalls:
    def __init__(
        self,
        terminals: TerminalRegistry,
        events: TerminalEvents,
        preferences: Preferences,
        tasks: Tasks,
    ) -> None:
        self._terminals = terminals
        self._preferences = preferences
        self._tasks = tasks
        self._kills = OomKills(events)
        self._sampler = Sampler()
        self._sampling = asyncio.Lock()
        self._short = False

    def register(self, router: Router) -> None:
        # A cancelled call must hold the lock until its thread is done.
        router.add(SampleResources, lambda call, _: self._tasks.finish(self._sample(call)))
        router.add(WatchMemoryShortage, self._watch_shortage)

    @property
    def _settings(self) -> FleetSettings:
        return self._preferences.settings.section(FleetSettings)

    def _read_machine(self) -> HostResources:
        total, available = machine.read_memory()
        reserve = machine.reserve_of(total, self._settings.reserve_mb)
        self._short = machine.is_short(available, reserve, was_short=self._short)
        return HostResources(
            total_bytes=total, available_bytes=available, reserve_bytes=reserve, short=self._short
        )

    def _sessions(self) -> dict[str, int]:
        return {key: pid for key, each in self._terminals.items() if (pid := each.observed.pid)}

    async def _sample(self, call: SampleResources) -> HostResources:
        async with self._sampling:
            if call.cpu and self._age() > 2 * self._settings.sample_seconds + 1:
                await asyncio.to_thread(self._sampler.sample, self._sessions())
            if call.cpu:
                await asyncio.sleep(CPU_WINDOW_SECONDS - self._age())
            terminals = await asyncio.to_thread(self._sampler.sample, self._sessions())
        return replace(self._read_machine(), terminals=terminals)

    def _age(self) -> float:
        return time.monotonic() - self._sampler.sampled_at

    async def _watch_shortage(self, _: WatchMemoryShortage, channel: Channel) -> None:
        """This reads only the machine's totals, and so costs the same with any number of agents."""
        reported = None
        while True:
            self._kills.poll()
            if (short := self._read_machine().short) != reported:
                channel.emit(reported := short)
            await asyncio.sleep(min(2 * self._settings.sample_seconds, MAX_POLL_SECONDS))
