"""Reads a "page set": PAGE records from the library's encoding, one after another, oldest first.

Sealed history is stored in this form. Our own code reads its rows. Only rewrapping it, or taking
its text, needs the library, which is given a temporary terminal that has the pages as its history.
"""

import contextlib
from collections.abc import Iterator, Sequence
from functools import lru_cache

from moorage.screen.ghostty import records
from moorage.screen.ghostty.cells import Row, read_page
from moorage.screen.ghostty.resize_workarounds import resize_and_rewrap
from moorage.screen.ghostty.terminal import GhosttyError, GhosttyTerminal


def rows_of(pages: Sequence[records.PageRecord]) -> list[Row]:
    return [row for page in pages for row in read_page(page.payload)]


@contextlib.contextmanager
def as_history(pages: Sequence[records.PageRecord], cols: int) -> Iterator[GhosttyTerminal]:
    """A terminal of one blank row, with the pages above it."""
    encoded = [_blank_screen(cols), records.history_record(len(pages))]
    terminal = GhosttyTerminal.decode(b"".join([*encoded, *(p.record for p in reversed(pages))]))
    with contextlib.closing(terminal):
        if terminal.history_rows != sum(page.rows for page in pages):
            raise GhosttyError("libghostty-vt could not decode the pages")
        yield terminal


def rewrap(terminal: GhosttyTerminal, rows: range, widths: Sequence[int]) -> range:
    """Give the terminal each width in turn. Returns where these rows of its history then are."""
    if not widths:
        return rows
    # Tracking a row keeps it from being dropped as blank, so the first is tracked only if need be.
    with (
        contextlib.closing(terminal.track_row(rows.start or rows.stop)) as start,
        contextlib.closing(terminal.track_row(rows.stop)) as stop,
    ):
        for cols in widths:
            resize_and_rewrap(terminal, cols, 1)
        return range(start.row if rows.start else 0, stop.row + (stop.column > 0))


@lru_cache(maxsize=8)
def _blank_screen(cols: int) -> bytes:
    with contextlib.closing(GhosttyTerminal.new(cols, 1)) as terminal:
        return records.encode(terminal, 0).prefix(0)[0]
