"""`Screen`: one terminal's screen, history and modes. It ties this package's parts together."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple, Self

from moorage.screen import colors, keys, modes
from moorage.screen.colors import Theme
from moorage.screen.effects import Effect, Reply
from moorage.screen.ghostty.cells import FULL_CELL_BYTES, Row
from moorage.screen.ghostty.lead_in import MAX_LEAD_IN_ROWS
from moorage.screen.ghostty.state import ModelState
from moorage.screen.ghostty.terminal import DEFAULT_CELL_PIXELS, GhosttyError, GhosttyTerminal
from moorage.screen.history import reading, windows
from moorage.screen.history.segments import HistoryLimits, SealedHistory
from moorage.screen.history.tail import Tail
from moorage.screen.live import LiveTerminal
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
        tail = Tail(_checked_limits(history), sealed or SealedHistory())
        self._live = LiveTerminal(GhosttyTerminal.new(cols, rows), tail, ExtraState(), theme, 0)
        tail.limit()

    @classmethod
    def load(cls, saved: SavedScreen, *, history: int | HistoryLimits, theme: Theme) -> Self:
        extra, encoded = unpack(saved)
        screen = cls.__new__(cls)
        tail = Tail(_checked_limits(history), saved.sealed)
        try:
            overlap = extra.overlap if saved.history else 0
            screen._live = LiveTerminal(
                GhosttyTerminal.decode(encoded), tail, extra, theme, overlap
            )
            if saved.history:
                screen._live.apply_limits()
        except GhosttyError as error:
            raise ScreenLoadError(str(error)) from error
        return screen

    def save(self) -> SavedScreen:
        self.seal()
        self._live.tail.limit()  # A lowered limit would be saved too, and cut the copy short.
        try:
            encoded, tail_rows = self._live.encode_tail()
        except GhosttyError as error:
            raise ScreenSaveError(str(error)) from error
        data, history_rows = encoded.prefix(tail_rows)
        head = min(len(data), len(encoded.prefix(MAX_LEAD_IN_ROWS)[0]))
        self._live.extra.overlap = history_rows - tail_rows
        return pack(self._live.extra, data[:head], data[head:], self.sealed)

    def close(self) -> None:
        self._live.terminal.close()

    def feed(self, data: bytes) -> list[Effect]:
        """Parse a program's output, which may be split anywhere. Returns its effects in order."""
        if len(data) <= _SHORT_OUTPUT_BYTES:
            return self._live.feed(data)
        return [
            effect for chunk in self._live.tail.chunks(data) for effect in self._live.feed(chunk)
        ]

    def seal(self) -> None:
        """Seal most of the tail. Do this before giving out the numbers of lines, so they last."""
        self._live.seal()

    def resize(self, cols: int, rows: int, cell: tuple[int, int] = DEFAULT_CELL_PIXELS) -> bool:
        """Returns True if a view that resizes itself will match. If not, it needs a new snapshot.

        `cell` is a cell's size in pixels, for programs that ask.
        """
        _check_size(cols, rows)
        return self._live.resize(cols, rows, cell)

    def set_theme(self, theme: Theme) -> list[Effect]:
        """Returns a report of the change, if the program has asked for such reports."""
        changed, self._live.interpreter.theme = theme != self._live.interpreter.theme, theme
        report = changed and self._live.terminal.mode(modes.COLOR_SCHEME_REPORTING)
        return [Reply(colors.scheme_report(theme))] if report else []

    def set_history(self, history: int | HistoryLimits) -> None:
        self._live.tail.limits = _checked_limits(history)
        self._live.apply_limits()

    def compress(self) -> None:
        """Seal most of the tail, and compress the rest in memory."""
        self.seal()
        self._live.tail.drop_overlap()
        self._live.terminal.compress()

    def retire(self) -> None:
        """Prepare for a new program: keep the text, add a divider, and reset everything else."""
        state = self._live.state(None)
        shown = _without_blank_end(state.primary.rows)
        if state.on_alternate:
            shown += _without_blank_end(state.active.rows)
        has_text = shown or self.sealed.segments
        output = f"{paint_rows(shown)}\r\n\x1b[0;2m{DIVIDER}\x1b[m\r\n" if has_text else ""
        self._live.start_over(
            output.encode(), ExtraState(cell_pixels=self._live.extra.cell_pixels), 0
        )

    @property
    def size(self) -> tuple[int, int]:
        return self._live.size

    @property
    def cursor(self) -> tuple[int, int]:
        """The cursor's column and row, from 0."""
        return self._live.terminal.cursor

    @property
    def title(self) -> str:
        return self._live.extra.reports.title

    @property
    def alternate(self) -> bool:
        return self._live.terminal.alternate

    @property
    def bracketed_paste(self) -> bool:
        return self._live.terminal.mode(modes.BRACKETED_PASTE)

    @property
    def focus_reporting(self) -> bool:
        return self._live.terminal.mode(modes.FOCUS_REPORTING)

    @property
    def sealed(self) -> SealedHistory:
        return self._live.tail.sealed

    @property
    def tail_rows(self) -> int:
        return self._live.tail_rows

    @property
    def history_rows(self) -> int:
        """The length of all history. Sealed rows are counted at the width that they have."""
        return self.sealed.rows + self.tail_rows

    @property
    def cell_bytes(self) -> int:
        """About how much memory the screen and the tail take uncompressed. Any thread may ask."""
        cols, rows = self._live.size
        return (self._live.tail.held_rows + rows) * cols * FULL_CELL_BYTES

    def history_mark(self) -> int:
        """A number that changes whenever history has grown."""
        return self._live.terminal.history_serial

    def text(self, *, history: bool = False, tail: int | None = None, unwrap: bool = False) -> str:
        """The screen as plain text, without trailing blanks.

        `history` includes history. `tail` takes only the last so many lines, from history too if
        needed. `unwrap` joins wrapped rows. While the alternate screen is active, the whole primary
        screen counts as its history.
        """
        rows = self._live.size[1]
        if tail is None and history:
            return "".join(self.text_in_pieces(unwrap=unwrap))
        text = self._live.terminal.text(0, rows - 1, unwrap=unwrap)
        if tail is None:
            return text
        if tail <= 0:
            return ""
        # With `unwrap`, the screen's first line may have begun in history, so it does not count.
        if not text or text.count("\n") + 1 < tail + unwrap:
            live = self._live.text(unwrap, tail + rows)
            if live.count("\n") < tail:  # Some rows were blank or wrapped, or the tail is short.
                live = self._live.text(unwrap)
            text = reading.with_older_lines(self.sealed, live, tail, unwrap=unwrap)
        return "\n".join(text.split("\n")[-tail:])

    def text_in_pieces(self, *, unwrap: bool) -> Iterator[str]:
        """All history and the screen. The screen may change or be closed while this is read."""
        return reading.all_text(self.sealed, self._live.text(unwrap), unwrap=unwrap)

    def unsealed_text(self) -> str:
        """The tail and the screen, with wrapped rows joined, and any blank rows at the end.

        Its first line has the number `sealed.next_line`.
        """
        last = self._live.size[1] - 1
        blank_rows = last - self._live.terminal.text(0, last, unwrap=False).count("\n")
        return self._live.text(unwrap=True) + "\n" * blank_rows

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
        state = self._live.state(None)
        return self._write(state, windows.every_row(self.sealed, state.primary.rows))

    def view_snapshot(self, history: int, *, around: int | None = None) -> ViewSnapshot:
        """A snapshot with the last `history` rows, or as many on each side of a segment's start."""
        if history or around is not None:
            self.seal()
        state = self._live.state(history + MAX_LEAD_IN_ROWS if around is None else None)
        if around is None:
            window = windows.newest(self.sealed, state.primary.rows, state.rows, history)
        else:
            window = windows.around(self.sealed, state.primary.rows, state.rows, around, history)
        return ViewSnapshot(b"".join(self._write(state, window.rows)), window)

    def _write(self, state: ModelState, rows: Iterable[Row]) -> Iterator[bytes]:
        settled = write_snapshot(state, rows, self.title, dict(self._live.extra.changed_colors))
        unfinished = state.unfinished + self._live.extra.sequence_filter.withheld()
        return chain(map(str.encode, settled), [unfinished])

    def preview(self) -> list[list[PreviewRun]]:
        """Each row of the active screen as styled text."""
        changed, theme = self._live.extra.changed_colors, self._live.interpreter.theme
        foreground = changed.get(colors.FOREGROUND, theme.foreground)
        background = changed.get(colors.BACKGROUND, theme.background)
        rows = self._live.state(0).active.rows[-self._live.size[1] :]
        return [preview_row(row, changed, foreground, background) for row in rows]

    def encode_key(self, name: str) -> bytes:
        terminal = self._live.terminal
        return keys.encode_key(
            name,
            application_cursor=terminal.mode(modes.APPLICATION_CURSOR_KEYS),
            kitty_flags=terminal.keyboard_flags,
        )

    def encode_paste(self, text: bytes) -> bytes:
        return keys.encode_paste(text, bracketed=self.bracketed_paste)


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
