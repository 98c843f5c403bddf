"""Recovers from the states of a terminal that libghostty-vt refuses to encode."""

from moorage.screen.ghostty.terminal import GhosttyTerminal

# CAN, which makes the parser drop the sequence that it is in.
CANCEL = b"\x18"
# Switches to the primary screen, even from the middle of a sequence.
SHOW_PRIMARY = CANCEL + b"\x1b[?47l"

# The start of a DCS string that has no meaning.
_IGNORED_DCS = b"\x1bPz"


def shorten_unfinished(terminal: GhosttyTerminal, start: bytes) -> None:
    """Replace an unfinished sequence that is too long to encode with a short one.

    The library cannot encode after `ESC P z` and MAX_UNFINISHED_BYTES more bytes. So long a string
    has no effect, so any other that ends in the same way will do. `start` is the sequence filter's
    `unfinished_start`, which is empty in the body of a DCS string.
    """
    if terminal.unfinished is None:
        terminal.write(CANCEL + (start or _IGNORED_DCS))


def redraw(terminal: GhosttyTerminal) -> bytes:
    """Output that roughly restores the text, styles and modes of a terminal that cannot be encoded.

    The library cannot encode half of a wide character. This output leaves one, by protecting only
    the second half and then erasing the row:

        U+26A0   CSI 1 " q   U+FE0F   CSI ? 2 K

    Links and the saved cursor are lost, and `terminal` is left on its primary screen.
    """
    unfinished = terminal.unfinished or b""
    alternate = terminal.as_output(settings=True) if terminal.alternate else b""
    terminal.write(SHOW_PRIMARY)
    return terminal.as_output(settings=not alternate) + alternate + unfinished
