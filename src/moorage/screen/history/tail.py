"""`Tail`: keeps the history that the library holds short, by sealing its oldest rows.

The library can drop only whole pages, and a flood is faster if it has some to reuse. So its history
may start with rows that are sealed already. They are the "overlap", and every reader skips them.

Sealing costs more than parsing. So a history that the library can hold whole is sealed only when
asked, as before a save, and the rows that pass its limit until then are just discarded.
"""

from collections.abc import Iterator

from moorage.screen.ghostty import page_sets
from moorage.screen.ghostty.lead_in import MAX_LEAD_IN_ROWS
from moorage.screen.ghostty.page_reuse import PageReuse, drop_sealed_pages, page_rows
from moorage.screen.ghostty.records import EncodedTerminal
from moorage.screen.ghostty.terminal import GhosttyTerminal
from moorage.screen.history import sealing
from moorage.screen.history.segments import HistoryLimits, SealedHistory

# A segment has about this many rows, or fewer if they are wide or little history is kept.
SEGMENT_ROWS = 2400
_SEGMENT_CELLS = 300_000
_MIN_SEGMENTS_IN_HISTORY = 10
_MIN_SEGMENT_ROWS = 300
# When asked to seal, fewer rows make a segment, since every save and load handles the whole tail.
_FEWEST_ROWS_WHEN_ASKED = 800
# The library can hold a history of this many cells whole.
_WHOLE_HISTORY_CELLS = 2_500_000
# The newest rows stay in the tail, since they affect how the screen is rewrapped.
_KEPT_ROWS = MAX_LEAD_IN_ROWS + 1
# A read of this much plain text is taken as a flood.
_FLOOD_BYTES = 2048


def _count(data: bytes, byte: bytes) -> int:
    """Several times faster than `bytes.count`."""
    return len(data) - len(data.replace(byte, b""))


