"""Eco: idle, unseen agents go to sleep, and wake when they are wanted.

The hub knows what is seen, and so when one is due. Its host has the last word on whether it may go.
"""

import asyncio
import weakref
from typing import Any

from moorage.hub.core import Hub
from moorage.protocol.agents import AwaitStart, EcoSettings
from moorage.protocol.calls import Call
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Authored, Observed
from moorage.protocol.terminals import Send

# After a refusal, as for a job that is still running. Never longer than Eco's own delay.
RETRY_SECONDS = 60.0


def install(hub: Hub) -> None:
    timers: dict[str, asyncio.TimerHandle] = {}
    waking = weakref.WeakValueDictionary[str, asyncio.Lock]()
    loop = asyncio.get_running_loop()

    def delay() -> float:
        return hub.settings.current.section(EcoSettings).after_minutes * 60

    def restart(terminal: str, seconds: float | None = None) -> None:
        """Its idle and unseen time starts now, or it has none."""
        if timer := timers.pop(terminal, None):
            timer.cancel()
        seen = hub.terminals.observed.get(terminal)
        idle = seen is not None and seen.agent is not None and seen.agent.state == "idle"
        enabled = hub.settings.current.section(EcoSettings).enabled
        if idle and enabled and not hub.presences.is_visible(terminal):
            timers[terminal] = loop.call_later(seconds or delay(), expire, terminal)

    def expire(terminal: str) -> None:
        del timers[terminal]
        hub.tasks.start(sleep(terminal))

    async def sleep(terminal: str) -> None:
        try:
            await hub.terminals.sleep(terminal, "eco")
        except MoorageError:
            if terminal not in timers:
                restart(terminal, min(RETRY_SECONDS, delay()))

    def observed(key: str, old: Observed | None, new: Observed | None) -> None:
        if (old and old.agent) != (new and new.agent):
            restart(key)

    def seen(terminals: frozenset[str]) -> None:
        for terminal in terminals:
            restart(terminal)

    async def wake(authored: Authored) -> None:
        # What is sent meanwhile finds it awake, but must wait as well, and keep its order.
        async with waking.setdefault(authored.id, asyncio.Lock()):
            await wake_if_eco(hub, authored)

    def looked_at(terminal: str) -> None:
        authored = hub.terminals.authored.get(terminal)
        if authored and authored.slept_by == "eco":
            hub.tasks.start(wake(authored))

    settings = hub.settings.current.section(EcoSettings)

    def configured() -> None:
        nonlocal settings
        before, settings = settings, hub.settings.current.section(EcoSettings)
        if before != settings:
            seen(frozenset(hub.terminals.observed))

    async def before_relay(call: Call[Any], authored: Authored) -> None:
        if isinstance(call, Send):
            await wake(authored)
            if authored.id in timers:
                restart(authored.id)

    hub.terminals.observed.changed.connect(observed)
    hub.presences.seen.connect(seen)
    hub.presences.looked_at.connect(looked_at)
    hub.settings.changed.connect(configured)
    hub.before_relay.append(before_relay)


async def wake_if_eco(hub: Hub, authored: Authored) -> None:
    """Returns once the agent takes input, since what is typed before that may be lost."""
    terminal = authored.id
    await hub.terminals.finish_falling_asleep(terminal)
    if hub.terminals.resolve(terminal).slept_by == "eco":
        await hub.terminals.wake(terminal)
        await hub.terminals.link(terminal).call(AwaitStart(terminal))
