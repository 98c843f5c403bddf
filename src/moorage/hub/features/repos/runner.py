"""The one runner: it starts every run, and follows each from its set-up to its changes.

All that it needs is stored, and each step is decided afresh from the records. So a new hub
goes on where the last one stopped.
"""

import time

from moorage.hub.core import Hub
from moorage.hub.features.repos import policy, progress
from moorage.hub.features.repos.runs import Runs, Tracking
from moorage.protocol.agents import Prompt
from moorage.protocol.changes import ReviewSettings
from moorage.protocol.checkouts import RecordTree, StorePrompt
from moorage.protocol.commands import Command
from moorage.protocol.errors import MoorageError
from moorage.protocol.facts import Fact
from moorage.protocol.records import Halves
from moorage.protocol.runs import Invocation, Outcome
from moorage.protocol.terminals import NewTerminal
from moorage.rpc.channel import Channel


class Runner:
    def __init__(self, hub: Hub, runs: Runs) -> None:
        self._hub = hub
        self._runs = runs
        self._inherited: dict[str, dict[str, str] | None] = {}
        self._stirred: set[str] = set()
        self._by_terminal: dict[str, str] = {}
        for run in runs.records.values():
            self._index(run.id, None, run)
            # Typing it again could give the agent the prompt twice.
            if runs.tracking.get(run.id, Tracking()).typing:
                self._not_delivered(run.id, "Moorage was restarted meanwhile")
        runs.records.changed.connect(self._index)
        hub.terminals.observed.changed.connect(lambda key, *_: self._stir_terminal(key))
        hub.facts.told.connect(self._told)
        hub.hosts.connected.connect(lambda link: self._stir_host(link.location))

    def begin(self, run: Invocation, tracking: Tracking, inherit: dict[str, str] | None) -> None:
        self._inherited[run.id] = inherit
        self._runs.add(run, tracking)
        self._stir(run.id)

    def _index(self, key: str, old: Invocation | None, new: Invocation | None) -> None:
        for terminal in filter(None, (old.terminal, old.setup_terminal) if old else ()):
            self._by_terminal.pop(terminal, None)
        for terminal in filter(None, (new.terminal, new.setup_terminal) if new else ()):
            self._by_terminal[terminal] = key
        if new is None or new.outcome != "preparing":
            self._inherited.pop(key, None)

    def _told(self, fact: Fact) -> None:
        # A short turn can begin and end between two reports of the terminal's state.
        run = self._by_terminal.get(fact.terminal)
        if run and fact.kind == "agent" and fact.state in ("working", "waiting"):
            self._runs.track(run, turn_began=True, turn_unseen=True)
            self._stir(run)

    def _stir_terminal(self, terminal: str) -> None:
        if run := self._by_terminal.get(terminal):
            self._stir(run)

    def _stir_host(self, location: str) -> None:
        for run in list(self._runs.records.values()):
            if run.location == location:
                self._stir(run.id)

    def _stir(self, run: str) -> None:
        self._stirred.add(run)
        if run not in self._runs.steps:
            self._runs.steps[run] = self._hub.tasks.start(self._follow(run))

    async def _follow(self, key: str) -> None:
        """A step that fails for want of its host is taken again when the host is back."""
        try:
            while key in self._stirred:
                self._stirred.discard(key)
                if run := self._runs.records.get(key):
                    await self._step(run, self._runs.tracking.get(key, Tracking()))
        finally:
            del self._runs.steps[key]

    def _halves(self, terminal: str | None) -> Halves | None:
        terminals = self._hub.terminals
        return terminals.halves(terminal) if terminal and terminal in terminals.authored else None

    async def _step(self, run: Invocation, tracking: Tracking) -> None:
        if run.outcome == "preparing":
            await self._prepare(run, tracking)
            return
        terminal = self._halves(run.terminal)
        if terminal and terminal.observed and not terminal.observed.running:
            self._runs.update(run.id, exit_code=terminal.observed.exit_code)
        outcome = progress.outcome_of(run, terminal, turn_began=tracking.turn_began)
        if outcome == "running" or (run.outcome != "running" and tracking.turn_unseen):
            self._under_way(run)
        elif outcome:
            await self._settle(run, outcome)

    async def _prepare(self, run: Invocation, tracking: Tracking) -> None:
        setup = self._halves(run.setup_terminal)
        if setup and setup.observed and setup.observed.running:
            return
        try:
            if tracking.pending is None:
                raise MoorageError("failed", "Moorage was restarted as it started; run it again")
            if run.setup_terminal and not (
                setup and setup.observed and setup.observed.exit_code == 0
            ):
                where = f"; see the terminal {run.setup_terminal[:8]}" if setup else ""
                raise MoorageError("failed", f"its set-up command did not succeed{where}")
            await self._launch(run, tracking.pending, tracking)
        except MoorageError as error:
            self._runs.update(run.id, outcome="failed", error=error.message, ended_at=time.time())
        else:
            if setup and setup.authored.id in self._hub.terminals.authored:
                self._hub.tasks.start(self._hub.terminals.close(setup.authored.id))

    async def _launch(self, run: Invocation, command: Command, tracking: Tracking) -> None:
        link, prompt = self._hub.hosts.link(run.location), tracking.prompt
        try:
            if run.worktree is None:
                raise MoorageError("not_found", f"{run.cwd} is not in a git repository")
            self._runs.track(run.id, before=await link.call(RecordTree(run.worktree, run.id)))
        except MoorageError as error:
            self._runs.update(run.id, changes_error=error.message)
        file = None
        if prompt and command.deliver in ("file", "stdin"):
            file = await link.call(StorePrompt(run.id, prompt))
        launch = policy.launch_of(command, prompt, file, run.cwd)
        # Stored first, so that no crash from here on can start it twice.
        self._runs.track(run.id, pending=None)
        self._hub.store.commit()
        start = NewTerminal(
            argv=launch.argv,
            cwd=launch.cwd,
            env=launch.env,
            size=tracking.size,
            location=run.location,
            lifetime=run.lifetime,
            intent=policy.summary(prompt) if tracking.stored else None,
            inherit=self._inherited.get(run.id),
        )
        told_before = self._hub.facts.last_seq
        terminal = (await self._hub.terminals.new(start)).authored.id
        self._runs.update(run.id, terminal=terminal)
        self._under_way(run)
        for fact in self._hub.facts.since(told_before):
            if fact.terminal == terminal:
                self._told(fact)
        if prompt and command.deliver == "type":
            self._runs.track(run.id, typing=True)
            self._hub.tasks.start(self._type(run.id, terminal, prompt))

    async def _type(self, run: str, terminal: str, prompt: str) -> None:
        try:
            await self._hub.serve(Prompt(terminal, prompt), Channel(0, lambda *_: None))
        except MoorageError as error:
            self._not_delivered(run, error.message)
        else:
            self._runs.track(run, typing=False)

    def _not_delivered(self, run: str, cause: str) -> None:
        self._runs.track(run, typing=False)
        error = f"the prompt was not delivered: {cause}"
        self._runs.update(run, outcome="failed", error=error, ended_at=time.time())

    def _under_way(self, run: Invocation) -> None:
        runs = self._runs
        others = progress.overlaps(run, runs.records.values())
        runs.update(run.id, outcome="running", ended_at=None, error=None, exit_code=None)
        runs.update(run.id, overlapped=others)
        for other in (runs.records[key] for key in others):
            if other.outcome == "running" and run.id not in other.overlapped:
                runs.update(other.id, overlapped=(*other.overlapped, run.id))
        self._stir(run.id)

    async def _settle(self, run: Invocation, outcome: Outcome) -> None:
        runs, ended_at = self._runs, time.time()
        runs.track(run.id, turn_unseen=False)
        tracking = runs.tracking.get(run.id, Tracking())
        try:
            if tracking.before:
                found = await runs.changes(run, afresh=True)
                most = self._hub.settings.current.section(ReviewSettings).max_files
                runs.track(run.id, after=found.comparison.after)
                runs.update(
                    run.id,
                    changed_files=tuple(file.path for file in found.files[:most]),
                    changed_count=found.count,
                    insertions=found.insertions,
                    deletions=found.deletions,
                    changes_error=None,
                )
                if tracking.after not in (None, found.comparison.after):
                    runs.update(run.id, reviewed=False, kept=None)
        except MoorageError as error:
            if error.code == "unreachable":
                return
            runs.update(run.id, changes_error=error.message)
        runs.update(run.id, outcome=outcome, ended_at=ended_at)
