"""Finding a query's lines in a terminal's plain text. Pure."""

import ctypes
import itertools
from collections.abc import Iterator

import regex

from moorage.protocol.search import MAX_LINE_CHARS, FoundLine, Query, SearchResult

# When a long line is cut, this many characters before the match are kept.
LEAD_CHARS = 200
# Without regard to case, these match letters of ASCII: dotted and dotless I, long s and Kelvin.
_ASCII_LOOKALIKES = {"\u0130": b"i", "\u0131": b"i", "\u017f": b"s", "\u212a": b"k"}
# The quick check looks for this much of a query, since `strstr` may be slow with a long one.
_MAX_NEEDLE_BYTES = 64

# `PyDLL` keeps the GIL, which would take longer to get back than the call takes.
_strstr = ctypes.PyDLL(None).strstr
_strstr.argtypes, _strstr.restype = (ctypes.c_char_p, ctypes.c_char_p), ctypes.c_void_p


def _may_contain(data: bytes, needle: bytes) -> bool:
    """Ten times as fast as `in` with glibc. `strstr` sees nothing past a NUL."""
    return _strstr(data, needle) is not None or b"\0" in data


class Matcher:
    """Raises `regex.error` for a bad regex."""

    def __init__(self, query: Query) -> None:
        self._query = query
        needle = query.text.encode(errors="replace")
        if query.ignore_case:  # Bytes have a case only in ASCII, so take the longest run of that.
            needle = max(regex.split(rb"[\x80-\xff]", needle.lower()), key=len)
        self._needle = needle[:_MAX_NEEDLE_BYTES]
        self._lookalikes = [
            other.encode() for other, letter in _ASCII_LOOKALIKES.items() if letter in self._needle
        ]
        source = query.text if query.regex else regex.escape(query.text)
        self._search = regex.compile(source, regex.IGNORECASE if query.ignore_case else 0).search

    def may_match(self, utf8: bytes) -> bool:
        """A quick way to rule out most text, without decoding it."""
        if self._query.regex:
            return True
        if not self._query.ignore_case:
            return _may_contain(utf8, self._needle)
        if _may_contain(utf8.lower(), self._needle):
            return True
        return any(_may_contain(utf8, letter) for letter in self._lookalikes)

    def find(self, terminal: str, text: str, *, cols: int, limit: int) -> SearchResult:
        lines = text.split("\n")
        matching = list(self._matching(text, lines))
        omitted = max(0, len(matching) - limit)
        found, rows_below, counted_from = [], 0, len(lines)
        for index in reversed(matching[omitted:]):
            between = lines[index + 1 : counted_from]
            rows_below += sum(-(-len(line) // cols) or 1 for line in between)
            counted_from = index + 1
            found.append(self._describe(lines, index, rows_below))
        return SearchResult(terminal=terminal, lines=found[::-1], omitted=omitted)

    def _matching(self, text: str, lines: list[str]) -> Iterator[int]:
        # Plain text can be found in one pass. A regex could run on from line to line.
        if self._query.regex or "\n" in self._query.text:
            yield from itertools.compress(itertools.count(), map(self._search, lines))
            return
        index = start = 0
        while match := self._search(text, start):
            index += text.count("\n", start, match.start())
            yield index
            index, start = index + 1, text.find("\n", match.start()) + 1
            if not start:
                return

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
        )
