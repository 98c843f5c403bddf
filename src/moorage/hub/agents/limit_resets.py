"""Continues limited agents at the reset, a few at a time, if the user has turned that on."""

import asyncio
import contextlib
import time
from collections.abc import Mapping

from msgspec import Struct

from moorage.agents import profiles
from moorage.agents.patterns import last_match
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol.agents import Answer, GetQuestion, SubmitPrompt
from moorage.protocol.errors import MoorageError
from moorage.protocol.limits import LimitSettings
from moorage.protocol.profiles import ProfileSettings
from moorage.protocol.records import Observed
from moorage.protocol.sensed import Agent
from moorage.rpc.tasks import Tasks

# The longest wait before the clock is read again, since timers stop while a laptop sleeps.
CLOCK_CHECK_SECONDS = 30.0


class Continued(Struct, frozen=True):
    """How often an agent has been continued since it last finished a turn."""

    count: int
    since: float  # The `since` of the state from which it was last continued.


def to_continue(
    agents: Mapping[str, Agent], continued: Mapping[str, Continued], settings: LimitSettings
) -> list[tuple[float, str]]:
    """When each terminal is to be continued, earliest first, and then the longest stopped."""
    found = []
    for terminal, agent in agents.items():
        limit, last = agent.limit, continued.get(terminal)
        if limit is None or limit.until is None or limit.continues or agent.state == "working":
            continue
        if last is None or (last.since != agent.since and last.count < settings.max_continues):
            found.append((limit.until + settings.continue_gap_seconds, agent.since, terminal))
    return [(due, terminal) for due, _, terminal in sorted(found) if settings.continue_at_reset]


class LimitResets:
    def __init__(
        self,
        collections: Collections,
        settings: LiveSettings,
        terminals: TerminalCatalog,
        tasks: Tasks,
    ) -> None:
        self._collections = collections
        self._settings = settings
        self._terminals = terminals
        self._tasks = tasks
        self._continued = collections.private("limit-continues", Continued)
        self._changed = asyncio.Event()
        terminals.observed.changed.connect(self._on_changed)
        settings.changed.connect(self._changed.set)
        tasks.start(self._run())

    def _on_changed(self, key: str, old: Observed | None, new: Observed | None) -> None:
        agent = new.agent if new else None
        if new is None or (agent and agent.reason == "done" and not agent.limit):
            self._continued.drop(key)
        elif agent and agent.limit and agent != (old and old.agent):
            self._changed.set()

    async def _run(self) -> None:
        while True:
            self._changed.clear()
            settings, now = self._settings.current.section(LimitSettings), time.time()
            agents = {key: o.agent for key, o in self._terminals.observed.items() if o.agent}
            waiting = to_continue(agents, self._continued, settings)
            due = [t for at, t in waiting if at <= now and self._terminals.link(t).connected]
            if due:
                for terminal in due[: settings.continue_at_once]:
                    self._tasks.start(self._continue(terminal, agents[terminal], settings))
                await asyncio.sleep(settings.continue_gap_seconds)
                continue
            seconds = min([CLOCK_CHECK_SECONDS, *(at - now for at, _ in waiting if at > now)])
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._changed.wait(), seconds if waiting else None)

    async def _continue(self, terminal: str, agent: Agent, settings: LimitSettings) -> None:
        # Stored first, so that a restart cannot spend the user's tokens twice.
        last = self._continued.get(terminal)
        self._continued.put(terminal, Continued(last.count + 1 if last else 1, agent.since))
        self._collections.commit_and_publish()
        # After a failure, as when the user has begun to type, the agent stays listed as limited.
        with contextlib.suppress(MoorageError):
            if agent.state == "waiting":
                await self._answer(terminal, agent)
            else:
                prompt = SubmitPrompt(terminal, settings.continue_prompt)
                await self._terminals.link(terminal).call(prompt)

    async def _answer(self, terminal: str, agent: Agent) -> None:
        link = self._terminals.link(terminal)
        profile = profiles.in_force(self._settings.current.tables(ProfileSettings)).get(agent.name)
        question = await link.call(GetQuestion(terminal))
        for choice in question.choices if question else ():
            if profile and last_match(profile.limit_choice, choice.label):
                await link.call(Answer(terminal, choice.key, since=agent.since))
                return
