"""`HistoryLimit`: keeps a terminal's history at the wanted length without slowing the parser.

libghostty-vt drops history a page at a time, when it passes a limit on rows or a limit on bytes. At
the row limit it frees the page and allocates a new one, and the page faults take longer than all
the parsing. At the byte limit it reuses the page. So once history is full, we lower the byte limit
to the size of that history, and the number of pages then stays the same.
"""

from moorage.screen.ghostty.cells import FULL_CELL_BYTES
from moorage.screen.ghostty.terminal import GhosttyTerminal

# The byte limit is at most this many times the size of the bare cells, plus SPARE_BYTES. Only a
# flood of long links or clusters comes near that. The oldest rows are then dropped early.
MAX_OVERHEAD_FACTOR = 8
SPARE_BYTES = 32 << 20

# About how many cells one of the library's pages holds.
_PAGE_CELLS = 48_000
# History counts as full this many pages past the wanted length. The row limit is one page later.
_FULL_AFTER_PAGES = 2
# The byte limit is lowered in steps smaller than a page, so that one step drops at most one page.
_STEP_BYTES = 256 << 10
_CHECK_EVERY_BYTES = 64 << 10


class HistoryLimit:
    def __init__(self, terminal: GhosttyTerminal, lines: int, cols: int) -> None:
        self._terminal = terminal
        self._output_since_check = 0
        # How many more bytes of output may pass before the lowered limit is worked out again.
        self._output_until_refit = 0
        self.keep(lines, cols)

    def keep(self, lines: int, *widths: int) -> None:
        """Keep at least `lines` rows while the terminal has any of these widths."""
        self.lines = lines
        self._page_rows = _PAGE_CELLS // min(widths) + 1
        self._terminal.limit_history_rows(lines + (_FULL_AFTER_PAGES + 1) * self._page_rows)
        cell_bytes = lines * (max(widths) + 1) * FULL_CELL_BYTES
        self._max_bytes = SPARE_BYTES + MAX_OVERHEAD_FACTOR * cell_bytes
        self._reset_byte_limit()

    def count(self, output_bytes: int) -> None:
        """Call this after each write to the terminal."""
        self._output_since_check += output_bytes
        if self._output_since_check >= _CHECK_EVERY_BYTES:
            self._check()

    def _check(self) -> None:
        terminal = self._terminal
        self._output_until_refit -= self._output_since_check
        self._output_since_check = 0
        # A lowered limit goes stale: reused pages may grow, and history that was cleared may fill
        # again with larger pages.
        if self._output_until_refit <= 0 or terminal.history_rows < self.lines:
            self._reset_byte_limit()
            full = self.lines + _FULL_AFTER_PAGES * self._page_rows
            # The library does not report the size of history. We find it by lowering the limit
            # until a page is dropped.
            for limit in range(self._max_bytes, 0, -_STEP_BYTES):
                if terminal.history_rows < full:
                    break
                terminal.limit_history_bytes(limit)
                self._output_until_refit = self._max_bytes // MAX_OVERHEAD_FACTOR

    def _reset_byte_limit(self) -> None:
        self._terminal.limit_history_bytes(self._max_bytes)
        self._output_until_refit = 0
