"""Arguments that several verbs take."""

import re

import click

from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Size

terminal_argument = click.argument("terminal", metavar="ID")


def parse_size(text: str) -> Size:
    if not (found := re.fullmatch(r"(-?[0-9]{1,9})[xX](-?[0-9]{1,9})", text)):
        raise click.UsageError(f"{text!r} is not a size; write it as COLUMNSxROWS, such as 120x40")
    return Size(int(found[1]), int(found[2])).check()


def timed_out(what: str, seconds: float | None) -> MoorageError:
    return MoorageError("timeout", f"timed out after {seconds:g} s waiting for {what}")
