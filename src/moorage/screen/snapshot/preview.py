"""Turns a row into runs of styled text, for tiles that show a terminal without an emulator."""

from typing import NamedTuple

from moorage.screen.ghostty import cells
from moorage.screen.ghostty.cells import Color, Row


class PreviewRun(NamedTuple):
    """Text in one style. A colour is a palette index, "#rrggbb", or None for the default."""

    text: str
    fg: int | str | None
    bg: int | str | None
    bold: bool


def preview_row(
    row: Row, changed: dict[int, str], foreground: str, background: str
) -> list[PreviewRun]:
    """`changed` holds the palette entries that the program has set.

    `foreground` and `background` are the default colours, which inverse text needs spelled out.
    """

    def resolve(color: Color) -> int | str | None:
        if isinstance(color, tuple):
            return "#" + bytes(color).hex()
        return None if color is None else changed.get(color, color)

    text, runs = row.runs()
    clusters = row.clusters or {}
    out: list[PreviewRun] = []
    x = 0
    for key, length in runs:
        style = row.page.style(key)
        piece = text[x : x + length]
        if style.flags & cells.INVISIBLE:
            piece = " " * length
        elif clusters:
            piece = "".join(first + clusters.get(at, "") for at, first in enumerate(piece, x))
        x += length
        piece = piece.replace(cells.EMPTY, " ").replace(cells.SPACER, "")
        fg, bg = resolve(style.fg), resolve(style.bg)
        if style.flags & cells.INVERSE:
            fg, bg = background if bg is None else bg, foreground if fg is None else fg
        run = PreviewRun(piece, fg, bg, bool(style.flags & cells.BOLD))
        if out and out[-1][1:] == run[1:]:
            run = run._replace(text=out.pop().text + piece)
        out.append(run)
    return out
