import click
import msgspec

from moorage.cli.output import json_option, print_json, printable
from moorage.client import Connection
from moorage.protocol.facts import Events


@click.command("events")
@click.option("--since", type=click.IntRange(0), default=0, metavar="N", help="Only those after N.")
@click.option("--follow", is_flag=True, help="Go on printing new ones.")
@json_option
def command(since: int, follow: bool, as_json: bool) -> None:
    """Print facts, one a line: bells, titles, notifications, agent states and exits."""
    with Connection.open() as hub:
        for fact in hub.stream(Events(since, follow)):
            if as_json:
                print_json(fact)
            else:
                details = list(msgspec.to_builtins(fact).values())[4:]
                cells = (fact.seq, fact.terminal[:8], fact.kind, *details)
                click.echo("\t".join(map(printable, cells)))
