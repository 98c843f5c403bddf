"""Reads rows of cells from the PAGE records of libghostty-vt's encoding.

A page has a header, a table of styles, a table of links, its rows, and a list of grapheme clusters.
A cell is a little-endian 64-bit word:

    bits  0-1   kind: a character, a cluster, or erased with a palette or an RGB background
    bits  2-25  content: the first code point, or that background colour
    bits 26-41  index into the table of styles
    bits 42-43  width
    bit  44     protected
    bits 45-47  not used here
    bits 48-63  index into the table of links

A row stores only the low 4 bytes of each cell if the rest are zero. A row of unstyled narrow text
stores bare code points of 1 or 2 bytes.

A cell's "key" is its word without the character and the width. Neighbours with equal keys form a
"run", which can be drawn without changing attributes.
"""

import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise
from typing import NamedTuple

# The fields of a cell. The lowest bit means CLUSTER in a cell of text, and RGB in an erased one.
CLUSTER = _ERASED_WITH_RGB = 1
_ERASED_SHIFT = 1
ERASED = 1 << _ERASED_SHIFT
_CONTENT_SHIFT, _CODE_POINT_MASK, _RGB_MASK = 2, 0x1FFFFF, 0xFFFFFF
_STYLE_SHIFT, _INDEX_MASK = 26, 0xFFFF
_WIDTH_SHIFT, _WIDTH_MASK = 42, 0b11
PROTECTED = 1 << 44
LINK_SHIFT = 48
LINK_BITS = _INDEX_MASK << LINK_SHIFT
_KIND_AND_CONTENT_BITS = (1 << _STYLE_SHIFT) - 1
_KEY_BITS = CLUSTER | _INDEX_MASK << _STYLE_SHIFT | PROTECTED | LINK_BITS
FULL_CELL_BYTES, _HALF_CELL_BYTES = 8, 4

# The values of a cell's width. WIDE_TAIL is the second half of a wide character. WRAP_PADDING is a
# last column that was skipped because a wide character did not fit.
NARROW, WIDE, WIDE_TAIL, WRAP_PADDING = range(4)
# The width's high bit, which is set for those last two.
_SPACER_SHIFT = _WIDTH_SHIFT + 1

# What `Row.runs` puts in the text for a cell with no character, and for WIDE_TAIL or WRAP_PADDING.
EMPTY = "\0"
SPACER = "\1"

# Columns, rows, styles and links, and then capacities that we skip.
_PAGE_HEADER = struct.Struct("<4H12x")
# Each entry in a table of styles or links starts with the index that cells know it by.
_TABLE_INDEX = struct.Struct("<H")
# A row's flags and its number of cells.
_ROW_HEADER = struct.Struct("<BH")
_ROW_WRAPS, _ROW_CONTINUES, _ROW_PROMPT = 0b1, 0b10, 0b1100
# Two more bits of those flags hold log2 of the bytes in each cell.
_CELL_SIZE_SHIFT, _CELL_SIZE_MASK = 4, 0b11
_CLUSTER_COUNT = struct.Struct("<I")
# A cluster's row, its column, and the number of code points that follow.
_CLUSTER_HEADER = struct.Struct("<3H")
_CODE_POINT_BYTES = 4

# Foreground, background and underline colours, the flags, and the kind of underline.
_STYLE = struct.Struct("<4s4s4sBB2x")
STYLE_BYTES = _STYLE.size
_UNDERLINE_MASK = 0b111
_NO_COLOR, _PALETTE_COLOR, _RGB_COLOR = range(3)
# The bits of `Style.flags`.
BOLD, ITALIC, FAINT, BLINK, INVERSE, INVISIBLE, STRIKETHROUGH, OVERLINE = (1 << n for n in range(8))

# A link starts with one of these. The library numbers each link that the program gave no id.
NO_LINK, _NUMBERED_LINK, _NAMED_LINK = range(3)
_LINK_KIND_BYTES, _LINK_NUMBER_BYTES = 1, 4
_TEXT_LENGTH = struct.Struct("<I")

# A palette index, RGB, or None for the default.
Color = int | tuple[int, int, int] | None


