import click

from moorage.cli.arguments import terminal_argument
from moorage.client import Connection
from moorage.protocol.terminals import CloseTerminal


@click.command("close")
@terminal_argument
@click.option("--purge", is_flag=True, help="Delete its stored output at once.")
def command(terminal: str, purge: bool) -> None:
    """End all of a terminal's processes and remove it. It can be reopened for a day."""
    with Connection.open() as hub:
        hub.call(CloseTerminal(terminal, purge))
