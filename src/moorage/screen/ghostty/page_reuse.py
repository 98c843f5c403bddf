"""`PageReuse`: lets a flood reuse the pages of history that has been sealed.

libghostty-vt drops history a page at a time, when it passes a limit on rows or a limit on bytes. At
the row limit it frees the page and allocates a new one, and the page faults take longer than all
the parsing. At the byte limit it reuses the page. So during a flood we lower the byte limit to the
size of the history, and the number of pages then stays the same.

The library does not know which rows are sealed. The limit is therefore lowered only while the
output is such that we can tell beforehand how far it scrolls.
"""

from moorage.screen.ghostty.cells import FULL_CELL_BYTES
from moorage.screen.ghostty.terminal import GhosttyTerminal, TrackedRow

# Apart from a flood, the limit is this plus a few screens. Only one read that is full of long links
# or of huge repeat counts comes near it. The oldest rows that are not sealed are then lost.
MAX_LIVE_BYTES = 64 << 20
_SPARE_SCREENS = 8
# One of the library's pages holds at most this many cells.
_PAGE_CELLS = 48_000
# The byte limit is lowered in steps smaller than a page, so that one step drops at most one page.
_STEP_BYTES = 256 << 10
# One page is dropped to find the limit, and another may be dropped before it is needed.
_SPARE_PAGES = 2


def page_rows(cols: int) -> int:
    """The most rows that a page of this width has."""
    return _PAGE_CELLS // cols + 1


def drop_sealed_pages(terminal: GhosttyTerminal, sealed: int) -> int:
    """Free the pages of the first `sealed` rows, except about one. Returns the rows left of those.

    The primary screen must be active.
    """
    before = terminal.history_rows
    terminal.limit_history_rows(before - sealed + page_rows(terminal.size[0]))
    terminal.limit_history_rows(None)
    return max(0, sealed - (before - terminal.history_rows))


class PageReuse:
    def __init__(self, terminal: GhosttyTerminal) -> None:
        self._terminal = terminal
        # The first row that is not sealed, while pages are being reused.
        self._boundary: TrackedRow | None = None

    @property
    def active(self) -> bool:
        return self._boundary is not None

    @property
    def sealed_rows(self) -> int:
        """How many sealed rows the terminal still holds. Ask only while `active`."""
        assert self._boundary is not None
        return self._boundary.row

    def is_safe(self, sealed: int, new_rows: int) -> bool:
        return sealed >= new_rows + _SPARE_PAGES * page_rows(self._terminal.size[0])

    def start(self, sealed: int) -> None:
        """The primary screen must be active."""
        terminal = self._terminal
        self._boundary = terminal.track_row(sealed)
        before = terminal.history_rows
        # The library does not report the size of history. We find it by lowering the limit until a
        # page is dropped.
        for limit in range(self._usual_limit(), 0, -_STEP_BYTES):
            terminal.limit_history_bytes(limit)
            if terminal.history_rows < before:
                break

    def move_boundary(self, sealed: int) -> None:
        if self._boundary is not None:
            old, self._boundary = self._boundary, self._terminal.track_row(sealed)
            old.close()

    def stop(self) -> None:
        if self._boundary is not None:
            self._boundary.close()
            self._boundary = None
        self._terminal.limit_history_bytes(self._usual_limit())

    def _usual_limit(self) -> int:
        cols, rows = self._terminal.size
        return MAX_LIVE_BYTES + _SPARE_SCREENS * cols * rows * FULL_CELL_BYTES
