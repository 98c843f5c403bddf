"""Operations on task lists, the task queue, and the memory that terminals take."""

import uuid
from collections.abc import Sequence

from moorage.client.here import Folder, environment_for, folder_on
from moorage.client.steps import Steps, as_tuple, ask, operation
from moorage.protocol import LOCAL
from moorage.protocol import tasks as calls
from moorage.protocol.records import Lifetime
from moorage.protocol.resources import GetResources, HostResources
from moorage.protocol.runs import Invocation, ListRuns
from moorage.protocol.tasks import AgentChoice, Task


def _run_id(run: str | Invocation) -> str:
    return run if isinstance(run, str) else run.id


class TaskOperations:
    @operation
    def parse_tasks(self, text: str) -> Steps[list[Task]]:
        """Read a task list: plain lines or a Markdown list, with indented continuation lines."""
        return (yield from ask(calls.ParseTasks(text)))

    @operation
    def issues(
        self,
        path: Folder | None = None,
        *,
        search: str = "",
        numbers: Sequence[int] = (),
        host: str | None = None,
    ) -> Steps[list[calls.Issue]]:
        """A repository's open GitHub issues, or those with `numbers`. Each has a `task`."""
        call = calls.ListIssues(host or LOCAL, folder_on(host, path), search, tuple(numbers))
        return (yield from ask(call))

    @operation
    def queue_tasks(
        self,
        agents: str | Sequence[str | AgentChoice],
        tasks: Sequence[str | Task],
        *,
        cwd: Folder | None = None,
        copies: int = 1,
        base: str | None = None,
        fresh: bool = False,
        setup: str | None = None,
        host: str | None = None,
        lifetime: Lifetime | None = None,
    ) -> Steps[list[Invocation]]:
        """Queue `copies` runs of each task, each in a new worktree. Several `agents` take turns.

        A task that cannot run comes back as `failed`, with its `error`.
        """
        call = calls.QueueTasks(
            tasks=tuple(Task(each) if isinstance(each, str) else each for each in as_tuple(tasks)),
            agents=tuple(AgentChoice(a) if isinstance(a, str) else a for a in as_tuple(agents)),
            cwd=folder_on(host, cwd),
            copies=copies,
            base=base,
            fresh=fresh,
            setup=setup,
            location=host,
            lifetime=lifetime,
            inherit=environment_for(host),
            batch=str(uuid.uuid4()),
        )
        return (yield from ask(call, repeatable=True))

    @operation
    def queued_tasks(self) -> Steps[list[Invocation]]:
        """The runs that wait in the task queue, in order. Each says why in `waiting`."""
        runs = yield from ask(ListRuns())
        return sorted((run for run in runs if run.waiting), key=lambda run: run.position)

    @operation
    def move_task(
        self, run: str | Invocation, *, before: str | Invocation | None = None
    ) -> Steps[Invocation]:
        """Put a queued task just before another, or else at the end of the queue."""
        return (yield from ask(calls.MoveTask(_run_id(run), _run_id(before) if before else None)))

    @operation
    def start_task(self, run: str | Invocation) -> Steps[Invocation]:
        """Start a queued task now. One that failed to start, or was cancelled, is queued again."""
        return (yield from ask(calls.StartTask(_run_id(run))))

    @operation
    def cancel_task(self, run: str | Invocation) -> Steps[Invocation]:
        """Take a task out of the queue. Fails with `conflict` if it has started."""
        return (yield from ask(calls.CancelTask(_run_id(run))))

    @operation
    def resources(self) -> Steps[list[HostResources]]:
        """Each connected host's memory, with the memory and CPU of each terminal's processes."""
        return (yield from ask(GetResources()))
