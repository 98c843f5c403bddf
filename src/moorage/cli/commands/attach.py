"""`moorage attach`: use a terminal from the user's own terminal emulator."""

import asyncio
import os

import click

from moorage.cli.arguments import TERMINAL, examples
from moorage.cli.attach import filters, outer, picker
from moorage.cli.attach.session import AttachSession
from moorage.cli.listing import description_of
from moorage.cli.printing import printable
from moorage.client import AsyncClient, Client, MoorageError
from moorage.client.here import this_terminal


@click.command(
    "attach", epilog=examples("moorage attach", "moorage attach api --detach-key ctrl-]")
)
@click.argument("terminal", metavar="[ID]", type=TERMINAL, required=False)
@click.option("--detach-key", metavar="KEY", default="ctrl-\\", show_default=True)
@click.option(
    "--history",
    type=click.IntRange(0),
    metavar="N",
    default=2000,
    show_default=True,
    help="Lines of its history to bring along.",
)
def command(terminal: str | None, detach_key: str, history: int) -> None:
    """Use a terminal from this one. Without ID, pick one from a list."""
    if (detach := filters.control_key(detach_key)) is None:
        raise click.UsageError(f"{detach_key!r} cannot detach; give a key such as ctrl-]")
    if not (os.isatty(outer.KEYBOARD) and os.isatty(outer.SCREEN)):
        raise MoorageError("invalid", "this is not a terminal; scripts use `read` and `send`")
    with Client() as client:
        if terminal is not None:
            chosen = client.show(terminal)
        elif not (others := [each for each in client.ls() if each.id != this_terminal()]):
            raise MoorageError("not_found", "there is no terminal; `moorage new` starts one")
        elif (picked := picker.pick(others)) is None:
            return
        else:
            chosen = picked
        if chosen.id == this_terminal():
            raise MoorageError("invalid", "a terminal cannot be attached to itself")
        if chosen.state == "sleeping":
            client.wake(chosen)
    why = asyncio.run(_attach(chosen.id, detach, history))
    click.echo(printable(f"[{description_of(chosen)}: {why}]"), err=True)


async def _attach(terminal: str, detach: int, history: int) -> str:
    async with AsyncClient() as client:
        return await AttachSession(client, terminal, detach, history).run()
