"""`moorage close`: end terminals and remove them."""

import click

from moorage.cli.arguments import examples, terminals_argument, yes_option
from moorage.cli.confirmation import confirm_ending, current_last
from moorage.client import Client, MoorageError


@click.command("close", epilog=examples("moorage close api web", "moorage close --purge secrets"))
@terminals_argument
@click.option("--purge", is_flag=True, help="Delete the stored output at once, even if closed.")
@yes_option
def command(terminals: tuple[str, ...], purge: bool, yes: bool) -> None:
    """End all of a terminal's processes and remove it. It can be reopened for a day."""
    with Client() as client:
        present, closed_before = [], []
        # Resolve every name first, so that one wrong name closes nothing.
        for terminal in terminals:
            try:
                present.append(client.show(terminal))
            except MoorageError as error:
                if not (purge and error.code == "not_found"):
                    raise
                closed_before.append(terminal)
        if not yes:
            confirm_ending(client, present, "Close anyway?")
        for terminal in closed_before + [each.id for each in current_last(present)]:
            client.close(terminal, purge=purge)
