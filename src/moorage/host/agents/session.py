"""Keeping a terminal's stored conversation in step with the agent that runs in it."""

import asyncio
from pathlib import Path

from msgspec.structs import replace

from moorage.agents import conversation
from moorage.agents.conversation import Conversation
from moorage.agents.machine import Machine
from moorage.host.agents import probing
from moorage.host.debouncer import Debouncer
from moorage.host.terminal.launch_plan import shown_argv
from moorage.host.terminal.terminal import Terminal
from moorage.rpc.tasks import Tasks

# No event says that an agent has changed conversations, but a submit or a new state comes with it.
CHECK_GAPS_SECONDS = (0.05, 1.0, 2.5)

_NOTE = "conversation.1"


def stored(terminal: Terminal) -> Conversation | None:
    return terminal.note(_NOTE, Conversation)


def store(terminal: Terminal, kept: Conversation) -> None:
    terminal.set_note(_NOTE, kept)
    terminal.observe(last_agent_command=shown_argv(kept.argv), agent_session=kept.session)


def leave(terminal: Terminal) -> None:
    """The shell has moved on, so a wake brings back only the shell."""
    if (kept := stored(terminal)) and kept.current:
        store(terminal, replace(kept, current=False))


class SessionKeeper:
    def __init__(
        self,
        terminal: Terminal,
        machine: Machine,
        pid: int,
        env: dict[str, str],
        folder: Path,
        tasks: Tasks,
    ) -> None:
        self.pid = pid
        self._terminal = terminal
        self._machine = machine
        self._env = env
        self._folder = folder
        # The turns that had begun at the last check, and at the last change of state.
        self._turns = self._followed = 0
        self._gaps: list[float] = []
        self._checking = asyncio.Lock()
        self._debouncer = Debouncer(self._check_and_follow, tasks)

    def check_soon(self) -> None:
        first, *self._gaps = CHECK_GAPS_SECONDS
        self._debouncer.run_within(first)

    def state_changed(self) -> None:
        """The first turn makes the conversation, so only its start is followed closely."""
        memory = self._machine.memory
        began, self._followed = memory.turns != self._followed, memory.turns
        if began and memory.turns <= 1:
            self.check_soon()
        elif began or memory.state != "working":
            self._debouncer.run_within(CHECK_GAPS_SECONDS[1])

    def stop(self) -> None:
        self._debouncer.stop()
        if (kept := stored(self._terminal)) and self._machine.memory.turns > self._turns:
            store(self._terminal, replace(kept, began=True))

    async def check(self) -> None:
        async with self._checking:
            if (before := stored(self._terminal)) is None:
                return
            turns = self._machine.memory.turns
            session, found = await asyncio.to_thread(self._probe, before)
            same = before.session in (None, session)
            began = (same and before.began) or found is not None or turns > self._turns
            self._turns = turns
            now = replace(
                before,
                session=session,
                began=began,
                stored=found or (before.stored if same else None),
                cwd=self._terminal.observed.cwd or before.cwd,
            )
            if stored(self._terminal) == before:
                store(self._terminal, now)

    async def _check_and_follow(self) -> None:
        if self._gaps:
            self._debouncer.run_within(self._gaps.pop(0))
        await self.check()

    def _probe(self, kept: Conversation) -> tuple[str | None, str | None]:
        profile = self._machine.profile
        session = probing.current_session(self.pid, profile, self._env, self._folder)
        session = session or kept.session
        if session is None or not profile.session_file:
            return session, None
        pattern = conversation.expand(profile.session_file, self._env, for_glob=True)
        pattern = pattern.replace("{session}", session)
        return session, pattern if pattern == kept.stored or conversation.exists(pattern) else None
