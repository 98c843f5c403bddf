"""`moorage search`: find text in all terminals."""

import sys
from collections.abc import Sequence
from typing import Any

import click
import msgspec

from moorage.cli.arguments import TERMINAL, examples, json_option
from moorage.cli.listing import label_of
from moorage.cli.printing import print_error, print_text, printable, styled_text, to_json
from moorage.client import Client, MoorageError
from moorage.protocol.archive import ArchiveHit
from moorage.protocol.conversations import FoundMessage
from moorage.protocol.records import Terminal
from moorage.protocol.search import MAX_MATCHES, FoundLine

MAX_ARCHIVE_HITS = 1000
Match = FoundLine | FoundMessage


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
@click.option(
    "--in",
    "within",
    type=click.Choice(("terminals", "conversations", "archive")),
    help="Search only screens and histories, agents' conversations, or archived tasks.",
)
@json_option
def command(
    text: str,
    regex: bool,
    ignore_case: bool,
    among: tuple[str, ...],
    limit: int | None,
    within: str | None,
    as_json: bool,
) -> None:
    """Find text in the screens, histories and conversations of all terminals, waking none."""
    printer = _JsonPrinter() if as_json else _Printer()
    omitted, printed, more_messages = 0, 0, False
    failures: dict[str, str] = {}  # By terminal id.
    with Client() as client:
        known = {terminal.id: terminal for terminal in client.ls()}
        query: Any = {"regex": regex, "ignore_case": ignore_case, "terminals": among}

        def show(terminal: str, matches: Sequence[Match], error: str | None) -> None:
            if error:
                failures[terminal] = error
            if matches:
                printer.print(known.get(terminal) or client.show(terminal), matches)

        try:
            if within in (None, "terminals"):
                for found in client.search(text, **query, limit=limit):
                    omitted, printed = omitted + found.omitted, printed + len(found.lines)
                    show(found.terminal, found.lines, found.error)
            if within in (None, "conversations"):
                left = None if limit is None else limit - printed
                for hits in client.search_conversations(text, **query, limit=left):
                    more_messages |= hits.more
                    printed += len(hits.messages)
                    show(hits.terminal, hits.messages, hits.error)
            if within in (None, "archive") and not among:
                left = MAX_ARCHIVE_HITS if limit is None else min(limit - printed, MAX_ARCHIVE_HITS)
                query.pop("terminals")
                for hit in client.search_archive(text, **query, limit=max(0, left)):
                    printer.print_archived(hit)
        finally:
            printer.end()
    if omitted:
        print_error(f"{omitted:,} more matching lines were left out; raise --limit")
    if more_messages:
        print_error("more matching messages were left out; raise --limit")
    if failures:
        count = "1 terminal was" if len(failures) == 1 else f"{len(failures)} terminals were"
        raise MoorageError(
            "failed", f"{count} not searched: {'; '.join(sorted(set(failures.values())))}"
        )


def _place(match: Match) -> object:
    """A line's number, or a message's kind."""
    return match.kind if isinstance(match, FoundMessage) else match.line


class _Printer:
    """Prints matches grouped by terminal on a tty, and as tab-separated lines in a pipe."""

    def __init__(self) -> None:
        self._last: Terminal | None = None

    def print(self, terminal: Terminal, lines: Sequence[Match]) -> None:
        label = printable(label_of(terminal))
        if not sys.stdout.isatty():
            print_text("".join(f"{label}\t{_place(x)}\t{printable(x.text)}\n" for x in lines))
            return
        if self._last is None or self._last.id != terminal.id:
            gap, where = "\n" * bool(self._last), printable(terminal.cwd or "")
            print_text(f"{gap}{styled_text(label, 'bold')}  {styled_text(where, 'dim')}\n")
        self._last = terminal
        for line in lines:
            text, number = printable(line.text), styled_text(f"{_place(line):>6}", "dim")
            match = styled_text(text[line.start : line.end], "yellow")
            print_text(f"{number}  {text[: line.start]}{match}{text[line.end :]}\n")

    def print_archived(self, hit: ArchiveHit) -> None:
        print_text(f"archive:{hit.entry[:8]}\t{hit.kind}\t{printable(hit.text)}\n")

    def end(self) -> None:
        """Finish the output. Plain text needs no ending."""


class _JsonPrinter(_Printer):
    """Prints one JSON list, a part at a time as the matches arrive."""

    _begun = False

    def print(self, terminal: Terminal, lines: Sequence[Match]) -> None:
        where: Any = {"terminal": terminal.id, "name": terminal.name, "location": terminal.location}
        where |= {"rows_below": 0}  # Scripts may read it from every match, and a message has none.
        matches = (to_json(where | msgspec.structs.asdict(line)) for line in lines)
        self._print_items(",\n".join(matches))

    def print_archived(self, hit: ArchiveHit) -> None:
        self._print_items(to_json({"name": None, "rows_below": 0} | msgspec.structs.asdict(hit)))

    def _print_items(self, items: str) -> None:
        print_text((",\n" if self._begun else "[") + items)
        self._begun = True

    def end(self) -> None:
        if self._begun or sys.exception() is None:
            print_text("]\n" if self._begun else "[]\n")
