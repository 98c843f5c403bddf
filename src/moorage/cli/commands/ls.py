"""`moorage ls`: list terminals. Without options it takes a faster path, in `moorage.cli`."""

import click

from moorage.cli.arguments import examples, json_option
from moorage.cli.listing import print_terminals
from moorage.client import Client


@click.command(
    "ls",
    epilog=examples("""moorage ls --json | jq -r '.[] | select(.agent.state == "waiting").id'"""),
)
@click.option("--closed", is_flag=True, help="List the closed ones that can be reopened.")
@json_option
def command(closed: bool, as_json: bool) -> None:
    """List the terminals."""
    with Client() as client:
        print_terminals(client.closed() if closed else client.ls(), as_json=as_json)
