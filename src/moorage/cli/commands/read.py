"""`moorage read`: print a terminal's screen or history."""

import sys

import click

from moorage.cli.arguments import examples, json_option, terminal_argument
from moorage.cli.printing import print_json, print_text, printable
from moorage.client import Client


@click.command(
    "read", epilog=examples("moorage read api --tail 20", "moorage read build --history >build.log")
)
@terminal_argument
@click.option("--history", is_flag=True, help="Start from the oldest line of history.")
@click.option("--tail", type=click.IntRange(0), metavar="N", help="Only the last N lines.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "vt"]),
    default="text",
    help="vt is the snapshot that a view is sent.",
)
@json_option
def command(terminal: str, history: bool, tail: int | None, form: str, as_json: bool) -> None:
    """Print a terminal's screen."""
    with Client() as client:
        if form == "vt":
            content = client.snapshot(terminal, history=history, tail=tail)
        else:
            content = client.read(terminal, history=history, tail=tail).encode()
    if as_json:
        print_json({form: content.decode(errors="replace")})
    elif form == "text" and sys.stdout.isatty():
        print_text("\n".join(map(printable, content.decode().split("\n"))))
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()
