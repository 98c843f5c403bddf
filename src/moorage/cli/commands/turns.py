"""`moorage turns`: list an agent's turns, show the diff of one, and undo it."""

import time

import click

from moorage.cli.arguments import ListByDefault, examples, json_option, terminal_argument
from moorage.cli.confirmation import interactive
from moorage.cli.printing import print_diff, print_json, print_table, print_text, printable
from moorage.client import Client, MoorageError
from moorage.protocol.projects import some_of
from moorage.protocol.turns import Turn

number_argument = click.argument("number", metavar="N", type=int)
yes_option = click.option(
    "--yes", "-y", is_flag=True, help="Go on while an agent works, or if the diff is not exact."
)


@click.group(
    "turns",
    cls=ListByDefault,
    subcommand_metavar="ID | COMMAND [ARGS]...",
    epilog=examples("moorage turns api", "moorage turns diff api 2", "moorage turns undo api 2"),
)
def command() -> None:
    """List an agent's turns, show what one changed, or undo it. Turns count from 1."""


@command.command("ls")
@terminal_argument
@json_option
def list_turns(terminal: str, as_json: bool) -> None:
    """List a terminal's turns, oldest first. `moorage turns ID` does the same."""
    with Client() as client:
        turns = client.turns(terminal)
    if as_json:
        print_json(turns)
        return
    rows = [
        (
            turn.number,
            time.strftime("%m-%d %H:%M", time.localtime(turn.started_at)),
            turn.outcome or "working",
            _changed(turn),
            _notes(turn),
            " ".join((turn.prompt or "").split())[:80],
        )
        for turn in turns
    ]
    print_table(("N", "STARTED", "OUTCOME", "CHANGED", "NOTES", "PROMPT"), rows)


@command.command("diff")
@terminal_argument
@number_argument
@json_option
def diff(terminal: str, number: int, as_json: bool) -> None:
    """Print what a turn changed as a unified diff, or with --json as a list of files."""
    with Client() as client:
        if as_json:
            print_json(client.turn_changes(terminal, number))
        else:
            print_diff(client.turn_diff_bytes(terminal, number))


@command.command("undo")
@terminal_argument
@number_argument
@yes_option
@json_option
def undo(terminal: str, number: int, yes: bool, as_json: bool) -> None:
    """Take a turn's changes out of the files, and keep later work. A conflict changes nothing."""
    _undo(terminal, number, redo=False, yes=yes, as_json=as_json)


@command.command("redo")
@terminal_argument
@number_argument
@yes_option
@json_option
def redo(terminal: str, number: int, yes: bool, as_json: bool) -> None:
    """Bring back the changes of a turn that was undone."""
    _undo(terminal, number, redo=True, yes=yes, as_json=as_json)


def _undo(terminal: str, number: int, *, redo: bool, yes: bool, as_json: bool) -> None:
    with Client() as client:
        try:
            turn = client.undo_turn(terminal, number, redo=redo)
        except MoorageError as error:
            if error.code != "confirm":
                raise
            if yes:
                click.echo(printable(f"warning: {error.message}"), err=True)
            elif not (
                interactive() and click.confirm(printable(f"{error.message}. Go on?"), err=True)
            ):
                raise MoorageError("confirm", f"{error.message}; to go on, add --yes") from None
            turn = client.undo_turn(terminal, number, redo=redo, force=True)
    if as_json:
        print_json(turn)
        return
    rest = turn.changed_count - len(turn.changed_files)
    files = some_of(turn.changed_files) + (f" and {rest:,} more" if rest else "")
    print_text(printable(f"{'Redid' if redo else 'Undid'} turn {number} in {files}") + "\n")


def _changed(turn: Turn) -> str:
    if turn.comparison is None:
        return "unknown" if turn.changes_error else ""
    files = f"{turn.changed_count} file{'' if turn.changed_count == 1 else 's'}"
    return f"{files} +{turn.insertions} -{turn.deletions}" if turn.changed_count else "nothing"


def _notes(turn: Turn) -> str:
    notes = {
        "undone": turn.undone,
        "start missed": turn.start_missed,
        "end missed": turn.end_missed,
        "brought in commits": turn.brought_in_commits,
        "shared with " + " ".join(other[:8] for other in turn.shared_with): turn.shared_with,
    }
    return ", ".join(note for note, applies in notes.items() if applies)
