"""`LiveTerminal`: the library's terminal with the tail of its history, and all that replaces it.

The terminal is replaced by a copy or a redraw to get around the library's faults, so a caller
must not keep a reference to it.
"""

import contextlib
import mmap
import sys

from moorage.screen.colors import Theme
from moorage.screen.effects import Effect
from moorage.screen.filter.interpreter import Interpreter
from moorage.screen.ghostty import encoding_workarounds, records, resize_workarounds
from moorage.screen.ghostty.lead_in import MAX_LEAD_IN_ROWS, lead_in_length
from moorage.screen.ghostty.state import ModelState, read_state
from moorage.screen.ghostty.terminal import GhosttyError, GhosttyTerminal
from moorage.screen.history.tail import Tail
from moorage.screen.saved import ExtraState

# With less memory than this to be had, a failure of the library is put down to that.
_PROBE_BYTES = 8 << 20


def require_memory(size: int) -> None:
    """Raise `MemoryError` unless the process could allocate this much more."""
    try:
        mmap.mmap(-1, size).close()
    except OSError as error:
        raise MemoryError(error.strerror) from error


class LiveTerminal:
    def __init__(
        self, terminal: GhosttyTerminal, tail: Tail, extra: ExtraState, theme: Theme, overlap: int
    ) -> None:
        self.tail = tail
        self._attach(terminal, extra, theme, overlap)

    def _attach(
        self, terminal: GhosttyTerminal, extra: ExtraState, theme: Theme, overlap: int
    ) -> None:
        self.terminal = terminal
        self.extra = extra
        self.size = terminal.size
        self.interpreter = Interpreter(
            terminal, self.tail, extra.sequence_filter, extra.reports, extra.changed_colors, theme
        )
        terminal.set_cell_pixels(extra.cell_pixels)
        self.tail.attach(terminal, overlap)

    def feed(self, data: bytes) -> list[Effect]:
        effects, terminal = self.interpreter.run(data), self.terminal
        if terminal.has_failed:
            require_memory(_PROBE_BYTES)
        if self.tail.may_be_due():
            self._shorten_tail()
        return effects

    def _shorten_tail(self) -> None:
        with contextlib.suppress(GhosttyError):
            if not self.tail.is_due(rows := self.tail_rows):
                return
            if not self.tail.holds_whole_history:
                self.seal()
            elif self.tail.trim(rows) and self.terminal.alternate:
                self._replace_with_copy()

    def seal(self) -> None:
        with contextlib.suppress(GhosttyError):  # The rows stay in the tail, for another try.
            while self.tail.can_seal(self.tail_rows) and self.tail.seal(*self.encode_tail()):
                # The library drops no pages of a screen that is not active.
                if self.terminal.alternate:
                    self._replace_with_copy()

    def resize(self, cols: int, rows: int, cell: tuple[int, int]) -> bool:
        """Returns True if a view that resizes itself will match."""
        self.extra.cell_pixels = cell
        self.terminal.set_cell_pixels(cell)
        if cols != self.size[0]:
            return self._change_width(cols, rows)
        if rows != self.size[1]:
            self.tail.limit()
            self._change_size(cols, rows)
        return True

    def _change_width(self, cols: int, rows: int) -> bool:
        terminal, before = self.terminal, self.state(MAX_LEAD_IN_ROWS + 1)
        view_has_lead_in = lead_in_length(before) <= min(MAX_LEAD_IN_ROWS, self.tail.limits.lines)
        # Reading the state replaces a terminal that cannot be encoded, which views cannot do.
        view_can_follow = view_has_lead_in and terminal is self.terminal
        if before.on_alternate and cols < before.cols:
            resize_workarounds.remove_halved_characters(self.terminal, before, cols)
        # `resize_workarounds.fresh_copy` explains why each of these two copies is needed.
        self._replace_with_copy()
        overlap = self.tail.change_width(self.encode(None), cols)
        self.tail.attach(self.terminal, 0)  # So that no limit cuts the rewrapped tail short.
        self._change_size(cols, rows)
        self.tail.attach(self.terminal, overlap)
        if before.on_alternate and cols > before.cols and self.encode(0).recount_clusters():
            self._replace_with_copy()
        self.apply_limits()
        return view_can_follow

    def _change_size(self, cols: int, rows: int) -> None:
        resize_workarounds.resize_and_rewrap(self.terminal, cols, rows)
        self.size, self.interpreter.rows = (cols, rows), rows

    def apply_limits(self) -> None:
        """The tail may have any length now, so it is sealed before the library can drop any."""
        self.seal()
        self.tail.drop_overlap()
        self.tail.limit()
        self.tail.sealed = self.tail.sealed.within(self.tail.limits)

    @property
    def tail_rows(self) -> int:
        """The length of the primary screen's unsealed history, whichever screen is active."""
        terminal = self.terminal
        held = self.encode(0).primary_history_rows if terminal.alternate else terminal.history_rows
        self.tail.held_rows = held
        return max(0, held - self.tail.overlap)

    def encode(self, history: int | None) -> records.EncodedTerminal:
        """Encode the terminal. One that the library cannot encode is replaced by a redraw."""
        encoding_workarounds.shorten_unfinished(
            self.terminal, self.extra.sequence_filter.unfinished_start
        )
        try:
            return records.encode(self.terminal, history)
        except GhosttyError:
            overlap = self.tail.overlap
            self.start_over(encoding_workarounds.redraw(self.terminal), self.extra, overlap)
            return records.encode(self.terminal, history)

    def encode_tail(self, limit: int = sys.maxsize) -> tuple[records.EncodedTerminal, int]:
        """An encoding that has the tail, or its last `limit` rows, and how many rows that is."""
        terminal = self.terminal
        encoded = self.encode(min(limit, self.tail_rows))
        if terminal is not self.terminal:  # The redrawn one may have more history.
            encoded = self.encode(None)
        return encoded, min(limit, max(0, encoded.primary_history_rows - self.tail.overlap))

    def state(self, history: int | None) -> ModelState:
        """The state with at least `history` rows of the tail, or all of it, and no overlap."""
        encoded = self.encode_tail()[0] if history is None else self.encode(history)
        state = read_state(encoded)
        tail_rows = max(0, encoded.primary_history_rows - self.tail.overlap)
        del state.primary.rows[: -(tail_rows + state.rows)]
        return state

    def text(self, unwrap: bool, limit: int = sys.maxsize) -> str:
        """The text of the screens, and of up to `limit` rows of the tail."""
        last = self.size[1] - 1
        self.tail.limit()
        encoded, tail_rows = self.encode_tail(limit)
        # Read from a copy, since reading history in place would undo its compression.
        with contextlib.closing(GhosttyTerminal.decode(encoded.prefix(tail_rows)[0])) as copy:
            copy.write(encoding_workarounds.SHOW_PRIMARY)
            primary = copy.text(-tail_rows, last, unwrap=unwrap)
        alternate = self.terminal.text(0, last, unwrap=unwrap) if self.terminal.alternate else ""
        return "\n".join(filter(None, (primary, alternate)))

    def _replace_with_copy(self) -> None:
        """The copy lacks the pages that hold nothing but overlap."""
        encoded, tail_rows = self.encode_tail()
        with contextlib.suppress(GhosttyError):  # A resize must go ahead even without a copy.
            terminal, history_rows = resize_workarounds.fresh_copy(encoded, tail_rows)
            self._replace(terminal, self.extra, history_rows - tail_rows)

    def start_over(self, output: bytes, extra: ExtraState, overlap: int) -> None:
        """Replace the terminal with a new one that has parsed `output`."""
        terminal = GhosttyTerminal.new(*self.size)
        terminal.write(output)
        if terminal.has_failed:
            require_memory(_PROBE_BYTES)
        extra.sequence_filter.may_have_margins = True  # The filter has not seen `output`.
        self._replace(terminal, extra, overlap)

    def _replace(self, terminal: GhosttyTerminal, extra: ExtraState, overlap: int) -> None:
        self.tail.limit()
        self.terminal.close()
        self._attach(terminal, extra, self.interpreter.theme, overlap)
        self.tail.limit()
