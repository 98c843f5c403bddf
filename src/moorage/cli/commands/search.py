"""`moorage search`: find text in all terminals."""

import sys

import click
import msgspec

from moorage.cli.arguments import TERMINAL, examples, json_option
from moorage.cli.listing import label_of
from moorage.cli.printing import print_error, print_text, printable, styled_text, to_json
from moorage.client import Client, MoorageError
from moorage.protocol.records import Terminal
from moorage.protocol.search import MAX_MATCHES, FoundLine


@click.command(
    "search",
    epilog=examples(
        "moorage search -i 'connection refused'",
        r"moorage search --regex 'FAILED \S+::' --terminal tests --json",
    ),
)
@click.argument("text")
@click.option("--regex", "-E", is_flag=True, help="TEXT is a regular expression.")
@click.option("--ignore-case", "-i", is_flag=True, help="Take capitals for small letters.")
@click.option("--terminal", "among", type=TERMINAL, multiple=True, help="Search only these.")
@click.option(
    "--limit",
    type=click.IntRange(0, MAX_MATCHES),
    metavar="N",
    help="Print at most N lines. The default is the setting search.max_matches.",
)
@json_option
def command(
    text: str,
    regex: bool,
    ignore_case: bool,
    among: tuple[str, ...],
    limit: int | None,
    as_json: bool,
) -> None:
    """Find text in the screens and histories of all terminals, waking none."""
    printer = _JsonPrinter() if as_json else _Printer()
    omitted, failures = 0, []
    with Client() as client:
        known = {terminal.id: terminal for terminal in client.ls()}
        results = client.search(
            text, regex=regex, ignore_case=ignore_case, terminals=among, limit=limit
        )
        try:
            for found in results:
                omitted += found.omitted
                failures += [found.error] if found.error else []
                if found.lines:
                    terminal = known.get(found.terminal) or client.show(found.terminal)
                    printer.print(terminal, found.lines)
        finally:
            printer.end()
    if omitted:
        print_error(f"{omitted:,} more matching lines were left out; raise --limit")
    if failures:
        count = "1 terminal was" if len(failures) == 1 else f"{len(failures)} terminals were"
        raise MoorageError("failed", f"{count} not searched: {'; '.join(sorted(set(failures)))}")


class _Printer:
    """Prints matches grouped by terminal on a tty, and as tab-separated lines in a pipe."""

    def __init__(self) -> None:
        self._last: Terminal | None = None

    def print(self, terminal: Terminal, lines: list[FoundLine]) -> None:
        label = printable(label_of(terminal))
        if not sys.stdout.isatty():
            print_text("".join(f"{label}\t{x.line}\t{printable(x.text)}\n" for x in lines))
            return
        if self._last is None or self._last.id != terminal.id:
            gap, where = "\n" * bool(self._last), printable(terminal.cwd or "")
            print_text(f"{gap}{styled_text(label, 'bold')}  {styled_text(where, 'dim')}\n")
        self._last = terminal
        for line in lines:
            text, number = printable(line.text), styled_text(f"{line.line:6}", "dim")
            match = styled_text(text[line.start : line.end], "yellow")
            print_text(f"{number}  {text[: line.start]}{match}{text[line.end :]}\n")

    def end(self) -> None:
        """Finish the output. Plain text needs no ending."""


class _JsonPrinter(_Printer):
    """Prints one JSON list, a part at a time as the matches arrive."""

    def print(self, terminal: Terminal, lines: list[FoundLine]) -> None:
        where = {"terminal": terminal.id, "name": terminal.name, "location": terminal.location}
        matches = (to_json(where | msgspec.structs.asdict(line)) for line in lines)
        print_text((",\n" if self._last else "[") + ",\n".join(matches))
        self._last = terminal

    def end(self) -> None:
        if self._last or sys.exception() is None:
            print_text("]\n" if self._last else "[]\n")
