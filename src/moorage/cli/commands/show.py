import click
import msgspec

from moorage.cli.arguments import terminal_argument
from moorage.cli.output import json_option, print_json, print_table
from moorage.client import Connection
from moorage.protocol.records import join
from moorage.protocol.terminals import ShowTerminal


@click.command("show")
@terminal_argument
@json_option
def command(terminal: str, as_json: bool) -> None:
    """Show everything known about one terminal."""
    with Connection.open() as hub:
        halves = hub.call(ShowTerminal(terminal))
    joined = join(halves.authored, halves.observed)
    if as_json:
        print_json(joined)
        return
    fields = msgspec.structs.asdict(joined).items()
    print_table(("FIELD", "VALUE"), [field for field in fields if field[1] not in (None, "", ())])
