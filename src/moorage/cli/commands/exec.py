"""`moorage exec`: run a command at a shell's prompt."""

import sys

import click

from moorage.cli.arguments import json_option, terminal_argument, timed_out
from moorage.cli.printing import print_json
from moorage.client import Connection, MoorageError
from moorage.protocol.sensors import Exec


@click.command("exec")
@terminal_argument
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True)
@click.option(
    "--timeout",
    type=click.FloatRange(0),
    metavar="S",
    help="Then exit with 124. The command runs on.",
)
@json_option
def command(terminal: str, words: tuple[str, ...], timeout: float | None, as_json: bool) -> None:
    """Run a command at a shell's prompt, print its output, and exit with its status.

    One word is a line in the shell's language. Several are a program and its exact arguments.

    \b
    Examples:
      moorage exec build -- git commit -m "Fix the parser"
      moorage exec build -- 'make test 2>&1 | tail -5'
    """
    gathered = bytearray()
    with Connection.open() as hub:
        try:
            receive = gathered.extend if as_json else _print
            done = hub.call(Exec(terminal, words), timeout=timeout, receive=receive)
        except MoorageError as error:
            if error.code == "timeout":
                raise timed_out("the command, which runs on", timeout) from None
            raise
    if as_json:
        output = gathered.decode(errors="replace")
        print_json({"output": output, "exit_code": done.exit_code, "cut": done.cut})
    elif done.cut:
        click.echo("moorage: the output was read too slowly, and some is left out", err=True)
    if done.exit_code is None:
        raise MoorageError("failed", "the command has ended, but the shell gave no exit status")
    sys.exit(done.exit_code)


def _print(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.flush()
