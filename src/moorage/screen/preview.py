"""A row as runs of styled text, for tiles that show a terminal without an emulator."""

from typing import NamedTuple

from moorage.screen import cells
from moorage.screen.cells import Color, Row

_BOLD, _INVERSE, _INVISIBLE = 1, 1 << 4, 1 << 5


class Run(NamedTuple):
    """A colour is a palette index, "#rrggbb", or None for the theme's own."""

    text: str
    fg: int | str | None
    bg: int | str | None
    bold: bool


def preview_row(row: Row, changed: dict[int, str], foreground: str, background: str) -> list[Run]:
    """`changed` holds the palette entries that the program has set."""

    def shown(color: Color) -> int | str | None:
        if isinstance(color, tuple):
            return "#" + bytes(color).hex()
        return None if color is None else changed.get(color, color)

    text, runs = row.runs()
    clusters = row.clusters or {}
    out: list[Run] = []
    x = 0
    for key, length in runs:
        style = row.page.style(key)
        piece = text[x : x + length]
        if style.flags & _INVISIBLE:
            piece = " " * length
        elif clusters:
            piece = "".join(first + clusters.get(at, "") for at, first in enumerate(piece, x))
        x += length
        piece = piece.replace(cells.EMPTY, " ").replace(cells.SPACER, "")
        fg, bg = shown(style.fg), shown(style.bg)
        if style.flags & _INVERSE:
            fg, bg = background if bg is None else bg, foreground if fg is None else fg
        run = Run(piece, fg, bg, bool(style.flags & _BOLD))
        if out and out[-1][1:] == run[1:]:
            run = run._replace(text=out.pop().text + piece)
        out.append(run)
    return out
