import click

from moorage.client import processes
from moorage.home import Home


@click.command("stop")
@click.option("--all", "everything", is_flag=True, help="Put durable terminals to sleep too.")
def command(everything: bool) -> None:
    """Stop the app and end ephemeral terminals. Durable ones run on, unless you give --all."""
    processes.stop(Home.locate(), everything=everything)
