"""Keeps a terminal out of states that libghostty-vt cannot encode or that views cannot foresee.

The library will not encode half a wide character, or a string too long to remember.
"""

from moorage.screen import cells
from moorage.screen.native import Native
from moorage.screen.state import State

SHOW_PRIMARY = b"\x18\x1b[?47l"

_CANCEL = b"\x18"
_IGNORED_DCS = b"\x1bPz"


def shorten_unfinished(native: Native, start: bytes) -> None:
    """A string too long to remember is also too long to act on, so any such one will do.

    `start` is what the gate has of it: nothing, inside the body of a DCS string.
    """
    if native.unfinished is None:
        native.write(_CANCEL + (start or _IGNORED_DCS))


def prepare_to_narrow(native: Native, state: State, cols: int) -> None:
    """Push out each wide character that cutting the alternate screen at `cols` would halve."""
    rows = enumerate(state.showing.rows[-state.rows :], 1)
    if halved := [y for y, row in rows if row.width(cols - 1) == cells.WIDE]:
        # The resize resets the margins anyway, and without them origin mode changes nothing.
        pushes = b"".join(b"\x1b[%d;%dH\x1b[@" % (y, cols) for y in halved)
        cursor = state.showing.cursor
        back = b"\x1b[%d;%dH" % (cursor.y + 1, cursor.x + 1)
        native.write(_CANCEL + b"\x1b[r" + pushes + back + state.unfinished)


def redraw(native: Native) -> bytes:
    """The last resort: output that brings back text, styles and modes, though not exactly.

    It leaves `native` on its primary screen.
    """
    unfinished = native.unfinished or b""
    alternate = native.as_output(settings=True) if native.alternate else b""
    native.write(SHOW_PRIMARY)
    return native.as_output(settings=not alternate) + alternate + unfinished
