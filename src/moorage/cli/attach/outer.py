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
