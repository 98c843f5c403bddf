"""Rows of cells, read from libghostty-vt's encoded pages, and their runs of like cells.

A cell is a little-endian word: kind (2 bits), content (24), style (16), width (2), protected (1),
3 bits of no interest here, and link (16). A row stores only as many low bytes as it needs.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

# Bits of a run's key, which is its cells' word without the character and the width.
CLUSTER = 1
ERASED = 2
STYLE_SHIFT = 26
PROTECTED = 1 << 44
LINK_SHIFT = 48
# In a row's text: a cell without a character, and one that a wide character spills into.
EMPTY = "\0"
SPACER = "\1"

_WRAPS, _CONTINUES, _PROMPT = 1, 2, 12
_STYLE_BYTES = 16
_COUNT = struct.Struct("<I")
_CONTENT = (1 << STYLE_SHIFT) - 1
_KEY = CLUSTER | 0xFFFF << STYLE_SHIFT | PROTECTED | 0xFFFF << LINK_SHIFT
_SPACER_BIT = 43
_WIDTH_SHIFT = 42
NARROW, WIDE, WIDE_TAIL, WRAP_PADDING = range(4)

Color = int | tuple[int, int, int] | None


class Style(NamedTuple):
    fg: Color = None
    bg: Color = None
    underline_color: Color = None
    # Bold, italic, faint, blink, inverse, invisible, strikethrough, overline, from bit 0 up.
    flags: int = 0
    underline: int = 0


class Hyperlink(NamedTuple):
    uri: str
    id: str


@dataclass(slots=True, eq=False)
class Page:
    """What the rows of one page share."""

    cols: int
    styles: dict[int, Style]
    links: dict[int, Hyperlink]

    def style(self, key: int) -> Style:
        if not key & ERASED:
            return self.styles[key >> STYLE_SHIFT & 0xFFFF]
        red, green, blue = (key >> 2 & 0xFFFFFF).to_bytes(3, "little")
        return Style(bg=(red, green, blue) if key & 1 else red)


@dataclass(slots=True)
class Row:
    page: Page
    flags: int
    # Up to the last cell that is not blank.
    data: bytes
    cell_bytes: int
    # By column, the code points that follow a cell's first.
    clusters: dict[int, str] | None = None

    @property
    def wraps(self) -> bool:
        return bool(self.flags & _WRAPS)

    @property
    def continues(self) -> bool:
        return bool(self.flags & _CONTINUES)

    @property
    def prompt(self) -> bool:
        return bool(self.flags & _PROMPT)

    def width(self, x: int) -> int:
        """NARROW, WIDE, WIDE_TAIL or WRAP_PADDING."""
        if self.cell_bytes < 8:
            return NARROW
        return int.from_bytes(self.data[8 * x : 8 * x + 8], "little") >> _WIDTH_SHIFT & 3

    def runs(self) -> tuple[str, list[tuple[int, int]]]:
        """The row's text at one character a cell, and the key and length of each run."""
        size = self.cell_bytes
        if size < 4:
            text = self.data.decode("latin-1" if size == 1 else "utf-16-le")
            return text, [(0, len(text))] if text else []
        # The row is one big integer, so that each mask below works on all its cells in C.
        ones, characters, keys = _masks(size, self.page.cols)
        cells = int.from_bytes(self.data, "little")
        key_bits = cells & keys
        if erased := cells >> 1 & ones:
            colors = cells & erased * _CONTENT
            key_bits |= colors
            cells ^= colors
        text_bits = cells >> 2 & characters
        if size == 8:
            text_bits |= cells >> _SPACER_BIT & ones
        text = text_bits.to_bytes(len(self.data), "little").decode("utf-32-le")[:: size // 4]
        words = memoryview(key_bits.to_bytes(len(self.data), "little"))
        by_cell = words.cast("I") if size == 4 else words.cast("Q")
        return text, [(key, len(list(same))) for key, same in groupby(by_cell.tolist())]

    def cell(self, x: int) -> tuple[int, str]:
        """One cell's key and all its code points."""
        text, runs = self.runs()
        end = 0
        for key, length in runs:
            if x < (end := end + length):
                return key, text[x] + (self.clusters or {}).get(x, "")
        return 0, EMPTY


@lru_cache(maxsize=16)
def _masks(size: int, cols: int) -> tuple[int, int, int]:
    ones = int.from_bytes((1).to_bytes(size, "little") * cols, "little")
    return ones, ones * 0x1FFFFF, ones * (_KEY & (1 << 8 * size) - 1)


def read_style(data: bytes, at: int) -> Style:
    fg, bg, underline_color = (_color(data[start : start + 4]) for start in range(at, at + 12, 4))
    return Style(fg, bg, underline_color, data[at + 12], data[at + 13] & 7)


def _color(data: bytes) -> Color:
    kind, red, green, blue = data
    return (None, red, (red, green, blue))[kind]


def read_link(data: bytes, at: int) -> tuple[Hyperlink, int]:
    """A hyperlink, and where it ends."""
    named = data[at] == 2
    name, at = _read_text(data, at + 1) if named else ("", at + 5)
    uri, at = _read_text(data, at)
    return Hyperlink(uri, name), at


def _read_text(data: bytes, at: int) -> tuple[str, int]:
    end = at + 4 + int.from_bytes(data[at : at + 4], "little")
    return data[at + 4 : end].decode(errors="replace"), end


def read_page(data: bytes) -> list[Row]:
    rows, count_at = _read_rows(data)
    for y, x, marks in _read_clusters(data, count_at + _COUNT.size):
        clusters = rows[y].clusters = rows[y].clusters or {}
        clusters[x] = marks
    return rows


def with_clusters_counted(data: bytes) -> bytes:
    """The page, with the true count in front of its list of clusters."""
    count_at = _read_rows(data)[1]
    first = count_at + _COUNT.size
    return data[:count_at] + _COUNT.pack(len(list(_read_clusters(data, first)))) + data[first:]


def _read_rows(data: bytes) -> tuple[list[Row], int]:
    """The rows without their clusters, and where they end."""
    cols, row_count, style_count, link_count = struct.unpack_from("<4H", data)
    page = Page(cols, {0: Style()}, {})
    at = 20
    for _ in range(style_count):
        page.styles[data[at] | data[at + 1] << 8] = read_style(data, at + 2)
        at += 2 + _STYLE_BYTES
    for _ in range(link_count):
        number = data[at] | data[at + 1] << 8
        page.links[number], at = read_link(data, at + 2)
    rows = []
    for _ in range(row_count):
        flags = data[at]
        size = 1 << (flags >> 4 & 3)
        start = at + 3
        at = start + size * (data[at + 1] | data[at + 2] << 8)
        rows.append(Row(page, flags, data[start:at], size))
    return rows, at


def _read_clusters(data: bytes, at: int) -> Iterator[tuple[int, int, str]]:
    while at < len(data):
        y, x, length = struct.unpack_from("<3H", data, at)
        start, at = at + 6, at + 6 + 4 * length
        yield y, x, data[start:at].decode("utf-32-le")
