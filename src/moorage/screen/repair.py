"""Keeps a terminal out of states that libghostty-vt cannot encode or that views cannot foresee.

The library will not encode half a wide character, nor a sequence too long to remember.
"""

from moorage.screen import cells
from moorage.screen.native import Native
from moorage.screen.state import State

SHOW_PRIMARY = b"\x18\x1b[?47l"

_CANCEL = b"\x18"
# By how a sequence starts: a short one that swallows the rest of it in the same way.
_SWALLOWERS = {b"\x1b[": b"\x1b[0<", b"\x1bP": b"\x1bPz"}
_SWALLOWERS |= dict.fromkeys((b"\x1b_", b"\x1b^", b"\x1bX"), b"\x1b^")


def shorten_unfinished(native: Native, introducer: bytes) -> None:
    """A sequence too long to remember is also too long to act on, so any such one will do."""
    if native.unfinished is None:
        native.write(_CANCEL + _SWALLOWERS.get(introducer, b"\x1b###"))


def prepare_to_narrow(native: Native, state: State, cols: int) -> None:
    """Push out each wide character that cutting the alternate screen at `cols` would halve."""
    rows = enumerate(state.showing.rows[-state.rows :], 1)
    if halved := [y for y, row in rows if row.width(cols - 1) == cells.WIDE]:
        # The resize resets the margins anyway, and without them origin mode changes nothing.
        pushes = b"".join(b"\x1b[%d;%dH\x1b[@" % (y, cols) for y in halved)
        _interject(native, state, b"\x1b[r" + pushes)


def finish_widening(native: Native, state: State) -> None:
    """Widening ends the alternate screen's soft wraps, but not if it was once this wide."""
    if any(row.wraps or row.continues for row in state.showing.rows[-state.rows :]):
        # Rows that are shifted lose their wraps: down into a spare row, and up again.
        native.resize(state.cols, state.rows + 1)
        _interject(native, state, b"\x1b[T\x1b[H\x1b[M")
        native.resize(state.cols, state.rows)


def _interject(native: Native, state: State, commands: bytes) -> None:
    """Run commands, then go back to the cursor's place and into the unfinished sequence."""
    cursor = state.showing.cursor
    back = b"\x1b[%d;%dH" % (cursor.y + 1, cursor.x + 1)
    native.write(_CANCEL + commands + back + state.unfinished)


def redraw(native: Native) -> bytes:
    """The last resort: output that brings back text, styles and modes, though not exactly.

    It leaves `native` on its primary screen.
    """
    unfinished = native.unfinished or b""
    alternate = native.as_output(settings=True) if native.alternate else b""
    native.write(SHOW_PRIMARY)
    return native.as_output(settings=not alternate) + alternate + unfinished
