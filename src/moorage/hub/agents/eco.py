"""Eco: puts agents to sleep when they are idle and off screen, and wakes them on demand.

The timers are in the hub, because only the hub knows what clients show. The host can still refuse
to put a terminal to sleep.
"""

import asyncio
import weakref
from typing import Any

from moorage.hub.settings.live import LiveSettings
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.hub.terminals.presence import Presences
from moorage.protocol.agents import AwaitStart, EcoSettings
from moorage.protocol.calls import Call
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Observed
from moorage.protocol.terminals import Send
from moorage.rpc.tasks import Tasks

# The longest wait before another try after the host refuses, as it does while a job is running.
RETRY_SECONDS = 60.0


class Eco:
    def __init__(
        self, settings: LiveSettings, terminals: TerminalCatalog, presences: Presences, tasks: Tasks
    ) -> None:
        self._settings = settings
        self._terminals = terminals
        self._presences = presences
        self._tasks = tasks
        self._config = settings.current.section(EcoSettings)
        self._timers: dict[str, asyncio.TimerHandle] = {}
        self._wake_locks = weakref.WeakValueDictionary[str, asyncio.Lock]()
        terminals.observed.changed.connect(self._on_observed_changed)
        presences.visibility_changed.connect(self._restart_timers)
        presences.looked_at.connect(self._wake_soon)
        settings.changed.connect(self._on_settings_changed)

    async def wake_if_slept_by_eco(self, terminal: str) -> None:
        """Returns once the agent accepts input, since what is typed earlier may be lost."""
        await self._terminals.wait_for_sleep(terminal)
        if self._terminals.resolve(terminal).slept_by == "eco":
            await self._terminals.wake(terminal)
            await self._terminals.link(terminal).call(AwaitStart(terminal))

    async def before_relay(self, call: Call[Any], terminal: str) -> None:
        """Input that is sent to a terminal wakes it, and restarts its idle time."""
        if isinstance(call, Send):
            await self._wake_in_order(terminal)
            if terminal in self._timers:
                self._restart_timer(terminal)

    async def _wake_in_order(self, terminal: str) -> None:
        # Input that arrives during a wake finds the terminal awake before its agent is ready.
        # The lock makes that input wait too, and keeps it in order.
        async with self._wake_locks.setdefault(terminal, asyncio.Lock()):
            await self.wake_if_slept_by_eco(terminal)

    @property
    def _idle_seconds(self) -> float:
        return self._config.after_minutes * 60

    def _restart_timer(self, terminal: str, seconds: float | None = None) -> None:
        """Cancel the terminal's timer, and start a new one if its agent is idle and off screen."""
        if timer := self._timers.pop(terminal, None):
            timer.cancel()
        observed = self._terminals.observed.get(terminal)
        agent = observed.agent if observed else None
        idle = agent is not None and agent.state == "idle"
        if idle and self._config.enabled and not self._presences.is_visible(terminal):
            self._timers[terminal] = asyncio.get_running_loop().call_later(
                seconds or self._idle_seconds, self._on_timer, terminal
            )

    def _restart_timers(self, terminals: frozenset[str]) -> None:
        for terminal in terminals:
            self._restart_timer(terminal)

    def _on_timer(self, terminal: str) -> None:
        del self._timers[terminal]
        self._tasks.start(self._try_to_sleep(terminal))

    async def _try_to_sleep(self, terminal: str) -> None:
        try:
            await self._terminals.sleep(terminal, "eco")
        except MoorageError:
            if terminal not in self._timers:
                self._restart_timer(terminal, min(RETRY_SECONDS, self._idle_seconds))

    def _on_observed_changed(self, key: str, old: Observed | None, new: Observed | None) -> None:
        if (old and old.agent) != (new and new.agent):
            self._restart_timer(key)
        if new and new.queue and new.queue.paused == "asleep":
            self._wake_soon(key)

    def _wake_soon(self, terminal: str) -> None:
        authored = self._terminals.authored.get(terminal)
        if authored and authored.slept_by == "eco":
            self._tasks.start(self._wake_in_order(terminal))

    def _on_settings_changed(self) -> None:
        before, self._config = self._config, self._settings.current.section(EcoSettings)
        if before != self._config:
            self._restart_timers(frozenset(self._terminals.observed))
