"""`Screen`: one terminal's screen, history and modes, and every way to read them."""

import contextlib
from typing import Self

from moorage.screen import colors, keys, records, repair, replies
from moorage.screen.cells import Row
from moorage.screen.colors import Theme
from moorage.screen.effects import Effect, Reply
from moorage.screen.history import History
from moorage.screen.interpreter import Interpreter
from moorage.screen.lead_in import MAX_LEAD_IN_ROWS, lead_in_length
from moorage.screen.native import Native, NativeError
from moorage.screen.paint import paint_rows
from moorage.screen.preview import Run, preview_row
from moorage.screen.saved import Extras, Saved, Unloadable, Unsaveable, pack, unpack
from moorage.screen.snapshot import write_snapshot
from moorage.screen.state import State, read_state

MAX_SIDE = 0xFFFF
# The row between what a retired program showed and the next one.
DIVIDER = "── woken ──"

_AUTOWRAP = 7


class Screen:
    """For one thread at a time. Most of the work happens in calls that release the GIL."""

    def __init__(self, cols: int, rows: int, *, history: int, theme: Theme) -> None:
        _check_size(cols, rows)
        self._adopt(Native.new(cols, rows), Extras(), history, theme)

    @classmethod
    def load(cls, saved: Saved, *, history: int, theme: Theme) -> Self:
        extras, encoded = unpack(saved)
        try:
            native = Native.decode(encoded)
        except NativeError as error:
            raise Unloadable(str(error)) from error
        screen = cls.__new__(cls)
        screen._adopt(native, extras, history, theme)
        return screen

    def _adopt(self, native: Native, extras: Extras, history: int, theme: Theme) -> None:
        self._native = native
        self._extras = extras
        self._size = native.size
        self._interpreter = Interpreter(native, extras, theme, self._size[1])
        native.set_cell_pixels(extras.cell)
        self._history = History(native, _checked_history(history), self._size[0])

    def save(self) -> Saved:
        try:
            encoded = self._encode(None)
        except NativeError as error:
            raise Unsaveable(str(error)) from error
        data, head = bytes(encoded.data), encoded.bytes_with_history(MAX_LEAD_IN_ROWS)
        return pack(self._extras, data[:head], data[head:])

    def close(self) -> None:
        self._native.close()

    def feed(self, data: bytes) -> list[Effect]:
        """Take a program's output, cut anywhere, and return its effects in order."""
        effects = self._interpreter.run(data)
        self._history.count(len(data))
        return effects

    def resize(self, cols: int, rows: int, cell: tuple[int, int] = (8, 16)) -> bool:
        """Returns whether a view gets the same by itself. If not, it needs a new snapshot.

        `cell` is a cell's size in pixels, for programs that ask.
        """
        _check_size(cols, rows)
        self._extras.cell = cell
        self._native.set_cell_pixels(cell)
        if cols != self._size[0]:
            return self._change_width(cols, rows)
        if rows != self._size[1]:
            self._change_size(cols, rows)
        return True

    def _change_width(self, cols: int, rows: int) -> bool:
        native, before = self._native, self._state(MAX_LEAD_IN_ROWS + 1)
        in_reach = lead_in_length(before) <= min(MAX_LEAD_IN_ROWS, self._history.lines)
        # Reading the state may have had to start the screen over.
        foreseeable = in_reach and native is self._native
        if before.on_alternate and cols < before.cols:
            repair.prepare_to_narrow(self._native, before, cols)
        # How the library rewraps also depends on what it does not encode: how wide its pages once
        # were, and the row that was on top when it was last loaded.
        self._go_on_with_a_copy()
        self._change_size(cols, rows)
        # Widening the alternate screen can leave clusters behind that the library counts and does
        # not encode. It could not load that again.
        if before.on_alternate and cols > before.cols and self._encode(0).recount_clusters():
            self._go_on_with_a_copy()
        return foreseeable

    def _go_on_with_a_copy(self) -> None:
        encoded = self._encode(None)
        encoded.recount_clusters()
        with contextlib.suppress(NativeError):  # The size must change all the same.
            self._replace(Native.decode(bytes(encoded.data)), self._extras)

    def _change_size(self, cols: int, rows: int) -> None:
        native, autowrap = self._native, self._native.mode(_AUTOWRAP)
        self._history.keep(self._history.lines, min(cols, self._size[0]), max(cols, self._size[0]))
        # Without autowrap the library would crop history, not rewrap it.
        native.set_mode(_AUTOWRAP, True)
        native.resize(cols, rows)
        native.set_mode(_AUTOWRAP, autowrap)
        self._size, self._interpreter.rows = (cols, rows), rows
        self.set_history(self._history.lines)

    def set_theme(self, theme: Theme) -> list[Effect]:
        changed, self._interpreter.theme = theme != self._interpreter.theme, theme
        return [Reply(replies.color_scheme(theme))] if changed and self._native.mode(2031) else []

    def set_history(self, lines: int) -> None:
        """Keep at least this many rows of history."""
        self._history.keep(_checked_history(lines), self._size[0])

    def compress(self) -> None:
        self._native.compress()

    def retire(self) -> None:
        """Keep what was shown and forget all else about the program, for a new one to start."""
        state = self._state(None)
        shown = _without_blank_end(state.primary.rows)
        if state.on_alternate:
            shown += _without_blank_end(state.showing.rows)
        output = f"{paint_rows(shown)}\r\n\x1b[0;2m{DIVIDER}\x1b[m\r\n" if shown else ""
        self._start_over(output.encode(), Extras(cell=self._extras.cell))

    @property
    def size(self) -> tuple[int, int]:
        return self._size

    @property
    def cursor(self) -> tuple[int, int]:
        """Column and row, from 0."""
        return self._native.cursor

    @property
    def title(self) -> str:
        return self._extras.reports.title

    @property
    def alternate(self) -> bool:
        return self._native.alternate

    @property
    def bracketed_paste(self) -> bool:
        return self._native.mode(2004)

    @property
    def focus_reporting(self) -> bool:
        return self._native.mode(1004)

    @property
    def history_rows(self) -> int:
        if self.alternate:
            return self._encode(0).primary_history_rows
        return self._native.history_rows

    def history_mark(self) -> int:
        """A number that changes whenever history has grown."""
        return self._native.history_serial

    def text(self, *, history: bool = False, tail: int | None = None, unwrap: bool = False) -> str:
        """Plain rows without trailing blanks. `tail` takes the last few, reaching into history.

        While the alternate screen shows, the whole primary screen counts as its history.
        """
        rows = self._size[1]
        if tail is None and history:
            return self._text_with_history(None, unwrap)
        text = self._native.text(0, rows - 1, unwrap=unwrap)
        if tail is None:
            return text
        if tail <= 0:
            return ""
        # When joining rows, the screen's first line may be only the end of one.
        if not text or text.count("\n") + 1 < tail + unwrap:
            text = self._text_with_history(tail + rows, unwrap)
        return "\n".join(text.split("\n")[-tail:])

    def snapshot(self, history: int | None = 0) -> bytes:
        """Output that makes a fresh terminal of this size equal to this one, mid-sequence too."""
        state = self._state(None if history is None else history + MAX_LEAD_IN_ROWS)
        settled = write_snapshot(state, history, self.title, self._extras.changed_colors)
        return settled + state.unfinished + self._extras.gate.withheld()

    def preview(self) -> list[list[Run]]:
        changed, theme = self._extras.changed_colors, self._interpreter.theme
        foreground = changed.get(colors.FOREGROUND, theme.foreground)
        background = changed.get(colors.BACKGROUND, theme.background)
        rows = self._state(0).showing.rows[-self._size[1] :]
        return [preview_row(row, changed, foreground, background) for row in rows]

    def encode_key(self, name: str) -> bytes:
        native = self._native
        return keys.encode_key(
            name, application_cursor=native.mode(1), kitty_flags=native.keyboard_flags
        )

    def encode_paste(self, text: bytes) -> bytes:
        return keys.encode_paste(text, bracketed=self.bracketed_paste)

    def _encode(self, history: int | None) -> records.Encoded:
        repair.shorten_unfinished(self._native, self._extras.gate.start)
        try:
            return records.encode(self._native, history)
        except NativeError:
            self._start_over(repair.redraw(self._native), self._extras)
            return records.encode(self._native, history)

    def _start_over(self, output: bytes, extras: Extras) -> None:
        native = Native.new(*self._size)
        native.write(output)
        extras.gate.margins = True
        self._replace(native, extras)

    def _replace(self, native: Native, extras: Extras) -> None:
        self._native.close()
        self._adopt(native, extras, self._history.lines, self._interpreter.theme)

    def _state(self, history: int | None) -> State:
        return read_state(self._encode(history))

    def _text_with_history(self, limit: int | None, unwrap: bool) -> str:
        last = self._size[1] - 1
        # Read from a copy, since reading history in place would undo its compression.
        copy = Native.decode(bytes(self._encode(limit).data))
        try:
            copy.write(repair.SHOW_PRIMARY)
            first = -(copy.history_rows if limit is None else min(limit, copy.history_rows))
            primary = copy.text(first, last, unwrap=unwrap)
        finally:
            copy.close()
        covering = self._native.text(0, last, unwrap=unwrap) if self.alternate else ""
        return "\n".join(filter(None, (primary, covering)))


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
