"""`moorage archive`: clean up finished tasks, read them later, and bring them back."""

import time

import click

from moorage.cli.arguments import examples, json_option, yes_option
from moorage.cli.confirmation import interactive
from moorage.cli.messages import format_message
from moorage.cli.printing import (
    print_diff,
    print_error,
    print_json,
    print_table,
    print_text,
    printable,
)
from moorage.client import Client, MoorageError
from moorage.protocol.conversations import Message


class _AddByDefault(click.Group):
    """`archive ID…` is short for `archive add ID…`, and `archive` alone for `archive ls`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing and not set(args[:1]) & {*self.commands, "-h", "--help"}:
            args = ["ls" if set(args) <= {"--json"} else "add", *args]
        return super().parse_args(ctx, args)


@click.group(
    "archive",
    cls=_AddByDefault,
    subcommand_metavar="[ID... | --landed | COMMAND [ARGS]...]",
    epilog=examples(
        "moorage archive --landed --delete-branches",
        "moorage archive fix-login",
        "moorage archive restore fix-login",
    ),
)
def command() -> None:
    """Clean up finished tasks, keeping their conversations and diffs, or restore one."""


def _agree(yes: bool, lines: list[str], question: str) -> None:
    if yes or not lines:
        return
    if not interactive():
        raise MoorageError("confirm", f"{'; '.join(lines[:20])}. Add --yes to go ahead")
    for line in lines:
        click.echo(printable(line), err=True)
    click.confirm(question, abort=True, err=True)


@command.command("add")
@click.argument("tasks", metavar="[ID]...", nargs=-1)
@click.option("--landed", is_flag=True, help="Every task whose work has landed.")
@click.option("--delete-branches", is_flag=True, help="Also delete their branches that are merged.")
@click.option("--dry-run", is_flag=True, help="Only show what it would do.")
@yes_option
@json_option
def add(
    tasks: tuple[str, ...],
    landed: bool,
    delete_branches: bool,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Close tasks' terminals and remove their worktrees. `moorage archive ID…` does the same."""
    if bool(tasks) == landed:
        raise click.UsageError("name the tasks, or give --landed")
    with Client() as client:
        plan = client.plan_archive(tasks)
        if dry_run:
            rows = [
                (i.title, _size(i.freed_bytes), i.problem or "; ".join(i.cautions())) for i in plan
            ]
            return print_json(plan) if as_json else print_table(("TASK", "FREES", "NOTES"), rows)
        _agree(yes, [f"{i.title}: {caution}" for i in plan for caution in i.cautions()], "Archive?")
        results = client.archive(plan, delete_branches=delete_branches)
    failed = [result for result in results if result.error]
    if as_json:
        print_json(results)
    else:
        freed = _size(sum(result.freed_bytes for result in results))
        print_text(f"Archived {len(results) - len(failed)} of {len(results)}, and freed {freed}.\n")
    if failed:
        raise MoorageError("failed", "; ".join(f"{each.title}: {each.error}" for each in failed))
    return None


@command.command("ls")
@json_option
def list_entries(as_json: bool) -> None:
    """List the archived tasks, oldest first."""
    with Client() as client:
        entries = client.archived()
    rows = [
        (
            entry.id[:8],
            time.strftime("%m-%d %H:%M", time.localtime(entry.archived_at)),
            entry.branch,
            "landed" if entry.landed else "",
            entry.tokens and f"{entry.tokens.input + entry.tokens.output:,}",
            entry.title,
        )
        for entry in entries
    ]
    if as_json:
        print_json(entries)
    else:
        print_table(("ID", "ARCHIVED", "BRANCH", "WORK", "TOKENS", "TASK"), rows)


@command.command("show")
@click.argument("entry")
@click.option("--diff", is_flag=True, help="Print its diff instead.")
@json_option
def show(entry: str, diff: bool, as_json: bool) -> None:
    """Print an archived task's conversation. ENTRY is its id or its branch."""
    with Client() as client:
        work = client.archived_work(entry)
    if as_json:
        print_json(work)
    elif diff:
        print_diff(work.diff.encode())
    else:
        messages = work.messages or [Message(kind="prompt", text=work.prompt)]
        print_text("\n".join(format_message(message, tools=False) for message in messages))
    for sentence in work.left_out:
        print_error(sentence)


@command.command("restore")
@click.argument("entry")
@json_option
def restore(entry: str, as_json: bool) -> None:
    """Make a task's worktree again, resume its conversation, and print its terminal's id."""
    with Client() as client:
        restored = client.restore_task(entry)
    if as_json:
        print_json(restored)
    else:
        print_text(printable(restored.terminal or restored.worktree or "") + "\n")
    for warning in restored.warnings:
        print_error(warning)


@command.command("purge")
@click.argument("entries", metavar="[ENTRY]...", nargs=-1)
@yes_option
def purge(entries: tuple[str, ...], yes: bool) -> None:
    """Delete entries for good. Without ENTRY, delete all."""
    with Client() as client:
        if not entries and (entries := tuple(entry.id for entry in client.archived())):
            _agree(yes, [f"All {len(entries)} archived tasks would be deleted"], "Delete them?")
        print_text(f"Deleted {client.purge_archive(entries)}.\n")


def _size(count: int) -> str:
    return f"{count / 1e6:,.1f} MB"
