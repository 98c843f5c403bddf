"""`moorage worktree diff`, `keep` and `discard`: showing a review, and acting on it."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click
import msgspec

from moorage.cli.arguments import host_option, json_option
from moorage.cli.printing import print_diff, print_json, printable
from moorage.cli.worktrees import (
    confirm_removals,
    cwd_option,
    print_removed,
    project_around,
    worktree_folder,
)
from moorage.client import Connection, MoorageError
from moorage.client.here import folder_on, this_terminal
from moorage.protocol import LOCAL, keeping
from moorage.protocol import projects as calls
from moorage.protocol.changes import ReadDiff
from moorage.protocol.checks import ShowCheck
from moorage.protocol.keeping import FilePart, KeepChoice, ShowReview, WorktreeReview
from moorage.protocol.runs import ListRuns

into_option = click.option("--into", metavar="BRANCH", help="The default is the worktree's base.")
run_option = click.option(
    "--run", metavar="RUN", help="In the main checkout, only this run's work."
)
expect_option = click.option(
    "--expect", metavar="TREE", help="Change nothing unless the tree is the one that `diff` gave."
)


@click.command("diff")
@click.argument("worktree", default=".")
@into_option
@run_option
@cwd_option
@host_option
@json_option
def diff(
    worktree: str,
    into: str | None,
    run: str | None,
    cwd: str | None,
    host: str | None,
    as_json: bool,
) -> None:
    """Print what Keep would land as a unified diff, or with --json as a list of files."""
    with Connection.open() as hub:
        path = worktree_folder(hub, worktree, host, cwd)
        review = hub.call(ShowReview(path, into, run, location=host))
        if as_json:
            fields = msgspec.structs.asdict(review)
            print_json(fields | msgspec.structs.asdict(fields.pop("changes")))
        else:
            print_diff(_text_of(hub, review, host))
            _warn_of_files("these files also hold earlier uncommitted work", review.mixed)
            _warn_of_files(keeping.NESTED_REPOSITORIES, review.nested)
            click.echo(f"tree {review.tree}", err=True)


@click.command("keep")
@click.argument("worktree", default=".")
@click.option("-m", "--message", default="", help="For the commit. The default is from the work.")
@into_option
@expect_option
@click.option("--only", metavar="PATH", multiple=True, help="Keep only this file or folder.")
@click.option("--leave-out", metavar="PATH", multiple=True, help="Do not keep this file or folder.")
@click.option(
    "--leave-out-hunk",
    metavar="PATH HEADER",
    nargs=2,
    multiple=True,
    help="Do not keep the hunk with this `@@ … @@` line.",
)
@click.option("--squash", is_flag=True, help="Land the work as one commit.")
@run_option
@click.option("--pull-request", is_flag=True, help="Push, and open a pull request with gh.")
@click.option("--title", default="", help="For the pull request. The default is from the message.")
@click.option("--body", default="", help="For the pull request.")
@click.option("--draft", is_flag=True, help="Open the pull request as a draft.")
@click.option("--no-merge", is_flag=True, help="Only commit.")
@click.option("--remove-others", is_flag=True, help="Then remove the rest of its fan-out.")
@click.option("--yes", is_flag=True, help="Do not ask about working agents or about removals.")
@cwd_option
@host_option
@json_option
def keep(
    *,
    worktree: str,
    message: str,
    into: str | None,
    expect: str | None,
    only: tuple[str, ...],
    leave_out: tuple[str, ...],
    leave_out_hunk: tuple[tuple[str, str], ...],
    squash: bool,
    run: str | None,
    pull_request: bool,
    title: str,
    body: str,
    draft: bool,
    no_merge: bool,
    remove_others: bool,
    yes: bool,
    cwd: str | None,
    host: str | None,
    as_json: bool,
) -> None:
    """Commit a worktree's work and merge it. A conflict changes nothing.

    What is left out stays in the worktree.
    """
    if pull_request and no_merge:
        raise click.UsageError("give only one of --pull-request and --no-merge")
    if (title or body or draft) and not pull_request:
        raise click.UsageError("--title, --body and --draft need --pull-request")
    text = calls.PullRequestText(title=title, body=body, draft=draft)
    how: calls.KeepMethod = "pull_request" if pull_request else "commit" if no_merge else "merge"
    with Connection.open() as hub:
        path = worktree_folder(hub, worktree, host, cwd)
        names = _FileNames(hub, path, host, cwd)
        parts = [FilePart(names.in_worktree(name)) for name in leave_out]
        parts += [FilePart(names.in_worktree(name), (hunk,)) for name, hunk in leave_out_hunk]
        chosen = tuple(map(names.in_worktree, only))
        choice = KeepChoice(
            run=run, expect=expect, only=chosen, leave_out=tuple(parts), squash=squash
        )
        others = _rest_of_fan_out(hub, names.root, host) if remove_others else []
        removals = tuple(confirm_removals(hub, others, host, yes=yes))
        _warn_of_failed_check(hub, names.root, host)
        _warn_of_agents(hub.call(keeping.ListAgentsAtWork(path, host)), ask=not yes)
        with _showing_difference(hub, ShowReview(path, into, run, expect, host)):
            call = calls.KeepWorktree(path, message, how, into, removals, host, choice, text)
            kept = hub.call(call)
    if as_json:
        print_json(kept)
    else:
        _print_kept(kept)
    if kept.not_removed:
        reasons = "; ".join(kept.not_removed.values())
        raise MoorageError("failed", f"the work is kept, but not all were removed: {reasons}")


@click.command("discard")
@click.argument("worktree")
@click.argument("files", metavar="[PATH]...", nargs=-1)
@click.option("--hunk", metavar="HEADER", multiple=True, help="Only the hunk with this `@@` line.")
@click.option("--undo", is_flag=True, help="Put back the worktree's latest discard.")
@expect_option
@into_option
@run_option
@cwd_option
@host_option
@json_option
def discard(
    *,
    worktree: str,
    files: tuple[str, ...],
    hunk: tuple[str, ...],
    undo: bool,
    expect: str | None,
    into: str | None,
    run: str | None,
    cwd: str | None,
    host: str | None,
    as_json: bool,
) -> None:
    """Take the changes in files, folders or hunks out of a worktree. This can be undone."""
    if undo == bool(files):
        raise click.UsageError("give either the paths to discard or --undo")
    if hunk and len(files) != 1:
        raise click.UsageError("--hunk needs exactly one file")
    with Connection.open() as hub:
        path = worktree_folder(hub, worktree, host, cwd)
        if undo:
            done = hub.call(keeping.UndoDiscard(host or LOCAL, path))
        else:
            names = _FileNames(hub, path, host, cwd)
            parts = tuple(FilePart(names.in_worktree(name), hunk) for name in files)
            with _showing_difference(hub, ShowReview(path, into, run, expect, host)):
                done = hub.call(keeping.DiscardChanges(path, parts, expect, None, into, run, host))
    if as_json:
        print_json(done)
    else:
        _print_names(
            "Put back" if undo else "Discarded, until you run this with --undo", done.files
        )


class _FileNames:
    """Inside the worktree, a typed path starts at the present folder. Elsewhere, at its root."""

    def __init__(self, hub: Connection, path: str, host: str | None, cwd: str | None) -> None:
        self._resolve = os.path.normpath if host else os.path.realpath
        self._roots = [each.path for each in project_around(hub, host, path).worktrees]
        self.root = self._root_around(path) or path
        here = folder_on(host, cwd)
        self._start = self._resolve(here) if self._root_around(here) == self.root else self.root

    def _root_around(self, folder: str) -> str | None:
        real = Path(self._resolve(folder))
        return max(filter(real.is_relative_to, self._roots), key=len, default=None)

    def in_worktree(self, typed: str) -> str:
        return typed and os.path.relpath(Path(self._start, typed), self.root)


def _text_of(hub: Connection, review: WorktreeReview, host: str | None) -> bytes:
    text = bytearray()
    hub.call(ReadDiff(host or LOCAL, review.changes.comparison), receive=text.extend)
    return bytes(text)


@contextlib.contextmanager
def _showing_difference(hub: Connection, since_shown: ShowReview) -> Iterator[None]:
    try:
        yield
    except MoorageError as error:
        if error.cause == keeping.TREE_CHANGED and since_shown.since:
            with contextlib.suppress(MoorageError):  # The expected tree may be unknown.
                print_diff(_text_of(hub, hub.call(since_shown), since_shown.location), err=True)
        raise


def _warn_of_files(warning: str, names: Sequence[str]) -> None:
    if names:
        click.echo(printable(f"Warning: {warning}: {calls.some_of(names)}"), err=True)


def _warn_of_failed_check(hub: Connection, root: str, host: str | None) -> None:
    with contextlib.suppress(MoorageError):  # Most often, no check has run there.
        check = hub.call(ShowCheck(root, location=host)).check
        if check.state == "failing":
            since = ", and files have changed since" if check.stale else ""
            click.echo(printable(f"Warning: its check failed{since}: {check.summary}"), err=True)


def _warn_of_agents(terminals: Iterable[str], *, ask: bool) -> None:
    if others := [terminal[:8] for terminal in terminals if terminal != this_terminal()]:
        names = ", ".join(others)
        click.echo(f"Warning: an agent is still working or asking there ({names}).", err=True)
        if ask and sys.stdin.isatty():
            click.confirm("Keep the unfinished work?", abort=True, err=True)


def _print_kept(kept: calls.Kept) -> None:
    merged = kept.merged_into and f"Merged {kept.commit[:8]} into {kept.merged_into}"
    done = kept.pull_request or merged or f"Committed {kept.commit[:8]}"
    _print_names(done if kept.files or kept.pull_request else "Nothing is left to keep", kept.files)
    if kept.left:
        _print_names("Left in the worktree", kept.left)
    if kept.replaced:
        click.echo(f"The branch's commits were squashed. Its tip was {kept.replaced[:12]}.")
    for warning in kept.warnings:
        click.echo(printable(f"Warning: {warning}"), err=True)
    for removed in kept.removed:
        print_removed(removed)


def _print_names(title: str, names: Iterable[str]) -> None:
    click.echo("\n  ".join(map(printable, (title, *names))))


def _rest_of_fan_out(hub: Connection, root: str, host: str | None) -> list[str]:
    """The other worktrees that the same `moorage run --worktrees` made, if they still exist."""
    project = project_around(hub, host, root)
    present = {worktree.path for worktree in project.worktrees}
    runs = [r for r in hub.call(ListRuns()) if r.location == project.location and r.group]
    own = next((r for r in reversed(runs) if r.worktree == root), None)
    if own is None:
        raise MoorageError("not_found", f"{root} is not from a fan-out, so it has no others")
    return [r.worktree for r in runs if r.group == own.group and r != own and r.worktree in present]
