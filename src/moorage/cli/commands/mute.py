"""`moorage mute`: turn a terminal's notices off or on."""

import click

from moorage.cli.arguments import examples, terminals_argument
from moorage.client import Client


@click.command("mute", epilog=examples("moorage mute logs", "moorage mute --off logs"))
@terminals_argument
@click.option("--off", is_flag=True, help="Give notices again.")
def command(terminals: tuple[str, ...], off: bool) -> None:
    """Give no notices for a terminal."""
    with Client() as client:
        for terminal in terminals:
            client.mute(terminal, muted=not off)
