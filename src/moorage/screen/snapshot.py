"""A terminal's whole state as the output that puts a fresh terminal into it."""

from collections.abc import Sequence

from moorage.screen import cells, colors
from moorage.screen.cells import Row
from moorage.screen.lead_in import with_lead_in
from moorage.screen.paint import (
    PROTECT,
    RESET,
    UNPROTECT,
    hint,
    open_link,
    paint_cell,
    paint_rows,
    sgr,
)
from moorage.screen.state import Charsets, Cursor, Grid, State

_PLAIN_PEN = RESET + UNPROTECT
_PLAIN_CHARSETS = Charsets()
_MODES_OFF_BY_DEFAULT = ("4", "20", "?1", "?45", "?1004", "?1006", "?1016", "?2004", "?2031")
_MOUSE_MODES = ("?9", "?1000", "?1002", "?1003")
# DECSCUSR's blinking bar, block and underline; the steady one is the next number.
_SHAPE_CODES = (5, 1, 3)


def write_snapshot(
    state: State, history: int | None, title: str, changed_colors: dict[int, str]
) -> bytes:
    """Stops short of the unfinished sequence, if there is one."""
    out = [hint("begin")]
    if "?2026" in state.modes:
        out.append("\x1b[?2026h")
    if title:
        out.append(f"\x1b]2;{title}\x1b\\")
    out += (f"\x1b]{colors.describe(*change)}\x1b\\" for change in sorted(changed_colors.items()))
    out += [
        paint_rows(_with_history(state, history)),
        _tab_stops(state),
        _grid_settings(state.primary),
        _alternate_screen(state),
        _cursor_and_modes(state),
    ]
    again = _last_character_again(state)
    out += [hint("end", state.last_character, len(again.encode())), again]
    return "".join(out).encode()


def _with_history(state: State, history: int | None) -> Sequence[Row]:
    rows = state.primary.rows
    return rows if history is None else with_lead_in(rows, max(0, len(rows) - state.rows - history))


def _tab_stops(state: State) -> str:
    if state.tab_stops == list(range(8, state.cols - 1, 8)):
        return ""
    return "\x1b[3g" + "".join(f"\x1b[{x + 1}G\x1bH" for x in state.tab_stops)


def _grid_settings(grid: Grid) -> str:
    """What each screen has one of. Leaves the pen plain and the cursor anywhere."""
    bottom, *pushed = grid.keyboard
    out = [f"\x1b[={bottom}u" if bottom else "", *(f"\x1b[>{flags}u" for flags in pushed)]
    if saved := grid.saved:
        out += [_take_on(saved), "\x1b7", _leave(saved)]
    return "".join(out)


def _protection_rule(grid: Grid) -> str:
    """Must follow every DECSCA on that screen, since the later of the two decides."""
    return "\x1bV\x1bW" if grid.iso_protection else ""


def _take_on(cursor: Cursor) -> str:
    """Become a saved cursor, while no margins are set."""
    return (
        ("\x1b[?6h" if cursor.origin else "")
        + _place(cursor)
        + sgr(cursor.style)
        + (PROTECT if cursor.protected else "")
        + _charsets(_PLAIN_CHARSETS, cursor.charsets)
    )


def _leave(cursor: Cursor) -> str:
    origin = "\x1b[?6l" if cursor.origin else ""
    return _PLAIN_PEN + origin + _charsets(cursor.charsets, _PLAIN_CHARSETS)


def _alternate_screen(state: State) -> str:
    primary, alternate = state.primary, state.alternate
    if alternate is None:
        return ""
    settings = _grid_settings(alternate)
    if not state.on_alternate:
        if not settings:
            return ""
        # Hidden, it is blank, but it keeps these for the next program.
        place = _move(alternate.cursor.x, alternate.cursor.y)
        return f"\x1b[?47h{settings}{place}\x1b[?47l"
    out = [_shape(primary, blinking=False)]
    here, saved = primary.cursor, primary.saved
    if saved and saved[:3] == here[:3] and not primary.iso_protection:
        # The usual way in, and the one that other terminals pair with the program's way out.
        out += [_take_on(saved), "\x1b[?1049h", _leave(saved), "\x1b[2J"]
    else:
        out += [_protection_rule(primary), _place(here), "\x1b[?47h"]
    if primary.shape is not None:
        out.append("\x1b[0 q")
    # xterm.js keeps tab stops for each screen.
    out += ["\x1b[H", paint_rows(alternate.rows[-state.rows :]), _tab_stops(state), settings]
    return "".join(out)


