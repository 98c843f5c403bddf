"""Keeps a terminal's `ResumeRecord` up to date with the session that its agent is in."""

import asyncio
import contextlib
import math
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import psutil
from msgspec.structs import replace

from moorage.agents import paths
from moorage.agents.resume_record import ResumeRecord
from moorage.agents.state_machine import AgentStateMachine
from moorage.host.agents import processes, resume_store, session_lookup
from moorage.host.debouncer import Debouncer
from moorage.host.terminal.terminal import Terminal
from moorage.rpc.tasks import Tasks

# No event says that an agent has changed sessions, as with `/clear`. A submit or a change of state
# comes with it, so a few checks follow those, with these gaps.
CHECK_GAPS_SECONDS = (0.05, 1.0, 2.5)
# A command such as `/clear` starts its new log within this time.
NEW_LOG_SECONDS = 3.0
# File times come from a coarser clock.
FILE_CLOCK_SLACK_SECONDS = 0.02


class _FoundSession(NamedTuple):
    id: str | None
    glob: str | None = None  # Set once the session's file has been seen.


class _Submit(NamedTuple):
    """How things stood when Enter was last pressed outside a turn, or when the agent started."""

    at: float
    turns: int
    session: str | None
    new_log_until: float = 0  # With no turn, only a log written before this time is the agent's.


class SessionWatcher:
    def __init__(
        self,
        terminal: Terminal,
        machine: AgentStateMachine,
        pid: int,
        env: dict[str, str],
        folder: Path,
        tasks: Tasks,
        sessions_of_others: Callable[[], set[str]],
    ) -> None:
        self.pid = pid
        self._terminal = terminal
        self._machine = machine
        self._env = env
        self._folder = folder
        self._turns_at_check = self._turns_at_change = 0
        self._sessions_of_others = sessions_of_others
        self._submit = _Submit(time.time(), machine.current.turns, terminal.observed.agent_session)
        self._remaining_gaps: list[float] = []
        self._check_lock = asyncio.Lock()
        self._debouncer = Debouncer(self._check_and_reschedule, tasks)

    def submitting(self) -> None:
        """Call this for an Enter, before the state machine hears of it."""
        current = self._machine.current
        if not current.in_turn:
            at = time.time() - FILE_CLOCK_SLACK_SECONDS
            session = self._terminal.observed.agent_session
            self._submit = _Submit(at, current.turns, session, at + NEW_LOG_SECONDS)
        self.check_soon()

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
            others = self._sessions_of_others() if self._machine.profile.session_logs else set()
            shown = self._terminal.observed.cwd
            cwd, found = await asyncio.to_thread(
                lambda: (self._folder_now(shown), self._look_up_session(before, others))
            )
            same_session = before.session in (None, found.id)
            # A session that is found late still has the turn that it was found for.
            had_turn = turns > min(self._turns_at_check, self._submit.turns)
            began = (same_session and before.began) or found.glob is not None or had_turn
            self._turns_at_check = turns
            updated = replace(
                before,
                session=found.id,
                began=began,
                session_glob=found.glob or (before.session_glob if same_session else None),
                cwd=cwd or before.cwd,
            )
            # Another writer may have replaced the record during the lookup.
            if resume_store.load(self._terminal) == before:
                resume_store.save(self._terminal, updated)

    async def files_show_work(self) -> bool:
        session, profile = self._terminal.observed.agent_session, self._machine.profile
        return session is not None and await asyncio.to_thread(
            session_lookup.files_show_work, profile, self._env, session
        )

    async def _check_and_reschedule(self) -> None:
        if self._remaining_gaps:
            self._debouncer.run_within(self._remaining_gaps.pop(0))
        await self.check()

    def _folder_now(self, shown: str | None) -> str | None:
        """The agent's folder, spelt as the terminal shows it if that is the same one."""
        with contextlib.suppress(*processes.GONE):
            own = processes.valid_text(psutil.Process(self.pid).cwd())
            return shown if shown and os.path.realpath(shown) == own else own
        return None

    def _session_from_logs(self, others: set[str]) -> str | None:
        """The session whose log answered the last submit. None if it could be one of several."""
        submit, machine = self._submit, self._machine
        had_turn = machine.current.turns > submit.turns
        until = math.inf if had_turn else submit.new_log_until
        folder = self._folder_now(None) or ""
        written = session_lookup.sessions_written(
            self.pid, machine.profile, self._env, folder, submit.at, until
        )
        if submit.session in written or not (written := written - others):
            return submit.session
        if len(written) == 1:
            return written.pop()
        return None if had_turn else submit.session

    def _look_up_session(self, record: ResumeRecord, others: set[str]) -> _FoundSession:
        profile = self._machine.profile
        session = session_lookup.current_session(self.pid, profile, self._env, self._folder)
        if session is None:
            session = self._session_from_logs(others) if profile.session_logs else record.session
        if session is None or not profile.session_file:
            return _FoundSession(session)
        pattern = paths.expand(profile.session_file, self._env, for_glob=True)
        pattern = pattern.replace("{session}", session)
        file_seen = pattern == record.session_glob or paths.any_file_matches(pattern)
        return _FoundSession(session, pattern if file_seen else None)
