"""What libghostty-vt knows about characters and colours, apart from any terminal."""

from ctypes import byref, c_uint8, c_uint32
from functools import cache

from moorage.screen.ghostty import bindings

PALETTE_SIZE = 256


def code_point_width(code_point: int) -> int:
    """The number of cells that the code point takes when it stands alone."""
    return int(bindings.code_point_width(code_point))


def first_cluster(code_points: list[int]) -> tuple[int, int]:
    """How many of the code points form the first grapheme cluster, and that cluster's width."""
    count, width = len(code_points), c_uint8()
    length = bindings.grapheme_width((c_uint32 * count)(*code_points), count, byref(width))
    return int(length), width.value


@cache
def default_palette() -> tuple[str, ...]:
    """Each colour as "#rrggbb". From index 16 on, they are xterm's colour cube and grey ramp."""
    palette = (bindings.ColorRgb * PALETTE_SIZE)()
    bindings.default_palette(palette)
    return tuple("#" + bytes(color).hex() for color in palette)
