"""`moorage show`: print every field of one terminal."""

import shlex
import sys
from collections.abc import Iterator
from datetime import datetime

import click
import msgspec

from moorage.cli.arguments import TERMINAL, examples, json_option
from moorage.cli.printing import print_json, print_text, printable
from moorage.client import Client
from moorage.client.here import this_terminal
from moorage.protocol.records import Size

# The terminal's place in the web app, which is of no use on the command line.
_LAYOUT_FIELDS = ("canvas_layout", "sub_panel", "right_panel")


@click.command("show", epilog=examples("moorage show api", "moorage show --json | jq -r .cwd"))
@click.argument("terminal", metavar="[ID]", type=TERMINAL, required=False)
@json_option
def command(terminal: str | None, as_json: bool) -> None:
    """Show all that is known about a terminal. Without ID, the one that you are in."""
    if (terminal := this_terminal() if terminal is None else terminal) is None:
        raise click.UsageError("this is not a Moorage terminal, so give an ID")
    with Client() as client:
        shown = client.show(terminal)
    if as_json:
        print_json(shown)
        return
    fields = list(_fields(shown))
    width = max(len(name) for name, _ in fields) + 2
    for name, text in fields:
        label = name.ljust(width) if sys.stdout.isatty() else f"{name}\t"
        print_text(f"{label}{printable(text)}\n")


def _fields(record: msgspec.Struct, prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each field that has a value, as a dotted name and its text."""
    for name, value in msgspec.structs.asdict(record).items():
        if value in (None, "", ()) or name in _LAYOUT_FIELDS:
            continue
        if isinstance(value, msgspec.Struct) and not isinstance(value, Size):
            yield from _fields(value, f"{prefix}{name}.")
        elif isinstance(value, tuple):
            yield prefix + name, shlex.join(map(str, value))
        elif name.endswith("_at") or name in ("since", "until"):
            yield prefix + name, datetime.fromtimestamp(value).isoformat(" ", "seconds")
        else:
            yield prefix + name, str(value).lower() if isinstance(value, bool) else str(value)
