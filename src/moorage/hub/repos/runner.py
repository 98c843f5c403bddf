"""Takes each run from its set-up, through its launch, to the recording of its changes.

Each step is decided from the stored records alone, so a restarted hub continues where the last one
stopped.
"""

import time

from moorage.hub.agents.prompts import AgentPrompts
from moorage.hub.hosts.links import HostLinks
from moorage.hub.repos import outcomes, policy
from moorage.hub.repos.run_records import RunRecords, RunTracking
from moorage.hub.settings.live import LiveSettings
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.hub.terminals.facts import FactHistory
from moorage.protocol.changes import ReviewSettings
from moorage.protocol.checkouts import ReadHead, RecordTree, StorePrompt
from moorage.protocol.commands import Command
from moorage.protocol.environment import GetEnvironment
from moorage.protocol.errors import MoorageError
from moorage.protocol.facts import Fact
from moorage.protocol.records import OUT_OF_MEMORY, Halves
from moorage.protocol.runs import Invocation, Outcome
from moorage.protocol.tasks import GetHeldEnvironment
from moorage.protocol.terminals import NewTerminal
from moorage.rpc.tasks import Tasks

_ENVIRONMENT_LOST = "it has your login shell's environment, since a reboot or a stop ended its own"


class Runner:
    def __init__(
        self,
        settings: LiveSettings,
        hosts: HostLinks,
        terminals: TerminalCatalog,
        facts: FactHistory,
        prompts: AgentPrompts,
        runs: RunRecords,
        tasks: Tasks,
    ) -> None:
        self._settings = settings
        self._hosts = hosts
        self._terminals = terminals
        self._facts = facts
        self._prompts = prompts
        self._runs = runs
        self._tasks = tasks
        # The caller's environment for each run that has not launched yet. It is never stored.
        self._inherited: dict[str, dict[str, str] | None] = {}
        # The runs that need another step.
        self._scheduled: set[str] = set()
        self._by_terminal: dict[str, str] = {}
        for run in runs.records.values():
            self._update_index(run.id, None, run)
            # The last hub may already have typed the prompt, and the agent must not get it twice.
            if runs.tracking.get(run.id, RunTracking()).typing:
                self._fail_undelivered(run.id, "Moorage was restarted meanwhile")
        runs.records.changed.connect(self._update_index)
        terminals.observed.changed.connect(lambda key, *_: self._schedule_for_terminal(key))
        facts.added.connect(self._on_fact)
        hosts.connected.connect(lambda link: self._schedule_for_host(link.location))

    def begin(self, run: Invocation, tracking: RunTracking, inherit: dict[str, str] | None) -> None:
        self._inherited[run.id] = inherit
        self._runs.add_all([(run, tracking)])
        self.schedule(run.id)

    async def environment_of(self, run: Invocation) -> dict[str, str] | None:
        """The environment of the command line that asked for the run, as far as it is known."""
        source = self._runs.tracking.get(run.id, RunTracking()).source
        if not (run.batch and source and source.inherits):
            return self._inherited.get(run.id)
        link = self._hosts.link(run.location)
        if (held := await link.call(GetHeldEnvironment(run.batch))) is not None:
            return held
        warnings = self._runs.records.get(run.id, run).warnings
        self._runs.update(run.id, warnings=tuple({*warnings, _ENVIRONMENT_LOST}))
        path = {"PATH": source.search_path} if source.search_path else {}
        return await link.call(GetEnvironment()) | path

    def _update_index(self, key: str, old: Invocation | None, new: Invocation | None) -> None:
        for terminal in filter(None, (old.terminal, old.setup_terminal) if old else ()):
            self._by_terminal.pop(terminal, None)
        for terminal in filter(None, (new.terminal, new.setup_terminal) if new else ()):
            self._by_terminal[terminal] = key
        if new is None or new.outcome != "preparing":
            self._inherited.pop(key, None)

    def _on_fact(self, fact: Fact) -> None:
        # A short turn can begin and end between two reports of the terminal's state.
        run = self._by_terminal.get(fact.terminal)
        if run and fact.kind == "agent" and fact.state in ("working", "waiting"):
            if fact.state == "waiting" and self._runs.tracking.get(run, RunTracking()).typing:
                return  # It asks before it has its prompt, such as whether to trust the folder.
            self._runs.track(run, turn_began=True, turn_unseen=True)
            self.schedule(run)

    def _schedule_for_terminal(self, terminal: str) -> None:
        if run := self._by_terminal.get(terminal):
            self.schedule(run)

    def _schedule_for_host(self, location: str) -> None:
        for run in list(self._runs.records.values()):
            if run.location == location:
                self.schedule(run.id)

    def schedule(self, run: str) -> None:
        self._scheduled.add(run)
        if run not in self._runs.steps:
            self._runs.steps[run] = self._tasks.start(self._run_steps(run))

    async def _run_steps(self, key: str) -> None:
        """Take steps until none is scheduled. A host that reconnects schedules its runs again."""
        try:
            while key in self._scheduled:
                self._scheduled.discard(key)
                if run := self._runs.records.get(key):
                    await self._step(run, self._runs.tracking.get(key, RunTracking()))
        finally:
            del self._runs.steps[key]

    def _halves(self, terminal: str | None) -> Halves | None:
        terminals = self._terminals
        return terminals.halves(terminal) if terminal and terminal in terminals.authored else None

    async def _step(self, run: Invocation, tracking: RunTracking) -> None:
        if run.outcome == "preparing":
            await self._prepare(run, tracking)
            return
        terminal = self._halves(run.terminal)
        if terminal and terminal.observed and not terminal.observed.running:
            self._runs.update(run.id, exit_code=terminal.observed.exit_code)
        outcome = outcomes.outcome_of(run, terminal, turn_began=tracking.turn_began)
        if outcome == "running" or (run.outcome != "running" and tracking.turn_unseen):
            self._mark_running(run)
        elif outcome:
            if terminal and terminal.observed and terminal.observed.out_of_memory:
                self._runs.update(run.id, error=OUT_OF_MEMORY)
            await self._finish(run, outcome)

    async def _prepare(self, run: Invocation, tracking: RunTracking) -> None:
        """Launch the run once its set-up has succeeded, or fail it."""
        setup, is_task = self._halves(run.setup_terminal), run.queued_at is not None
        if setup and setup.observed and setup.observed.running:
            return
        if is_task and (run.worktree is None or self._terminals.is_stopping(run.location)):
            return
        try:
            if tracking.terminal_id in self._terminals.authored:
                self._adopt(run, tracking)
            elif tracking.pending is None:
                raise MoorageError("failed", "Moorage was restarted as it started; run it again")
            elif run.setup_terminal and not (
                setup and setup.observed and setup.observed.exit_code == 0
            ):
                where = f"; see the terminal {run.setup_terminal[:8]}" if setup else ""
                raise MoorageError("failed", f"its set-up command did not succeed{where}")
            else:
                await self._launch(run, tracking.pending, tracking)
        except MoorageError as error:
            # A host that reconnects schedules its runs again, and nobody is waiting for a task.
            if is_task and error.code == "unreachable":
                return
            self._runs.update(run.id, outcome="failed", error=error.message, ended_at=time.time())
        else:
            if setup and setup.authored.id in self._terminals.authored:
                self._tasks.start(self._terminals.close(setup.authored.id))

    async def _launch(self, run: Invocation, command: Command, tracking: RunTracking) -> None:
        link, prompt = self._hosts.link(run.location), tracking.prompt
        try:
            if run.worktree is None:
                raise MoorageError("not_found", f"{run.cwd} is not in a git repository")
            if tracking.before is None:  # Or else an earlier launch may have changed files.
                self._runs.track(run.id, head=await link.call(ReadHead(run.worktree)))
                self._runs.track(run.id, before=await link.call(RecordTree(run.worktree, run.id)))
        except MoorageError as error:
            if error.code == "unreachable":
                raise
            self._runs.update(run.id, changes_error=error.message)
        file = None
        if prompt and command.deliver in ("file", "stdin"):
            file = await link.call(StorePrompt(run.id, prompt))
        launch = policy.launch_of(command, prompt, file, run.cwd)
        start = NewTerminal(
            argv=launch.argv,
            cwd=launch.cwd,
            env=launch.env,
            size=tracking.size,
            location=run.location,
            lifetime=run.lifetime,
            intent=policy.summary(prompt) if tracking.stored else None,
            inherit=await self.environment_of(run),
        )
        # A host starts one program for an id, however often it is asked.
        try:
            await self._terminals.new(start, tracking.terminal_id)
        except MoorageError:
            if tracking.terminal_id not in self._terminals.authored:
                raise
        self._adopt(run, tracking)

    def _adopt(self, run: Invocation, tracking: RunTracking) -> None:
        """Tie the run to its terminal, which has started."""
        terminal, command = tracking.terminal_id, tracking.pending
        self._runs.track(run.id, pending=None)
        self._runs.update(run.id, terminal=terminal)
        self._mark_running(run)
        # Replay the facts that arrived before the terminal was known to belong to this run.
        for fact in self._facts.since(0):
            if fact.terminal == terminal:
                self._on_fact(fact)
        if tracking.prompt and command and command.deliver == "type":
            self._runs.track(run.id, typing=True)
            self._tasks.start(self._type_prompt(run.id, terminal, tracking.prompt))

    async def _type_prompt(self, run: str, terminal: str, prompt: str) -> None:
        try:
            await self._prompts.submit_first(terminal, prompt)
        except MoorageError as error:
            self._fail_undelivered(run, error.message)
        else:
            self._runs.track(run, typing=False)

    def _fail_undelivered(self, run: str, reason: str) -> None:
        self._runs.track(run, typing=False)
        error = f"the prompt was not delivered: {reason}"
        self._runs.update(run, outcome="failed", error=error, ended_at=time.time())

    def _mark_running(self, run: Invocation) -> None:
        """Mark the run as running, and note which other runs overlap with it."""
        runs = self._runs
        others = outcomes.overlaps(run, runs.records.values())
        runs.update(run.id, outcome="running", ended_at=None, error=None, exit_code=None)
        runs.update(run.id, overlapped=others)
        for other in (runs.records[key] for key in others):
            if other.outcome == "running" and run.id not in other.overlapped:
                runs.update(other.id, overlapped=(*other.overlapped, run.id))
        self.schedule(run.id)

    async def _finish(self, run: Invocation, outcome: Outcome) -> None:
        """Record the run's changes, and then its outcome. An unreachable host postpones both."""
        runs, ended_at = self._runs, time.time()
        runs.track(run.id, turn_unseen=False)
        tracking = runs.tracking.get(run.id, RunTracking())
        try:
            if tracking.before:
                found = await runs.changes(run, record_now=True, final=True)
                max_files = self._settings.current.section(ReviewSettings).max_files
                runs.track(run.id, before=found.comparison.before, after=found.comparison.after)
                runs.update(
                    run.id,
                    changed_files=tuple(file.path for file in found.files[:max_files]),
                    changed_count=found.count,
                    insertions=found.insertions,
                    deletions=found.deletions,
                    changes_error=None,
                )
                if tracking.after and found.comparison.after not in (
                    tracking.after,
                    tracking.kept_tree,
                ):
                    runs.update(run.id, reviewed=False, kept=None)
        except MoorageError as error:
            if error.code == "unreachable":
                return
            runs.update(run.id, changes_error=error.message)
        runs.update(run.id, outcome=outcome, ended_at=ended_at)
