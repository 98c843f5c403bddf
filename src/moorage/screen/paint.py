"""Rows of cells as the escape sequences that draw them on a blank terminal.

What standard sequences cannot say goes in hints: OSC strings that only Moorage's views read
(web/src/emulator/hints.ts), placed so that any other terminal draws the nearest thing.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from moorage.screen import cells
from moorage.screen.cells import EMPTY, SPACER, Color, Hyperlink, Row, Style

HINT_COMMAND = 7770
RESET = "\x1b[0m"
PROTECT, UNPROTECT = '\x1b[1"q', '\x1b[0"q'
END_LINK = "\x1b]8;;\x1b\\"

_PROMPT_MARK = "\x1b]133;A\x1b\\"
_FLAG_CODES = (1, 3, 2, 5, 7, 8, 9, 53)
_GAP = re.compile(f"{EMPTY}+")
_EXTRAS = cells.PROTECTED | 0xFFFF << cells.LINK_SHIFT


def hint(name: str, *numbers: int) -> str:
    text = ";".join([name, *(str(int(number)) for number in numbers)])
    return f"\x1b]{HINT_COMMAND};{text}\x1b\\"


@lru_cache(maxsize=4096)
def sgr(style: Style) -> str:
    """The sequence that sets exactly this style, whatever was set before."""
    codes = ["0", *(str(code) for bit, code in enumerate(_FLAG_CODES) if style.flags >> bit & 1)]
    if style.underline:
        codes.append("4" if style.underline == 1 else f"4:{style.underline}")
    for base, color in ((30, style.fg), (40, style.bg), (50, style.underline_color)):
        if color is not None:
            codes.append(_color_code(base, color))
    return f"\x1b[{';'.join(codes)}m"


def _color_code(base: int, color: Color) -> str:
    if not isinstance(color, int):
        return f"{base + 8};2;" + ";".join(map(str, color or ()))
    if color >= 16 or base == 50:
        return f"{base + 8};5;{color}"
    return str(base + color if color < 8 else base + 52 + color)


def open_link(link: Hyperlink) -> str:
    return f"\x1b]8;{link.id and 'id=' + link.id};{link.uri}\x1b\\"


def paint_rows(rows: Sequence[Row]) -> str:
    """Draw rows downwards from the cursor, which ends on the last of them with a plain pen."""
    out: list[str] = []
    wrapped_in = False
    for index, row in enumerate(rows):
        below = rows[index + 1] if index + 1 < len(rows) else None
        wraps_out = below is not None and row.wraps and below.continues
        # Wrapping a wide character pads the row above by itself, in the character's own style.
        self_padding = below is not None and wraps_out and _pads_itself(row, below)
        if row.prompt and not wrapped_in:
            out.append(_PROMPT_MARK)
        _paint_row(out, row, wrapped_in=wrapped_in, fill=wraps_out, leave_last=self_padding)
        if row.wraps != wraps_out or row.continues != wrapped_in or (row.prompt and wrapped_in):
            out.append(hint("row", row.wraps, row.continues, row.prompt))
        if below is not None and not wraps_out:
            out.append("\r\n")
        wrapped_in = wraps_out
    return "".join(out)


def paint_cell(row: Row, x: int) -> str:
    """Draw one cell that holds text, and go back to a plain pen."""
    key, text = row.cell(x)
    wide = row.width(x) == cells.WIDE
    out = _pen(row, key, 0) + hint("cell", len(text), 1 + wide) + text
    if wide and (tail := row.cell(x + 1)[0]) != key & ~cells.CLUSTER:
        out, key = out + _pen(row, tail, key) + hint("tail"), tail
    return out + _pen(row, 0, key)


def _pads_itself(row: Row, below: Row) -> bool:
    last = row.page.cols - 1
    if row.width(last) != cells.WRAP_PADDING or below.width(0) != cells.WIDE:
        return False
    padding, character = row.cell(last)[0], below.cell(0)[0]
    style = row.page.style(padding)
    plain = not (padding | character) & _EXTRAS and style.bg is None
    return plain and style == below.page.style(character)


def _pen(row: Row, key: int, before: int) -> str:
    change = sgr(row.page.style(key))
    if not (key | before) & _EXTRAS:
        return change
    # After the SGR, which also lifts protection in some terminals.
    if (key | before) & cells.PROTECTED:
        change += PROTECT if key & cells.PROTECTED else UNPROTECT
    if (link := key >> cells.LINK_SHIFT) != before >> cells.LINK_SHIFT:
        change += open_link(row.page.links[link]) if link else END_LINK
    return change


def _paint_row(out: list[str], row: Row, *, wrapped_in: bool, fill: bool, leave_last: bool) -> None:
    """With `fill`, print the last column, so that the next character wraps."""
    text, runs = row.runs()
    cols = row.page.cols
    if fill and len(text) < cols:
        runs.append((0, cols - len(text)))
        text = text.ljust(cols, EMPTY)
    if wrapped_in:
        # A row that scrolls in takes the pen's background, so a plain space makes the wrap.
        if not text or text[0] == EMPTY:
            out.append(" \r\x1b[X")
        elif row.page.style(runs[0][0]).bg is not None:
            out.append(" \r")
    # The last cell is drawn apart when it has no character of its own to print.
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
            out.append(_pen(row, key, pen))
            if piece[0] == SPACER and key != pen & ~cells.CLUSTER:
                out.append(hint("tail"))
            pen = key
        if key & (cells.ERASED | cells.CLUSTER) or not piece.isprintable():
            piece = _odd_run(row, key, x, piece)
        out.append(piece)
        x += length
    if blank_end and not leave_last:
        out.append(_pen(row, last_key, pen) + " ")
        if row.width(cols - 1) == cells.WRAP_PADDING:
            out.append(hint("padding"))
        else:
            out.append(hint("erased" if last_key & cells.ERASED else "empty"))
        pen = last_key
    if pen:
        out.append(_pen(row, 0, pen))


def _odd_run(row: Row, key: int, x: int, piece: str) -> str:
    """A run that is more than one narrow character a cell."""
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
