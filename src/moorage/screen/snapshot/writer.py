"""Writes a snapshot: the output that puts a fresh terminal into the same state as the model.

Order matters. Rows are drawn while every mode has its default, and the modes are set last.
"""

from collections.abc import Iterable, Iterator

from moorage.screen import colors
from moorage.screen.ghostty import cells
from moorage.screen.ghostty.cells import Row
from moorage.screen.ghostty.state import BufferState, Charsets, CursorState, ModelState
from moorage.screen.snapshot.paint import (
    PROTECT,
    RESET,
    UNPROTECT,
    hint,
    open_link,
    paint_cell,
    paint_in_pieces,
    paint_rows,
    sgr,
)

_PLAIN_PEN = RESET + UNPROTECT
_PLAIN_CHARSETS = Charsets()
_MODES_OFF_BY_DEFAULT = (
    "4",  # insert
    "20",  # line feed also returns the carriage
    "?1",  # application cursor keys
    "?45",  # reverse wrap
    "?1004",  # focus reports
    "?1006",  # SGR mouse reports
    "?1016",  # SGR mouse reports in pixels
    "?2004",  # bracketed paste
    "?2031",  # colour scheme reports
)
_INSERT, _AUTOWRAP, _CURSOR_BLINKS, _CURSOR_VISIBLE = "4", "?7", "?12", "?25"
_APPLICATION_KEYPAD, _SYNCHRONIZED_UPDATE = "?66", "?2026"
_MOUSE_MODES = ("?9", "?1000", "?1002", "?1003")
# DECSCUSR's codes for a blinking bar, block and underline. Add one for a steady cursor.
_SHAPE_CODES = (5, 1, 3)
# The controls that put G0, G1, G2 or G3 in use.
_LOCKING_SHIFTS = ("\x0f", "\x0e", "\x1bn", "\x1bo")


def write_snapshot(
    state: ModelState, rows: Iterable[Row], title: str, changed_colors: dict[int, str]
) -> Iterator[str]:
    """`rows` are any history that it should have, and then the primary screen.

    If the output stopped inside an escape sequence, the caller must append its start.
    """
    out = [hint("begin")]
    if _SYNCHRONIZED_UPDATE in state.modes:
        out.append("\x1b[?2026h")
    if title:
        out.append(f"\x1b]2;{title}\x1b\\")
    out += (f"\x1b]{colors.osc_body(*change)}\x1b\\" for change in sorted(changed_colors.items()))
    yield "".join(out)
    yield from paint_in_pieces(rows)
    out = [
        _tab_stops(state),
        _buffer_settings(state.primary),
        _alternate_screen(state),
        _cursor_and_modes(state),
    ]
    again = _last_character_again(state)
    out += [hint("end", state.last_character, len(again.encode())), again]
    yield "".join(out)


def _tab_stops(state: ModelState) -> str:
    if state.tab_stops == list(range(8, state.cols - 1, 8)):
        return ""
    return "\x1b[3g" + "".join(f"\x1b[{x + 1}G\x1bH" for x in state.tab_stops)


def _buffer_settings(buffer: BufferState) -> str:
    """Restore one screen's keyboard flags and saved cursor. This may move the cursor."""
    bottom, *pushed = buffer.keyboard
    out = [f"\x1b[={bottom}u" if bottom else "", *(f"\x1b[>{flags}u" for flags in pushed)]
    if saved := buffer.saved:
        out += [_apply_cursor(saved), "\x1b7", _reset_attributes(saved)]
    return "".join(out)


def _iso_protection(buffer: BufferState) -> str:
    """Select ISO protection (SPA, EPA). This must follow any DECSCA, as the later one wins."""
    return "\x1bV\x1bW" if buffer.iso_protection else ""


def _apply_cursor(cursor: CursorState) -> str:
    """Give the cursor the position and attributes of `cursor`. No margins may be set."""
    return (
        ("\x1b[?6h" if cursor.origin else "")
        + _place(cursor)
        + sgr(cursor.style)
        + (PROTECT if cursor.protected else "")
        + _charsets(_PLAIN_CHARSETS, cursor.charsets)
    )


def _reset_attributes(cursor: CursorState) -> str:
    """Undo the attributes that `_apply_cursor` set."""
    origin = "\x1b[?6l" if cursor.origin else ""
    return _PLAIN_PEN + origin + _charsets(cursor.charsets, _PLAIN_CHARSETS)


def _alternate_screen(state: ModelState) -> str:
    primary, alternate = state.primary, state.alternate
    if alternate is None:
        return ""
    settings = _buffer_settings(alternate)
    if not state.on_alternate:
        if not settings:
            return ""
        # A hidden alternate screen is blank, but it keeps its settings for the next program.
        place = _move(alternate.cursor.x, alternate.cursor.y)
        return f"\x1b[?47h{settings}{place}\x1b[?47l"
    out = [_shape(primary, blinking=False)]
    here, saved = primary.cursor, primary.saved
    if saved and _position(saved) == _position(here) and not primary.iso_protection:
        # The cursor is where it was saved, as after mode 1049. Use that mode, so that other
        # terminals restore the cursor when the program resets it.
        out += [_apply_cursor(saved), "\x1b[?1049h", _reset_attributes(saved), "\x1b[2J"]
    else:
        out += [_iso_protection(primary), _place(here), "\x1b[?47h"]
    if primary.shape is not None:
        out.append("\x1b[0 q")
    # xterm.js keeps tab stops for each screen.
    out += ["\x1b[H", paint_rows(alternate.rows[-state.rows :]), _tab_stops(state), settings]
    return "".join(out)


