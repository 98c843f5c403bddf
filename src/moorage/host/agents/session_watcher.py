"""Keeps a terminal's `ResumeRecord` up to date with the session that its agent is in."""

import asyncio
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from moorage.agents import paths
from moorage.agents.resume_record import ResumeRecord
from moorage.agents.state_machine import AgentStateMachine
from moorage.host.agents import resume_store, session_lookup
from moorage.host.debouncer import Debouncer
from moorage.host.terminal.terminal import Terminal
from moorage.rpc.tasks import Tasks

# No event says that an agent has changed sessions, as with `/clear`. A submit or a change of state
# comes with it, so a few checks follow those, with these gaps.
CHECK_GAPS_SECONDS = (0.05, 1.0, 2.5)


class _FoundSession(NamedTuple):
    id: str | None
    glob: str | None = None  # Set once the session's file has been seen.


class SessionWatcher:
    def __init__(
        self,
        terminal: Terminal,
        machine: AgentStateMachine,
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
        self._turns_at_check = self._turns_at_change = 0
        self._remaining_gaps: list[float] = []
        self._check_lock = asyncio.Lock()
        self._debouncer = Debouncer(self._check_and_reschedule, tasks)

    def check_soon(self) -> None:
        first, *self._remaining_gaps = CHECK_GAPS_SECONDS
        self._debouncer.run_within(first)

    def state_changed(self) -> None:
        """Schedule a check. The first turn creates the session, so its start gets several."""
        current = self._machine.current
        turn_began = current.turns != self._turns_at_change
        self._turns_at_change = current.turns
        if turn_began and current.turns <= 1:
            self.check_soon()
        elif turn_began or current.state != "working":
            self._debouncer.run_within(CHECK_GAPS_SECONDS[1])

    def stop(self) -> None:
        self._debouncer.stop()
        had_turn = self._machine.current.turns > self._turns_at_check
        if had_turn and (record := resume_store.load(self._terminal)):
            resume_store.save(self._terminal, replace(record, began=True))

    async def check(self) -> None:
        async with self._check_lock:
            if (before := resume_store.load(self._terminal)) is None:
                return
            turns = self._machine.current.turns
            found = await asyncio.to_thread(self._look_up_session, before)
            same_session = before.session in (None, found.id)
            had_turn = turns > self._turns_at_check
            began = (same_session and before.began) or found.glob is not None or had_turn
            self._turns_at_check = turns
            updated = replace(
                before,
                session=found.id,
                began=began,
                session_glob=found.glob or (before.session_glob if same_session else None),
                cwd=self._terminal.observed.cwd or before.cwd,
            )
            # Another writer may have replaced the record during the lookup.
            if resume_store.load(self._terminal) == before:
                resume_store.save(self._terminal, updated)

    async def _check_and_reschedule(self) -> None:
        if self._remaining_gaps:
            self._debouncer.run_within(self._remaining_gaps.pop(0))
        await self.check()

    def _look_up_session(self, record: ResumeRecord) -> _FoundSession:
        profile = self._machine.profile
        session = session_lookup.current_session(self.pid, profile, self._env, self._folder)
        session = session or record.session
        if session is None or not profile.session_file:
            return _FoundSession(session)
        pattern = paths.expand(profile.session_file, self._env, for_glob=True)
        pattern = pattern.replace("{session}", session)
        file_seen = pattern == record.session_glob or paths.any_file_matches(pattern)
        return _FoundSession(session, pattern if file_seen else None)
