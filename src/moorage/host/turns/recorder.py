"""Follows each agent's state, and records a turn from its start to its end.

All the work is done in the background, so the agent never waits for it.
"""

import asyncio
from collections.abc import Coroutine
from typing import Any

from moorage.agents import prompt_text
from moorage.host.agents import resume_store
from moorage.host.agents.registry import AgentRegistry
from moorage.host.fact_log import FactLog
from moorage.host.file_clock import file_time
from moorage.host.file_names import shown_name
from moorage.host.preferences import Preferences
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.host.turns.changes import TurnChanges
from moorage.host.turns.log import TurnLog
from moorage.host.turns.replies import TurnReplies
from moorage.host.turns.submissions import Submission, Submissions
from moorage.protocol.agents import AgentSettings
from moorage.protocol.errors import MoorageError
from moorage.protocol.facts import Fact
from moorage.protocol.turns import Turn, TurnSettings
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks

_CUT_TURN = "The machine stopped before its turn had ended. Prompt it again to go on."
_CUT_TURN_NOTE = "cut_turn"  # The number of the last turn of which the user was told that.


class TurnRecorder:
    def __init__(
        self,
        terminals: TerminalRegistry,
        agents: AgentRegistry,
        submissions: Submissions,
        changes: TurnChanges,
        replies: TurnReplies,
        preferences: Preferences,
        tasks: Tasks,
    ) -> None:
        # A turn has ended, and its changes are known.
        self.ended: Signal[[Terminal, Turn]] = Signal()
        self._terminals = terminals
        self._agents = agents
        self._submissions = submissions
        self._changes = changes
        self._replies = replies
        self._preferences = preferences
        self._tasks = tasks
        # These are keyed by terminal id.
        self._logs: dict[str, TurnLog] = {}
        self._running: dict[str, int] = {}  # The number of the turn that is under way.
        self._steps: dict[str, asyncio.Task[None]] = {}  # The latest step of the recording.
        self._claims_idle: set[str] = set()
        self._prompt_in_arguments: set[str] = set()

    def listen(self, events: TerminalEvents, facts: FactLog) -> None:
        facts.raised.connect(self._on_fact)
        self._submissions.typing.connect(self._on_typing)
        events.started.connect(self._on_started)
        events.ended.connect(lambda terminal: self._end(terminal, "exited"))
        events.removed.connect(self._on_removed)

    def report_cut_turns(self) -> None:
        """After a reboot, tell the user once of each agent that it ended during a turn."""
        for terminal in self._terminals.values():
            record = resume_store.load(terminal)
            if terminal.record.ending != "lost" or not (record and record.resume_at_wake):
                continue
            turn = next(reversed(self.log_of(terminal).turns.values()), None)
            # At a shutdown, the agent may have been seen to exit just before the host stopped.
            unfinished = turn and turn.outcome in (None, "exited")
            if turn and unfinished and terminal.note(_CUT_TURN_NOTE, int) != turn.number:
                terminal.set_note(_CUT_TURN_NOTE, turn.number)
                terminal.raise_fact("attention", agent=turn.agent, reason="error", text=_CUT_TURN)

    def log_of(self, terminal: Terminal) -> TurnLog:
        if terminal.id not in self._logs:
            self._logs[terminal.id] = log = TurnLog(terminal)
            for turn in log.turns.values():
                if turn.ended_at is None:
                    self._resume(log, turn)
        return self._logs[terminal.id]

    async def settled_log(self, terminal: Terminal) -> TurnLog:
        """The terminal's log, once all that has happened so far is in it."""
        log = self.log_of(terminal)
        if step := self._steps.get(terminal.id):
            await asyncio.wait([step])
        await self._replies.settle(log)
        return log

    def starts_of(self, terminal_id: str) -> list[str]:
        """The tree before each of a terminal's turns, oldest first."""
        if (log := self._logs.get(terminal_id)) is None:
            return []
        turns = log.turns.values()
        trees = (t.comparison.before if t.comparison else log.starts.get(t.number) for t in turns)
        return [tree for tree in trees if tree]

    def running_in(self, worktree: str) -> list[Turn]:
        turns = (self._logs[key].turns[number] for key, number in self._running.items())
        return [turn for turn in turns if turn.worktree == worktree]

    def _resume(self, log: TurnLog, turn: Turn) -> None:
        """Go on with a turn that an earlier host began, or end it if the agent has stopped."""
        terminal = log.terminal
        if self._in_turn(terminal) and turn.number == max(log.turns):
            self._running[terminal.id] = turn.number
        else:
            log.update(turn.number, end_missed=True)
            outcome = "done" if terminal.id in self._agents.trackers else "exited"
            self._replies.record(log, turn.number, outcome, file_time())
            self._then(terminal, self._record_end(log, turn.number, outcome, file_time()))

    def _in_turn(self, terminal: Terminal) -> bool:
        tracker = self._agents.trackers.get(terminal.id)
        return tracker is not None and tracker.machine.current.in_turn

    def _on_started(self, terminal: Terminal) -> None:
        if tracker := self._agents.trackers.get(terminal.id):
            log = self.log_of(terminal)
            if self._in_turn(terminal):
                self._begin(terminal, tracker.name, unseen=True)
            elif terminal.id in self._submissions.latest:  # It was launched, perhaps with a prompt.
                self._tasks.start(self._changes.snapshot_ahead(log, log.next_number))

    def _on_typing(self, terminal: Terminal) -> None:
        if terminal.id not in self._running:
            log = self.log_of(terminal)
            self._tasks.start(self._changes.snapshot_ahead(log, log.next_number))

    def _on_fact(self, fact: Fact) -> None:
        if (terminal := self._terminals.get(fact.terminal)) is None:
            return
        if fact.kind == "agent" and fact.state == "working":
            self._begin(terminal, fact.agent or "")
        elif fact.kind == "agent" and fact.state in ("idle", "exited"):
            self._end(terminal, fact.reason if fact.state == "idle" else "exited")
        elif fact.kind in ("status", "title") and terminal.id in self._running:
            # The tracker hears of the report only after this fact.
            asyncio.get_running_loop().call_soon(self._on_claim, terminal)

    def _on_claim(self, terminal: Terminal) -> None:
        """An agent says that it has stopped a moment before its turn counts as ended."""
        tracker, number = self._agents.trackers.get(terminal.id), self._running.get(terminal.id)
        if not (tracker and number and tracker.machine.deciding_finding().state == "idle"):
            self._claims_idle.discard(terminal.id)
        elif terminal.id not in self._claims_idle:
            self._claims_idle.add(terminal.id)
            self._tasks.start(self._changes.snapshot_ahead(self.log_of(terminal), number))

    def _begin(self, terminal: Terminal, agent: str, *, unseen: bool = False) -> None:
        log, settings = self.log_of(terminal), self._preferences.settings
        if terminal.id in self._running:
            return
        submission, now = self._submissions.latest.pop(terminal.id, None), file_time()
        waits = settings.section(AgentSettings)
        to_agent = submission is not None and submission.to_agent
        patience = waits.submit_seconds if to_agent else waits.ready_seconds
        if submission is None or now - submission.at > patience:
            submission = Submission(now, now)
        tracker = self._agents.trackers.get(terminal.id)
        if not to_agent and tracker and tracker.machine.current.turns == 1:
            self._prompt_in_arguments.add(terminal.id)
        number = self._running[terminal.id] = log.next_number
        log.turns[number] = Turn(
            terminal=terminal.id,
            number=number,
            agent=agent,
            prompt=submission.text,
            started_at=submission.at,
            start_missed=unseen,
        )
        log.changed.emit()
        # The snapshot starts at once, though the turn before may still be being recorded.
        starting = self._tasks.start(self._record_start(log, number, submission))
        self._then(terminal, self._finish_start(log, number, starting))

    def _end(self, terminal: Terminal, outcome: str | None) -> None:
        if number := self._running.pop(terminal.id, None):
            log = self._logs[terminal.id]
            self._find_prompt(log, number)
            self._prompt_in_arguments.discard(terminal.id)
            self._claims_idle.discard(terminal.id)
            self._replies.record(log, number, outcome, file_time())
            self._then(terminal, self._record_end(log, number, outcome, file_time()))

    def _on_removed(self, terminal: Terminal) -> None:
        log = self._logs.pop(terminal.id, None) or TurnLog(terminal)
        log.removed = True
        log.changed.emit()
        self._then(terminal, self._changes.forget(log, [*log.turns, log.next_number]))

    def _then(self, terminal: Terminal, work: Coroutine[Any, Any, None]) -> None:
        """Run `work` after the terminal's earlier steps."""
        earlier = self._steps.get(terminal.id)

        async def step() -> None:
            try:
                if earlier:
                    await asyncio.wait([earlier])
                await work
            finally:
                if self._steps.get(terminal.id) is asyncio.current_task():
                    del self._steps[terminal.id]

        self._steps[terminal.id] = self._tasks.start(step())

    async def _record_start(self, log: TurnLog, number: int, submission: Submission) -> None:
        try:
            store = await self._changes.store_of(log.terminal.observed.cwd)
            for other in self.running_in(shown_name(store.repo.top)):
                _mark_shared(log, number, other.terminal)
                _mark_shared(self._logs[other.terminal], other.number, log.terminal.id)
                # The first mark must outlast a crash. Later ones are saved at that turn's end.
                if not other.shared_with:
                    self._tasks.start(self._logs[other.terminal].save())
            await self._changes.record_start(log, number, store, submission)
        except MoorageError as error:
            log.update(number, changes_error=error.message)

    async def _finish_start(self, log: TurnLog, number: int, starting: asyncio.Task[None]) -> None:
        await starting
        self._find_prompt(log, number)
        kept = self._preferences.settings.section(TurnSettings).kept
        dropped = [old for old in log.turns if old <= number - kept]
        for old in dropped:
            del log.turns[old]
        await log.save()
        await self._changes.forget(log, dropped)

    async def _record_end(
        self, log: TurnLog, number: int, outcome: str | None, moment: float
    ) -> None:
        try:
            await self._changes.record_end(log, number, moment)
        except MoorageError as error:
            log.update(number, changes_error=error.message)
        log.starts.pop(number, None)
        log.start_heads.pop(number, None)
        log.stopped_at.pop(number, None)
        turn = log.turns[number]
        if outcome is None and not turn.changed_count and not turn.prompt:
            del log.turns[number]  # The agent only looked busy while it started.
            log.changed.emit()
        else:
            log.update(number, ended_at=max(moment, turn.started_at), outcome=outcome or "done")
        await log.save()
        self._changes.release(log, number)
        if number in log.turns and not log.removed:
            self._announce(log.terminal, log.turns[number])

    def _announce(self, terminal: Terminal, turn: Turn) -> None:
        terminal.raise_fact(
            "turn",
            agent=turn.agent,
            turn=turn.number,
            state="changed" if turn.changed_count else "unchanged",
            path=turn.worktree,
            tree=turn.comparison.after if turn.comparison else None,
        )
        self.ended.emit(terminal, turn)

    def _find_prompt(self, log: TurnLog, number: int) -> None:
        """An agent's first prompt may be on its command line, which is known only after a while."""
        terminal = log.terminal
        if terminal.id in self._prompt_in_arguments and number == max(log.turns):
            record = resume_store.load(terminal)
            command = self._agents.recognize(record.argv if record else terminal.launch.argv)
            if command and (prompt := prompt_text.in_arguments(command)):
                log.update(number, prompt=prompt_text.shortened(shown_name(prompt)))


def _mark_shared(log: TurnLog, number: int, other: str) -> None:
    if other not in (shared := log.turns[number].shared_with):
        log.update(number, shared_with=(*shared, other))
