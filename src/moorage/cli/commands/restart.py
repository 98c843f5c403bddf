"""`moorage restart`: replace the host and the hub."""

import click

from moorage.cli.arguments import examples
from moorage.client import processes
from moorage.home import Home


@click.command("restart", epilog=examples("pipx upgrade moorage && moorage restart"))
def command() -> None:
    """Replace the host and the hub, as after an upgrade. Every program runs on."""
    processes.restart(Home.locate())
