"""`moorage rename`: name a terminal."""

import click

from moorage.cli.arguments import examples, terminal_argument
from moorage.client import Client


@click.command("rename", epilog=examples("moorage rename 3f2a api", "moorage rename . build"))
@terminal_argument
@click.argument("name")
def command(terminal: str, name: str) -> None:
    """Give a terminal a name to use in place of its id. An empty NAME takes it away."""
    with Client() as client:
        client.rename(terminal, name)
