"""The terminal that this command runs in."""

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
    modes = termios.tcgetattr(KEYBOARD)
    try:
        tty.setraw(KEYBOARD, termios.TCSADRAIN)
        yield
    finally:
        # Flushed, or a mouse report that was on its way would land at the shell's prompt.
        with contextlib.suppress(termios.error):
            termios.tcsetattr(KEYBOARD, termios.TCSAFLUSH, modes)
