"""Serves the calls that reorder, start and cancel queued tasks."""

import time

from moorage.hub.hosts.links import HostLinks
from moorage.hub.repos.commands import CommandCatalog
from moorage.hub.repos.run_records import RunRecords, RunTracking
from moorage.hub.repos.run_requests import RunRequests
from moorage.hub.repos.runner import Runner
from moorage.hub.task_queue.policy import ITS_TURN
from moorage.hub.task_queue.scheduler import Scheduler
from moorage.hub.task_queue.starter import TaskStarter
from moorage.protocol.errors import MoorageError
from moorage.protocol.runs import Invocation
from moorage.protocol.tasks import AgentChoice, CancelTask, MoveTask, StartTask
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router

CANCELLED = "it was cancelled before it started"


class TaskControls:
    def __init__(
        self,
        hosts: HostLinks,
        commands: CommandCatalog,
        runs: RunRecords,
        run_requests: RunRequests,
        runner: Runner,
        starter: TaskStarter,
        scheduler: Scheduler,
    ) -> None:
        self._hosts = hosts
        self._commands = commands
        self._runs = runs
        self._run_requests = run_requests
        self._runner = runner
        self._starter = starter
        self._scheduler = scheduler

    def register(self, router: Router) -> None:
        router.add(MoveTask, self._serve_move, scoped=True)
        router.add(StartTask, self._serve_start, scoped=True)
        router.add(CancelTask, self._serve_cancel, scoped=True)

    def _queued(self, wanted: str, scope: str | None) -> Invocation:
        run = self._runs.find(wanted, scope)
        if not run.waiting:
            state = "has started" if run.outcome == "preparing" or run.terminal else "is not queued"
            raise MoorageError("conflict", f"the task {run.branch or run.id[:8]} {state}")
        return run

    async def _serve_move(self, call: MoveTask, channel: Channel) -> Invocation:
        run = self._queued(call.run, channel.scope)
        before = self._queued(call.before, channel.scope) if call.before else None
        if before != run:
            self._place(run, before)
        return self._runs.with_full_prompt(run.id)

    def _place(self, run: Invocation, before: Invocation | None) -> None:
        """Only the moved run changes, until there is no number left between its neighbours."""
        others = [other for other in self._runs.queued() if other.id != run.id]
        at = [other.id for other in others].index(before.id) if before else len(others)
        low = others[at - 1].position if at else (before or run).position - 2
        high = before.position if before else low + 2
        if low < (middle := (low + high) / 2) < high:
            self._runs.update(run.id, position=middle)
            return
        for number, each in enumerate([*others[:at], run, *others[at:]]):
            self._runs.update(each.id, position=number)

    async def _serve_cancel(self, call: CancelTask, channel: Channel) -> Invocation:
        run = self._runs.find(call.run, channel.scope)
        if run.error != CANCELLED:
            self._queued(run.id, channel.scope)
            ended = {"outcome": "stopped", "error": CANCELLED, "ended_at": time.time()}
            self._runs.update(run.id, waiting=None, **ended)
        return self._runs.with_full_prompt(run.id)

    async def _serve_start(self, call: StartTask, channel: Channel) -> Invocation:
        """A task that has started already is left as it is, so a second click does no harm."""
        run = self._runs.find(call.run, channel.scope)
        if run.waiting:
            await self._hosts.link(run.location).ready()
            if self._runs.find(run.id, None).waiting:
                self._starter.start(run.id)
        elif run.ended_at is not None:
            await self._try_again(run, channel)
        return self._runs.with_full_prompt(run.id)

    async def _try_again(self, run: Invocation, channel: Channel) -> None:
        tracking = self._runs.tracking.get(run.id, RunTracking())
        if run.terminal or tracking.source is None:
            raise MoorageError("conflict", f"{run.branch or run.id[:8]} has run; queue a new task")
        if tracking.pending is None:
            path = tracking.source.search_path
            folder = await self._commands.survey(run.location, run.cwd, channel, path)
            choice = AgentChoice(run.command, run.model, run.permission_mode)
            command = await self._run_requests.runnable(folder, choice, tracking.prompt, path)
            if self._runs.records.get(run.id) != run:
                return
            self._runs.track(run.id, pending=command)
        self._runs.update(run.id, outcome="preparing", error=None, ended_at=None)
        if run.worktree:
            self._runs.update(run.id, setup_terminal=None)
            self._runner.schedule(run.id)
            return
        self._place(run, next(iter(self._runs.queued()), None))
        self._runs.update(run.id, waiting=ITS_TURN)
        await self._scheduler.decide()