def _cursor_and_modes(state: ModelState) -> str:
    buffer, modes = state.active, state.modes
    cursor = buffer.cursor
    top, bottom = state.margins
    out = []
    if (top, bottom) != (0, state.rows - 1):
        out.append(f"\x1b[{top + 1};{bottom + 1}r")
    if cursor.origin:
        out.append("\x1b[?6h")
    out.append(_move_within_margins(state, cursor.x))
    if cursor.pending_wrap and cursor.x == state.cols - 1 and (x := _printed_at(state)) is not None:
        # Only printing in the last column makes a wrap pending.
        out += [_move_within_margins(state, x), paint_cell(_cursor_row(state), x)]
    if cursor.pending_wrap or cursor.origin:
        out.append(hint("cursor", cursor.x, cursor.y, cursor.pending_wrap))
    out += [sgr(cursor.style), _iso_protection(buffer)]
    if cursor.protected:
        out.append("\x1bV" if buffer.iso_protection else PROTECT)
    if buffer.link:
        out.append(open_link(buffer.link))
    out.append(_shape(buffer, blinking=_CURSOR_BLINKS in modes))
    if buffer.shape is None and _CURSOR_BLINKS in modes:
        out.append("\x1b[?12h")
    out += (f"\x1b[{mode}h" for mode in _MODES_OFF_BY_DEFAULT if mode in modes)
    out += (f"\x1b[{mode}l" for mode in (_AUTOWRAP, _CURSOR_VISIBLE) if mode not in modes)
    if state.mouse:
        earlier = (mode for mode in _MOUSE_MODES if mode in modes and mode != state.mouse)
        out += (f"\x1b[{mode}h" for mode in (*earlier, state.mouse))
    out += [
        "\x1b=" if _APPLICATION_KEYPAD in modes else "",
        "\x1b[>4;2m" if state.modify_other_keys else "",
        "\x1b[1$}" if state.status_line else "",
        _charsets(_PLAIN_CHARSETS, cursor.charsets),
    ]
    return "".join(out)


def _last_character_again(state: ModelState) -> str:
    """Print the character before the cursor once more, if that changes nothing.

    Some terminals repeat a character, or add a mark to it, only straight after printing it.
    Views do not need this, and the `end` hint tells them to skip it.
    """
    buffer = state.active
    cursor, x = buffer.cursor, _printed_at(state)
    plain = cursor.charsets == _PLAIN_CHARSETS and not (cursor.protected or buffer.link)
    if x is None or not plain or _INSERT in state.modes or _AUTOWRAP not in state.modes:
        return ""
    row = _cursor_row(state)
    key, text = row.cell(x)
    if ord(text[0]) != state.last_character or key & (cells.PROTECTED | cells.LINK_BITS):
        return ""
    return _move_within_margins(state, x) + text if row.page.style(key) == cursor.style else ""


def _printed_at(state: ModelState) -> int | None:
    """The column of the character whose printing would leave the cursor where it is."""
    cursor, row = state.active.cursor, _cursor_row(state)
    top, bottom = state.margins
    end = cursor.x + cursor.pending_wrap
    if end == 0 or cursor.pending_wrap != (end == state.cols):
        return None
    if cursor.origin and not top <= cursor.y <= bottom:
        return None
    x = end - 2 if row.width(end - 1) == cells.WIDE_TAIL else end - 1
    if x < 0 or (row.width(x) == cells.WIDE) != (x == end - 2):
        return None
    return None if row.cell(x)[1] in (cells.EMPTY, cells.SPACER) else x


def _position(cursor: CursorState) -> tuple[int, int, bool]:
    return cursor.x, cursor.y, cursor.pending_wrap


def _cursor_row(state: ModelState) -> Row:
    return state.active.rows[state.active.cursor.y - state.rows]


def _move(x: int, y: int) -> str:
    return f"\x1b[{y + 1};{x + 1}H"


def _place(cursor: CursorState) -> str:
    pending = hint("cursor", cursor.x, cursor.y, True) if cursor.pending_wrap else ""
    return _move(cursor.x, cursor.y) + pending


def _move_within_margins(state: ModelState, x: int) -> str:
    cursor = state.active.cursor
    return _move(x, max(0, cursor.y - state.margins[0]) if cursor.origin else cursor.y)


def _shape(buffer: BufferState, *, blinking: bool) -> str:
    return "" if buffer.shape is None else f"\x1b[{_SHAPE_CODES[buffer.shape] + (not blinking)} q"


def _charsets(old: Charsets, new: Charsets) -> str:
    """The sequences that change the character sets from `old` to `new`."""
    slots = zip("()*+", old.slots, new.slots, strict=True)
    out = [f"\x1b{slot}{wanted}" for slot, current, wanted in slots if wanted != current]
    if new.shifted != old.shifted:
        out.append(_LOCKING_SHIFTS[new.shifted])
    if new.single_shift is not None:
        out.append("\x1bN" if new.single_shift == 2 else "\x1bO")
    elif old.single_shift is not None:
        out.append(hint("unshift"))
    return "".join(out)
