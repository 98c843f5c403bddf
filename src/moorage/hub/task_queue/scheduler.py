"""Starts queued tasks when there is room, and keeps the reason why each of the others waits.

It has no record of its own: the queue is the runs whose `waiting` is set, in order of `position`.
"""

import asyncio
import contextlib
import time
from collections import defaultdict

from moorage.hub.agents.memory_guard import GRACE_SECONDS, MemoryGuard
from moorage.hub.hosts.links import HostLinks
from moorage.hub.repos.outcomes import IN_PROGRESS, is_blocked
from moorage.hub.repos.projects import OpenProjects
from moorage.hub.repos.run_records import RunRecords
from moorage.hub.settings.live import LiveSettings
from moorage.hub.task_queue import policy
from moorage.hub.task_queue.predecessors import Predecessors
from moorage.hub.task_queue.starter import TaskStarter
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.hub.terminals.resources import ResourceSamples
from moorage.protocol.resources import HostResources
from moorage.protocol.runs import Invocation, Waiting
from moorage.protocol.tasks import FleetSettings
from moorage.rpc.tasks import Tasks

# A run's size tells what its agent needs only once it has ended a turn or has run this long.
FULL_SIZE_SECONDS = 20.0
REMEMBERED_PEAKS = 20

_AgentKey = tuple[str, str, str | None]


