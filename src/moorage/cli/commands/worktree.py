"""`moorage worktree`: create, list, keep and remove git worktrees."""

import os
import sys

import click

from moorage.cli.arguments import host_option, json_option
from moorage.cli.printing import print_json, print_table, printable
from moorage.client import Client, Connection, MoorageError
from moorage.client.here import environment_for, folder_on, this_terminal
from moorage.protocol import projects as calls
from moorage.protocol.runs import ListRuns

cwd_option = click.option("--cwd", metavar="DIR", help="A folder of the repo. The default is this.")
yes_option = click.option("--yes", is_flag=True, help="Go ahead, whatever would go with them.")


@click.group("worktree")
def command() -> None:
    """Make, list, keep and remove git worktrees. WORKTREE is its branch or its folder."""


@command.command("new")
@click.argument("branch", required=False)
@click.option("--base", metavar="REF", help="Where it starts. The default is this branch.")
@click.option("--setup", metavar="COMMAND", help="Run this in it, in place of the usual set-up.")
@cwd_option
@host_option
@json_option
def new(
    branch: str | None,
    base: str | None,
    setup: str | None,
    cwd: str | None,
    host: str | None,
    as_json: bool,
) -> None:
    """Make a worktree, wait for its set-up, and print its folder."""
    with Client() as client:
        folder, inherit = folder_on(host, cwd), environment_for(host)
        created = client.call(calls.NewWorktree(folder, branch, base, setup, host, inherit))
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
    """List the repo's worktrees."""
    with Connection.open() as hub:
        worktrees = _project(hub, host, cwd).worktrees
    if as_json:
        print_json(worktrees)
        return
    notes = ("main", "locked", "missing")
    print_table(
        ("BRANCH", "BASE", "FOLDER", "NOTES"),
        [
            (w.branch, w.base, w.path, ", ".join(note for note in notes if getattr(w, note)))
            for w in worktrees
        ],
    )


@command.command("remove")
@click.argument("worktrees", metavar="WORKTREE...", nargs=-1, required=True)
@yes_option
@cwd_option
@host_option
@json_option
def remove(
    worktrees: tuple[str, ...], yes: bool, cwd: str | None, host: str | None, as_json: bool
) -> None:
    """Remove worktrees, but never their branches. It names what else would go, and asks."""
    with Connection.open() as hub:
        paths = dict.fromkeys(_folder_of(hub, name, host, cwd) for name in worktrees)
        removals = _confirm_removals(hub, list(paths), host, yes=yes)
        removed = []
        # Remove the current terminal's worktree last, since that ends this command.
        for removal in sorted(removals, key=lambda removal: this_terminal() in removal.terminals):
            removed.append(hub.call(calls.RemoveWorktree(removal.worktree, removal, host)))
            if not as_json:
                _print_removed(removed[-1])
    if as_json:
        print_json(removed)


@command.command("keep")
@click.argument("worktree", default=".")
@click.option("-m", "--message", default="", help="For the commit of what is not committed.")
@click.option("--into", metavar="BRANCH", help="The default is the worktree's base.")
@click.option("--pull-request", is_flag=True, help="Push, and open a pull request with gh.")
@click.option("--no-merge", is_flag=True, help="Only commit.")
@click.option("--remove-others", is_flag=True, help="Then remove the rest of its fan-out.")
@yes_option
@cwd_option
@host_option
@json_option
def keep(
    worktree: str,
    message: str,
    into: str | None,
    pull_request: bool,
    no_merge: bool,
    remove_others: bool,
    yes: bool,
    cwd: str | None,
    host: str | None,
    as_json: bool,
) -> None:
    """Commit a worktree's work and merge it. A conflict changes nothing."""
    if pull_request and no_merge:
        raise click.UsageError("give only one of --pull-request and --no-merge")
    how: calls.KeepMethod = "pull_request" if pull_request else "commit" if no_merge else "merge"
    with Connection.open() as hub:
        path = _folder_of(hub, worktree, host, cwd)
        others = _rest_of_fan_out(hub, path, host) if remove_others else []
        removals = _confirm_removals(hub, others, host, yes=yes)
        kept = hub.call(calls.KeepWorktree(path, message, how, into, tuple(removals), host))
    if as_json:
        print_json(kept)
    else:
        merged = kept.merged_into and f"Merged {kept.commit[:8]} into {kept.merged_into}"
        click.echo(printable(kept.pull_request or merged or f"Committed {kept.commit[:8]}"))
        for removed in kept.removed:
            _print_removed(removed)
    if kept.not_removed:
        reasons = "; ".join(kept.not_removed.values())
        raise MoorageError("failed", f"the work is kept, but not all were removed: {reasons}")


def _project(hub: Connection, host: str | None, cwd: str | None) -> calls.Project:
    project = hub.call(calls.ShowProject(folder_on(host, cwd), host))
    if not project.worktrees:
        raise MoorageError("not_found", f"{project.repo} is not in a git repository")
    return project


def _folder_of(hub: Connection, name: str, host: str | None, cwd: str | None) -> str:
    """The folder of the worktree that `name` stands for: `.`, a branch or a path."""
    if name == ".":
        return folder_on(host, cwd)
    try:
        worktrees = _project(hub, host, cwd).worktrees
    except MoorageError:
        worktrees = ()
    return next((w.path for w in worktrees if w.branch == name), folder_on(host, name))


def _rest_of_fan_out(hub: Connection, path: str, host: str | None) -> list[str]:
    """The other worktrees that the same `moorage run --worktrees` made, if they still exist."""
    project = _project(hub, host, path)
    present = {worktree.path for worktree in project.worktrees}
    real = os.path.realpath(path) if host is None else path
    runs = [r for r in hub.call(ListRuns()) if r.location == project.location and r.group]
    own = next((r for r in reversed(runs) if f"{real}/".startswith(f"{r.worktree}/")), None)
    if own is None:
        raise MoorageError("not_found", f"{path} is not from a fan-out, so it has no others")
    return [r.worktree for r in runs if r.group == own.group and r != own and r.worktree in present]


def _confirm_removals(
    hub: Connection, paths: list[str], host: str | None, *, yes: bool
) -> list[calls.Removal]:
    """Check what each removal would lose, and get the user's consent if anything would be lost."""
    removals = [hub.call(calls.CheckRemoval(path, host)) for path in paths]
    losses = [f"{r.worktree} has {'; '.join(lost)}" for r in removals if (lost := r.beyond(None))]
    if losses and not yes and not sys.stdin.isatty():
        raise MoorageError("confirm", f"{'. '.join(losses)}. Add --yes to go ahead")
    for loss in losses:
        click.echo(printable(loss), err=True)
    if losses and not yes:
        click.echo("Uncommitted files and commits are saved in git; the rest is lost.", err=True)
        click.confirm("Remove?", abort=True, err=True)
    return removals


def _print_removed(removed: calls.Removed) -> None:
    click.echo(printable(f"Removed {removed.worktree}"))
    if removed.saved:
        click.echo(printable(f"  Its uncommitted files are in {removed.saved}"))
    if removed.rescued:
        click.echo(printable(f"  Its commits are on the branch {removed.rescued}"))
