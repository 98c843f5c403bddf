import os
import sys
from collections.abc import Iterator

import click

from moorage.cli.arguments import terminal_argument
from moorage.client import Connection
from moorage.protocol.terminals import Send


@click.command("send")
@terminal_argument
@click.argument("text", required=False)
@click.option("--stdin", is_flag=True, help="Send standard input, byte for byte.")
@click.option("--paste", is_flag=True, help="Send it as a paste, bracketed if the program asks.")
@click.option("--enter", is_flag=True, help="Press Enter at the end.")
@click.option("--key", "keys", multiple=True, help="Press a key, such as ctrl-c, escape or up.")
def command(
    terminal: str, text: str | None, stdin: bool, paste: bool, enter: bool, keys: tuple[str, ...]
) -> None:
    """Write input to a terminal: the text, then the keys, then Enter."""
    if text is None and not (stdin or enter or keys):
        raise click.UsageError("give TEXT, --stdin, --key or --enter")

    def data() -> Iterator[bytes]:
        yield os.fsencode(text or "")
        if stdin:
            yield from iter(lambda: os.read(sys.stdin.fileno(), 1 << 16), b"")

    pasting = paste and (stdin or text is not None)
    call = Send(terminal, data=True, paste=pasting, keys=keys + ("enter",) * enter)
    with Connection.open() as hub:
        hub.call(call, send=data())
