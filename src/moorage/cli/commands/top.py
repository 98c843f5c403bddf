"""`moorage top`: the fleet, live or as a list."""

import importlib.util
import sys
import time

import click

from moorage.cli.arguments import examples, json_option
from moorage.cli.printing import print_json, print_table
from moorage.cli.top.table import HEADER, cells_of
from moorage.client import Client, MoorageError


@click.command("top", epilog=examples("moorage top", "moorage top --json"))
@json_option
def command(as_json: bool) -> None:
    """Show every task live, by what it needs from you. In a pipe, print the rows once."""
    if not as_json and sys.stdin.isatty() and sys.stdout.isatty():
        if not importlib.util.find_spec("prompt_toolkit"):  # A remote host is not sent it.
            raise MoorageError(
                "invalid", "run this on your own machine; it shows every host's tasks"
            )
        # Imported here, so that no other command pays for the TUI library.
        import asyncio

        from moorage.cli.top.session import run_top

        asyncio.run(run_top())
        return
    with Client() as client:
        rows = client.fleet()
    if as_json:
        print_json(rows)
    else:
        print_table(("ID", *HEADER), [(row.id[:8], *cells_of(row, time.time())) for row in rows])
