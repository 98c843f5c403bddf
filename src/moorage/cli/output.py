"""Printing: JSON, tables, and text from programs made safe for the user's own terminal."""

import re
import sys
from collections.abc import Sequence

import click
import msgspec

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def printable(text: object) -> str:
    return _CONTROLS.sub(" ", str(text))


def print_json(value: object) -> None:
    click.echo(msgspec.json.encode(value))


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Aligned under a header on a tty. In a pipe, tab-separated and without one."""
    cells = [["" if cell is None else printable(cell) for cell in row] for row in rows]
    if not sys.stdout.isatty():
        click.echo("".join("\t".join(row) + "\n" for row in cells), nl=False)
        return
    from rich.console import Console  # Slow to load.
    from rich.table import Table
    from rich.text import Text

    table = Table(*header, box=None, pad_edge=False)
    for row in cells:
        table.add_row(*(Text(cell, no_wrap=True, overflow="ellipsis") for cell in row))
    Console().print(table)
