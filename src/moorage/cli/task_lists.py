"""The part of `moorage run` that reads a task list and queues it."""

import sys
import uuid
from pathlib import Path

from msgspec.structs import replace

from moorage.cli.printing import print_error, print_json, print_table
from moorage.client import Client, MoorageError
from moorage.protocol.encoding import decode_text
from moorage.protocol.errors import CONNECTION_LOST
from moorage.protocol.runs import Invocation, StartRuns
from moorage.protocol.tasks import MAX_LIST_BYTES, AgentChoice, PlanTasks, QueueTasks, Task


def read_list(client: Client, file: str) -> list[Task]:
    """`-` is standard input."""
    name = "standard input" if file == "-" else file
    try:
        with sys.stdin.buffer if file == "-" else Path(file).open("rb") as stream:
            content = stream.read(MAX_LIST_BYTES + 1)
        if len(content) > MAX_LIST_BYTES:
            raise MoorageError("limit", f"a task list may have {MAX_LIST_BYTES:,} bytes; split it")
        if tasks := client.parse_tasks(decode_text(content)):
            return tasks
        raise MoorageError("invalid", "it has no tasks; write one on each line")
    except OSError as error:
        raise MoorageError("not_found", f"cannot read {name}: {error.strerror}") from None
    except MoorageError as error:
        raise MoorageError(error.code, f"{name}: {error.message}") from None


def queue_call(start: StartRuns, tasks: list[Task], after: tuple[str, ...]) -> QueueTasks:
    """The call that queues `tasks` with the options that `start` has."""
    return QueueTasks(
        tasks=tuple(replace(task, after=(*task.after, *after)) for task in tasks),
        agents=tuple(AgentChoice(c, start.model, start.permission_mode) for c in start.commands),
        cwd=start.cwd,
        copies=start.worktrees or 1,
        base=start.base,
        fresh=start.fresh,
        setup=start.setup,
        location=start.location,
        lifetime=start.lifetime,
        inherit=start.inherit,
        batch=str(uuid.uuid4()),
    )


def queue(client: Client, call: QueueTasks) -> list[Invocation]:
    try:
        return client.call(call)
    except MoorageError as error:
        if error.cause != CONNECTION_LOST:
            raise
    return client.call(call)  # Its `batch` keeps it from being queued twice.


def print_plan(client: Client, call: QueueTasks, *, as_json: bool) -> None:
    search_path = (call.inherit or {}).get("PATH")
    planned = client.call(
        PlanTasks(call.tasks, call.cwd, call.location, call.copies, call.agents, search_path)
    )
    if as_json:
        print_json(planned)
    else:
        rows = [(each.branch, ", ".join(each.task.after), each.task.prompt) for each in planned]
        print_table(("BRANCH", "AFTER", "PROMPT"), rows)
    exit_with([f"{each.branch}: {each.problem}" for each in planned if each.problem])


def problems_of(runs: list[Invocation], *, waited: bool) -> list[str]:
    failed = (r for r in runs if (r.outcome != "done" if waited else r.error and not r.terminal))
    return [f"{run.branch}: {_cause(run)}" for run in failed]


def exit_with(problems: list[str]) -> None:
    for problem in problems:
        print_error(problem)
    if problems:
        raise SystemExit(1)


def _cause(run: Invocation) -> str:
    status = run.exit_code and f"exit status {run.exit_code}"
    return (run.waiting and run.waiting.text) or run.error or status or run.outcome
