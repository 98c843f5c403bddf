"""Cuts segments from the oldest rows of the tail.

A segment is made of whole pages, since only the library can write one. It ends where a line ends,
so that it can be rewrapped by itself. If that is inside a page, the next segment has the page too.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain

from moorage.screen.ghostty.cells import EMPTY, SPACER, Row, row_reader
from moorage.screen.ghostty.lead_in import ends_line
from moorage.screen.ghostty.records import PageRecord
from moorage.screen.history.segments import RawContent, SealedHistory, Segment, SegmentInfo

# A line of more cells than this is cut, though a view that held all of it would rewrap it as one.
MAX_LINE_CELLS = 250_000

# Gives the library's text of some rows, with wrapped ones joined.
TextOf = Callable[[range], bytes]


class PagedRows:
    """The rows of consecutive pages, numbered from 0. A page is read only when it is needed."""

    def __init__(self, pages: Sequence[PageRecord]) -> None:
        self._pages = pages
        self._read: dict[int, Callable[[int], Row]] = {}
        self.starts = [0, *accumulate(page.rows for page in pages)]

    def __getitem__(self, y: int) -> Row:
        index = bisect_right(self.starts, y) - 1
        if index not in self._read:
            self._read[index] = row_reader(self._pages[index].payload)
        return self._read[index](y - self.starts[index])

    def holding(self, rows: range) -> tuple[Sequence[PageRecord], int]:
        """The pages that hold these rows, and how many other rows come first in them."""
        first = bisect_right(self.starts, rows.start) - 1
        pages = self._pages[first : bisect_left(self.starts, rows.stop)]
        return pages, rows.start - self.starts[first]


def seal(
    sealed: SealedHistory, paged: PagedRows, rows: range, length: int, text_of: TextOf
) -> tuple[SealedHistory, int]:
    """Seal most of `rows`, in segments of about `length`. Also returns how many were sealed."""
    done = 0
    for cut in _cuts(paged, rows, length):
        pages, skipped = paged.holding(cut)
        last = paged[cut[-1]]
        text = text_of(cut) + _trimmed_end(paged, cut)
        info = SegmentInfo(
            serial=sealed.next_serial,
            first_line=sealed.next_line,
            lines=text.count(b"\n"),
            cols=last.page.cols,
            skipped_rows=skipped,
            rows=len(cut),
            open_end=not text.endswith(b"\n"),
        )
        content = RawContent(b"".join(page.record for page in pages), text)
        sealed, done = sealed.with_segment(Segment(info, content)), done + len(cut)
    return sealed, done


def _cuts(paged: PagedRows, rows: range, length: int) -> Iterator[range]:
    start = rows.start
    while (left := rows.stop - start) >= length:
        limit = rows.stop if left < 2 * length else start + length
        page_end = paged.starts[bisect_right(paged.starts, limit) - 1]
        wanted = page_end if page_end > start else limit
        too_long = start + MAX_LINE_CELLS // paged[wanted - 1].page.cols + 1
        ends = chain(range(wanted, start, -1), range(wanted + 1, min(too_long, rows.stop) + 1))
        stop = next((end for end in ends if ends_line(paged[end - 1])), None)
        if stop is None:
            # It is cut between two pages, since the library can drop the first of them.
            stop = next((end for end in paged.starts if end >= too_long), rows.stop + 1)
            if stop > rows.stop:
                return
        yield range(start, stop)
        start = stop


def _trimmed_end(paged: PagedRows, rows: range) -> bytes:
    """What the library leaves off the end of these rows' text."""
    for blank_rows, y in enumerate(reversed(rows)):
        row = paged[y]
        text = row.runs()[0]
        if text.strip(EMPTY + SPACER):
            if row.wraps and not blank_rows:
                return b" " * (row.page.cols - len(text.rstrip(EMPTY + " ")))
            return b"\n" * (blank_rows + (not row.wraps))
    return b"\n" * len(rows)
