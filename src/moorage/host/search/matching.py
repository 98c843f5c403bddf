"""Finding a query's lines in a terminal's plain text. Pure."""

import itertools

import regex

from moorage.host.search.anchors import anchor_of
from moorage.protocol.search import MAX_LINE_CHARS, FoundLine, Query, SearchResult

# When a long line is cut, this many characters before the match are kept.
LEAD_CHARS = 200


class Matcher:
    """Raises `regex.error` for a bad regex."""

    def __init__(self, query: Query) -> None:
        self._plain = not query.regex
        source = query.text if query.regex else regex.escape(query.text)
        self._search = regex.compile(source, regex.IGNORECASE if query.ignore_case else 0).search

    def find(self, terminal: str, text: str, *, cols: int, limit: int) -> SearchResult:
        # Plain text can be ruled out in one pass. A regex could run on from line to line.
        if self._plain and not self._search(text):
            return SearchResult(terminal=terminal)
        lines = text.split("\n")
        matching = list(itertools.compress(itertools.count(), map(self._search, lines)))
        omitted = max(0, len(matching) - limit)
        found, rows_below, counted_from = [], 0, len(lines)
        for index in reversed(matching[omitted:]):
            between = lines[index + 1 : counted_from]
            rows_below += sum(-(-len(line) // cols) or 1 for line in between)
            counted_from = index + 1
            found.append(self._describe(lines, index, rows_below))
        return SearchResult(terminal=terminal, lines=found[::-1], omitted=omitted)

    def _describe(self, lines: list[str], index: int, rows_below: int) -> FoundLine:
        text = lines[index]
        match = self._search(text)
        assert match is not None
        cut = len(text) > MAX_LINE_CHARS
        first = max(0, min(match.start() - LEAD_CHARS, len(text) - MAX_LINE_CHARS))
        return FoundLine(
            line=index + 1,
            rows_below=rows_below,
            text=text[first : first + MAX_LINE_CHARS],
            start=match.start() - first,
            end=min(match.end() - first, MAX_LINE_CHARS),
            cut=cut,
            anchor=anchor_of(lines, index),
        )
