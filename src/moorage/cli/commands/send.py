"""`moorage send`: write raw input to a terminal."""

import os
import sys
from collections.abc import Iterator

import click

from moorage.cli.arguments import examples, terminal_argument
from moorage.client import Client


@click.command(
    "send",
    epilog=examples(
        "moorage send build 'make test' --enter",
        "moorage send build --key ctrl-c",
        "moorage send repl --stdin --paste <script.py",
        "moorage send build -- --starts-with-a-dash",
    ),
)
@terminal_argument
@click.argument("text", required=False)
@click.option("--stdin", is_flag=True, help="Send standard input, byte for byte.")
@click.option("--paste", is_flag=True, help="Send it as a paste, bracketed if the program asks.")
@click.option("--enter", is_flag=True, help="Press Enter at the end.")
@click.option("--key", "keys", multiple=True, metavar="KEY", help="Press ctrl-c, escape, up…")
def command(
    terminal: str, text: str | None, stdin: bool, paste: bool, enter: bool, keys: tuple[str, ...]
) -> None:
    """Write raw input to a terminal: the text, then the keys, then Enter.

    For an agent, use `prompt`, which checks that the turn has started.
    """
    if text is None and not (stdin or enter or keys):
        raise click.UsageError("give TEXT, --stdin, --key or --enter")
    given = os.fsencode(text or "")

    def piped() -> Iterator[bytes]:
        yield given
        yield from iter(lambda: os.read(sys.stdin.fileno(), 1 << 16), b"")

    with Client() as client:
        client.send(terminal, piped() if stdin else given, keys=keys, enter=enter, paste=paste)
