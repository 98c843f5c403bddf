"""Keeps libghostty-vt from crashing in the bottom right corner of the screen.

On a screen of 2 columns and 3 rows, this output kills the process:

    CSI 1;2 r   CSI 3;2 H   U+261D U+200D U+1F469

A cluster that becomes wide in the last column moves to the next row, and the library then looks for
its earlier code points in the row above. But a last row that is below the bottom margin wraps onto
itself, so they are not there. To avoid that, we start a new line before any character past Latin-1
that arrives while a wrap is pending in that corner. A screen of one row is treated the same way,
since it too may have no row above; there the cluster loses its U+200D. Views follow the same rule,
in web/src/terminal/xterm/emulator/print.ts.
"""

import re
from collections.abc import Iterator

from moorage.screen import modes
from moorage.screen.ghostty.terminal import GhosttyTerminal

# A pattern for the end of a sequence that sets margins: `r` after at least one parameter.
MARGINS_END = rb"r(?<=[0-9;]r)"

_NEXT_LINE = b"\x1bE"
# DECRQSS. The reply ends with the top and bottom margins, as in `1;24r`.
_QUERY_MARGINS = b"\x1bP$qr\x1b\\"
_REPLACEMENT = "\ufffd".encode()
_SETS_MARGINS = re.compile(rb"\x1b\[[0-9;]*+" + MARGINS_END)
# A run of UTF-8 that starts with a character past Latin-1. Only those can join a cluster.
_PAST_LATIN_1 = re.compile(rb"[\xc4-\xf4][\x80-\xff]+")
# One such character, well formed.
_CHARACTER = re.compile(
    rb"(?:[\xc4-\xdf]|\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf]"
    rb"|(?:\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3][\x80-\xbf])[\x80-\xbf])[\x80-\xbf]"
)


def cannot_crash(terminal: GhosttyTerminal, output: bytes) -> bool:
    """Whether the last row scrolls as usual, both now and throughout `output`."""
    rows = terminal.size[1]
    # In the middle of a sequence the margin reads as 0, so this is False. That is right, because
    # `output` may finish a sequence that sets margins.
    return rows > 1 and _bottom_margin(terminal) == rows and not _SETS_MARGINS.search(output)


def safe_pieces(terminal: GhosttyTerminal, output: bytes) -> Iterator[bytes]:
    """Split the output, and add a new line wherever the library could crash.

    This reads the cursor as it goes, so write each piece before taking the next.
    """
    cols, rows = terminal.size
    done = searched = next_margins = 0
    while run := _PAST_LATIN_1.search(output, searched):
        yield output[done : run.start()]
        done, searched = run.span()
        if done >= next_margins:
            found = _SETS_MARGINS.search(output, searched)
            next_margins = found.end() if found else len(output)
            # Programs mostly set margins only for a moment, to scroll.
            if rows > 1 and _bottom_margin(terminal) == rows:
                searched = next_margins
                continue
        y = terminal.cursor_row
        # Skip a run that is too short to reach the last row, or that scrolls inside the margins.
        if y + len(run[0]) // (cols - 1 or 1) + 2 < rows or (
            rows > 1 and y < _bottom_margin(terminal)
        ):
            continue
        for character in _CHARACTER.finditer(output, *run.span()):
            # NUL prints nothing. It ends a malformed character just before this one, which moves
            # the cursor.
            yield output[done : character.start()] + b"\0"
            done = character.start()
            if character[0] != _REPLACEMENT and _in_corner(terminal, rows):
                yield _NEXT_LINE
    yield output[done:]


def _in_corner(terminal: GhosttyTerminal, rows: int) -> bool:
    if not (
        terminal.pending_wrap and terminal.cursor_row == rows - 1 and terminal.mode(modes.AUTOWRAP)
    ):
        return False
    bottom = _bottom_margin(terminal)
    return bottom > 0 and (rows == 1 or bottom < rows)


def _bottom_margin(terminal: GhosttyTerminal) -> int:
    """The margin's row, from 1. It is 0 while the library is in a sequence and cannot be asked."""
    if not terminal.at_ground:
        return 0
    (report,) = terminal.write(_QUERY_MARGINS)
    return int((report or b"").partition(b";")[2].partition(b"r")[0])
