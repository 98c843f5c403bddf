"""Responds to a lack of memory: sleeps idle agents if Eco is on, and tells the user once."""

import asyncio
import contextlib
import math
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from moorage.hub.agents.inbox import NoticeInbox
from moorage.hub.hosts.links import HostLink, HostLinks
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.hub.terminals.presence import Presences
from moorage.hub.terminals.resources import ResourceSamples
from moorage.protocol import LOCAL
from moorage.protocol.agents import EcoSettings
from moorage.protocol.attention import Notice
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import megabytes
from moorage.protocol.records import Authored
from moorage.protocol.resources import RECOVERY_FACTOR, HostResources, WatchMemoryShortage
from moorage.rpc.tasks import Tasks

# An agent is left alone for this long after it was shown or woken, or after its host refused.
GRACE_SECONDS = 10.0
NAMED_IN_NOTICE = 3
MAX_LABEL_CHARS = 40

_SHORT = "Memory is short"
_STALLED = "Queued tasks are waiting for memory"


class IdleAgent(NamedTuple):
    seen_at: float
    idle_since: float
    terminal: str
    size: int


def agents_to_sleep(idle: Iterable[IdleAgent], lacking: int) -> list[str]:
    """Just enough agents to free `lacking` bytes: those seen least recently, then longest idle."""
    chosen = []
    for agent in sorted(idle):
        if lacking > 0:
            chosen.append(agent.terminal)
            lacking -= agent.size
    return chosen


class MemoryGuard:
    """`is_spared` is true of a terminal whose agent may look idle while its work is not over."""

    def __init__(
        self,
        collections: Collections,
        settings: LiveSettings,
        hosts: HostLinks,
        terminals: TerminalCatalog,
        presences: Presences,
        samples: ResourceSamples,
        inbox: NoticeInbox,
        is_spared: Callable[[str], bool],
        tasks: Tasks,
    ) -> None:
        self._settings = settings
        self._terminals = terminals
        self._presences = presences
        self._samples = samples
        self._inbox = inbox
        self._is_spared = is_spared
        self._tasks = tasks
        self._seen_at: dict[str, float] = {}
        self._left_alone_at: dict[str, float] = {}
        # For each host, the title of the notice that was given. It is stored so that a restart
        # does not repeat the notice.
        self._told = collections.private("memory-notices", str)
        hosts.connected.connect(lambda link: tasks.start(self._watch(link)))
        presences.visibility_changed.connect(self._note_seen)
        terminals.authored.changed.connect(self._on_authored_changed)

    @property
    def eco_is_on(self) -> bool:
        return self._settings.current.section(EcoSettings).enabled

    async def free(self, sample: HostResources, lacking: int) -> bool:
        """Sleep idle agents until `lacking` bytes are freed. True if any went to sleep."""
        chosen = agents_to_sleep(self._idle_agents(sample), lacking) if self.eco_is_on else []
        return any(await asyncio.gather(*map(self._sleep, chosen)))

    def report_stalled(self, sample: HostResources) -> None:
        """The queue cannot go on at this host until the user frees some memory."""
        if sample.location not in self._told:
            self._tell(sample, _STALLED)

    def clear_stalled(self, location: str) -> None:
        self._withdraw(location, _STALLED)

    async def _watch(self, link: HostLink) -> None:
        relieving = None
        try:
            async for short in (await link.ready()).stream(WatchMemoryShortage()):
                if relieving:
                    relieving.cancel()
                relieving = self._tasks.start(self._relieve(link)) if short else None
                if not short:
                    self._withdraw(link.location, _SHORT)
        finally:
            if relieving:
                relieving.cancel()

    async def _relieve(self, link: HostLink) -> None:
        while True:
            if (sample := await self._samples.take(link)) and sample.short:
                if self._told.get(link.location) != _SHORT:
                    self._tell(sample, _SHORT)
                wanted = math.ceil(sample.reserve_bytes * RECOVERY_FACTOR)
                await self.free(sample, wanted - sample.available_bytes)
            await asyncio.sleep(self._samples.interval)

    def _idle_agents(self, sample: HostResources) -> Iterable[IdleAgent]:
        recently = time.monotonic() - GRACE_SECONDS
        for key, use in sample.terminals.items():
            observed = self._terminals.observed.get(key)
            if (
                (agent := observed and observed.agent)
                and agent.state == "idle"
                and self._left_alone_at.get(key, -math.inf) < recently
                and not (self._presences.is_visible(key) or self._is_spared(key))
            ):
                yield IdleAgent(self._seen_at.get(key, 0), agent.since, key, use.memory_bytes)

    async def _sleep(self, terminal: str) -> bool:
        """The host refuses if the agent cannot resume, or if any work would be lost."""
        self._left_alone_at[terminal] = time.monotonic()
        with contextlib.suppress(MoorageError):
            await self._terminals.sleep(terminal, "eco")
            return True
        return False

    def _note_seen(self, terminals: frozenset[str]) -> None:
        for key in terminals & self._terminals.authored.keys():
            self._seen_at[key] = self._left_alone_at[key] = time.monotonic()

    def _on_authored_changed(self, key: str, old: Authored | None, new: Authored | None) -> None:
        if new is None:
            self._seen_at.pop(key, None)
            self._left_alone_at.pop(key, None)
        elif old and (old.state, new.state) == ("sleeping", "active"):
            self._note_seen(frozenset({key}))

    def _tell(self, sample: HostResources, title: str) -> None:
        sizes = {key: use.memory_bytes for key, use in sample.terminals.items()}
        open_now = sizes.keys() & self._terminals.authored.keys()
        largest = sorted(open_now, key=lambda key: -sizes[key])[:NAMED_IN_NOTICE]
        if not largest:
            return
        named = ", ".join(f"{self._label(key)} ({megabytes(sizes[key])})" for key in largest)
        left = f"{megabytes(sample.available_bytes)} is left. " if title == _SHORT else ""
        advice = "" if self.eco_is_on else " Eco can put idle agents to sleep."
        self._told.put(sample.location, title)
        # Looking at a terminal marks its notices as read, so the notice goes to another if it can.
        subject = min(largest, key=self._presences.is_looked_at)
        notice = Notice(
            id=f"memory:{sample.location}",
            terminal=subject,
            kind="memory",
            at=time.time(),
            title=title if sample.location == LOCAL else f"{title} on {sample.location}",
            text=f"{left}Largest: {named}.{advice}",
            offers_eco=not self.eco_is_on,
        )
        self._inbox.post(notice, always=True)

    def _withdraw(self, location: str, title: str) -> None:
        if self._told.get(location) == title:
            self._told.drop(location)
            self._inbox.withdraw(f"memory:{location}")

    def _label(self, terminal: str) -> str:
        halves = self._terminals.halves(terminal)
        authored, observed = halves.authored, halves.observed
        if authored.lifetime == "ephemeral":
            return terminal[:8]  # The notice may be stored with another terminal.
        program = observed and (observed.agent or observed.foreground)
        label = authored.name or authored.intent or (program and program.name) or terminal[:8]
        return label if len(label) <= MAX_LABEL_CHARS else label[: MAX_LABEL_CHARS - 1] + "…"
