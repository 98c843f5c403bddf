"""`Screen`: one terminal's screen, history and modes. It ties this package's parts together."""

import contextlib
import mmap
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple, Self

from moorage.screen import colors, keys, modes
from moorage.screen.colors import Theme
from moorage.screen.effects import Effect, Reply
from moorage.screen.filter.interpreter import Interpreter
from moorage.screen.ghostty import encoding_workarounds, records, resize_workarounds
from moorage.screen.ghostty.cells import FULL_CELL_BYTES, Row
from moorage.screen.ghostty.lead_in import MAX_LEAD_IN_ROWS, lead_in_length
from moorage.screen.ghostty.state import ModelState, read_state
from moorage.screen.ghostty.terminal import DEFAULT_CELL_PIXELS, GhosttyError, GhosttyTerminal
from moorage.screen.history import reading, windows
from moorage.screen.history.segments import HistoryLimits, SealedHistory
from moorage.screen.history.tail import Tail
from moorage.screen.saved import (
    ExtraState,
    SavedScreen,
    ScreenLoadError,
    ScreenSaveError,
    pack,
    unpack,
)
from moorage.screen.snapshot.paint import paint_rows
from moorage.screen.snapshot.preview import PreviewRun, preview_row
from moorage.screen.snapshot.writer import write_snapshot

# The most columns or rows that a screen can have.
MAX_SIDE = 0xFFFF
# The row that `Screen.retire` prints between the old program's output and the new one's.
DIVIDER = "── woken ──"
# Output up to this size is parsed in one go.
_SHORT_OUTPUT_BYTES = 4096
# With less memory than this to be had, a failure of the library is put down to that.
_PROBE_BYTES = 8 << 20


class ViewSnapshot(NamedTuple):
    content: bytes
    window: windows.Window


