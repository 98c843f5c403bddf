"""`moorage reopen`: bring back a closed terminal."""

import click

from moorage.cli.arguments import examples, json_option
from moorage.cli.printing import print_json
from moorage.client import Client


@click.command("reopen", epilog=examples("moorage ls --closed", 'moorage wake "$(moorage reopen)"'))
@click.argument("terminal", metavar="[ID]", required=False)
@json_option
def command(terminal: str | None, as_json: bool) -> None:
    """Bring a closed terminal back, asleep. Without ID, the one that was closed last."""
    with Client() as client:
        reopened = client.reopen(terminal)
    if as_json:
        print_json(reopened)
    else:
        click.echo(reopened.id)