class Style(NamedTuple):
    fg: Color = None
    bg: Color = None
    underline_color: Color = None
    flags: int = 0
    # The n of `SGR 4:n`: 0 for none, 1 for single, 2 for double, and so on.
    underline: int = 0


class Hyperlink(NamedTuple):
    uri: str
    # Empty if the program gave none.
    id: str


@dataclass(slots=True, eq=False)
class Page:
    """The width and the tables that the rows of one page share."""

    cols: int
    styles: dict[int, Style]
    links: dict[int, Hyperlink]

    def style(self, key: int) -> Style:
        if not key & ERASED:
            return self.styles[key >> _STYLE_SHIFT & _INDEX_MASK]
        content = key >> _CONTENT_SHIFT & _RGB_MASK
        red, green, blue = content.to_bytes(3, "little")
        return Style(bg=(red, green, blue) if key & _ERASED_WITH_RGB else content)


@dataclass(slots=True)
class Row:
    page: Page
    flags: int
    # The encoded cells, up to the last that is not blank.
    data: bytes
    cell_bytes: int
    # Maps the column of each cluster to its code points after the first.
    clusters: dict[int, str] | None = None

    @property
    def wraps(self) -> bool:
        """Whether the row's line goes on in the row below."""
        return bool(self.flags & _ROW_WRAPS)

    @property
    def continues(self) -> bool:
        """Whether the row goes on with the line of the row above."""
        return bool(self.flags & _ROW_CONTINUES)

    @property
    def prompt(self) -> bool:
        """Whether a shell marked the row as a prompt."""
        return bool(self.flags & _ROW_PROMPT)

    def width(self, x: int) -> int:
        """NARROW, WIDE, WIDE_TAIL or WRAP_PADDING, for the cell in column `x`."""
        if self.cell_bytes < FULL_CELL_BYTES:
            return NARROW
        cell = self.data[FULL_CELL_BYTES * x : FULL_CELL_BYTES * (x + 1)]
        return int.from_bytes(cell, "little") >> _WIDTH_SHIFT & _WIDTH_MASK

    def runs(self) -> tuple[str, list[tuple[int, int]]]:
        """The row's text, with one character for each cell, and the key and length of each run."""
        size = self.cell_bytes
        if size < _HALF_CELL_BYTES:
            text = self.data.decode("latin-1" if size == 1 else "utf-16-le")
            return text, [(0, len(text))] if text else []
        # The row becomes one big integer, so that each mask works on all its cells without a loop.
        lowest_bits, code_point_mask, key_mask = _row_masks(size, self.page.cols)
        cells = int.from_bytes(self.data, "little")
        key_bits = cells & key_mask
        if erased := cells >> _ERASED_SHIFT & lowest_bits:
            # The content of an erased cell is a colour, so it belongs in the key, not the text.
            colors = cells & erased * _KIND_AND_CONTENT_BITS
            key_bits |= colors
            cells ^= colors
        text_bits = cells >> _CONTENT_SHIFT & code_point_mask
        if size == FULL_CELL_BYTES:
            text_bits |= cells >> _SPACER_SHIFT & lowest_bits  # Gives such cells SPACER.
        code_points = text_bits.to_bytes(len(self.data), "little").decode("utf-32-le")
        text = code_points[:: size // _CODE_POINT_BYTES]
        words = memoryview(key_bits.to_bytes(len(self.data), "little"))
        keys = words.cast("I") if size == _HALF_CELL_BYTES else words.cast("Q")
        return text, [(key, len(list(same))) for key, same in groupby(keys.tolist())]

    def cell(self, x: int) -> tuple[int, str]:
        """The key and all the code points of the cell in column `x`."""
        text, runs = self.runs()
        end = 0
        for key, length in runs:
            if x < (end := end + length):
                return key, text[x] + (self.clusters or {}).get(x, "")
        return 0, EMPTY


@lru_cache(maxsize=16)
def _row_masks(cell_bytes: int, cols: int) -> tuple[int, int, int]:
    """Masks for the lowest bit, a code point and the key, each repeated for every cell of a row."""
    lowest_bits = int.from_bytes((1).to_bytes(cell_bytes, "little") * cols, "little")
    whole_cell = (1 << 8 * cell_bytes) - 1
    return lowest_bits, lowest_bits * _CODE_POINT_MASK, lowest_bits * (_KEY_BITS & whole_cell)


def read_style(data: bytes, at: int) -> Style:
    fg, bg, underline_color, flags, underline = _STYLE.unpack_from(data, at)
    return Style(
        _color(fg), _color(bg), _color(underline_color), flags, underline & _UNDERLINE_MASK
    )


def _color(data: bytes) -> Color:
    kind, first, second, third = data
    if kind == _RGB_COLOR:
        return first, second, third
    return first if kind == _PALETTE_COLOR else None


def read_link(data: bytes, at: int) -> tuple[Hyperlink, int]:
    """The link at offset `at`, and the offset of its end."""
    kind, at = data[at], at + _LINK_KIND_BYTES
    name, at = _read_text(data, at) if kind == _NAMED_LINK else ("", at + _LINK_NUMBER_BYTES)
    uri, at = _read_text(data, at)
    return Hyperlink(uri, name), at


def _read_text(data: bytes, at: int) -> tuple[str, int]:
    start = at + _TEXT_LENGTH.size
    end = start + _TEXT_LENGTH.unpack_from(data, at)[0]
    return data[start:end].decode(errors="replace"), end


def read_page(data: bytes) -> list[Row]:
    rows, count_at = _read_rows(data)
    for y, x, marks in _read_clusters(data, count_at + _CLUSTER_COUNT.size):
        clusters = rows[y].clusters = rows[y].clusters or {}
        clusters[x] = marks
    return rows


def with_clusters_counted(data: bytes) -> bytes:
    """The page, with its count of clusters set to the number that it really lists."""
    _rows, count_at = _read_rows(data)
    first = count_at + _CLUSTER_COUNT.size
    count = len(list(_read_clusters(data, first)))
    return data[:count_at] + _CLUSTER_COUNT.pack(count) + data[first:]


def row_reader(data: bytes) -> Callable[[int], Row]:
    """Reads single rows of a page, without their clusters."""
    page, starts = _read_layout(data)
    return lambda y: _read_row(data, page, starts[y], starts[y + 1])


def _read_rows(data: bytes) -> tuple[list[Row], int]:
    """A page's rows without their clusters, and the offset at which the rows end."""
    page, starts = _read_layout(data)
    return [_read_row(data, page, *span) for span in pairwise(starts)], starts[-1]


def _read_row(data: bytes, page: Page, start: int, end: int) -> Row:
    flags = data[start]
    cell_bytes = 1 << (flags >> _CELL_SIZE_SHIFT & _CELL_SIZE_MASK)
    return Row(page, flags, data[start + _ROW_HEADER.size : end], cell_bytes)


def _read_layout(data: bytes) -> tuple[Page, list[int]]:
    """A page's tables, and the offset of each row and of the end of the last."""
    cols, row_count, style_count, link_count = _PAGE_HEADER.unpack_from(data)
    page = Page(cols, {0: Style()}, {})
    at = _PAGE_HEADER.size
    for _ in range(style_count):
        (index,) = _TABLE_INDEX.unpack_from(data, at)
        page.styles[index] = read_style(data, at + _TABLE_INDEX.size)
        at += _TABLE_INDEX.size + STYLE_BYTES
    for _ in range(link_count):
        (index,) = _TABLE_INDEX.unpack_from(data, at)
        page.links[index], at = read_link(data, at + _TABLE_INDEX.size)
    starts, unpack, header_bytes = [at], _ROW_HEADER.unpack_from, _ROW_HEADER.size
    for _ in range(row_count):
        flags, cell_count = unpack(data, at)
        at += header_bytes + (cell_count << (flags >> _CELL_SIZE_SHIFT & _CELL_SIZE_MASK))
        starts.append(at)
    return page, starts


def _read_clusters(data: bytes, at: int) -> Iterator[tuple[int, int, str]]:
    """Reads to the end of the page, because the library's own count can be wrong."""
    while at < len(data):
        y, x, length = _CLUSTER_HEADER.unpack_from(data, at)
        start = at + _CLUSTER_HEADER.size
        at = start + _CODE_POINT_BYTES * length
        yield y, x, data[start:at].decode("utf-32-le")
