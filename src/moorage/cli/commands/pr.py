"""`moorage pr`: open a worktree's pull request, pass its feedback to the agent, and merge it."""

from collections.abc import Callable
from typing import IO, Any, get_args

import click

from moorage.cli.arguments import examples, host_option, json_option
from moorage.cli.confirmation import interactive
from moorage.cli.printing import print_error, print_json, print_table, print_text, printable
from moorage.cli.worktrees import confirm_removals, cwd_option, print_removed, worktree_folder
from moorage.client import Client, Connection, MoorageError
from moorage.protocol import LOCAL
from moorage.protocol import pull_requests as calls
from moorage.protocol.pull_requests import MergeMethod, PullRequestDetails, PullRequestState

Function = Callable[..., None]

body_option = click.option("--body", help="Its description, in Markdown.")
body_file_option = click.option(
    "--body-file",
    type=click.File(encoding="utf-8-sig", errors="replace"),
    help="Read the description from this file, or with - from standard input.",
)
all_option = click.option("--all", "everything", is_flag=True, help="Also what was sent before.")


@click.group(
    "pr",
    epilog=examples(
        "moorage pr create fix-cart --draft",
        "moorage pr send fix-cart",
        "moorage pr merge fix-cart && moorage pr clean fix-cart",
    ),
)
def command() -> None:
    """Open, follow and merge the pull requests of worktrees, with gh."""


def _on_worktree(name: str) -> Callable[[Function], click.Command]:
    """A command whose function gets a `client`, and the `path` and `host` of a worktree."""

    def declare(function: Function) -> click.Command:
        def run(worktree: str, cwd: str | None, host: str | None, **options: Any) -> None:
            with Connection.open() as hub, Client() as client:
                function(client, worktree_folder(hub, worktree, host, cwd), host, **options)

        shared = json_option(host_option(cwd_option(run)))
        declared = command.command(name, help=function.__doc__)
        return declared(click.argument("worktree", default=".")(shared))

    return declare


@command.command("ls")
@json_option
def ls(as_json: bool) -> None:
    """List the pull requests of all worktrees, as they were last read."""
    with Client() as client:
        found = client.pull_requests()
    if as_json:
        print_json(found)
        return
    rows = [(f"#{p.number}", p.state, p.branch, p.title, ", ".join(_notes(p))) for p in found]
    print_table(("PR", "STATE", "BRANCH", "TITLE", "NOTES"), rows)


@_on_worktree("show")
def show(client: Client, path: str, host: str | None, as_json: bool) -> None:
    """Show a worktree's pull request as it is now."""
    _print(client.pull_request(path, host=host), as_json)


@click.option("--into", metavar="BRANCH", help="The default is the worktree's base.")
@click.option("--draft", is_flag=True, help="Open it as a draft.")
@body_file_option
@body_option
@click.option("--title", default="", help="The default is from the commits.")
@_on_worktree("create")
def create(
    client: Client,
    path: str,
    host: str | None,
    title: str,
    body: str | None,
    body_file: IO[str] | None,
    draft: bool,
    into: str | None,
    as_json: bool,
) -> None:
    """Push a worktree's commits and open a pull request. Nothing is committed."""
    text = _body(body, body_file) or ""
    _print(
        client.create_pull_request(path, title, text, draft=draft, into=into, host=host), as_json
    )


@click.option("--draft/--ready", default=None, help="Make it a draft, or ready for review.")
@body_file_option
@body_option
@click.option("--title", help="Its new title.")
@_on_worktree("edit")
def edit(
    client: Client,
    path: str,
    host: str | None,
    title: str | None,
    body: str | None,
    body_file: IO[str] | None,
    draft: bool | None,
    as_json: bool,
) -> None:
    """Change a pull request's title or body, or whether it is a draft."""
    text = _body(body, body_file)
    if (title, text, draft) == (None, None, None):
        raise click.UsageError("give --title, --body, --draft or --ready")
    _print(client.edit_pull_request(path, title=title, body=text, draft=draft, host=host), as_json)


@all_option
@_on_worktree("feedback")
def feedback(client: Client, path: str, host: str | None, everything: bool, as_json: bool) -> None:
    """Print the failed logs and open comments, as `send` would give them to the agent."""
    found = client.feedback(path, host=host)
    ids = _chosen(found, everything)
    text = found.prompt(ids) if ids else ""
    digest = calls.digest_of(text)
    if as_json:
        print_json({"text": text, "digest": digest, "items": found.items, "omitted": found.omitted})
    elif ids:
        print_text(text + "\n")
        click.echo(f"digest {digest}", err=True)
    else:
        click.echo(f"There is no {'new ' if found.items else ''}feedback.", err=True)


