"""Keeps libghostty-vt from a crash in the bottom right corner of the screen.

A cluster that grows wide in the last column moves to the next row, and the library then looks for
its marks in the row above. Below the bottom margin the last row wraps onto itself, the marks are
not there, and the process dies. So in that corner a character past Latin-1 starts a new line first.
"""

import re
from collections.abc import Iterator

from moorage.screen.gate import MARGINS_END
from moorage.screen.native import Native

_AUTOWRAP = 7
_NEXT_LINE = b"\x1bE"
_REPLACEMENT = "\ufffd".encode()
_MARGINS = re.compile(rb"\x1b\[[0-9;]*+" + MARGINS_END)
_NOT_ASCII = re.compile(rb"[\xc4-\xf4][\x80-\xff]+")
_CHARACTER = re.compile(
    rb"(?:[\xc4-\xdf]|\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf]"
    rb"|(?:\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3][\x80-\xbf])[\x80-\xbf])[\x80-\xbf]"
)


def out_of_danger(native: Native, output: bytes) -> bool:
    """Whether the last row scrolls as usual, both now and all through `output`."""
    rows = native.size[1]
    # The output may be the end of a sequence, which is one reason for having no answer.
    return rows > 1 and _bottom_margin(native) == rows and not _MARGINS.search(output)


def safe_pieces(native: Native, output: bytes) -> Iterator[bytes]:
    """The output, with new lines where they are needed. Write each piece before taking the next."""
    cols, rows = native.size
    done = 0
    for run in _NOT_ASCII.finditer(output):
        yield output[done : run.start()]
        done = run.start()
        y = native.cursor[1]
        if y + len(run[0]) // (cols - 1 or 1) + 2 < rows or (
            rows > 1 and y < _bottom_margin(native)
        ):
            continue
        for character in _CHARACTER.finditer(output, *run.span()):
            # NUL does nothing but end a broken character before this one.
            yield output[done : character.start()] + b"\0"
            done = character.start()
            if character[0] != _REPLACEMENT and _in_corner(native, rows):
                yield _NEXT_LINE
    yield output[done:]


def _in_corner(native: Native, rows: int) -> bool:
    if not (native.pending_wrap and native.cursor[1] == rows - 1 and native.mode(_AUTOWRAP)):
        return False
    bottom = _bottom_margin(native)
    return bottom > 0 and (rows == 1 or bottom < rows)


def _bottom_margin(native: Native) -> int:
    """Counted from 1, or 0 while the library is inside a sequence and cannot be asked."""
    if not native.at_ground:
        return 0
    (report,) = native.write(b"\x1bP$qr\x1b\\")
    return int((report or b"").partition(b";")[2].partition(b"r")[0])
