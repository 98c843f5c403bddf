"""Keeps each agent's `ConversationSummary` up to date.

All the conversations that are due are read in one trip to a worker thread. An idle agent's is read
only when its state changes, so it costs nothing.
"""

import asyncio
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from moorage.agents import paths
from moorage.agents.conversations.reader import one_line
from moorage.agents.conversations.shortening import without_markdown
from moorage.agents.conversations.tally import Amount, Tally
from moorage.host.agents.registry import AgentRegistry
from moorage.host.conversations.counting import Counter, CountJob, delete_old_reports
from moorage.host.conversations.finder import ConversationFinder
from moorage.host.conversations.ledger import Owner
from moorage.host.debouncer import Debouncer
from moorage.host.preferences import Preferences
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.conversation_summary import SHORT_REPLY_CHARS, ConversationSummary
from moorage.protocol.conversations import ConversationSettings, Reply
from moorage.protocol.records import Observed
from moorage.rpc.tasks import Tasks

T = TypeVar("T")

# Changes of state that come within this time share a read.
GATHER_SECONDS = 0.1


class ConversationSummaries:
    def __init__(
        self,
        ledger_path: Path,
        agents: AgentRegistry,
        finder: ConversationFinder,
        events: TerminalEvents,
        preferences: Preferences,
        tasks: Tasks,
    ) -> None:
        self._agents = agents
        self._finder = finder
        self._preferences = preferences
        self._tasks = tasks
        self._counter = Counter(ledger_path, finder)
        self._counter_lock = asyncio.Lock()
        # These are keyed by terminal id.
        self._due: dict[str, Terminal] = {}
        self._following: dict[str, CountJob] = {}  # The last job of each agent that runs.
        self._soon = Debouncer(self._read_due, tasks)
        self._regularly = Debouncer(self._read_working, tasks)
        tasks.start(asyncio.to_thread(delete_old_reports, agents.reports_folder))
        events.changed.connect(self._on_changed)
        events.started.connect(self._on_started)
        events.ended.connect(self._on_ended)

    async def refresh(self, *terminals: Terminal) -> None:
        """Read all that their agents have written so far."""
        await self._tasks.finish(self._count(terminals))

    async def with_counter(self, job: Callable[[Counter], T]) -> T:
        """Run `job` on a worker, while nothing else uses the counter."""

        async def run() -> T:
            async with self._counter_lock:
                return await asyncio.to_thread(job, self._counter)

        return await self._tasks.finish(run())

    def set_reply(self, terminal: Terminal, agent: str, reply: Reply) -> None:
        text = reply.text
        if reply.source == "screen":  # Its end is the part that is new.
            text = " ".join(text.split())
            text = f"…{text[1 - SHORT_REPLY_CHARS :]}" if len(text) > SHORT_REPLY_CHARS else text
        else:
            text = without_markdown(text)
        short = one_line(text, SHORT_REPLY_CHARS)
        self._publish(terminal, agent, reply=short, reply_source=reply.source)
        terminal.record_file.save_soon()

    def _on_changed(self, terminal: Terminal, old: Observed) -> None:
        new = terminal.observed
        if (new.agent, new.agent_session, new.last_agent_command) == (
            old.agent,
            old.agent_session,
            old.last_agent_command,
        ):
            return
        same_state = old.agent and new.agent and old.agent.state == new.agent.state
        if new.agent and new.agent.state == "working" and old.agent and not same_state:
            # Nothing has been spent yet. An error from before is out of date.
            if new.conversation and new.conversation.error:
                self._publish(terminal, new.conversation.agent, error=None)
            self._regularly.run_within(self._read_seconds)
        else:
            self._read_soon(terminal)

    def _on_started(self, terminal: Terminal) -> None:
        if terminal.id in self._agents.trackers:
            self._read_soon(terminal)

    def _on_ended(self, terminal: Terminal) -> None:
        if terminal.id in self._following or terminal.id in self._due:
            self._read_soon(terminal)
            # At once, since a restarted host does not know of a closed terminal's last tokens.
            self._soon.run_within(0)

    @property
    def _read_seconds(self) -> float:
        return self._preferences.settings.section(ConversationSettings).read_seconds

    def _read_soon(self, terminal: Terminal) -> None:
        self._due[terminal.id] = terminal
        self._soon.run_within(GATHER_SECONDS)
        self._regularly.run_within(self._read_seconds)

    async def _read_due(self) -> None:
        due, self._due = self._due, {}
        # As a task of its own, so that one long conversation does not delay the next reads.
        self._tasks.start(self._count(due.values()))

    async def _read_working(self) -> None:
        trackers = self._agents.trackers.values()
        if working := [each.terminal for each in trackers if each.machine.current.in_turn]:
            self._regularly.run_within(self._read_seconds)
            await self._count(working)

    async def _count(self, terminals: Iterable[Terminal]) -> None:
        jobs = [(terminal, job) for terminal in terminals for job in self._jobs_for(terminal)]
        while jobs:
            counted = await self.with_counter(
                lambda counter: _run(counter, [job for _, job in jobs])  # noqa: B023
            )
            for (terminal, job), (fields, more) in zip(jobs, counted, strict=True):
                if not more and job.address == self._present_address(terminal):
                    self._publish(terminal, job.address.agent, **fields)
            jobs = [each for each, (_, more) in zip(jobs, counted, strict=True) if more]

    def _present_address(self, terminal: Terminal) -> object:
        is_open = self._agents.terminals.get(terminal.id) is terminal
        return self._finder.present(terminal) if is_open else None

    def _jobs_for(self, terminal: Terminal) -> list[CountJob]:
        """For its present conversation, and for one that its agent has just left."""
        before = self._following.pop(terminal.id, None)
        jobs = [before._replace(last=True)] if before else []
        profile = self._finder.profile_of(terminal)
        if profile is None or self._agents.terminals.get(terminal.id) is not terminal:
            return jobs
        self._publish(terminal, profile.name, readable=bool(profile.reader))
        if (address := self._finder.present(terminal)) is None:
            return jobs
        folder = {paths.REPORTS_VARIABLE: str(self._agents.reports_folder)}
        report = paths.expand(profile.usage_report, folder).replace("{session}", address.session)
        job = CountJob(
            address,
            _owner(terminal, address.agent, before.owner if before else None),
            terminal.lifetime,
            Path(report) if report else None,
            last=terminal.id not in self._agents.trackers,
        )
        if not job.last:
            self._following[terminal.id] = job
        return [*(old for old in jobs if old.address != address), job]

    def _publish(self, terminal: Terminal, agent: str, **fields: Any) -> None:
        old = summary = terminal.observed.conversation
        if summary is None or summary.agent != agent:
            summary = ConversationSummary(agent=agent)
        terminal.observe(conversation=replace(summary, **fields))
        # A turn's last tokens are often counted after its end has been saved.
        agent_now = terminal.observed.agent
        at_work = terminal.running and agent_now is not None and agent_now.state == "working"
        if not at_work and terminal.observed.conversation != old:
            terminal.record_file.save_soon()


def _run(counter: Counter, jobs: list[CountJob]) -> list[tuple[dict[str, Any], bool]]:
    counted = [(_summary_fields(tally), more) for tally, more in map(counter.count, jobs)]
    counter.save()
    return counted


def _summary_fields(tally: Tally) -> dict[str, Any]:
    total: Amount | None = tally.total()
    names = ("model", "context_tokens", "context_window", "error", "limits")
    fields = {name: getattr(tally, name) for name in names}
    return fields | {"tokens": total and total.tokens, "cost": total and total.cost}


def _owner(terminal: Terminal, agent: str, before: Owner | None) -> Owner:
    observed = terminal.observed
    if (git := observed.git) is None:
        if before and before.worktree:  # Its worktree was removed, as after a Keep.
            return before
        return Owner(agent=agent, terminal=terminal.id, title=observed.topic, project=observed.cwd)
    return Owner(
        agent=agent,
        terminal=terminal.id,
        title=observed.topic,
        project=git.repo,
        worktree=git.worktree,
        branch=git.branch,
    )
