"""Starts a worktree's check after each turn, or run of another program, that changed a file."""

from moorage.hub.checks.records import CheckRecords
from moorage.hub.checks.runner import CheckRunner
from moorage.hub.hosts.links import HostLinks
from moorage.hub.repos.commands import CommandCatalog
from moorage.hub.repos.run_records import RunRecords
from moorage.hub.settings.live import LiveSettings
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.hub.terminals.facts import FactHistory
from moorage.protocol.checks import ReadPresentTree
from moorage.protocol.errors import MoorageError
from moorage.protocol.facts import Fact
from moorage.protocol.projects import WorktreeSettings
from moorage.protocol.runs import Invocation
from moorage.rpc.tasks import Tasks


class CheckTriggers:
    def __init__(
        self,
        settings: LiveSettings,
        hosts: HostLinks,
        terminals: TerminalCatalog,
        facts: FactHistory,
        runs: RunRecords,
        commands: CommandCatalog,
        records: CheckRecords,
        runner: CheckRunner,
        tasks: Tasks,
    ) -> None:
        self._settings = settings
        self._hosts = hosts
        self._terminals = terminals
        self._records = records
        self._runner = runner
        self._tasks = tasks
        facts.added.connect(self._on_fact)
        runs.records.changed.connect(self._on_run_changed)
        commands.trusted.connect(self._on_trusted)

    def _on_trusted(self, location: str) -> None:
        for check in self._records.latest.values():
            if (check.location, check.state) == (location, "untrusted"):
                self._tasks.start(self._check(location, check.worktree, check.terminal))

    def _on_fact(self, fact: Fact) -> None:
        if fact.kind == "turn" and fact.state == "changed" and fact.path:
            location = self._terminals.authored[fact.terminal].location
            self._tasks.start(self._check(location, fact.path, fact.terminal))

    def _on_run_changed(self, _: str, old: Invocation | None, new: Invocation | None) -> None:
        # An agent's run ends with a turn too. Whichever comes second finds the check under way.
        ended = old and new and old.outcome == "running" and new.outcome in ("done", "failed")
        if new and ended and new.worktree and new.changed_count:
            self._tasks.start(self._check(new.location, new.worktree, new.terminal))

    async def _check(self, location: str, worktree: str, terminal: str | None) -> None:
        if not self._settings.current.section(WorktreeSettings).check_after_turns:
            return
        link = self._hosts.link(location)
        try:
            plan = await self._runner.plan(link, worktree)
            if not plan.command:
                self._records.forget(plan.key)
                return
            tree = await link.call(ReadPresentTree(worktree))
        except MoorageError as error:
            if error.code not in ("unreachable", "not_found"):
                self._runner.refuse(link, worktree, terminal, error)
            return
        self._records.note_tree(plan.key, tree)
        check = self._runner.covers(plan, tree, "running", "passing", "failing")
        if check is None:
            self._runner.start(plan, terminal)
        elif check.state == "running":
            self._records.update(check, terminal=terminal)
