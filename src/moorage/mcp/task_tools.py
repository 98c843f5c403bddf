"""The MCP tools for task lists, the task queue and memory."""

from typing import Any, Literal

from msgspec import to_builtins
from msgspec.structs import replace

from moorage.client import AsyncClient
from moorage.mcp.truncation import bounded_list
from moorage.protocol.runs import Invocation
from moorage.protocol.tasks import AgentChoice

Result = dict[str, Any]


class TaskTools:
    _client: AsyncClient

    async def queue_tasks(
        self,
        commands: list[str],
        tasks: str = "",
        issues: list[int] | None = None,
        cwd: str | None = None,
        model: str | None = None,
        permission_mode: str | None = None,
        after: list[str] | None = None,
        copies: int = 1,
        host: str | None = None,
    ) -> Result:
        """Queue tasks. Each gets a git worktree of its own, and starts when there is room.

        tasks has one prompt on each line, and indented lines continue it. An indented
        `branch: NAME` names a task, and `after: NAME` makes it wait until that one is merged.
        issues are numbers of GitHub issues. Several commands take turns. With after, all wait.
        """
        listed = await self._client.parse_tasks(tasks)
        if issues:
            listed += [i.task for i in await self._client.issues(cwd, numbers=issues, host=host)]
        runs = await self._client.queue_tasks(
            [AgentChoice(command, model, permission_mode) for command in commands],
            [replace(task, after=(*task.after, *(after or ()))) for task in listed],
            cwd=cwd,
            copies=copies,
            host=host,
        )
        return bounded_list("runs", map(_summary, runs))

    async def list_tasks(self, queued_only: bool = False, offset: int = 0) -> Result:
        """List runs with their branches and outcomes. A queued one says what it is waiting for."""
        runs = await (self._client.queued_tasks() if queued_only else self._client.runs())
        return bounded_list("runs", map(_summary, runs[offset:]))

    async def change_task(
        self, run: str, action: Literal["start", "cancel", "move"], before: str | None = None
    ) -> Result:
        """Start a queued task now, cancel it, or move it before another or else to the end.

        run is a run's id or its branch.
        """
        if action == "move":
            return _summary(await self._client.move_task(run, before=before))
        change = self._client.start_task if action == "start" else self._client.cancel_task
        return _summary(await change(run))

    async def list_issues(
        self, cwd: str | None = None, search: str = "", host: str | None = None
    ) -> Result:
        """List a repository's open GitHub issues, whose numbers `queue_tasks` takes."""
        found = await self._client.issues(cwd, search=search, host=host)
        return bounded_list("issues", ({"number": i.number, "title": i.title} for i in found))

    async def memory(self) -> Result:
        """Each host's available memory, and the terminals whose processes take the most."""
        hosts = await self._client.resources()
        uses = [{"id": key, **to_builtins(use)} for h in hosts for key, use in h.terminals.items()]
        totals = [to_builtins(replace(host, terminals={})) for host in hosts]
        largest = sorted(uses, key=lambda use: -use["memory_bytes"])
        return {"hosts": totals} | bounded_list("terminals", largest)


def _summary(run: Invocation) -> Result:
    fields = ("id", "branch", "command", "terminal", "worktree", "outcome", "error", "kept")
    waiting = {"waiting": run.waiting.text} if run.waiting else {}
    return {name: getattr(run, name) for name in fields} | waiting | {"prompt": run.prompt[:100]}
