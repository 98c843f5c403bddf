"""Searching the parts of a terminal's text, in the host or in a search process."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import msgspec
import zstandard

from moorage.host.search.matching import Matcher
from moorage.host.search.messages import SearchJob
from moorage.host.terminal.storage.compression import Damaged, decompress
from moorage.protocol.search import FoundLine, SearchResult

# Limits the work of matching a text of this length.
Bounded = Callable[[int], AbstractContextManager[object]]


def search_parts(job: SearchJob, matcher: Matcher, bounded: Bounded = nullcontext) -> SearchResult:
    """It goes from the newest part to the oldest, since the limit keeps the latest matches."""
    lines: list[FoundLine] = []
    omitted, error, parts = 0, None, list(job.parts)
    decompressor = zstandard.ZstdDecompressor()
    while parts:
        joined = [parts.pop()]
        while parts and parts[-1].open_end:
            joined.append(parts.pop())
        try:
            data = b"".join(
                decompress(p.data, decompressor) if p.compressed else p.data
                for p in reversed(joined)
            )
        except Damaged:
            error = "a part of its stored history is damaged"
            continue
        if not matcher.may_match(data):
            continue
        first, below = joined[-1].first_line, joined[0].rows_below
        text = (data.removesuffix(b"\n") if below else data).decode(errors="replace")
        with bounded(len(text)):
            found = matcher.find(job.terminal, text, cols=job.cols, limit=job.limit - len(lines))
        omitted += found.omitted
        lines[:0] = (
            msgspec.structs.replace(
                line,
                line=line.line + first - job.oldest_line,
                number=line.line + first - 1,
                rows_below=line.rows_below + below,
            )
            for line in found.lines
        )
    return SearchResult(terminal=job.terminal, lines=lines, omitted=omitted, error=error)
