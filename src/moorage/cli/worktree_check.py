"""`moorage worktree check`: run a worktree's check, or act on its latest one."""

import click

from moorage.cli.arguments import examples, host_option, json_option
from moorage.cli.printing import print_error, print_json, print_text
from moorage.cli.worktrees import cwd_option, worktree_folder
from moorage.client import Client, Connection, MoorageError
from moorage.client.connection import is_connection_lost
from moorage.protocol import checks
from moorage.protocol.checks import Check, CheckReport
from moorage.protocol.projects import some_of


@click.command(
    "check",
    epilog=examples(
        "moorage settings set worktrees.check 'npm test'",
        "moorage worktree check fix-login",
        "moorage worktree check fix-login --send",
    ),
)
@click.argument("worktree", default=".")
@click.option("--last", is_flag=True, help="Run nothing: show the latest check, once it has ended.")
@click.option("--send", is_flag=True, help="Give the latest failure to the worktree's agent.")
@click.option("--stop", is_flag=True, help="End the check that is running.")
@cwd_option
@host_option
@json_option
def check(
    worktree: str,
    last: bool,
    send: bool,
    stop: bool,
    cwd: str | None,
    host: str | None,
    as_json: bool,
) -> None:
    """Run the setting `worktrees.check` in a worktree. The exit status is 1 unless it passes."""
    if last + send + stop > 1:
        raise click.UsageError("give only one of --last, --send and --stop")
    with Connection.open() as hub:
        path = worktree_folder(hub, worktree, host, cwd)
        if stop:
            hub.call(checks.StopCheck(path, host))
            return
        if send:
            if hub.call(checks.ShowCheck(path, location=host)).check.sent_to:
                print_error("it was sent already; run the check again to send a new failure")
            sent = hub.call(checks.SendCheckFailure(path, None, host))
            print_json(sent) if as_json else click.echo(sent.sent_to)
            return
        if not last:
            path = hub.call(checks.StartCheck(path, host)).worktree
        try:
            report = _follow(hub, path, host, quiet=as_json)
        except KeyboardInterrupt:
            if not last:
                with Client() as client:
                    client.stop_check(path, host=host)
            raise
    if as_json:
        print_json(report)
    _conclude(report.check, must_be_current=last)


def _follow(hub: Connection, path: str, host: str | None, *, quiet: bool) -> CheckReport:
    """Print the output as it comes, and return the last report."""
    followed, printed = None, 0
    try:
        for report in hub.stream(checks.WatchCheck(path, host)):
            if report.check.id != followed:
                followed, printed = report.check.id, 0
            if not quiet:
                if report.skipped > printed:
                    print_error(f"{report.skipped - printed:,} characters of output are left out")
                click.echo(report.output[max(0, printed - report.skipped) :], nl=False)
            printed = report.skipped + len(report.output)
            if report.check.state != "running":
                return report
    except MoorageError as error:
        if not is_connection_lost(error):
            raise
    with Client() as client:  # After a restart, the check runs again.
        report = client.last_check(path, wait=True, host=host)
    if not quiet:
        print_text(report.output)
    return report


def _conclude(check: Check, *, must_be_current: bool) -> None:
    if check.changed:
        print_error(f"these files changed while the check ran: {some_of(check.changed)}")
    if check.state == "failing":
        timed_out = check.exit_code is None
        cause = check.summary if timed_out else f"`{check.command}` exited with {check.exit_code}"
        raise MoorageError("failed", f"the check failed: {cause}")
    if check.state != "passing":
        raise MoorageError("failed", f"the check has no result: {check.summary}")
    if check.stale and must_be_current:
        raise MoorageError("conflict", "the check passed, but files have changed since")
    click.echo("The check passed.", err=True)
