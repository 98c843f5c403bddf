"""`moorage worktree`: create, list, keep and remove git worktrees."""

import sys
import time

import click

from moorage.cli import keep, worktree_check, worktree_land, worktree_ports
from moorage.cli.arguments import host_option, json_option
from moorage.cli.printing import print_error, print_json, print_table, printable
from moorage.cli.worktrees import (
    confirm_removals,
    cwd_option,
    print_removed,
    worktree_folder,
)
from moorage.client import Client, Connection, MoorageError
from moorage.client.here import environment_for, folder_on, this_terminal
from moorage.protocol import LOCAL
from moorage.protocol import projects as calls
from moorage.protocol.worktree_states import AskToResolve, UpdateWorktree, WorktreeReport

yes_option = click.option("--yes", is_flag=True, help="Go ahead, whatever would go with them.")


@click.group("worktree")
def command() -> None:
    """Make, list, keep and remove git worktrees. WORKTREE is its branch or its folder."""


@command.command("new")
@click.argument("branch", required=False)
@click.option("--base", metavar="REF", help="Where it starts. The default is this branch.")
@click.option("--setup", metavar="COMMAND", help="Run this in it, in place of the usual set-up.")
@click.option("--fresh", is_flag=True, help="Start from the default branch, after a fetch.")
@cwd_option
@host_option
@json_option
def new(
    branch: str | None,
    base: str | None,
    setup: str | None,
    fresh: bool,
    cwd: str | None,
    host: str | None,
    as_json: bool,
) -> None:
    """Make a worktree, wait for its set-up, and print its folder."""
    with Client() as client:
        folder, inherit = folder_on(host, cwd), environment_for(host)
        created = client.call(calls.NewWorktree(folder, branch, base, setup, host, inherit, fresh))
        _report_created(client, created, as_json=as_json)


def _report_created(client: Client, created: calls.Created, *, as_json: bool) -> None:
    for warning in created.warnings:
        print_error(warning)
    code = client.wait_exit(created.setup_terminal) if created.setup_terminal else 0
    if as_json:
        print_json(created)
    else:
        click.echo(printable(created.worktree.path))
    if code != 0:
        output = f"`moorage read {(created.setup_terminal or '')[:8]}`"
        raise MoorageError("failed", f"the worktree was made, but its set-up failed; see {output}")


@command.command("ls")
@cwd_option
@host_option
@json_option
def ls(cwd: str | None, host: str | None, as_json: bool) -> None:
    """List the repo's worktrees, with their changes and their conflicts."""
    with Client() as client:
        worktrees = client.worktree_states(cwd, host=host)
    if not worktrees:
        raise MoorageError("not_found", f"{folder_on(host, cwd)} is not in a git repository")
    if as_json:
        print_json(worktrees)
        return
    print_table(
        ("BRANCH", "BASE", "FOLDER", "NOTES"),
        [(w.branch, w.base, w.path, ", ".join(_notes(w))) for w in worktrees],
    )


def _notes(worktree: WorktreeReport) -> list[str]:
    others = [each.branch or each.worktree for each in worktree.collides if not each.rival]
    notes = [
        *(
            flag
            for flag in ("main", "bare", "locked", "missing", "dirty")
            if getattr(worktree, flag)
        ),
        worktree.changed_count and f"+{worktree.insertions} -{worktree.deletions}",
        worktree.behind and f"{worktree.behind} behind",
        worktree.check and f"check {worktree.check}",
        worktree.unresolved and f"unresolved in {calls.some_of(worktree.unresolved, 3)}",
        worktree.conflicts and f"conflicts in {calls.some_of(worktree.conflicts, 3)}",
        others and f"collides with {calls.some_of(others, 3)}",
        worktree.error,
    ]
    return [str(note) for note in notes if note]


