"""How much history a terminal keeps, and keeping it cheaply.

libghostty-vt drops history a page at a time, by a limit on rows and a limit on bytes. At the first
it hands the page back to the system and asks for a new one, and the page faults take longer than
all the parsing. At the second it reuses the page. So once history is full, the limit on bytes is
lowered to what that history takes, and from then on the number of pages stays as it is.
"""

from moorage.screen.native import Native

# History may take this many times what its rows would as plain text, and the spare bytes besides.
# Only a storm of long links or clusters comes near; the oldest rows then go early.
MAX_BLOAT = 8
SPARE_BYTES = 32 << 20

_CELL_BYTES = 8
_PAGE_CELLS = 48_000
# Less than a full page takes, so that one step down drops no more than one.
_STEP_BYTES = 256 << 10
_REVIEW_EVERY_BYTES = 64 << 10


class History:
    def __init__(self, native: Native, lines: int, cols: int) -> None:
        self._native = native
        self._unreviewed = 0
        self._lease = 0  # How much more output the lowered limit holds for.
        self.keep(lines, cols)

    def keep(self, lines: int, *widths: int) -> None:
        """Keep at least `lines` rows while the terminal has any of these widths."""
        self.lines = lines
        self._page_rows = _PAGE_CELLS // min(widths) + 1
        self._native.limit_history_rows(lines + 3 * self._page_rows)
        self._ceiling = SPARE_BYTES + MAX_BLOAT * lines * (max(widths) + 1) * _CELL_BYTES
        self._lift()

    def count(self, output_bytes: int) -> None:
        """Call it after each piece of output."""
        self._unreviewed += output_bytes
        if self._unreviewed >= _REVIEW_EVERY_BYTES:
            self._review()

    def _review(self) -> None:
        native = self._native
        self._lease -= self._unreviewed
        self._unreviewed = 0
        # History that was cleared may fill again with heavier pages, and reused ones may grow.
        if self._lease <= 0 or native.history_rows < self.lines:
            self._lift()
            plenty = self.lines + 2 * self._page_rows
            # The library does not say what history takes, but drops a page on going below that.
            for limit in range(self._ceiling, 0, -_STEP_BYTES):
                if native.history_rows < plenty:
                    break
                native.limit_history_bytes(limit)
                self._lease = self._ceiling // MAX_BLOAT

    def _lift(self) -> None:
        self._native.limit_history_bytes(self._ceiling)
        self._lease = 0
