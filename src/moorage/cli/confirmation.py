"""Asking for confirmation before a command ends live work. Without a tty, nothing is asked."""

import sys
from collections.abc import Iterable

import click

from moorage.cli.listing import description_of
from moorage.cli.printing import printable
from moorage.client import Client, MoorageError
from moorage.client.here import this_terminal
from moorage.protocol.records import Terminal


def interactive() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


def _confirm_or_fail(question: str) -> None:
    if not click.confirm(printable(question), err=True):
        raise MoorageError("confirm", "nothing was done")


def confirm_ending(client: Client, terminals: Iterable[Terminal], question: str) -> None:
    """List any live work in `terminals` and ask `question`. Raises `confirm` on a no."""
    if not interactive():
        return
    # Skip the current terminal, where this command itself would count as live work.
    others = (each for each in terminals if each.running and each.id != this_terminal())
    busy = [(each, work) for each in others if (work := _live_work(client, each))]
    for terminal, work in busy:
        click.echo(printable(f"{description_of(terminal)}: {work}"), err=True)
    if busy:
        _confirm_or_fail(question)


def _live_work(client: Client, terminal: Terminal) -> str | None:
    try:
        return client.live_work(terminal)
    except MoorageError:
        return None  # The attempt to end the terminal will fail too, and report the error.


def current_last(terminals: Iterable[Terminal]) -> list[Terminal]:
    """Remove duplicates, and put the current terminal last, since ending it ends this command."""
    unique = {terminal.id: terminal for terminal in terminals}
    return sorted(unique.values(), key=lambda terminal: terminal.id == this_terminal())
