"""Serves the calls that turn a task list into queued runs."""

import asyncio
import contextlib
import itertools
import time
import uuid
from typing import NamedTuple

from msgspec.structs import replace

from moorage.hub.repos import policy
from moorage.hub.repos.commands import CommandCatalog, CommandFolder
from moorage.hub.repos.run_records import RunRecords, RunTracking, TaskSource
from moorage.hub.repos.run_requests import RunRequests
from moorage.hub.repos.worktrees import WorktreeManager
from moorage.hub.settings.live import LiveSettings
from moorage.hub.task_queue import planning, task_list
from moorage.hub.task_queue.policy import ITS_TURN
from moorage.hub.task_queue.predecessors import Predecessors
from moorage.hub.task_queue.scheduler import Scheduler
from moorage.hub.task_queue.starter import branch_names
from moorage.protocol import tasks as calls
from moorage.protocol.commands import Command
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import ListBranches
from moorage.protocol.runs import Invocation
from moorage.protocol.settings import TerminalSettings
from moorage.protocol.tasks import MAX_LIST_BYTES, MAX_QUEUED, AgentChoice, QueueTasks, Task
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks


class _NewRun(NamedTuple):
    run: Invocation
    tracking: RunTracking


class TaskRequests:
    def __init__(
        self,
        settings: LiveSettings,
        commands: CommandCatalog,
        worktrees: WorktreeManager,
        runs: RunRecords,
        run_requests: RunRequests,
        predecessors: Predecessors,
        scheduler: Scheduler,
        tasks: Tasks,
    ) -> None:
        self._settings = settings
        self._commands = commands
        self._worktrees = worktrees
        self._runs = runs
        self._run_requests = run_requests
        self._predecessors = predecessors
        self._scheduler = scheduler
        self._tasks = tasks
        # Two lists that come at once must not be given the same names.
        self._queueing = asyncio.Lock()

    def register(self, router: Router) -> None:
        router.add(calls.ParseTasks, self._serve_parse, scoped=True)
        router.add(calls.PlanTasks, self._serve_plan, scoped=True)
        router.add(QueueTasks, lambda *args: self._tasks.finish(self._serve(*args)), scoped=True)

    async def _serve_parse(self, call: calls.ParseTasks, _: Channel) -> list[Task]:
        return task_list.parse(call.text)

    async def _serve_plan(self, call: calls.PlanTasks, channel: Channel) -> list[calls.PlannedTask]:
        folder = await self._commands.survey(call.location, call.cwd, channel, call.search_path)
        plans = await self._plan(folder, call.tasks, call.copies)
        in_turn, installed, planned = itertools.cycle(call.agents), set[str](), []
        for task, plan in zip(call.tasks, plans, strict=True):
            problem = plan.problem
            for agent in itertools.islice(in_turn, call.copies):
                # A plan runs nothing, so it need not ask whether the repository is trusted.
                with contextlib.suppress(MoorageError):
                    choice = _choice_for(task, agent)
                    _, error = await self._command(
                        folder, choice, task, call.search_path, installed
                    )
                    problem = problem or error
            branch = plan.branches[0] if call.copies == 1 else plan.name
            planned.append(calls.PlannedTask(task=task, branch=branch, problem=problem))
        return planned

    async def _serve(self, call: QueueTasks, channel: Channel) -> list[Invocation]:
        batch = call.batch or str(uuid.uuid4())
        async with self._queueing:
            if not self._runs_of(batch, channel.scope):
                await self._queue(call, batch, channel)
        await self._scheduler.decide()
        for run in self._runs_of(batch, channel.scope) if call.wait else ():
            await self._runs.wait_until(run.id, lambda r: r.outcome != "preparing" or r.waiting)
        return [self._runs.with_full_prompt(run.id) for run in self._runs_of(batch, channel.scope)]

    def _runs_of(self, batch: str, scope: str | None) -> list[Invocation]:
        own = (run for run in self._runs.records.values() if scope in (None, run.location))
        return sorted((run for run in own if run.batch == batch), key=lambda run: run.position)

    async def _plan(
        self, folder: CommandFolder, tasks: tuple[Task, ...], copies: int
    ) -> list[planning.Plan]:
        if folder.where.worktree is None:
            raise MoorageError(
                "invalid",
                f"{folder.root} is not in a git repository, and each task needs a worktree",
            )
        if len(tasks) * copies > MAX_QUEUED:
            raise MoorageError("limit", f"the queue holds {MAX_QUEUED:,} runs; queue fewer at once")
        location, repo = folder.link.location, folder.where.repo
        existing = branch_names(await folder.link.call(ListBranches(location, folder.root)))
        here = [r for r in self._runs.records.values() if (r.location, r.repo) == (location, repo)]
        promised = {run.branch for run in here if run.branch and run.outcome == "preparing"}
        return planning.plan(
            tasks,
            taken=existing | promised,
            earlier_runs=lambda name: planning.runs_named(name, here),
            prefix=self._worktrees.prefixed_branch(""),
            copies=copies,
        )

    async def _queue(self, call: QueueTasks, batch: str, channel: Channel) -> None:
        _check(call)
        search_path = (call.inherit or {}).get("PATH")
        folder = await self._commands.survey(call.location, call.cwd, channel, search_path)
        plans = await self._plan(folder, call.tasks, call.copies)
        if (queued := len(self._runs.queued())) + len(plans) * call.copies > MAX_QUEUED:
            raise MoorageError("limit", f"the queue holds {MAX_QUEUED:,} runs, and has {queued:,}")
        new = await self._new_runs(call, batch, folder, plans)
        if all(each.run.error for each in new):
            raise MoorageError("invalid", new[0].run.error or "")
        if call.inherit is not None:
            unlaunched = {
                r.batch for r in self._runs.records.values() if r.batch and not r.terminal
            }
            await folder.link.call(calls.HoldEnvironment(batch, call.inherit, tuple(unlaunched)))
        # Nothing awaits from here on, so the whole list is stored in one commit.
        self._runs.add_all(new)
        self._predecessors.release_landed()

    async def _new_runs(
        self, call: QueueTasks, batch: str, folder: CommandFolder, plans: list[planning.Plan]
    ) -> list[_NewRun]:
        source, now = _source_of(call, folder), time.time()
        lifetime = call.lifetime or self._settings.current.section(TerminalSettings).lifetime
        last = max((run.position for run in self._runs.records.values()), default=0)
        ids = [[str(uuid.uuid4()) for _ in plan.branches] for plan in plans]
        installed: set[str] = set()
        new: list[_NewRun] = []
        for task, plan, own_ids in zip(call.tasks, plans, ids, strict=True):
            after = (*plan.after_runs, *(key for other in plan.after_tasks for key in ids[other]))
            group = str(uuid.uuid4()) if call.copies > 1 else None
            for key, branch in zip(own_ids, plan.branches, strict=True):
                choice = _choice_for(task, call.agents[len(new) % len(call.agents)])
                command, error = await self._command(
                    folder, choice, task, source.search_path, installed
                )
                error = plan.problem or error
                run = Invocation(
                    id=key,
                    command=choice.command,
                    prompt=task.prompt[: policy.MAX_PROMPT_BYTES + 1],
                    location=folder.link.location,
                    lifetime=lifetime,
                    cwd=folder.where.folder,
                    repo=folder.where.repo,
                    branch=branch,
                    group=group,
                    started_at=now,
                    ended_at=now if error else None,
                    outcome="failed" if error else "preparing",
                    error=error,
                    model=choice.model,
                    permission_mode=choice.permission_mode,
                    queued_at=now,
                    batch=batch,
                    position=last + len(new) + 1,
                    after=after,
                    waiting=None if error else ITS_TURN,
                    issue=task.issue,
                )
                tracking = RunTracking(
                    prompt=run.prompt,
                    stored=lifetime == "durable",
                    pending=command,
                    size=call.size,
                    # What it waits for may land on the remote, as a pull request does.
                    source=replace(source, fresh=True) if after and source.base else source,
                )
                new.append(_NewRun(run, tracking))
        return new

    async def _command(
        self,
        folder: CommandFolder,
        choice: AgentChoice,
        task: Task,
        search_path: str | None,
        installed: set[str],
    ) -> tuple[Command | None, str | None]:
        """The task's Command, or why it has none. The user is asked about trust for all at once."""
        try:
            command = await self._run_requests.runnable(
                folder, choice, task.prompt, search_path, installed
            )
        except MoorageError as error:
            if error.code in ("confirm", "unreachable"):
                raise
            return None, error.message
        return command, None


