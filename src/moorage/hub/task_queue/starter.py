"""Makes the worktree of a task that has left the queue, and hands the task to the runner.

The worktree and the run's record of it are stored together. So after a restart a task either has
its worktree, or a half-made one is undone and the task starts over.
"""

import asyncio
import time
import weakref

from msgspec.structs import replace

from moorage.hub.hosts.links import HostLink, HostLinks
from moorage.hub.repos import policy
from moorage.hub.repos.commands import CommandCatalog, CommandFolder
from moorage.hub.repos.run_records import RunRecords, RunTracking, TaskSource
from moorage.hub.repos.runner import Runner
from moorage.hub.repos.worktrees import WorktreeManager
from moorage.hub.task_queue.policy import ITS_TURN
from moorage.protocol.checkouts import AddCheckout
from moorage.protocol.commands import Command
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import ListBranches
from moorage.protocol.runs import Invocation
from moorage.protocol.terminals import NewTerminal
from moorage.rpc.tasks import Tasks

_NOT_STORED = "Moorage was restarted, and an ephemeral task's prompt is not stored; queue it again"


class TaskStarter:
    def __init__(
        self,
        hosts: HostLinks,
        commands: CommandCatalog,
        worktrees: WorktreeManager,
        runs: RunRecords,
        runner: Runner,
        tasks: Tasks,
    ) -> None:
        self._hosts = hosts
        self._commands = commands
        self._worktrees = worktrees
        self._runs = runs
        self._runner = runner
        self._tasks = tasks
        self._starting: set[str] = set()
        self._group_locks = weakref.WeakValueDictionary[str, asyncio.Lock]()
        for run in list(runs.records.values()):
            if _lacks_worktree(run) and runs.tracking.get(run.id, RunTracking()).source is None:
                self._fail(run.id, _NOT_STORED)
        hosts.connected.connect(self._resume)

    def start(self, run: str) -> None:
        self._runs.update(run, waiting=None, after=(), started_at=time.time())
        if run not in self._starting:
            self._starting.add(run)
            self._tasks.start(self._start(self._runs.records[run]))

    def _resume(self, link: HostLink) -> None:
        for run in list(self._runs.records.values()):
            if run.location == link.location and _lacks_worktree(run) and not run.waiting:
                self.start(run.id)

    def _fail(self, run: str, error: str) -> None:
        self._runs.update(run, outcome="failed", waiting=None, error=error, ended_at=time.time())

    async def _start(self, run: Invocation) -> None:
        try:
            async with self._group_locks.setdefault(run.group or run.id, asyncio.Lock()):
                tracking = self._runs.tracking.get(run.id, RunTracking())
                if tracking.source and tracking.pending:
                    await self._make_worktree(run, tracking, tracking.source, tracking.pending)
        except MoorageError as error:
            if error.code == "unreachable":
                self._runs.update(run.id, waiting=ITS_TURN)
            else:
                self._fail(run.id, error.message)
        finally:
            self._starting.discard(run.id)

    async def _make_worktree(
        self, run: Invocation, tracking: RunTracking, source: TaskSource, command: Command
    ) -> None:
        link = self._hosts.link(run.location)
        await self._worktrees.undo_unfinished(link)
        folder = await self._survey(link, source.root, run.repo or source.root)
        branch = run.branch or ""
        taken = branch_names(await link.call(ListBranches(run.location, folder.root)))
        add_call = AddCheckout(
            folder.root,
            branch,
            source.base,
            # Somebody may have taken the name while the task waited.
            numbered=branch in taken,
            fresh=source.fresh,
            at=self._commit_of_rivals(run),
        )
        inherit = await self._runner.environment_of(run)
        template = NewTerminal(lifetime=run.lifetime, size=tracking.size, inherit=inherit)
        try:
            created = await self._worktrees.create(folder, add_call, source.setup, template)
        except MoorageError as error:
            if not (error.code == "not_found" and source.base_implied and source.base):
                raise
            add_call = replace(add_call, base=None, fresh=True)
            created = await self._worktrees.create(folder, add_call, source.setup, template)
            warning = f"it starts from the default branch, since {source.base} no longer exists"
            created = replace(created, warnings=(*created.warnings, warning))
        path = created.worktree.path
        self._runs.track(run.id, head=created.commit)
        self._runs.update(
            run.id,
            cwd=policy.folder_of(command, path, source.subfolder),
            worktree=path,
            branch=created.worktree.branch,
            setup_terminal=created.setup_terminal,
            warnings=created.warnings,
        )
        self._runner.schedule(run.id)

    async def _survey(self, link: HostLink, root: str, repo: str) -> CommandFolder:
        """The worktree from which a task was queued may have been removed since."""
        try:
            return await self._commands.survey_on(link, root)
        except MoorageError as error:
            if error.code == "unreachable" or root == repo:
                raise
        return await self._commands.survey_on(link, repo)

    def _commit_of_rivals(self, run: Invocation) -> str | None:
        """Rivals start from one commit, even if their base moves meanwhile."""
        rivals = (r.id for r in self._runs.records.values() if run.group and r.group == run.group)
        heads = (self._runs.tracking.get(key, RunTracking()).head for key in rivals)
        return next(filter(None, heads), None)


def branch_names(listed: list[str]) -> set[str]:
    """The names that a new branch must avoid. `origin/fix` takes the name `fix` too."""
    return {*listed, *(name.removeprefix("origin/") for name in listed)}


def _lacks_worktree(run: Invocation) -> bool:
    return run.queued_at is not None and run.outcome == "preparing" and run.worktree is None
