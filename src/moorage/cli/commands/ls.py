import click

from moorage.cli.output import json_option, print_json, print_table
from moorage.client import Connection
from moorage.protocol.records import Terminal, join
from moorage.protocol.terminals import ListTerminals


@click.command("ls")
@json_option
def command(as_json: bool) -> None:
    """List the terminals."""
    with Connection.open() as hub:
        listing = hub.call(ListTerminals())
    observed = {half.id: half for half in listing.observed}
    terminals = [join(half, observed.get(half.id)) for half in listing.authored]
    if as_json:
        print_json(terminals)
        return
    print_table(
        ("ID", "NAME", "STATE", "LIFETIME", "HOST", "FOLDER", "TITLE"),
        [(t.id[:8], t.name, _state(t), t.lifetime, t.location, t.cwd, t.title) for t in terminals],
    )


def _state(terminal: Terminal) -> str:
    if terminal.state == "sleeping":
        return "sleeping"
    if not terminal.running:
        return "exited" if terminal.exit_code is None else f"exited {terminal.exit_code}"
    return terminal.agent.state if terminal.agent else "running"
