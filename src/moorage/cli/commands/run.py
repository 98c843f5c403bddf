"""`moorage run`: run a Command, in one folder or in new worktrees."""

import sys
import time
import uuid

import click

from moorage.cli import task_lists
from moorage.cli.arguments import host_option, json_option, timed_out
from moorage.cli.printing import print_error, print_json
from moorage.cli.task_table import print_tasks
from moorage.client import Client, MoorageError
from moorage.client.here import environment_for, folder_on
from moorage.protocol.encoding import decode_text
from moorage.protocol.errors import CONNECTION_LOST
from moorage.protocol.projects import some_of
from moorage.protocol.runs import MAX_FAN_OUT, Invocation, StartRuns
from moorage.protocol.tasks import QueueTasks, Task

MAX_INPUT_BYTES = 1 << 20


@click.command("run")
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option("--prompt", metavar="TEXT", help="What to ask of it.")
@click.option("--stdin", "from_stdin", is_flag=True, help="Read the prompt from standard input.")
@click.option("--cwd", metavar="DIR", help="Where it runs. The default is this folder.")
@click.option(
    "--worktrees",
    type=click.IntRange(1, MAX_FAN_OUT),
    metavar="N",
    help="Run it in N new worktrees. Several NAMEs take turns.",
)
@click.option("--branch", metavar="NAME", help="For the new worktrees, numbered if several.")
@click.option("--base", metavar="REF", help="Where they start. The default is this branch.")
@click.option("--setup", metavar="COMMAND", help="Run this in each, in place of the usual set-up.")
@click.option("--fresh", is_flag=True, help="Start them from the default branch, after a fetch.")
@click.option("--model", metavar="NAME", help="The agent's model.")
@click.option("--permission-mode", metavar="MODE", help="One that `commands --json` lists for it.")
@click.option("--tasks", "task_file", metavar="FILE", help="Queue each task of a list. - is stdin.")
@click.option(
    "--issue",
    "issues",
    type=click.IntRange(1),
    multiple=True,
    metavar="N",
    help="Queue this GitHub issue as a task.",
)
@click.option("--queue", "queued", is_flag=True, help="Queue the prompt as a task.")
@click.option("--after", metavar="RUN", multiple=True, help="Queue it until this task has landed.")
@click.option("--dry-run", is_flag=True, help="Only show the tasks that would be queued.")
@host_option
@click.option("--ephemeral", is_flag=True, help="Store neither its output nor its prompt.")
@click.option("--wait", is_flag=True, help="Until each has ended, or its agent's turn has.")
@click.option("--timeout", type=click.FloatRange(0), metavar="S", help="For --wait; then exit 124.")
@json_option
def command(
    names: tuple[str, ...],
    prompt: str | None,
    from_stdin: bool,
    cwd: str | None,
    worktrees: int | None,
    branch: str | None,
    base: str | None,
    setup: str | None,
    fresh: bool,
    model: str | None,
    permission_mode: str | None,
    task_file: str | None,
    issues: tuple[int, ...],
    queued: bool,
    after: tuple[str, ...],
    dry_run: bool,
    host: str | None,
    ephemeral: bool,
    wait: bool,
    timeout: float | None,
    as_json: bool,
) -> None:
    """Run a Command, and print the id of each terminal that it starts.

    A queued task gets a new worktree, and starts when there is room; `moorage tasks` lists those
    that wait. Several NAMEs take turns, and --worktrees N runs each task N times.
    """
    listed = task_file is not None or bool(issues)
    queued = queued or listed or bool(after)
    if listed and (from_stdin or prompt is not None or branch):
        raise click.UsageError("--tasks and --issue take no --prompt, --stdin or --branch")
    if dry_run and not queued:
        raise click.UsageError("--dry-run is for --tasks, --issue and --queue")
    if from_stdin and prompt is not None:
        raise click.UsageError("give only one of --prompt and --stdin")
    if timeout is not None and not wait:
        raise click.UsageError("--timeout is for --wait")
    start = StartRuns(
        commands=names,
        cwd=folder_on(host, cwd),
        prompt=decode_text(sys.stdin.buffer.read(MAX_INPUT_BYTES)) if from_stdin else prompt or "",
        worktrees=worktrees or 0,
        branch=branch,
        base=base,
        setup=setup,
        location=host,
        lifetime="ephemeral" if ephemeral else None,
        inherit=environment_for(host),
        fresh=fresh,
        group=str(uuid.uuid4()) if worktrees else None,
        model=model,
        permission_mode=permission_mode,
    )
    with Client() as client:
        if queued:
            tasks = [] if listed else [Task(start.prompt, branch)]
            if task_file is not None:
                tasks += task_lists.read_list(client, task_file)
            if issues:
                tasks += [issue.task for issue in client.issues(cwd, numbers=issues, host=host)]
            call = task_lists.queue_call(start, tasks, after)
            if dry_run:
                task_lists.print_plan(client, call, as_json=as_json)
            else:
                _queue(client, call, wait=wait, timeout=timeout, as_json=as_json)
            return
        runs = _start(client, start)
        for warning in dict.fromkeys(warning for run in runs for warning in run.warnings):
            print_error(warning)
        if not as_json:
            click.echo("".join(f"{run.terminal}\n" for run in runs if run.terminal), nl=False)
        if wait:
            runs = _wait_for_runs(client, runs, timeout)
    if as_json:
        print_json(runs)
    for run in runs:
        if run.terminal is None or (wait and run.outcome != "done"):
            status = run.exit_code and f"exit status {run.exit_code}"
            cause = run.error or status or run.outcome
            raise MoorageError("failed", f"{run.command} did not succeed in {run.cwd}: {cause}")


def _queue(
    client: Client, call: QueueTasks, *, wait: bool, timeout: float | None, as_json: bool
) -> None:
    runs = task_lists.queue(client, call)
    for warning in dict.fromkeys(warning for run in runs for warning in run.warnings):
        print_error(warning)
    if wait:
        runs = _wait_for_runs(client, runs, timeout)
    (print_json if as_json else print_tasks)(runs)
    task_lists.exit_with(task_lists.problems_of(runs, waited=wait))


def _start(client: Client, start: StartRuns) -> list[Invocation]:
    try:
        return client.call(start)
    except MoorageError as error:
        if error.cause != CONNECTION_LOST or not start.group:
            raise
    branches = [run.branch or run.cwd for run in client.runs() if run.group == start.group]
    count = f"{len(branches)} of {start.worktrees} runs"
    started = f"{count} ({some_of(branches)})" if branches else count
    raise MoorageError("failed", f"Moorage was restarted after {started}; no others will start")


def _wait_for_runs(
    client: Client, runs: list[Invocation], timeout: float | None
) -> list[Invocation]:
    began = time.monotonic()

    def left() -> float | None:
        return None if timeout is None else max(0, timeout - (time.monotonic() - began))

    try:
        return [client.wait_run(run, timeout=left()) for run in runs]
    except MoorageError as error:
        raise timed_out("the run to end", timeout) if error.code == "timeout" else error from None