class Scheduler:
    def __init__(
        self,
        settings: LiveSettings,
        hosts: HostLinks,
        terminals: TerminalCatalog,
        projects: OpenProjects,
        runs: RunRecords,
        samples: ResourceSamples,
        guard: MemoryGuard,
        predecessors: Predecessors,
        starter: TaskStarter,
        tasks: Tasks,
    ) -> None:
        self._settings = settings
        self._hosts = hosts
        self._terminals = terminals
        self._runs = runs
        self._samples = samples
        self._guard = guard
        self._predecessors = predecessors
        self._starter = starter
        self._tasks = tasks
        self._due = asyncio.Event()
        self._deciding = asyncio.Lock()
        # By host and Command, the largest size seen of each recent run.
        self._peaks = defaultdict[tuple[str, str], dict[str, int]](dict)
        self._freeing: set[str] = set()
        self._stalled_since: dict[str, float] = {}
        runs.records.changed.connect(self._on_run_changed)
        for signal in (settings.changed, hosts.states.changed, projects.records.changed):
            signal.connect(lambda *_: self._due.set())

    async def run_forever(self) -> None:
        """Unless a task waits for memory, a host or a limit, this sleeps until a change."""
        polling = False
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(
                    self._due.wait(), self._samples.interval if polling else None
                )
            self._due.clear()
            with contextlib.suppress(Exception):  # `Tasks` logs it, and the queue must go on.
                await self._tasks.finish(self.decide())
            reasons = {run.waiting.reason for run in self._runs.queued() if run.waiting}
            polling = not reasons.isdisjoint({"memory", "host", "limit", "turn"})

    async def decide(self) -> None:
        """Start what can start now, and bring the reasons up to date."""
        async with self._deciding:
            # A run that ends during the sampling may have grown since, so it still counts.
            at_work = self._at_work()
            samples = await self._sample(len(at_work))
            at_work = self._at_work() | at_work
            rooms = {place: self._room(sample, at_work) for place, sample in samples.items()}
            decision = policy.decide(
                self._candidates(),
                working=len(at_work),
                max_working=self._config.max_working,
                rooms=rooms,
            )
            for run in decision.start:
                self._starter.start(run)
            for run, waiting in decision.waiting.items():
                self._runs.update(run, waiting=waiting)
            for place in self._hosts.links:
                if place in decision.lacking:
                    busy = decision.start or any(run.location == place for run in at_work.values())
                    self._make_room(samples[place], decision.lacking[place], busy=bool(busy))
                elif self._hosts.links[place].connected:
                    self._stalled_since.pop(place, None)
                    self._guard.clear_stalled(place)

    @property
    def _config(self) -> FleetSettings:
        return self._settings.current.section(FleetSettings)

    def _on_run_changed(self, _: str, old: Invocation | None, new: Invocation | None) -> None:
        if (old and _standing(old)) != (new and _standing(new)):
            self._due.set()

    def _at_work(self) -> dict[str, Invocation]:
        """Tasks and agents count. A Command such as a dev server would hold its slot for good."""
        observed = self._terminals.observed
        return {
            run.id: run
            for run in self._runs.records.values()
            if run.outcome in IN_PROGRESS
            and not run.waiting
            and self._hosts.state_of(run.location) in ("connected", "connecting")
            and (run.queued_at or ((half := observed.get(run.terminal or "")) and half.agent))
        }

    def _candidates(self) -> list[policy.Candidate]:
        limited, now = set[_AgentKey](), time.time()
        for run in self._runs.records.values():
            observed = self._terminals.observed.get(run.terminal or "")
            if observed and policy.is_limited(observed.agent, now):
                limited.add(_agent_of(run))
        return [
            policy.Candidate(run.id, run.location, self._need(run), self._held(run, limited))
            for run in self._runs.queued()
        ]

    def _held(self, run: Invocation, limited: set[_AgentKey]) -> Waiting | None:
        link = self._hosts.links.get(run.location)
        if link is None:
            return Waiting(
                "blocked", f"Its host {run.location} was removed; add it, or cancel this"
            )
        if held := self._predecessors.held_by(run):
            return held
        if not link.connected or self._terminals.is_stopping(run.location):
            return Waiting("host", f"Waiting for the host {run.location}")
        if _agent_of(run) in limited:
            return Waiting("limit", f"Waiting until the usage limit of {run.command} is reset")
        return None

    async def _sample(self, working: int) -> dict[str, HostResources]:
        """Measure only the hosts at which nothing but memory could keep a task from starting."""
        if working >= self._config.max_working:
            return {}
        places = {task.location for task in self._candidates() if not task.held}
        taking = (self._samples.take(self._hosts.link(place)) for place in places)
        samples = {sample.location: sample for sample in await asyncio.gather(*taking) if sample}
        for sample in samples.values():
            self._note_peaks(sample)
        return samples

    def _note_peaks(self, sample: HostResources) -> None:
        old_enough = time.time() - FULL_SIZE_SECONDS
        for run in sorted(self._runs.records.values(), key=lambda run: run.started_at):
            use = sample.terminals.get(run.terminal or "")
            if use and (run.outcome == "done" or run.started_at < old_enough):
                peaks = self._peaks[run.location, run.command]
                peaks[run.id] = max(peaks.pop(run.id, 0), use.memory_bytes)
                if len(peaks) > REMEMBERED_PEAKS:
                    del peaks[next(iter(peaks))]

    def _need(self, run: Invocation) -> policy.Need:
        peaks = self._peaks.get((run.location, run.command), {})
        return policy.need_of(list(peaks.values()), self._config.task_memory_mb * 1_000_000)

    def _room(self, sample: HostResources, at_work: dict[str, Invocation]) -> policy.Room:
        def size(run: Invocation) -> int:
            use = sample.terminals.get(run.terminal or run.setup_terminal or "")
            return use.memory_bytes if use else 0

        here = [run for run in at_work.values() if run.location == sample.location]
        sizes = [(size(run), self._need(run)) for run in here]
        budget = self._config.memory_budget_mb * 1_000_000
        return policy.room_on(sample, sizes, budget=budget, eco=self._guard.eco_is_on)

    def _make_room(self, sample: HostResources, lacking: int, *, busy: bool) -> None:
        place, now = sample.location, time.monotonic()
        if busy:
            self._stalled_since.pop(place, None)
        else:
            patience = 2 * GRACE_SECONDS if self._guard.eco_is_on else 0
            if now - self._stalled_since.setdefault(place, now) >= patience:
                self._guard.report_stalled(sample)
        if place not in self._freeing:
            self._freeing.add(place)
            self._tasks.start(self._free(sample, lacking))

    async def _free(self, sample: HostResources, lacking: int) -> None:
        try:
            if await self._guard.free(sample, lacking):
                self._due.set()
        finally:
            self._freeing.discard(sample.location)


def _agent_of(run: Invocation) -> _AgentKey:
    """Runs that have these in common share their usage limits."""
    return run.location, run.command, run.model


def _standing(run: Invocation) -> tuple[object, ...]:
    """What a decision depends on. A task is blocked if one that it waits for is."""
    return run.outcome, bool(run.waiting), is_blocked(run), run.position, run.after, run.kept