def _check(call: QueueTasks) -> None:
    if not call.tasks:
        raise MoorageError("invalid", "the list has no tasks; write one on each line")
    if not call.agents:
        raise MoorageError("invalid", "name an agent or another Command for the tasks")
    if sum(len(task.prompt) for task in call.tasks) * call.copies > 2 * MAX_LIST_BYTES:
        raise MoorageError("limit", "the prompts are too long to queue at once; split the list")
    if call.size:
        call.size.check()


def _choice_for(task: Task, in_turn: AgentChoice) -> AgentChoice:
    """A model or a mode that was chosen for one agent means nothing to another."""
    usual = in_turn if task.command in (None, in_turn.command) else AgentChoice(task.command or "")
    mode = task.permission_mode or usual.permission_mode
    return AgentChoice(usual.command, task.model or usual.model, mode)


def _source_of(call: QueueTasks, folder: CommandFolder) -> TaskSource:
    # The branch is noted now, since another may be checked out by the time a task starts.
    present = folder.where.worktree.branch if folder.where.worktree else None
    return TaskSource(
        root=folder.root,
        subfolder=folder.subfolder,
        base=call.base or (None if call.fresh else present),
        base_implied=not (call.base or call.fresh),
        fresh=call.fresh,
        setup=folder.setup(call.setup),
        inherits=call.inherit is not None,
        search_path=(call.inherit or {}).get("PATH"),
    )
