import os
from pathlib import Path

import click

from moorage.cli.arguments import parse_size
from moorage.client import Connection
from moorage.protocol import LOCAL
from moorage.protocol.terminals import NewTerminal


@click.command("new", context_settings={"allow_interspersed_args": False})
@click.option("--name", help="A name to use in place of the id.")
@click.option("--cwd", metavar="DIR", help="Where it starts. The default is this folder.")
@click.option("--size", metavar="120x40", help="Columns and rows.")
@click.option("--host", help="The machine to start it on.")
@click.option("--ephemeral", is_flag=True, help="Store no output, and end it when Moorage stops.")
@click.argument("argv", nargs=-1)
def command(
    name: str | None,
    cwd: str | None,
    size: str | None,
    host: str | None,
    ephemeral: bool,
    argv: tuple[str, ...],
) -> None:
    """Start a terminal and print its id. Without ARGV it runs your login shell."""
    call = NewTerminal(
        argv=argv,
        cwd=cwd,
        size=parse_size(size) if size is not None else None,
        location=host,
        lifetime="ephemeral" if ephemeral else None,
        name=name,
    )
    if host in (None, LOCAL):
        call.cwd = os.path.abspath(Path(cwd or ".").expanduser())  # noqa: PTH100
        call.inherit = {k: v for k, v in os.environ.items() if _is_text(k + v)}
    with Connection.open() as hub:
        click.echo(hub.call(call).authored.id)


def _is_text(value: str) -> bool:
    return value.encode(errors="replace").decode() == value
