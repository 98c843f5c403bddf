"""`moorage worktree`: create, list, keep and remove git worktrees."""

import os
import sys
import time

import click

from moorage.cli.arguments import host_option, json_option
from moorage.cli.printing import print_error, print_json, print_table, printable
from moorage.client import Client, Connection, MoorageError
from moorage.client.here import environment_for, folder_on, this_terminal
from moorage.protocol import LOCAL
from moorage.protocol import projects as calls
from moorage.protocol.runs import ListRuns
from moorage.protocol.worktree_states import AskToResolve, UpdateWorktree, WorktreeReport

cwd_option = click.option("--cwd", metavar="DIR", help="A folder of the repo. The default is this.")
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
        path = _folder_of(hub, worktree, host, cwd)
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
        asked = hub.call(AskToResolve(_folder_of(hub, worktree, host, cwd), host))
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
            removed.append(hub.call(calls.RemoveWorktree(removal.worktree, removal, host, yes)))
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
        name = removed.saved.rpartition("/")[2]
        click.echo(printable(f"  `moorage worktree restore {name}` brings them back"))
    if removed.rescued:
        click.echo(printable(f"  Its commits are on the branch {removed.rescued}"))
