"""`moorage sleep`: put terminals to sleep."""

import click

from moorage.cli.arguments import examples, terminals_argument, yes_option
from moorage.cli.confirmation import confirm_ending, current_last
from moorage.client import Client


@click.command("sleep", epilog=examples("moorage sleep api web"))
@terminals_argument
@yes_option
def command(terminals: tuple[str, ...], yes: bool) -> None:
    """Freeze a terminal's screen and end its processes, to wake it later."""
    with Client() as client:
        found = current_last(map(client.show, terminals))
        if not yes:
            confirm_ending(client, found, "Put to sleep anyway?")
        for terminal in found:
            client.sleep(terminal)
