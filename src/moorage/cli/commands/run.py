"""`moorage run`: run a Command, in one folder or in new worktrees."""

import sys
import time
import uuid

import click

from moorage.cli.arguments import host_option, json_option, timed_out
from moorage.cli.printing import print_error, print_json
from moorage.client import Client, MoorageError
from moorage.client.here import environment_for, folder_on
from moorage.protocol.encoding import decode_text
from moorage.protocol.errors import CONNECTION_LOST
from moorage.protocol.projects import some_of
from moorage.protocol.runs import MAX_FAN_OUT, Invocation, StartRuns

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
    host: str | None,
    ephemeral: bool,
    wait: bool,
    timeout: float | None,
    as_json: bool,
) -> None:
    """Run a Command, and print the id of each terminal that it starts."""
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
    )
    with Client() as client:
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
