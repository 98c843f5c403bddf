import click

from moorage.cli.arguments import terminal_argument
from moorage.client import Connection
from moorage.protocol.terminals import SleepTerminal


@click.command("sleep")
@terminal_argument
def command(terminal: str) -> None:
    """Freeze a terminal's screen and end its processes, to wake it later."""
    with Connection.open() as hub:
        hub.call(SleepTerminal(terminal))
