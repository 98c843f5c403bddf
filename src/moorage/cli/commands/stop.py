"""`moorage stop`: stop the hub, or every background process."""

import contextlib

import click

from moorage.cli.arguments import examples, yes_option
from moorage.cli.confirmation import confirm_ending
from moorage.cli.printing import printable
from moorage.client import Client, MoorageError, processes
from moorage.protocol import LOCAL


@click.command("stop", epilog=examples("moorage stop", "moorage stop --all --remote"))
@click.option("--all", "everything", is_flag=True, help="Put durable terminals to sleep too.")
@click.option("--remote", is_flag=True, help="With --all: those on other machines as well.")
@yes_option
def command(everything: bool, remote: bool, yes: bool) -> None:
    """Stop the app and end ephemeral terminals. Durable ones run on, unless you give --all."""
    if remote and not everything:
        raise click.UsageError("--remote is for --all")
    with Client(start=False) as client:
        ending = []
        with contextlib.suppress(MoorageError):
            ending = [
                each
                for each in client.ls()
                if each.lifetime == "ephemeral"
                or (everything and (remote or each.location == LOCAL))
            ]
        if not yes:
            confirm_ending(client, ending, "Stop anyway?")
    for line in processes.stop(client.home, everything=everything, remote=remote):
        click.echo(printable(line), err=True)