@click.option("--yes", is_flag=True, help="Send it unread.")
@click.option("--expect", metavar="DIGEST", help="Send it only if `feedback` gave this digest.")
@all_option
@_on_worktree("send")
def send(
    client: Client,
    path: str,
    host: str | None,
    everything: bool,
    expect: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Show the failed logs and open comments, and then send them to the worktree's agent."""
    found = client.feedback(path, host=host)
    ids = _chosen(found, everything)
    digest = calls.digest_of(found.prompt(ids))
    if ids and expect != digest:
        click.echo(found.prompt(ids), err=True)
        if expect is not None:
            raise MoorageError("conflict", f"the feedback has changed, and is now {digest}")
        if not yes and not (interactive() and click.confirm("Send this?", err=True)):
            raise MoorageError("confirm", f"nothing was sent; to send this, add --expect {digest}")
    terminal = client.send_feedback(found, ids, host=host)
    if as_json:
        print_json({"terminal": terminal, "text": found.prompt(ids)})
    else:
        click.echo(terminal)


@click.option("--yes", is_flag=True, help="Replace its commits after a rebase or a squash.")
@_on_worktree("push")
def push(client: Client, path: str, host: str | None, yes: bool, as_json: bool) -> None:
    """Push the worktree's new commits to its pull request."""
    _print(
        _confirmed(lambda force: client.push_pull_request(path, force=force, host=host), yes),
        as_json,
    )


@click.option("--yes", is_flag=True, help="Merge despite failing checks or open threads.")
@click.option("--expect", metavar="COMMIT", help="Merge only if this is still its last commit.")
@click.option(
    "--method", type=click.Choice(get_args(MergeMethod)), help="The default is your last."
)
@_on_worktree("merge")
def merge(
    client: Client,
    path: str,
    host: str | None,
    method: MergeMethod | None,
    expect: str | None,
    yes: bool,
    as_json: bool,
) -> None:
    """Merge a worktree's pull request on GitHub."""
    head = expect or client.pull_request(path, host=host).head

    def attempt(force: bool) -> PullRequestDetails:
        return client.merge_pull_request(path, expect=head, how=method, force=force, host=host)

    _print(pr := _confirmed(attempt, yes), as_json)
    if pr.state != "merged":
        print_error("it is in the merge queue, and GitHub merges it when its turn comes")


@click.option("--yes", is_flag=True, help="Go ahead, whatever would go with the worktree.")
@_on_worktree("clean")
def clean(client: Client, path: str, host: str | None, yes: bool, as_json: bool) -> None:
    """After the merge, remove the worktree, and delete its branch here and on the remote."""
    pr = client.pull_request(path, host=host)
    with Connection.open() as hub:
        losses = confirm_removals(hub, [pr.worktree], host, yes=yes) if pr.state == "merged" else []
    confirmed = next(iter(losses), None)
    done = client.clean_up_pull_request(path, confirmed=confirmed, force=yes, host=host)
    for warning in done.warnings:
        print_error(warning)
    if as_json:
        print_json(done)
        return
    print_removed(done.removed)
    for branch in done.deleted:
        click.echo(printable(f"Deleted {branch}"))
    if done.archived:
        click.echo(f"Archived its task; `moorage archive restore {done.archived[:8]}` restores it")


def _body(text: str | None, file: IO[str] | None) -> str | None:
    if file and text is not None:
        raise click.UsageError("give only one of --body and --body-file")
    return file.read() if file else text


def _chosen(found: calls.Feedback, everything: bool) -> tuple[str, ...]:
    if found.omitted:
        print_error(f"{found.omitted} more did not fit, and come once these have been sent")
    return tuple(item.id for item in found.items) if everything else found.unsent


def _confirmed(attempt: Callable[[bool], PullRequestDetails], yes: bool) -> PullRequestDetails:
    try:
        return attempt(yes)
    except MoorageError as error:
        if error.code != "confirm":
            raise
        if not (interactive() and click.confirm(printable(f"{error.message}. Go on?"), err=True)):
            raise MoorageError("confirm", f"{error.message}. To go on, add --yes") from None
    return attempt(True)


def _notes(pr: PullRequestState) -> list[str]:
    count = len(pr.comments)
    notes = [
        pr.location != LOCAL and f"on {pr.location}",
        pr.checks and f"checks {pr.checks}",
        pr.checks_hidden and "your token may not read checks",
        pr.review and pr.review.replace("_", " "),
        pr.conflicting and f"conflicts with {pr.base}",
        count and f"{count} open comment{'s' * (count > 1)}",
        pr.error,
    ]
    return [str(note) for note in notes if note]


def _print(pr: PullRequestDetails, as_json: bool) -> None:
    if as_json:
        print_json(pr)
        return
    lines = [
        pr.url,
        f"#{pr.number} {pr.title}",
        ", ".join([pr.state, f"{pr.branch} at {pr.head[:12]} into {pr.base}", *_notes(pr)]),
        *(f"  failing: {check.name}" for check in pr.failing),
        *(f"  {c.author}{c.place and f' on {c.place}'}: {c.excerpt}" for c in pr.comments),
        pr.unpushed and f"{pr.unpushed} commit{'s' * (pr.unpushed > 1)} of the worktree not pushed",
        pr.dirty and "The worktree has uncommitted files, which are not in it",
    ]
    print_text("".join(printable(line) + "\n" for line in lines if line))
