"""Avoids libghostty-vt's faults in resizing. `Screen.resize` puts these steps in order."""

from moorage.screen import modes
from moorage.screen.ghostty import cells
from moorage.screen.ghostty.encoding_workarounds import CANCEL
from moorage.screen.ghostty.records import EncodedTerminal
from moorage.screen.ghostty.state import ModelState
from moorage.screen.ghostty.terminal import GhosttyTerminal

_RESET_MARGINS = b"\x1b[r"
_MOVE_TO = b"\x1b[%d;%dH"
_INSERT_BLANK = b"\x1b[@"


def resize_and_rewrap(terminal: GhosttyTerminal, cols: int, rows: int) -> None:
    """Resize with autowrap on, because without it the library cuts lines off, even in history.

    At 2 columns, `a b CSI ? 7 l` and then a resize to 1 column loses the `b`.
    """
    autowrap = terminal.mode(modes.AUTOWRAP)
    terminal.set_mode(modes.AUTOWRAP, True)
    terminal.resize(cols, rows)
    terminal.set_mode(modes.AUTOWRAP, autowrap)


def remove_halved_characters(terminal: GhosttyTerminal, state: ModelState, cols: int) -> None:
    """Push aside each wide character that narrowing the alternate screen to `cols` would halve.

    The library keeps the first half, and then cannot encode the terminal. At 2 columns, it takes
    `CSI ? 47 h U+4E2D` and then a resize to 1 column.
    """
    rows = enumerate(state.active.rows[-state.rows :], 1)
    if halved := [y for y, row in rows if row.width(cols - 1) == cells.WIDE]:
        pushes = b"".join(_MOVE_TO % (y, cols) + _INSERT_BLANK for y in halved)
        cursor = state.active.cursor
        back = _MOVE_TO % (cursor.y + 1, cursor.x + 1)
        # Without margins, origin mode cannot shift these moves. The resize resets them anyway.
        terminal.write(CANCEL + _RESET_MARGINS + pushes + back + state.unfinished)


def fresh_copy(encoded: EncodedTerminal, history: int) -> tuple[GhosttyTerminal, int]:
    """Decode a terminal with at least `history` rows, and say how many. This cures two faults.

    First, a change of width depends on things that are neither encoded nor known to a view, such as
    how wide a page once was. Take the alternate screen from 2x2 to 1x2, print `a b`, and go back
    to 2x2: the first row is still marked as wrapping, but in a decoded copy it is not.

    Second, widening the alternate screen can leave clusters that the library counts but does not
    encode, and it cannot decode the result. That takes a screen on two pages, the second of which
    has a link and a cluster; the steps are in tests/screen/test_workarounds.py.
    """
    encoded.recount_clusters()
    data, rows = encoded.prefix(history)
    return GhosttyTerminal.decode(data), rows
