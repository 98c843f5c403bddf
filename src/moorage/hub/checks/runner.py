"""Has a host run a worktree's check, and records what it reports. A worktree runs one at a time."""

import asyncio
import time
import uuid
from collections import Counter
from typing import NamedTuple

from moorage.hub.checks import policy
from moorage.hub.checks.records import CheckRecords
from moorage.hub.hosts.links import HostLink, HostLinks
from moorage.hub.repos.commands import CommandCatalog
from moorage.hub.repos.worktrees import WorktreeManager
from moorage.hub.settings.live import LiveSettings
from moorage.protocol import checks
from moorage.protocol.checks import Check
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import WorktreeSettings
from moorage.rpc.signal import Signal, each_change
from moorage.rpc.tasks import Tasks

# How often a check is started again after its host went away. The check may be the cause.
MAX_RESTARTS = 2


class CheckPlan(NamedTuple):
    """What to run, and where."""

    link: HostLink
    repo: str
    worktree: str
    command: str  # Empty if the worktree has no check.

    @property
    def key(self) -> str:
        return f"{self.link.location}:{self.worktree}"


class CheckRunner:
    def __init__(
        self,
        settings: LiveSettings,
        hosts: HostLinks,
        commands: CommandCatalog,
        worktrees: WorktreeManager,
        records: CheckRecords,
        tasks: Tasks,
    ) -> None:
        # Emits each check that has passed or failed.
        self.ended: Signal[[Check]] = Signal()
        self._settings = settings
        self._commands = commands
        self._records = records
        self._tasks = tasks
        self._running: dict[str, asyncio.Task[None]] = {}
        self._restarts = Counter[str]()
        hosts.connected.connect(self._on_connected)
        worktrees.removing.connect(lambda location, path: self.stop(f"{location}:{path}"))
        records.latest.changed.connect(self._on_record_changed)

    async def plan(self, link: HostLink, path: str) -> CheckPlan:
        """Find the check of the worktree around `path`. Raises `confirm` if it is not trusted."""
        folder = await self._commands.survey_on(link, path)
        if (worktree := folder.where.worktree) is None:
            raise MoorageError("not_found", f"{folder.where.folder} is not in a git repository")
        command = await self._commands.script_for(folder, "check")
        command = command or self._settings.current.section(WorktreeSettings).check
        return CheckPlan(link, folder.where.repo, worktree.path, command.strip())

    def covers(self, plan: CheckPlan, tree: str | None, *states: str) -> Check | None:
        """The latest check, if it is in one of `states` with this command and for this tree."""
        check = self._records.latest.get(plan.key)
        same = check and check.command == plan.command and check.tree in (None, tree)
        return check if check and same and check.state in states else None

    def start(self, plan: CheckPlan, terminal: str | None = None) -> Check:
        """Start a check in place of the worktree's last one. `terminal` is told of a failure."""
        last = self._records.latest.get(plan.key)
        check = Check(
            id=uuid.uuid4().hex,
            location=plan.link.location,
            worktree=plan.worktree,
            command=plan.command,
            state="running",
            terminal=terminal,
            retries=policy.retries_so_far(last),
            created=last.created if last else (),
        )
        self._records.add(check)
        self._running[check.id] = task = self._tasks.start(self._run(plan, check))
        task.add_done_callback(lambda _: self._running.pop(check.id))
        return check

    def refuse(
        self, link: HostLink, worktree: str, terminal: str | None, error: MoorageError
    ) -> None:
        """Record why a worktree's check could not be started."""
        check = Check(
            id=uuid.uuid4().hex,
            location=link.location,
            worktree=worktree,
            command="",
            state="untrusted" if error.code == "confirm" else "stopped",
            summary=error.message,
            terminal=terminal,
            ended_at=time.time(),
        )
        self._records.add(check)

    def stop(self, key: str, reason: str = "It was stopped") -> None:
        if (check := self._records.latest.get(key)) and check.state == "running":
            self._records.update(check, state="stopped", summary=reason, ended_at=time.time())

    async def wait(self, key: str) -> Check:
        """The worktree's latest check, once it has ended."""
        async for _ in each_change(self._records.changed, key):
            if (check := self._records.report(key).check).state != "running":
                break
        return check

    def _on_record_changed(self, key: str, old: Check | None, new: Check | None) -> None:
        """A command runs only for as long as its record says so."""
        running = new is not None and new.state == "running"
        if not running:
            del self._restarts[key]
        replaced = old and not (new and running and new.id == old.id)
        task = self._running.get(old.id) if old and replaced else None
        if task and task is not asyncio.current_task():
            task.cancel()

    def _on_connected(self, link: HostLink) -> None:
        for check in list(self._records.latest.values()):
            if check.location == link.location and check.state == "running":
                self._tasks.start(self._restart(link, check))

    async def _restart(self, link: HostLink, check: Check) -> None:
        """Run a check again that a restart or a lost link has ended."""
        try:
            plan = await self.plan(link, check.worktree)
        except MoorageError as error:
            if error.code != "unreachable":
                self.stop(check.key, error.message)
            return
        current = self._records.latest.get(check.key)
        if not current or (current.id, current.state) != (check.id, "running"):
            return
        if check.id in self._running:
            return
        self._restarts[check.key] += 1
        if plan.command and self._restarts[check.key] <= MAX_RESTARTS:
            self.start(plan, check.terminal)
        else:
            self.stop(check.key, "Its host went away while it ran")

    async def _run(self, plan: CheckPlan, check: Check) -> None:
        call = checks.RunCheckCommand(plan.worktree, plan.command, {"MOORAGE_PROJECT": plan.repo})
        try:
            async for event in (await plan.link.ready()).stream(call):
                self._apply(check, event)
        except MoorageError as error:
            if error.code != "unreachable":  # Otherwise it starts again once the host is back.
                self.stop(check.key, error.message)

    def _apply(
        self, check: Check, event: checks.CheckBegan | checks.CheckPrinted | checks.CheckEnded
    ) -> None:
        records = self._records
        if isinstance(event, checks.CheckBegan):
            records.update(check, tree=event.tree, started_at=time.time())
        elif isinstance(event, checks.CheckPrinted):
            records.append(check.key, event)
        else:
            code, output = event.exit_code, records.report(check.key).output
            limit = self._settings.current.section(WorktreeSettings).check_seconds
            created = {*event.created, *check.created}
            ended = records.update(
                check,
                state="passing" if code == 0 else "failing",
                exit_code=code,
                summary="" if code == 0 else policy.failure_summary(output, code, limit),
                changed=event.changed,
                created=tuple(n for n in event.changed if n in created),
                tree_after=event.tree,
                stale=bool(event.changed),
                ended_at=time.time(),
            )
            self.ended.emit(ended)