def _cursor_and_modes(state: State) -> str:
    grid, modes = state.showing, state.modes
    cursor = grid.cursor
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
    out += [sgr(cursor.style), _protection_rule(grid)]
    if cursor.protected:
        out.append("\x1bV" if grid.iso_protection else PROTECT)
    if grid.link:
        out.append(open_link(grid.link))
    out.append(_shape(grid, blinking="?12" in modes))
    if grid.shape is None and "?12" in modes:
        out.append("\x1b[?12h")
    out += (f"\x1b[{mode}h" for mode in _MODES_OFF_BY_DEFAULT if mode in modes)
    out += (f"\x1b[{mode}l" for mode in ("?7", "?25") if mode not in modes)
    if state.mouse:
        earlier = (mode for mode in _MOUSE_MODES if mode in modes and mode != state.mouse)
        out += (f"\x1b[{mode}h" for mode in (*earlier, state.mouse))
    out += [
        "\x1b=" if "?66" in modes else "",
        "\x1b[>4;2m" if state.modify_other_keys else "",
        "\x1b[1$}" if state.status_line else "",
        _charsets(_PLAIN_CHARSETS, cursor.charsets),
    ]
    return "".join(out)


def _last_character_again(state: State) -> str:
    """Print the character before the cursor once more, if that changes nothing.

    Some terminals repeat a character, or add a mark to it, only straight after printing it.
    Views need none of this and skip it.
    """
    grid = state.showing
    cursor, x = grid.cursor, _printed_at(state)
    plain = cursor.charsets == _PLAIN_CHARSETS and not (cursor.protected or grid.link)
    if x is None or not plain or "4" in state.modes or "?7" not in state.modes:
        return ""
    row = _cursor_row(state)
    key, text = row.cell(x)
    if ord(text[0]) != state.last_character or key >= cells.PROTECTED:
        return ""
    return _move_within_margins(state, x) + text if row.page.style(key) == cursor.style else ""


def _printed_at(state: State) -> int | None:
    """The column of the character whose printing would leave the cursor where it is."""
    cursor, row = state.showing.cursor, _cursor_row(state)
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


def _cursor_row(state: State) -> Row:
    return state.showing.rows[state.showing.cursor.y - state.rows]


def _move(x: int, y: int) -> str:
    return f"\x1b[{y + 1};{x + 1}H"


def _place(cursor: Cursor) -> str:
    pending = hint("cursor", cursor.x, cursor.y, True) if cursor.pending_wrap else ""
    return _move(cursor.x, cursor.y) + pending


def _move_within_margins(state: State, x: int) -> str:
    cursor = state.showing.cursor
    return _move(x, max(0, cursor.y - state.margins[0]) if cursor.origin else cursor.y)


def _shape(grid: Grid, *, blinking: bool) -> str:
    return "" if grid.shape is None else f"\x1b[{_SHAPE_CODES[grid.shape] + (not blinking)} q"


def _charsets(old: Charsets, new: Charsets) -> str:
    slots = zip("()*+", old.slots, new.slots, strict=True)
    out = [f"\x1b{slot}{wanted}" for slot, current, wanted in slots if wanted != current]
    if new.shifted != old.shifted:
        out.append(("\x0f", "\x0e", "\x1bn", "\x1bo")[new.shifted])
    if new.single_shift is not None:
        out.append("\x1bN" if new.single_shift == 2 else "\x1bO")
    elif old.single_shift is not None:
        out.append(hint("unshift"))
    return "".join(out)