class Screen:
    """Use it from one thread at a time. Most of its work is in calls that release the GIL.

    After a `MemoryError` from a method that changes it, it may be wrong, and must be rebuilt.
    """

    def __init__(
        self,
        cols: int,
        rows: int,
        *,
        history: int | HistoryLimits,
        theme: Theme,
        sealed: SealedHistory | None = None,
    ) -> None:
        """`sealed` is older history to start with."""
        _check_size(cols, rows)
        self._tail = Tail(_checked_limits(history), sealed or SealedHistory())
        self._attach(GhosttyTerminal.new(cols, rows), ExtraState(), theme, 0)
        self._tail.limit()

    @classmethod
    def load(cls, saved: SavedScreen, *, history: int | HistoryLimits, theme: Theme) -> Self:
        extra, encoded = unpack(saved)
        screen = cls.__new__(cls)
        screen._tail = Tail(_checked_limits(history), saved.sealed)
        try:
            overlap = extra.overlap if saved.history else 0
            screen._attach(GhosttyTerminal.decode(encoded), extra, theme, overlap)
            if saved.history:
                screen._apply_limits()
        except GhosttyError as error:
            raise ScreenLoadError(str(error)) from error
        return screen

    def _attach(
        self, terminal: GhosttyTerminal, extra: ExtraState, theme: Theme, overlap: int
    ) -> None:
        self._terminal = terminal
        self._extra = extra
        self._size = terminal.size
        self._interpreter = Interpreter(
            terminal, self._tail, extra.sequence_filter, extra.reports, extra.changed_colors, theme
        )
        terminal.set_cell_pixels(extra.cell_pixels)
        self._tail.attach(terminal, overlap)

    def save(self) -> SavedScreen:
        self.seal()
        self._tail.limit()  # A lowered limit would be saved too, and cut the copy short.
        try:
            encoded, tail_rows = self._encode_tail()
        except GhosttyError as error:
            raise ScreenSaveError(str(error)) from error
        data, history_rows = encoded.prefix(tail_rows)
        head = min(len(data), len(encoded.prefix(MAX_LEAD_IN_ROWS)[0]))
        self._extra.overlap = history_rows - tail_rows
        return pack(self._extra, data[:head], data[head:], self.sealed)

    def close(self) -> None:
        self._terminal.close()

    def feed(self, data: bytes) -> list[Effect]:
        """Parse a program's output, which may be split anywhere. Returns its effects in order."""
        if len(data) <= _SHORT_OUTPUT_BYTES:
            return self._feed(data)
        return [effect for chunk in self._tail.chunks(data) for effect in self._feed(chunk)]

    def _feed(self, data: bytes) -> list[Effect]:
        effects, terminal = self._interpreter.run(data), self._terminal
        if terminal.has_failed:
            require_memory(_PROBE_BYTES)
        if self._tail.may_be_due():
            self._shorten_tail()
        return effects

    def _shorten_tail(self) -> None:
        with contextlib.suppress(GhosttyError):
            if not self._tail.is_due(rows := self.tail_rows):
                return
            if not self._tail.holds_whole_history:
                self.seal()
            elif self._tail.trim(rows) and self.alternate:
                self._replace_with_copy()

    def seal(self) -> None:
        """Seal most of the tail. Do this before giving out the numbers of lines, so they last."""
        with contextlib.suppress(GhosttyError):  # The rows stay in the tail, for another try.
            if self._tail.can_seal(self.tail_rows):
                self._tail.seal(*self._encode_tail())
                if self.alternate:  # The library drops no pages of a screen that is not active.
                    self._replace_with_copy()

    def _apply_limits(self) -> None:
        """The tail may have any length now, so it is sealed before the library can drop any."""
        self.seal()
        self._tail.drop_overlap()
        self._tail.limit()
        self._tail.sealed = self.sealed.within(self._tail.limits)

    def resize(self, cols: int, rows: int, cell: tuple[int, int] = DEFAULT_CELL_PIXELS) -> bool:
        """Returns True if a view that resizes itself will match. If not, it needs a new snapshot.

        `cell` is a cell's size in pixels, for programs that ask.
        """
        _check_size(cols, rows)
        self._extra.cell_pixels = cell
        self._terminal.set_cell_pixels(cell)
        if cols != self._size[0]:
            return self._change_width(cols, rows)
        if rows != self._size[1]:
            self._tail.limit()
            self._change_size(cols, rows)
        return True

    def _change_width(self, cols: int, rows: int) -> bool:
        terminal, before = self._terminal, self._state(MAX_LEAD_IN_ROWS + 1)
        view_has_lead_in = lead_in_length(before) <= min(MAX_LEAD_IN_ROWS, self._tail.limits.lines)
        # Reading the state replaces a terminal that cannot be encoded, which views cannot do.
        view_can_follow = view_has_lead_in and terminal is self._terminal
        if before.on_alternate and cols < before.cols:
            resize_workarounds.remove_halved_characters(self._terminal, before, cols)
        # `resize_workarounds.fresh_copy` explains why each of these two copies is needed.
        self._replace_with_copy()
        overlap = self._tail.change_width(self._encode(None), cols)
        self._tail.attach(self._terminal, 0)  # So that no limit cuts the rewrapped tail short.
        self._change_size(cols, rows)
        self._tail.attach(self._terminal, overlap)
        if before.on_alternate and cols > before.cols and self._encode(0).recount_clusters():
            self._replace_with_copy()
        self._apply_limits()
        return view_can_follow

    def _replace_with_copy(self) -> None:
        """The copy lacks the pages that hold nothing but overlap."""
        encoded, tail_rows = self._encode_tail()
        with contextlib.suppress(GhosttyError):  # A resize must go ahead even without a copy.
            terminal, history_rows = resize_workarounds.fresh_copy(encoded, tail_rows)
            self._replace(terminal, self._extra, history_rows - tail_rows)

    def _change_size(self, cols: int, rows: int) -> None:
        resize_workarounds.resize_and_rewrap(self._terminal, cols, rows)
        self._size, self._interpreter.rows = (cols, rows), rows

    def set_theme(self, theme: Theme) -> list[Effect]:
        """Returns a report of the change, if the program has asked for such reports."""
        changed, self._interpreter.theme = theme != self._interpreter.theme, theme
        report = changed and self._terminal.mode(modes.COLOR_SCHEME_REPORTING)
        return [Reply(colors.scheme_report(theme))] if report else []

    def set_history(self, history: int | HistoryLimits) -> None:
        self._tail.limits = _checked_limits(history)
        self._apply_limits()

    def compress(self) -> None:
        """Seal most of the tail, and compress the rest in memory."""
        self.seal()
        self._tail.drop_overlap()
        self._terminal.compress()

    def retire(self) -> None:
        """Prepare for a new program: keep the text, add a divider, and reset everything else."""
        state = self._state(None)
        shown = _without_blank_end(state.primary.rows)
        if state.on_alternate:
            shown += _without_blank_end(state.active.rows)
        has_text = shown or self.sealed.segments
        output = f"{paint_rows(shown)}\r\n\x1b[0;2m{DIVIDER}\x1b[m\r\n" if has_text else ""
        self._start_over(output.encode(), ExtraState(cell_pixels=self._extra.cell_pixels), 0)

    @property
    def size(self) -> tuple[int, int]:
        return self._size

    @property
    def cursor(self) -> tuple[int, int]:
        """The cursor's column and row, from 0."""
        return self._terminal.cursor

    @property
    def title(self) -> str:
        return self._extra.reports.title

    @property
    def alternate(self) -> bool:
        return self._terminal.alternate

    @property
    def bracketed_paste(self) -> bool:
        return self._terminal.mode(modes.BRACKETED_PASTE)

    @property
    def focus_reporting(self) -> bool:
        return self._terminal.mode(modes.FOCUS_REPORTING)

    @property
    def sealed(self) -> SealedHistory:
        return self._tail.sealed

    @property
    def tail_rows(self) -> int:
        """The length of the primary screen's unsealed history, whichever screen is active."""
        terminal = self._terminal
        held = self._encode(0).primary_history_rows if self.alternate else terminal.history_rows
        self._tail.held_rows = held
        return max(0, held - self._tail.overlap)

    @property
    def history_rows(self) -> int:
        """The length of all history. Sealed rows are counted at the width that they have."""
        return self.sealed.rows + self.tail_rows

    @property
    def cell_bytes(self) -> int:
        """About how much memory the screen and the tail take uncompressed. Any thread may ask."""
        cols, rows = self._size
        return (self._tail.held_rows + rows) * cols * FULL_CELL_BYTES

    def history_mark(self) -> int:
        """A number that changes whenever history has grown."""
        return self._terminal.history_serial

    def text(self, *, history: bool = False, tail: int | None = None, unwrap: bool = False) -> str:
        """The screen as plain text, without trailing blanks.

        `history` includes history. `tail` takes only the last so many lines, from history too if
        needed. `unwrap` joins wrapped rows. While the alternate screen is active, the whole primary
        screen counts as its history.
        """
        rows = self._size[1]
        if tail is None and history:
            return "".join(self.text_in_pieces(unwrap=unwrap))
        text = self._terminal.text(0, rows - 1, unwrap=unwrap)
        if tail is None:
            return text
        if tail <= 0:
            return ""
        # With `unwrap`, the screen's first line may have begun in history, so it does not count.
        if not text or text.count("\n") + 1 < tail + unwrap:
            live = self._live_text(unwrap, tail + rows)
            if live.count("\n") < tail:  # Some rows were blank or wrapped, or the tail is short.
                live = self._live_text(unwrap)
            text = reading.with_older_lines(self.sealed, live, tail, unwrap=unwrap)
        return "\n".join(text.split("\n")[-tail:])

    def text_in_pieces(self, *, unwrap: bool) -> Iterator[str]:
        """All history and the screen. The screen may change or be closed while this is read."""
        return reading.all_text(self.sealed, self._live_text(unwrap), unwrap=unwrap)

    def unsealed_text(self) -> str:
        """The tail and the screen, with wrapped rows joined, and any blank rows at the end.

        Its first line has the number `sealed.next_line`.
        """
        last = self._size[1] - 1
        blank_rows = last - self._terminal.text(0, last, unwrap=False).count("\n")
        return self._live_text(unwrap=True) + "\n" * blank_rows

    def snapshot(self, history: int | None = 0) -> bytes:
        """Output that puts a fresh terminal of the same size into this one's state.

        It has `history` rows of history, or all if that is None. If the program's output stopped
        inside an escape sequence, so does the snapshot, and later output can follow it directly.
        """
        if history is None:
            return b"".join(self.snapshot_in_pieces())
        return self.view_snapshot(history).content

    def snapshot_in_pieces(self) -> Iterator[bytes]:
        """A snapshot with all history. The screen may change or be closed while this is read."""
        state = self._state(None)
        return self._write(state, windows.every_row(self.sealed, state.primary.rows))

    def view_snapshot(self, history: int, *, around: int | None = None) -> ViewSnapshot:
        """A snapshot with the last `history` rows, or as many on each side of a segment's start."""
        if history or around is not None:
            self.seal()
        state = self._state(history + MAX_LEAD_IN_ROWS if around is None else None)
        if around is None:
            window = windows.newest(self.sealed, state.primary.rows, state.rows, history)
        else:
            window = windows.around(self.sealed, state.primary.rows, state.rows, around, history)
        return ViewSnapshot(b"".join(self._write(state, window.rows)), window)

    def _write(self, state: ModelState, rows: Iterable[Row]) -> Iterator[bytes]:
        settled = write_snapshot(state, rows, self.title, dict(self._extra.changed_colors))
        unfinished = state.unfinished + self._extra.sequence_filter.withheld()
        return chain(map(str.encode, settled), [unfinished])

    def preview(self) -> list[list[PreviewRun]]:
        """Each row of the active screen as styled text."""
        changed, theme = self._extra.changed_colors, self._interpreter.theme
        foreground = changed.get(colors.FOREGROUND, theme.foreground)
        background = changed.get(colors.BACKGROUND, theme.background)
        rows = self._state(0).active.rows[-self._size[1] :]
        return [preview_row(row, changed, foreground, background) for row in rows]

    def encode_key(self, name: str) -> bytes:
        terminal = self._terminal
        return keys.encode_key(
            name,
            application_cursor=terminal.mode(modes.APPLICATION_CURSOR_KEYS),
            kitty_flags=terminal.keyboard_flags,
        )

    def encode_paste(self, text: bytes) -> bytes:
        return keys.encode_paste(text, bracketed=self.bracketed_paste)

    def _encode(self, history: int | None) -> records.EncodedTerminal:
        """Encode the terminal. One that the library cannot encode is replaced by a redraw."""
        encoding_workarounds.shorten_unfinished(
            self._terminal, self._extra.sequence_filter.unfinished_start
        )
        try:
            return records.encode(self._terminal, history)
        except GhosttyError:
            overlap = self._tail.overlap
            self._start_over(encoding_workarounds.redraw(self._terminal), self._extra, overlap)
            return records.encode(self._terminal, history)

    def _encode_tail(self, limit: int = sys.maxsize) -> tuple[records.EncodedTerminal, int]:
        """An encoding that has the tail, or its last `limit` rows, and how many rows that is."""
        terminal = self._terminal
        encoded = self._encode(min(limit, self.tail_rows))
        if terminal is not self._terminal:  # The redrawn one may have more history.
            encoded = self._encode(None)
        return encoded, min(limit, max(0, encoded.primary_history_rows - self._tail.overlap))

    def _start_over(self, output: bytes, extra: ExtraState, overlap: int) -> None:
        """Replace the terminal with a new one that has parsed `output`."""
        terminal = GhosttyTerminal.new(*self._size)
        terminal.write(output)
        if terminal.has_failed:
            require_memory(_PROBE_BYTES)
        extra.sequence_filter.may_have_margins = True  # The filter has not seen `output`.
        self._replace(terminal, extra, overlap)

    def _replace(self, terminal: GhosttyTerminal, extra: ExtraState, overlap: int) -> None:
        self._tail.limit()
        self._terminal.close()
        self._attach(terminal, extra, self._interpreter.theme, overlap)
        self._tail.limit()

    def _state(self, history: int | None) -> ModelState:
        """The state with at least `history` rows of the tail, or all of it, and no overlap."""
        encoded = self._encode_tail()[0] if history is None else self._encode(history)
        state = read_state(encoded)
        tail_rows = max(0, encoded.primary_history_rows - self._tail.overlap)
        del state.primary.rows[: -(tail_rows + state.rows)]
        return state

    def _live_text(self, unwrap: bool, limit: int = sys.maxsize) -> str:
        """The text of the screens, and of up to `limit` rows of the tail."""
        last = self._size[1] - 1
        self._tail.limit()
        encoded, tail_rows = self._encode_tail(limit)
        # Read from a copy, since reading history in place would undo its compression.
        with contextlib.closing(GhosttyTerminal.decode(encoded.prefix(tail_rows)[0])) as copy:
            copy.write(encoding_workarounds.SHOW_PRIMARY)
            primary = copy.text(-tail_rows, last, unwrap=unwrap)
        alternate = self._terminal.text(0, last, unwrap=unwrap) if self.alternate else ""
        return "\n".join(filter(None, (primary, alternate)))


def require_memory(size: int) -> None:
    """Raise `MemoryError` unless the process could allocate this much more."""
    try:
        mmap.mmap(-1, size).close()
    except OSError as error:
        raise MemoryError(error.strerror) from error


def _check_size(cols: int, rows: int) -> None:
    if not (1 <= cols <= MAX_SIDE and 1 <= rows <= MAX_SIDE):
        raise ValueError(f"a screen cannot be {cols}x{rows}; each side is 1 to {MAX_SIDE}")


def _checked_limits(history: int | HistoryLimits) -> HistoryLimits:
    limits = HistoryLimits(history) if isinstance(history, int) else history
    if limits.lines < 0:
        raise ValueError(f"history cannot be {limits.lines} lines; use 0 or more")
    return limits


def _without_blank_end(rows: list[Row]) -> list[Row]:
    end = len(rows)
    while end and not rows[end - 1].data:
        end -= 1
    return rows[:end]
