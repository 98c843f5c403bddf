"""Arguments and options that several verbs take."""

import contextlib
import re
from typing import TYPE_CHECKING, Any

import click

from moorage.client import Connection
from moorage.client.here import terminal_ref
from moorage.client.steps import LONGEST_WAIT_SECONDS
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Size
from moorage.protocol.terminals import ListTerminals

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

COMPLETION_SECONDS = 2


class _TerminalType(click.ParamType[str]):
    """A terminal's id, id prefix or name, or `.` for the current one. The shell can complete it."""

    name = "ID"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return terminal_ref(value)

    def shell_complete(
        self, ctx: click.Context, param: click.Parameter, incomplete: str
    ) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        from moorage.cli.listing import state_of

        items = []
        with contextlib.suppress(MoorageError), Connection.open(start=False) as hub:
            for terminal in hub.call(ListTerminals(), timeout=COMPLETION_SECONDS).joined():
                # Offer only names that need no quoting, since not every shell quotes a completion.
                name = terminal.name if re.fullmatch(r"\w[\w.@+-]*", terminal.name or "") else None
                fits = (w for w in (name, terminal.id[:8]) if w and w.startswith(incomplete))
                if word := next(fits, None):
                    items.append(CompletionItem(word, help=state_of(terminal)))
        return items


class _SecondsType(click.ParamType[float]):
    name = "S"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        with contextlib.suppress(ValueError):
            if (seconds := float(value)) >= 0:
                return min(seconds, LONGEST_WAIT_SECONDS)
        raise click.BadParameter(f"{value!r} is not a number of seconds", ctx, param)


class ListByDefault(click.Group):
    """A group in which `VERB ID` is short for `VERB ls ID`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = not args or args[0] in (*self.commands, *ctx.help_option_names)
        return super().parse_args(ctx, args if named or ctx.resilient_parsing else ["ls", *args])


TERMINAL = _TerminalType()
SECONDS = _SecondsType()

terminal_argument = click.argument("terminal", metavar="ID", type=TERMINAL)
terminals_argument = click.argument(
    "terminals", metavar="ID...", type=TERMINAL, nargs=-1, required=True
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
timeout_option = click.option("--timeout", type=SECONDS, help="Give up then, with status 124.")
host_option = click.option("--host", metavar="H", help="The machine that has the folder.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask before ending live work.")


def examples(*lines: str) -> str:
    """Format example lines as a command's `epilog`. The `\\b` keeps click from rewrapping them."""
    return "\b\nExamples:\n" + "\n".join(f"  {line}" for line in lines)


def parse_size(text: str) -> Size:
    if not (found := re.fullmatch(r"(-?[0-9]{1,9})[xX](-?[0-9]{1,9})", text)):
        raise click.UsageError(f"{text!r} is not a size; write it as COLUMNSxROWS, such as 120x40")
    return Size(int(found[1]), int(found[2])).check()


def timed_out(what: str, seconds: float | None) -> MoorageError:
    return MoorageError("timeout", f"timed out after {seconds:g} s waiting for {what}")
