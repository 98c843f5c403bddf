"""`moorage tasks`: list, reorder, start and cancel queued tasks."""

from collections.abc import Callable

import click

from moorage.cli.arguments import examples, host_option, json_option
from moorage.cli.printing import print_error, print_json, print_table
from moorage.cli.task_table import print_tasks
from moorage.client import Client, MoorageError

runs_argument = click.argument("runs", metavar="RUN...", nargs=-1, required=True)


@click.group(
    "tasks",
    invoke_without_command=True,
    epilog=examples(
        "moorage run claude --tasks todo.md    # queue a task for each line",
        "moorage tasks move fix-login --first",
    ),
)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List the queued tasks, and why each waits. RUN is a task's branch, or its run's id."""
    if context.invoked_subcommand:
        return
    with Client() as client:
        (print_json if as_json else print_tasks)(client.queued_tasks())


@command.command("start")
@runs_argument
def start(runs: tuple[str, ...]) -> None:
    """Start tasks now. One that failed to start, or was cancelled, is queued again."""
    with Client() as client:
        _for_each(runs, client.start_task)


@command.command("cancel")
@click.argument("runs", metavar="RUN...", nargs=-1)
@click.option("--all", "everything", is_flag=True, help="Empty the queue.")
def cancel(runs: tuple[str, ...], everything: bool) -> None:
    """Take tasks out of the queue. Those that have started go on."""
    if bool(runs) == everything:
        raise click.UsageError("give either RUN or --all")
    with Client() as client:
        _for_each(runs or tuple(run.id for run in client.queued_tasks()), client.cancel_task)


@command.command("move")
@click.argument("run", metavar="RUN")
@click.option("--first", is_flag=True, help="To the front of the queue.")
@click.option("--last", is_flag=True, help="To its end.")
@click.option("--before", metavar="RUN", help="Just before this task.")
def move(run: str, first: bool, last: bool, before: str | None) -> None:
    """Change a task's place in the queue."""
    if first + last + bool(before) != 1:
        raise click.UsageError("give one of --first, --last and --before")
    with Client() as client:
        client.move_task(run, before=next(iter(client.queued_tasks()), None) if first else before)


@command.command("issues")
@click.argument("search", default="")
@click.option("--cwd", metavar="DIR", help="The repository. The default is this folder.")
@host_option
@json_option
def issues(search: str, cwd: str | None, host: str | None, as_json: bool) -> None:
    """List the open GitHub issues, whose numbers `run --issue` takes."""
    with Client() as client:
        found = client.issues(cwd, search=search, host=host)
    if as_json:
        print_json(found)
    else:
        rows = [(issue.number, issue.title, ", ".join(issue.labels)) for issue in found]
        print_table(("ISSUE", "TITLE", "LABELS"), rows)


def _for_each(runs: tuple[str, ...], change: Callable[[str], object]) -> None:
    """A task that cannot be changed does not keep the others from it."""
    failed = False
    for run in runs:
        try:
            change(run)
        except MoorageError as error:
            print_error(error.message)
            failed = True
    if failed:
        raise SystemExit(1)
