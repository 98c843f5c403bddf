"""Searching the screens and histories of many terminals at once."""

from typing import Annotated, ClassVar

from msgspec import Meta, Struct, structs

from moorage.protocol.calls import Call, Route, Stream
from moorage.protocol.settings import Section

MAX_QUERY_CHARS = 2000
MAX_MATCHES = 100_000
MAX_LINE_CHARS = 1000
MAX_PAGE_LINES = 20_000

MatchCount = Annotated[int, Meta(ge=0, le=MAX_MATCHES)]


class SearchSettings(Section, frozen=True):
    """Search across all terminals."""

    name: ClassVar[str] = "search"
    sent_to_remote_hosts: ClassVar[bool] = True
    max_matches: Annotated[
        MatchCount, Meta(description="The most lines that a search returns. The rest are counted.")
    ] = 10_000
    regex_seconds: Annotated[
        float,
        Meta(
            gt=0,
            le=600,
            description="A regex is stopped after this much CPU time on one megabyte of text.",
        ),
    ] = 2


class Query(Struct, frozen=True):
    """What to look for within a line. Rows that were soft-wrapped are one line."""

    text: str
    regex: bool = False
    ignore_case: bool = False


class FoundLine(Struct, frozen=True, kw_only=True):
    """A matching line. `text[start:end]`, counted in code points, is its first match."""

    line: int  # The line's number. The oldest line of history is 1.
    rows_below: int  # Roughly how many rows the line is above the screen's last row.
    text: str
    start: int
    end: int
    cut: bool = False  # The line is very long, and `text` is the part around the match.
    # Unlike `line`, this stays the same when old history is dropped or the terminal is resized.
    number: int = 0


class SearchResult(Struct, frozen=True, kw_only=True):
    """Matches in one terminal, oldest first. Very many matches are split over several of these."""

    terminal: str
    lines: list[FoundLine] = []
    omitted: int = 0  # How many older matches were left out because of a limit.
    error: str | None = None  # Why the terminal could not be searched.


class Search(Stream[SearchResult], tag="search"):
    """Search `terminals`, or all of them. Each host starts with its most recently active.

    A terminal without a match yields nothing. `limit` is for the whole search, and defaults to
    `search.max_matches`. `limit_each` is for each terminal.
    """

    query: Query
    terminals: tuple[str, ...] = ()
    limit: MatchCount | None = None
    limit_each: MatchCount = MAX_MATCHES


class SearchHost(Stream[SearchResult], tag="host.search"):
    """One host's part of a `Search`."""

    route: ClassVar[Route] = Route.HOST
    query: Query
    ids: tuple[str, ...]
    limit: int
    limit_each: int


class LinePosition(Struct, frozen=True, kw_only=True):
    """Where a found line is now. `segment` is what a view asks for, as `WantHistory.around`."""

    number: int
    segment: int


class LocateLine(Call[LinePosition | None], tag="search.locate"):
    """Find a line again, though output has come since the search. Null if it is gone."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    found: FoundLine


class LinePage(Struct, frozen=True, kw_only=True):
    """Consecutive lines. The three numbers are like `FoundLine.number`."""

    first: int
    lines: list[str]
    # The range of the whole history and the screen.
    oldest: int
    newest: int


class ReadLines(Call[LinePage], tag="terminal.lines"):
    """Read `count` lines around the one with the number `around`, or the last ones.

    Rows that were soft-wrapped are one line.
    """

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    count: Annotated[int, Meta(ge=1, le=MAX_PAGE_LINES)]
    around: int | None = None


def trimmed(found: SearchResult, limit: int) -> SearchResult:
    """Keep only the latest `limit` lines of a result, and count the rest as omitted."""
    extra = len(found.lines) - limit
    if extra <= 0:
        return found
    return structs.replace(found, lines=found.lines[extra:], omitted=found.omitted + extra)


# An earlier name, kept for the programs that import it.
Found = SearchResult
