"""What the `worktree` commands share: finding a worktree by name, and confirming its removal."""

import sys

import click

from moorage.cli.printing import printable
from moorage.client import Connection, MoorageError
from moorage.client.here import folder_on
from moorage.protocol import projects as calls

cwd_option = click.option("--cwd", metavar="DIR", help="A folder of the repo. The default is this.")


def project_around(hub: Connection, host: str | None, cwd: str | None) -> calls.Project:
    project = hub.call(calls.ShowProject(folder_on(host, cwd), host))
    if not project.worktrees:
        raise MoorageError("not_found", f"{project.repo} is not in a git repository")
    return project


def worktree_folder(hub: Connection, name: str, host: str | None, cwd: str | None) -> str:
    """The folder of the worktree that `name` stands for: `.`, a branch or a path."""
    if name == ".":
        return folder_on(host, cwd)
    try:
        worktrees = project_around(hub, host, cwd).worktrees
    except MoorageError:
        worktrees = ()
    return next((w.path for w in worktrees if w.branch == name), folder_on(host, name))


def confirm_removals(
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


def print_removed(removed: calls.Removed) -> None:
    click.echo(printable(f"Removed {removed.worktree}"))
    for warning in removed.warnings:
        click.echo(printable(f"warning: {warning}"), err=True)
    if removed.saved:
        click.echo(printable(f"  Its uncommitted files are in {removed.saved}"))
        name = removed.saved.rpartition("/")[2]
        click.echo(printable(f"  `moorage worktree restore {name}` brings them back"))
    if removed.rescued:
        click.echo(printable(f"  Its commits are on the branch {removed.rescued}"))
