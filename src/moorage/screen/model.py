"""`Screen`: one terminal's screen, history and modes. It ties this package's parts together."""

import contextlib
from typing import Self

from moorage.screen import colors, keys, modes
from moorage.screen.colors import Theme
from moorage.screen.effects import Effect, Reply
from moorage.screen.filter.interpreter import Interpreter
from moorage.screen.ghostty import encoding_workarounds, records, resize_workarounds
from moorage.screen.ghostty.cells import Row
from moorage.screen.ghostty.history_limit import HistoryLimit
from moorage.screen.ghostty.lead_in import MAX_LEAD_IN_ROWS, lead_in_length
from moorage.screen.ghostty.state import ModelState, read_state
from moorage.screen.ghostty.terminal import DEFAULT_CELL_PIXELS, GhosttyError, GhosttyTerminal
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


class Screen:
    """Use it from one thread at a time. Most of its work is in calls that release the GIL."""

    def __init__(self, cols: int, rows: int, *, history: int, theme: Theme) -> None:
        _check_size(cols, rows)
        self._attach(GhosttyTerminal.new(cols, rows), ExtraState(), history, theme)

    @classmethod
    def load(cls, saved: SavedScreen, *, history: int, theme: Theme) -> Self:
        extra, encoded = unpack(saved)
        try:
            terminal = GhosttyTerminal.decode(encoded)
        except GhosttyError as error:
            raise ScreenLoadError(str(error)) from error
        screen = cls.__new__(cls)
        screen._attach(terminal, extra, history, theme)
        return screen

    def _attach(
        self, terminal: GhosttyTerminal, extra: ExtraState, history: int, theme: Theme
    ) -> None:
        self._terminal = terminal
        self._extra = extra
        self._size = terminal.size
        self._interpreter = Interpreter(
            terminal, extra.sequence_filter, extra.reports, extra.changed_colors, theme
        )
        terminal.set_cell_pixels(extra.cell_pixels)
        self._history = HistoryLimit(terminal, _checked_history(history), self._size[0])

    def save(self) -> SavedScreen:
        try:
            encoded = self._encode(None)
        except GhosttyError as error:
            raise ScreenSaveError(str(error)) from error
        data, head = bytes(encoded.data), encoded.bytes_with_history(MAX_LEAD_IN_ROWS)
        return pack(self._extra, data[:head], data[head:])

    def close(self) -> None:
        self._terminal.close()

    def feed(self, data: bytes) -> list[Effect]:
        """Parse a program's output, which may be split anywhere. Returns its effects in order."""
        effects = self._interpreter.run(data)
        self._history.count(len(data))
        return effects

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
            self._change_size(cols, rows)
        return True

    def _change_width(self, cols: int, rows: int) -> bool:
        terminal, before = self._terminal, self._state(MAX_LEAD_IN_ROWS + 1)
        view_has_lead_in = lead_in_length(before) <= min(MAX_LEAD_IN_ROWS, self._history.lines)
        # Reading the state replaces a terminal that cannot be encoded, which views cannot do.
        view_can_follow = view_has_lead_in and terminal is self._terminal
        if before.on_alternate and cols < before.cols:
            resize_workarounds.remove_halved_characters(self._terminal, before, cols)
        # `resize_workarounds.fresh_copy` explains why each of these two copies is needed.
        self._replace_with_copy()
        self._change_size(cols, rows)
        if before.on_alternate and cols > before.cols and self._encode(0).recount_clusters():
            self._replace_with_copy()
        return view_can_follow

    def _replace_with_copy(self) -> None:
        encoded = self._encode(None)
        with contextlib.suppress(GhosttyError):  # The resize must go ahead even without a copy.
            self._replace(resize_workarounds.fresh_copy(encoded), self._extra)

    def _change_size(self, cols: int, rows: int) -> None:
        self._history.keep(self._history.lines, min(cols, self._size[0]), max(cols, self._size[0]))
        resize_workarounds.resize_and_rewrap(self._terminal, cols, rows)
        self._size, self._interpreter.rows = (cols, rows), rows
        self.set_history(self._history.lines)

    def set_theme(self, theme: Theme) -> list[Effect]:
        """Returns a report of the change, if the program has asked for such reports."""
        changed, self._interpreter.theme = theme != self._interpreter.theme, theme
        report = changed and self._terminal.mode(modes.COLOR_SCHEME_REPORTING)
        return [Reply(colors.scheme_report(theme))] if report else []

    def set_history(self, lines: int) -> None:
        """Keep at least this many rows of history."""
        self._history.keep(_checked_history(lines), self._size[0])

    def compress(self) -> None:
        """Compress history in memory."""
        self._terminal.compress()

    def retire(self) -> None:
        """Prepare for a new program: keep the text, add a divider, and reset everything else."""
        state = self._state(None)
        shown = _without_blank_end(state.primary.rows)
        if state.on_alternate:
            shown += _without_blank_end(state.active.rows)
        output = f"{paint_rows(shown)}\r\n\x1b[0;2m{DIVIDER}\x1b[m\r\n" if shown else ""
        self._start_over(output.encode(), ExtraState(cell_pixels=self._extra.cell_pixels))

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
    def history_rows(self) -> int:
        """The length of the primary screen's history, whichever screen is active."""
        if self.alternate:
            return self._encode(0).primary_history_rows
        return self._terminal.history_rows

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
            return self._text_with_history(None, unwrap)
        text = self._terminal.text(0, rows - 1, unwrap=unwrap)
        if tail is None:
            return text
        if tail <= 0:
            return ""
        # With `unwrap`, the screen's first line may have begun in history, so it does not count.
        if not text or text.count("\n") + 1 < tail + unwrap:
            text = self._text_with_history(tail + rows, unwrap)
        return "\n".join(text.split("\n")[-tail:])

    def snapshot(self, history: int | None = 0) -> bytes:
        """Output that puts a fresh terminal of the same size into this one's state.

        It has `history` rows of history, or all if that is None. If the program's output stopped
        inside an escape sequence, so does the snapshot, and later output can follow it directly.
        """
        state = self._state(None if history is None else history + MAX_LEAD_IN_ROWS)
        settled = write_snapshot(state, history, self.title, self._extra.changed_colors)
        return settled + state.unfinished + self._extra.sequence_filter.withheld()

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
            self._start_over(encoding_workarounds.redraw(self._terminal), self._extra)
            return records.encode(self._terminal, history)

    def _start_over(self, output: bytes, extra: ExtraState) -> None:
        """Replace the terminal with a new one that has parsed `output`."""
        terminal = GhosttyTerminal.new(*self._size)
        terminal.write(output)
        extra.sequence_filter.may_have_margins = True  # The filter has not seen `output`.
        self._replace(terminal, extra)

    def _replace(self, terminal: GhosttyTerminal, extra: ExtraState) -> None:
        self._terminal.close()
        self._attach(terminal, extra, self._history.lines, self._interpreter.theme)

    def _state(self, history: int | None) -> ModelState:
        return read_state(self._encode(history))

    def _text_with_history(self, limit: int | None, unwrap: bool) -> str:
        last = self._size[1] - 1
        # Read from a copy, since reading history in place would undo its compression.
        copy = GhosttyTerminal.decode(bytes(self._encode(limit).data))
        try:
            copy.write(encoding_workarounds.SHOW_PRIMARY)
            first = -(copy.history_rows if limit is None else min(limit, copy.history_rows))
            primary = copy.text(first, last, unwrap=unwrap)
        finally:
            copy.close()
        alternate = self._terminal.text(0, last, unwrap=unwrap) if self.alternate else ""
        return "\n".join(filter(None, (primary, alternate)))


def _check_size(cols: int, rows: int) -> None:
    if not (1 <= cols <= MAX_SIDE and 1 <= rows <= MAX_SIDE):
        raise ValueError(f"a screen cannot be {cols}x{rows}; each side is 1 to {MAX_SIDE}")


def _checked_history(lines: int) -> int:
    if lines < 0:
        raise ValueError(f"history cannot be {lines} lines; use 0 or more")
    return lines


def _without_blank_end(rows: list[Row]) -> list[Row]:
    end = len(rows)
    while end and not rows[end - 1].data:
        end -= 1
    return rows[:end]