@command.command("update")
@click.argument("worktree", default=".")
@click.option("--yes", is_flag=True, help="Go ahead, even while its agent is at work.")
@cwd_option
@host_option
@json_option
def update(worktree: str, yes: bool, cwd: str | None, host: str | None, as_json: bool) -> None:
    """Fetch a worktree's base branch and merge it in. A conflict changes nothing."""
    with Connection.open() as hub:
        path = worktree_folder(hub, worktree, host, cwd)
        try:
            updated = hub.call(UpdateWorktree(path, yes, host))
        except MoorageError as error:
            if error.code != "confirm":
                raise
            if not sys.stdin.isatty():
                raise MoorageError("confirm", f"{error.message}. Add --yes to go ahead") from None
            click.confirm(printable(f"{error.message}. Update?"), abort=True, err=True)
            updated = hub.call(UpdateWorktree(path, True, host))
    for warning in updated.warnings:
        print_error(warning)
    if as_json:
        print_json(updated)
    elif updated.commits:
        commits = f"{updated.commits} commit{'s' * (updated.commits > 1)}"
        click.echo(printable(f"Merged {commits} of {updated.target} into {updated.worktree}"))
    else:
        click.echo(printable(f"{updated.worktree} is up to date with {updated.target}"))


@command.command("resolve")
@click.argument("worktree", default=".")
@cwd_option
@host_option
@json_option
def resolve(worktree: str, cwd: str | None, host: str | None, as_json: bool) -> None:
    """Ask a worktree's agent to merge the base branch and resolve the conflicts."""
    with Connection.open() as hub:
        asked = hub.call(AskToResolve(worktree_folder(hub, worktree, host, cwd), host))
    if as_json:
        print_json(asked)
    else:
        click.echo(asked.terminal)


@command.command("saved")
@click.option("--drop", metavar="NAME", help="Delete this one now.")
@cwd_option
@host_option
@json_option
def saved(drop: str | None, cwd: str | None, host: str | None, as_json: bool) -> None:
    """List the uncommitted files that were saved from removed worktrees."""
    with Client() as client:
        if drop:
            client.call(calls.DropSavedWork(host or LOCAL, folder_on(host, cwd), drop))
        found = client.saved_work(cwd, host=host)
    if as_json:
        print_json(found)
        return

    def day(at: float | None) -> str:
        return "never" if at is None else time.strftime("%Y-%m-%d", time.localtime(at))

    rows = [(s.name, s.branch, s.changed_count, day(s.saved_at), day(s.expires_at)) for s in found]
    print_table(("NAME", "BRANCH", "FILES", "SAVED", "EXPIRES"), rows)


@command.command("restore")
@click.argument("name")
@cwd_option
@host_option
@json_option
def restore(name: str, cwd: str | None, host: str | None, as_json: bool) -> None:
    """Make a removed worktree again from its saved files, and print its folder."""
    with Client() as client:
        _report_created(client, client.restore_worktree(name, cwd, host=host), as_json=as_json)


@command.command("remove")
@click.argument("worktrees", metavar="WORKTREE...", nargs=-1, required=True)
@yes_option
@click.option("--no-teardown", is_flag=True, help="Do not run their teardown commands.")
@cwd_option
@host_option
@json_option
def remove(
    worktrees: tuple[str, ...],
    yes: bool,
    no_teardown: bool,
    cwd: str | None,
    host: str | None,
    as_json: bool,
) -> None:
    """Remove worktrees, but never their branches. It names what else would go, and asks."""
    with Connection.open() as hub:
        paths = dict.fromkeys(worktree_folder(hub, name, host, cwd) for name in worktrees)
        removals = confirm_removals(hub, list(paths), host, yes=yes)
        removed = []
        # Remove the current terminal's worktree last, since that ends this command.
        for removal in sorted(removals, key=lambda removal: this_terminal() in removal.terminals):
            call = calls.RemoveWorktree(removal.worktree, removal, host, yes, not no_teardown)
            removed.append(hub.call(call))
            if not as_json:
                print_removed(removed[-1])
    if as_json:
        print_json(removed)


for _command in (
    keep.diff,
    keep.keep,
    keep.discard,
    worktree_check.check,
    worktree_land.land,
    worktree_ports.ports,
    worktree_ports.dev,
):
    command.add_command(_command)
