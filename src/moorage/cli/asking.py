"""Asking a person before live work is ended. A script is never asked."""

import sys
from collections.abc import Iterable

import click

from moorage.cli.listing import label_of
from moorage.cli.printing import printable
from moorage.client import Client, MoorageError
from moorage.client.here import this_terminal
from moorage.protocol.records import Terminal


def interactive() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


def insist(question: str) -> None:
    if not click.confirm(printable(question), err=True):
        raise MoorageError("confirm", "nothing was done")


def confirm_ending(client: Client, terminals: Iterable[Terminal], question: str) -> None:
    if not interactive():
        return
    # In its own terminal, this very command would count as live work.
    others = (each for each in terminals if each.running and each.id != this_terminal())
    busy = [(each, work) for each in others if (work := _live_work(client, each))]
    for terminal, work in busy:
        click.echo(printable(f"{label_of(terminal)}: {work}"), err=True)
    if busy:
        insist(question)


def _live_work(client: Client, terminal: Terminal) -> str | None:
    try:
        return client.live_work(terminal)
    except MoorageError:
        return None  # Nothing can be ended there either, and the attempt will say why.


def own_last(terminals: Iterable[Terminal]) -> list[Terminal]:
    """Each once, and the one that this command runs in at the end, as that ends the command."""
    unique = {terminal.id: terminal for terminal in terminals}
    return sorted(unique.values(), key=lambda terminal: terminal.id == this_terminal())
