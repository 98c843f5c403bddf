import sys
from typing import Literal

import click

from moorage.cli.arguments import terminal_argument
from moorage.client import Connection
from moorage.protocol.terminals import Read


@click.command("read")
@terminal_argument
@click.option("--history", is_flag=True, help="Start from the oldest line of history.")
@click.option("--tail", type=click.IntRange(0), metavar="N", help="Only the last N lines.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "vt"]),
    default="text",
    help="vt is the snapshot that a view is sent.",
)
def command(terminal: str, history: bool, tail: int | None, form: Literal["text", "vt"]) -> None:
    """Print a terminal's screen."""
    with Connection.open() as hub:
        hub.call(Read(terminal, form, history, tail), receive=sys.stdout.buffer.write)
    sys.stdout.flush()
