"""`moorage runs`: list, show, diff, review and forget runs."""

import time

import click

from moorage.cli.arguments import json_option
from moorage.cli.printing import print_diff, print_json, print_table, printable
from moorage.client import Connection
from moorage.protocol import runs as calls
from moorage.protocol.changes import ReadDiff

run_argument = click.argument("run", metavar="RUN")


@click.group("runs", invoke_without_command=True)
@json_option
@click.pass_context
def command(context: click.Context, as_json: bool) -> None:
    """List the runs of Commands, oldest first. RUN is a run's id, its branch, or its terminal."""
    if context.invoked_subcommand:
        return
    with Connection.open() as hub:
        runs = hub.call(calls.ListRuns())
    if as_json:
        print_json(runs)
        return
    print_table(
        ("ID", "STARTED", "COMMAND", "OUTCOME", "CHANGED", "BRANCH", "NOTES", "PROMPT"),
        [
            (
                run.id[:8],
                time.strftime("%m-%d %H:%M", time.localtime(run.started_at)),
                run.command,
                "queued" if run.waiting else run.outcome,
                _changed(run),
                run.branch,
                _notes(run),
                run.prompt[:60],
            )
            for run in runs
        ],
    )


@command.command("show")
@run_argument
@json_option
def show(run: str, as_json: bool) -> None:
    """Show one run, with the files that it changed."""
    with Connection.open() as hub:
        found = hub.call(calls.ShowRun(run))
    if as_json:
        print_json(found)
        return
    names = ("id", "command", "prompt", "terminal", "location", "cwd", "branch", "outcome", "error")
    rows = {name: getattr(found, name) for name in names}
    rows |= {"notes": _notes(found), "changed": found.changes_error or _changed(found)}
    for name, value in rows.items():
        if value:
            click.echo(f"{name:9} {printable(value)}")
    click.echo("".join(f"  {printable(path)}\n" for path in found.changed_files), nl=False)


@command.command("diff")
@run_argument
@json_option
def diff(run: str, as_json: bool) -> None:
    """Print what a run changed as a unified diff, or with --json as a list of files."""
    text = bytearray()
    with Connection.open() as hub:
        changes = hub.call(calls.ShowRunChanges(run))
        if as_json:
            print_json(changes)
            return
        location = hub.call(calls.ShowRun(run)).location
        hub.call(ReadDiff(location, changes.comparison), receive=text.extend)
    print_diff(bytes(text))


@command.command("review")
@run_argument
@click.option("--undo", is_flag=True, help="Mark it as not reviewed.")
def review(run: str, undo: bool) -> None:
    """Mark a run as reviewed."""
    with Connection.open() as hub:
        hub.call(calls.ReviewRun(run, reviewed=not undo))


@command.command("forget")
@run_argument
def forget(run: str) -> None:
    """Drop a run's record and its diff. Its terminal and its worktree stay."""
    with Connection.open() as hub:
        hub.call(calls.ForgetRun(run))


def _changed(run: calls.Invocation) -> str:
    if run.ended_at is None or run.terminal is None or run.changes_error:
        return ""
    files = f"{run.changed_count} file{'' if run.changed_count == 1 else 's'}"
    return f"{files} +{run.insertions} -{run.deletions}"


def _notes(run: calls.Invocation) -> str:
    notes = [run.kept or "reviewed"] if run.reviewed else []
    if run.waiting:
        notes.append(run.waiting.text)
    if run.overlapped:
        notes.append("overlapped " + " ".join(other[:8] for other in run.overlapped))
    return ", ".join(notes)
