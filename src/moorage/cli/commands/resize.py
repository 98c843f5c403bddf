"""`moorage resize`: set a terminal's size."""

import click

from moorage.cli.arguments import examples, parse_size, terminal_argument
from moorage.client import Client


@click.command("resize", epilog=examples("moorage resize api 200x50"))
@terminal_argument
@click.argument("size", metavar="120x40")
def command(terminal: str, size: str) -> None:
    """Set a terminal's columns and rows, until a view takes it over."""
    wanted = parse_size(size)
    with Client() as client:
        client.resize(terminal, wanted.cols, wanted.rows)
