import click

from moorage.cli.arguments import parse_size, terminal_argument
from moorage.client import Connection
from moorage.protocol.terminals import Resize


@click.command("resize")
@terminal_argument
@click.argument("size", metavar="120x40")
def command(terminal: str, size: str) -> None:
    """Set a terminal's columns and rows, until a view takes it over."""
    call = Resize(terminal, parse_size(size))
    with Connection.open() as hub:
        hub.call(call)
