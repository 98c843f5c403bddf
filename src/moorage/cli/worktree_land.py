"""`moorage worktree land`: land several worktrees, each checked on top of the last."""

import contextlib

import click

from moorage.cli.arguments import examples, host_option, json_option
from moorage.cli.printing import print_error, print_json, printable
from moorage.cli.worktrees import cwd_option, worktree_folder
from moorage.client import Client, Connection, MoorageError
from moorage.client.connection import is_connection_lost
from moorage.protocol.landings import (
    Landing,
    LandingChoice,
    LandingItem,
    StartLanding,
    WatchLanding,
)


@click.command(
    "land",
    epilog=examples(
        "moorage worktree land fix-login add-export",
        "moorage worktree land fix-login --expect fix-login 4b825dc",
    ),
)
@click.argument("worktrees", metavar="WORKTREE...", nargs=-1, required=True)
@click.option(
    "--expect",
    metavar="WORKTREE TREE",
    nargs=2,
    multiple=True,
    help="Set this worktree aside unless it has the tree that `diff` gave.",
)
@click.option("--squash", is_flag=True, help="Land each one as one commit.")
@click.option("--no-check", is_flag=True, help="Do not run the check.")
@cwd_option
@host_option
@json_option
def land(
    worktrees: tuple[str, ...],
    expect: tuple[tuple[str, str], ...],
    squash: bool,
    no_check: bool,
    cwd: str | None,
    host: str | None,
    as_json: bool,
) -> None:
    """Land worktrees in order, each checked on top of the last.

    One that conflicts or fails is set aside, and the rest go on. The exit status is then 1.
    """
    trees = dict(expect)
    if unknown := trees.keys() - set(worktrees):
        raise click.UsageError(f"--expect names {min(unknown)!r}, which is not among the worktrees")
    progress = _Progress(quiet=as_json)
    with Connection.open() as hub, Client() as client:
        choices = (
            LandingChoice(worktree_folder(hub, w, host, cwd), trees.get(w)) for w in worktrees
        )
        landing = hub.call(StartLanding(tuple(choices), squash, not no_check, host))
        try:
            _follow(hub, landing.id, progress)
            landing = client.landing(landing.id, wait=True)
        except KeyboardInterrupt:
            with contextlib.suppress(MoorageError), Client() as stopper:
                progress.show(stopper.stop_landing(landing.id))
            raise
    progress.show(landing)
    if as_json:
        print_json(landing)
    if aside := [item for item in landing.items if item.state == "set_aside"]:
        names = ", ".join(str(item.branch) for item in aside)
        raise MoorageError("conflict", f"set aside {len(aside)} of {len(landing.items)}: {names}")


class _Progress:
    """Prints each state of each worktree once."""

    def __init__(self, *, quiet: bool) -> None:
        self._quiet = quiet
        self._shown: set[tuple[str, str]] = set()

    def show(self, landing: Landing) -> None:
        for item in () if self._quiet else landing.items:
            if (line := _describe(item)) and (item.worktree, item.state) not in self._shown:
                self._shown.add((item.worktree, item.state))
                click.echo(printable(f"{item.branch}: {line}"), err=item.state == "checking")
                for warning in item.warnings:
                    print_error(warning)


def _describe(item: LandingItem) -> str | None:
    unchecked = "" if item.check else ", without a check"
    return {
        "checking": f"checking on top of {item.target}",
        "landed": f"landed in {item.target} as {(item.commit or '')[:8]}{unchecked}",
        "unchanged": "nothing to land",
        "set_aside": f"set aside: {item.reason}",
    }.get(item.state)


def _follow(hub: Connection, landing: str, progress: _Progress) -> None:
    try:
        for update in hub.stream(WatchLanding(landing)):
            progress.show(update)
    except MoorageError as error:
        if not is_connection_lost(error):
            raise
