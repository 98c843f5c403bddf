"""Keeps a terminal out of states that libghostty-vt cannot encode or that views cannot foresee.

The library will not encode half a wide character, a sequence too long to remember, or one that
began in the middle of a string.
"""

import contextlib
import re

from moorage.screen import cells
from moorage.screen.native import Native, NativeError
from moorage.screen.state import State

SHOW_PRIMARY = b"\x18\x1b[?47l"

_CANCEL = b"\x18"
# By how a sequence starts: a short one that swallows the rest of it in the same way.
_SWALLOWERS = {b"\x1b[": b"\x1b[0<", b"\x1bP": b"\x1bPz"}
_SWALLOWERS |= dict.fromkeys((b"\x1b_", b"\x1b^", b"\x1bX"), b"\x1b^")
# Inside a sequence, the library takes each of these bytes for the start of another.
_EIGHT_BIT_START = re.compile(rb"[\x90\x98\x9b\x9d-\x9f]")
_MAX_RESTARTS = 16


def shorten_unfinished(native: Native, introducer: bytes) -> None:
    """A sequence too long to remember is also too long to act on, so any such one will do."""
    unfinished = native.unfinished
    shorter = unfinished and _from_last_start(unfinished)
    if shorter is None:
        native.write(_CANCEL + _SWALLOWERS.get(introducer, b"\x1b###"))
    elif shorter != unfinished:
        native.write(_CANCEL + shorter)


def _from_last_start(unfinished: bytes) -> bytes | None:
    """Without the strings that an 8-bit start has ended. None if there are too many to follow."""
    for _ in range(_MAX_RESTARTS):
        start = _EIGHT_BIT_START.search(unfinished)
        if start is None or _is_encodable(unfinished):
            return unfinished
        unfinished = bytes([0x1B, start[0][0] - 0x40]) + unfinished[start.end() :]
    return None


def _is_encodable(unfinished: bytes) -> bool:
    with contextlib.suppress(NativeError), contextlib.closing(Native.new(1, 1)) as trial:
        trial.write(unfinished)
        trial.encode(lambda _: True)
        return True
    return False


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
