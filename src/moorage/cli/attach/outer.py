"""The outer terminal: the user's own terminal, in which `moorage attach` runs."""

import contextlib
import os
import select
import termios
import tty
from collections.abc import Iterator

from moorage.protocol.records import DEFAULT_SIZE, Size

KEYBOARD, SCREEN = 0, 1


def size() -> Size:
    columns, rows = os.get_terminal_size(SCREEN)
    return Size(columns, rows).clamp() if columns and rows else DEFAULT_SIZE


def write(data: bytes) -> None:
    left = memoryview(data)
    while left:
        try:
            left = left[os.write(SCREEN, left) :]
        except BlockingIOError:
            select.select([], [SCREEN], [])


@contextlib.contextmanager
def raw() -> Iterator[None]:
    """Put the outer terminal in raw mode for the duration of a `with` block."""
    modes = termios.tcgetattr(KEYBOARD)
    try:
        tty.setraw(KEYBOARD, termios.TCSADRAIN)
        yield
    finally:
        # TCSAFLUSH discards pending input, or a late mouse report would land at the shell's prompt.
        with contextlib.suppress(termios.error):
            termios.tcsetattr(KEYBOARD, termios.TCSAFLUSH, modes)


def read_waiting() -> bytes:
    """Take what has been typed and not read yet, without waiting for more."""
    return os.read(KEYBOARD, 1 << 16) if select.select([KEYBOARD], [], [], 0)[0] else b""


def warn(message: str) -> None:
    """Ring the bell and write over the top row. It stays until the program draws there."""
    write(b"\a\x1b7\x1b[H\x1b[0;7m %b \x1b8" % message.encode()[: max(size().cols - 2, 0)])
