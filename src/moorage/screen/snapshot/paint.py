"""Turns rows of cells into the escape sequences that draw them on a blank terminal.

The "pen" is the style, protection and link that the next character gets. `ghostty.cells` explains
keys and runs.

What standard sequences cannot express goes in "hints": OSC strings that only Moorage's views read
(web/src/terminal/xterm/emulator/hints.ts). Any other terminal ignores them and draws a close
approximation.

    begin, end   enclose a snapshot; `end` gives the character to repeat, and bytes to skip after it
    cell         the next so many code points form one cell of the given width
    row          sets the row's flags: wraps, continues, prompt
    padding      the space just printed is padding before a wrapped wide character
    empty        the space just printed is a cell with a style but no character
    erased       the space just printed is an erased cell
    tail         the second half of the wide character just printed has the current pen
    cursor       sets the cursor's column, row and pending wrap
    unshift      cancels a single shift of the character set
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, pairwise

from moorage.screen.ghostty import cells
from moorage.screen.ghostty.cells import EMPTY, SPACER, Color, Hyperlink, Row, Style

# The OSC number of hints.
HINT_COMMAND = 7770
RESET = "\x1b[0m"
PROTECT, UNPROTECT = '\x1b[1"q', '\x1b[0"q'
END_LINK = "\x1b]8;;\x1b\\"

_PROMPT_MARK = "\x1b]133;A\x1b\\"
_SGR_BY_FLAG = {
    cells.BOLD: "1",
    cells.ITALIC: "3",
    cells.FAINT: "2",
    cells.BLINK: "5",
    cells.INVERSE: "7",
    cells.INVISIBLE: "8",
    cells.STRIKETHROUGH: "9",
    cells.OVERLINE: "53",
}
# SGR's colour codes count from these: 0 to 7 for the ANSI colours, and _EXTENDED for any other.
_FOREGROUND, _BACKGROUND, _UNDERLINE_COLOR = 30, 40, 50
_EXTENDED, _BRIGHT = 8, 60
_STRINGS_IN_PIECE = 10_000
_GAP = re.compile(f"{EMPTY}+")
_PROTECTION_AND_LINK = cells.PROTECTED | cells.LINK_BITS


def hint(name: str, *numbers: int) -> str:
    text = ";".join([name, *(str(int(number)) for number in numbers)])
    return f"\x1b]{HINT_COMMAND};{text}\x1b\\"


@lru_cache(maxsize=4096)
def sgr(style: Style) -> str:
    """The sequence that sets exactly this style, whatever was set before."""
    codes = ["0", *(code for flag, code in _SGR_BY_FLAG.items() if style.flags & flag)]
    if style.underline:
        codes.append("4" if style.underline == 1 else f"4:{style.underline}")
    for base, color in (
        (_FOREGROUND, style.fg),
        (_BACKGROUND, style.bg),
        (_UNDERLINE_COLOR, style.underline_color),
    ):
        if color is not None:
            codes.append(_color_code(base, color))
    return f"\x1b[{';'.join(codes)}m"


def _color_code(base: int, color: Color) -> str:
    if not isinstance(color, int):
        return f"{base + _EXTENDED};2;" + ";".join(map(str, color or ()))
    if color >= 16 or base == _UNDERLINE_COLOR:
        return f"{base + _EXTENDED};5;{color}"
    return str(base + color if color < 8 else base + _BRIGHT + color - 8)


def open_link(link: Hyperlink) -> str:
    return f"\x1b]8;{link.id and 'id=' + link.id};{link.uri}\x1b\\"


def paint_rows(rows: Iterable[Row]) -> str:
    """Draw rows downwards from the cursor. It ends on the last row, with the default pen."""
    return "".join(paint_in_pieces(rows))


def paint_in_pieces(rows: Iterable[Row]) -> Iterator[str]:
    out: list[str] = []
    wrapped_in = False
    for row, below in pairwise(chain(rows, [None])):
        assert row is not None
        wraps_out = below is not None and row.wraps and below.continues
        # A wide character that wraps leaves padding in its own style, so that need not be drawn.
        padded = below is not None and wraps_out and _padded_by_wrap(row, below)
        if row.prompt and not wrapped_in:
            out.append(_PROMPT_MARK)
        _paint_row(out, row, wrapped_in=wrapped_in, fill=wraps_out, leave_last=padded)
        if row.wraps != wraps_out or row.continues != wrapped_in or (row.prompt and wrapped_in):
            out.append(hint("row", row.wraps, row.continues, row.prompt))
        if below is not None and not wraps_out:
            out.append("\r\n")
        wrapped_in = wraps_out
        if len(out) >= _STRINGS_IN_PIECE:
            yield "".join(out)
            out.clear()
    yield "".join(out)


def paint_cell(row: Row, x: int) -> str:
    """Draw one cell that holds text, and go back to the default pen."""
    key, text = row.cell(x)
    wide = row.width(x) == cells.WIDE
    out = _change_pen(row, key, 0) + hint("cell", len(text), 1 + wide) + text
    if wide and (tail := row.cell(x + 1)[0]) != key & ~cells.CLUSTER:
        out, key = out + _change_pen(row, tail, key) + hint("tail"), tail
    return out + _change_pen(row, 0, key)


def _padded_by_wrap(row: Row, below: Row) -> bool:
    """Whether printing the first character of `below` recreates the last cell of `row`."""
    last = row.page.cols - 1
    if row.width(last) != cells.WRAP_PADDING or below.width(0) != cells.WIDE:
        return False
    padding, character = row.cell(last)[0], below.cell(0)[0]
    style = row.page.style(padding)
    plain = not (padding | character) & _PROTECTION_AND_LINK and style.bg is None
    return plain and style == below.page.style(character)


def _change_pen(row: Row, key: int, before: int) -> str:
    """The sequences that change the pen from the key `before` to `key`."""
    change = sgr(row.page.style(key))
    if not (key | before) & _PROTECTION_AND_LINK:
        return change
    # Protection comes after the SGR, because some terminals reset it on an SGR.
    if (key | before) & cells.PROTECTED:
        change += PROTECT if key & cells.PROTECTED else UNPROTECT
    if (link := key >> cells.LINK_SHIFT) != before >> cells.LINK_SHIFT:
        change += open_link(row.page.links[link]) if link else END_LINK
    return change


def _paint_row(out: list[str], row: Row, *, wrapped_in: bool, fill: bool, leave_last: bool) -> None:
    """Append the output that draws one row.

    `wrapped_in`: the cursor is still at the end of the row above, with a wrap pending.
    `fill`: print in the last column, so that the next character wraps.
    `leave_last`: skip the last column, which the next row's wide character will pad.
    """
    text, runs = row.runs()
    cols = row.page.cols
    if fill and len(text) < cols:
        runs.append((0, cols - len(text)))
        text = text.ljust(cols, EMPTY)
    if wrapped_in:
        # Wrap with a plain space if the row has no first character to do it, or if that character
        # has a background colour: a row that scrolls in is filled with the pen's background.
        if not text or text[0] == EMPTY:
            out.append(" \r\x1b[X")
        elif row.page.style(runs[0][0]).bg is not None:
            out.append(" \r")
    # A last cell with no character is drawn separately, as a space and a hint that corrects it.
    blank_end = len(text) == cols and (
        row.width(cols - 1) == cells.WRAP_PADDING or (fill and text[-1] == EMPTY)
    )
    if blank_end:
        last_key, length = runs.pop()
        runs += [(last_key, length - 1)] * (length > 1)
    pen = x = 0
    for key, length in runs:
        piece = text[x : x + length]
        if key != pen:
            out.append(_change_pen(row, key, pen))
            if piece[0] == SPACER and key != pen & ~cells.CLUSTER:
                out.append(hint("tail"))
            pen = key
        if key & (cells.ERASED | cells.CLUSTER) or not piece.isprintable():
            piece = _paint_special_run(row, key, x, piece)
        out.append(piece)
        x += length
    if blank_end and not leave_last:
        out.append(_change_pen(row, last_key, pen) + " ")
        if row.width(cols - 1) == cells.WRAP_PADDING:
            out.append(hint("padding"))
        else:
            out.append(hint("erased" if last_key & cells.ERASED else "empty"))
        pen = last_key
    if pen:
        out.append(_change_pen(row, 0, pen))


def _paint_special_run(row: Row, key: int, x: int, piece: str) -> str:
    """Draw a run that may have erased or empty cells, clusters, or wide characters."""
    if key & cells.ERASED:
        return f"\x1b[{len(piece)}X\x1b[{len(piece)}C"
    if key & cells.CLUSTER and row.clusters:
        whole = [(at, first + row.clusters[at]) for at, first in enumerate(piece, x)]
        return "".join(
            hint("cell", len(text), 1 + (row.width(at) == cells.WIDE)) + text for at, text in whole
        )
    if SPACER in piece:
        # A legacy character set turns a wide character into a wide space.
        piece = piece.replace(" " + SPACER, hint("cell", 1, 2) + " ").replace(SPACER, "")
    if key:
        return piece.replace(EMPTY, " " + hint("empty"))
    return _GAP.sub(lambda gap: f"\x1b[{len(gap[0])}C", piece)
