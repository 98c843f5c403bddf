import click

from moorage.cli.arguments import terminal_argument, timed_out
from moorage.cli.output import printable
from moorage.client import Connection, MoorageError
from moorage.protocol.terminals import WaitExit, WaitText


@click.command("wait")
@terminal_argument
@click.option("--text", metavar="REGEX", help="Until this shows, or is on screen already.")
@click.option("--exit", "for_exit", is_flag=True, help="Until the program ends.")
@click.option("--timeout", type=click.FloatRange(0), metavar="S", help="Then exit with 124.")
def command(terminal: str, text: str | None, for_exit: bool, timeout: float | None) -> None:
    """Block until something happens in a terminal, and print the match or the exit code."""
    if (text is not None) + for_exit != 1:
        raise click.UsageError("give one of --text and --exit")
    with Connection.open() as hub:
        try:
            if text is not None:
                click.echo(printable(hub.call(WaitText(terminal, text), timeout=timeout)))
            elif (code := hub.call(WaitExit(terminal), timeout=timeout)) is not None:
                click.echo(code)
        except MoorageError as error:
            if error.code == "timeout":
                raise timed_out("the exit" if for_exit else repr(text), timeout) from None
            raise