class Tail:
    def __init__(self, limits: HistoryLimits, sealed: SealedHistory) -> None:
        self.limits = limits
        self.sealed = sealed
        # The length of the library's history, overlap included, when it was last seen.
        self.held_rows = 0
        # Set when a program enters the alternate screen, which hides how the tail has just grown.
        self.newly_hidden = False

    def attach(self, terminal: GhosttyTerminal, overlap: int) -> None:
        """Lifts the library's limits. `limit` sets them again, once the tail is short."""
        self._terminal = terminal
        self._reuse = PageReuse(terminal)
        self._overlap = overlap
        self._cols = terminal.size[0]
        self._flooding = self._may_start_reuse = False
        # The tail was this long when it was last looked at and could not or need not be sealed.
        self._checked_rows = 0
        terminal.limit_history_rows(None)
        terminal.limit_history_bytes(None)

    def limit(self) -> None:
        """Stop reusing pages, and set the usual limit on the library's memory."""
        self._overlap = self.overlap
        self._reuse.stop()

    @property
    def overlap(self) -> int:
        return self._reuse.sealed_rows if self._reuse.active else self._overlap

    @property
    def segment_rows(self) -> int:
        share = max(_MIN_SEGMENT_ROWS, self.limits.lines // _MIN_SEGMENTS_IN_HISTORY)
        return min(SEGMENT_ROWS, _SEGMENT_CELLS // self._cols + 1, share)

    @property
    def holds_whole_history(self) -> bool:
        return self.limits.lines * self._cols <= _WHOLE_HISTORY_CELLS

    def chunks(self, output: bytes) -> Iterator[bytes]:
        """Split long output, so that there is a chance to seal before the tail has grown much."""
        rows = _count(output, b"\n") + len(output) // self._cols
        size = len(output) // (rows // (2 * SEGMENT_ROWS) + 1) + 1
        return (output[start : start + size] for start in range(0, len(output), size))

    def before_output(self, output: bytes, *, plain: bool) -> None:
        """`plain` output has no sequence that scrolls, or that moves the cursor to the right."""
        self._flooding = plain and len(output) >= _FLOOD_BYTES
        reuse = self._reuse
        if not (reuse.active or (self._flooding and self._may_start_reuse)):
            return
        new_rows = len(output) // self._cols + 1
        new_rows += sum(_count(output, control) for control in (b"\n", b"\t", b"\v", b"\f"))
        safe = plain and reuse.is_safe(self.overlap, new_rows)
        if reuse.active and not safe:
            self.limit()
        elif not reuse.active and safe and not self._terminal.alternate:
            self._may_start_reuse = False  # Starting takes long, so once for each seal is enough.
            reuse.start(self._overlap)

    def clear(self) -> None:
        """Call this when the library has erased its history."""
        self.sealed = self.sealed.cleared()
        self._overlap = self._checked_rows = self.held_rows = 0

    def may_be_due(self) -> bool:
        """A check that is quick enough to follow every read."""
        if self.newly_hidden:
            self.newly_hidden = False
            return True
        if not (held := self._terminal.history_rows):  # The alternate screen has none.
            return False
        self.held_rows = held
        return self.is_due(held - self.overlap)

    def is_due(self, rows: int) -> bool:
        """Whether a tail of this length has grown enough to be sealed or trimmed."""
        return rows - max(_KEPT_ROWS, self._checked_rows) >= self.segment_rows

    def can_seal(self, rows: int) -> bool:
        return rows - _KEPT_ROWS >= min(self.segment_rows, _FEWEST_ROWS_WHEN_ASKED)

    def trim(self, rows: int) -> bool:
        """Drop what is past the limit, without sealing. Returns True if the tail lost rows."""
        kept = min(rows, max(self.limits.lines, _KEPT_ROWS))
        self._checked_rows = kept
        if kept == rows:
            self.sealed = self.sealed.within(self.limits, rows)
            return False
        self.sealed = self.sealed.cleared()  # Nobody has counted the lines that go.
        self._add_overlap(rows - kept)
        return True

    def seal(self, encoded: EncodedTerminal, rows: int) -> bool:
        """`encoded` has the tail, which is `rows` long. Returns False if no row could be sealed."""
        pages, history_rows = encoded.primary_pages()
        paged, terminal = sealing.PagedRows(pages), self._terminal

        def text_of(cut: range) -> bytes:
            if not terminal.alternate:
                return terminal.utf8(cut[0] - history_rows, cut[-1] - history_rows, unwrap=True)
            held, skipped = paged.holding(cut)
            with page_sets.as_history(held, self._cols) as copy:
                first = skipped - copy.history_rows
                return copy.utf8(first, first + len(cut) - 1, unwrap=True)

        sealable = range(history_rows - rows, history_rows - _KEPT_ROWS)
        length = min(self.segment_rows, max(len(sealable), 1))
        sealed, count = sealing.seal(self.sealed, paged, sealable, length, text_of)
        self.sealed = sealed.within(self.limits, rows - count)
        self._checked_rows = 0 if count else rows
        self._add_overlap(count)
        return count > 0

    def _add_overlap(self, rows: int) -> None:
        self._overlap = self.overlap + rows
        self._reuse.move_boundary(self._overlap)
        self._may_start_reuse = True
        if not self._reuse.active:
            reusable = 3 * SEGMENT_ROWS + 2 * page_rows(self._cols)
            self.drop_overlap(keep=reusable if self._flooding else 0)

    def drop_overlap(self, keep: int = 0) -> None:
        """Free most of the overlap's memory, if the primary screen is active."""
        if self.overlap > keep and not self._terminal.alternate:
            self.limit()
            self._overlap = keep + drop_sealed_pages(self._terminal, self._overlap - keep)
            self.held_rows = self._terminal.history_rows

    def change_width(self, encoded: EncodedTerminal, cols: int) -> int:
        """Note a new width. Returns the overlap's length at it. `encoded` has all history."""
        self.sealed = self.sealed.with_width(cols)
        if not (overlap := self.overlap):
            return 0
        pages, _ = sealing.PagedRows(encoded.primary_pages()[0]).holding(range(overlap))
        with page_sets.as_history(pages, self._cols) as copy:
            return len(page_sets.rewrap(copy, range(overlap), [cols]))
