"""Stands in for escape sequences that libghostty-vt lacks or gets wrong.

The interpreter comes here when the sequence filter has picked one of them out.
"""

from moorage.screen.ghostty.terminal import GhosttyTerminal

# The library ignores a sequence with more parameters, so the interpreter must too.
MAX_PARAMETERS = 24
# The library ignores an OSC 8 of over about 2 KB, which leaves the previous link open: after
# `OSC 8;;a ST` and such a string, text still links to `a`. We close the link in that case.
MAX_LINK_BYTES = 2000

# The library gives DEL a cell of its own, so the sequence filter removes it from all output.
DEL = 0x7F

# Finishes an OSC whose start the library has seen. It marks the cursor's row as a prompt, and ends
# the prompt at once. The shell's own mark would do more: `a OSC 133;A ST` starts a new row.
MARK_PROMPT_ROW = b"133;P\a\x1b]133;D"

# `CSI 22 J` scrolls the screen into history, even on the alternate screen, which should have none.
# The library can then lose a style that a cell still uses. On a decoded alternate screen of 1x3,
# `LF a CSI 22 J`, another decoding, and `CSI 1 m a CSI 22 J a` does it. So we only erase there.
ERASE_INTO_HISTORY_ON_ALTERNATE = b"\x1b[2J"

# The library ignores DECSTR: after `CSI ? 7 l CSI ! p`, autowrap is still off. These are its parts.
SOFT_RESET = (
    b"\x1b[?1;6;45;66;1004;2004;2026;2031l\x1b[?7;25h\x1b[4l"  # modes
    b"\x1b[0$}"  # output goes to the screen, and not to the status line
    b"\x1b[r"  # margins, which also moves the cursor home
    b'\x1b[0m\x1b[0"q\x1b[0 q'  # style, protection and cursor shape
    b"\x1b[<8u"  # the kitty keyboard stack
    b"\x1b]8;;\x1b\\"  # the open link
    b"\x1b(B\x1b)B\x1b*B\x1b+B\x0f"  # character sets
    b"\x1b7"  # the saved cursor
)

# The library ignores `CSI g` without its parameter, whose default is 0.
CLEAR_TAB_STOP = b"\x1b[0g"


def soft_reset(terminal: GhosttyTerminal) -> bytes:
    """Output with the effect of DECSTR (`CSI ! p`), which leaves the cursor where it is."""
    x, y = terminal.cursor
    return SOFT_RESET + b"\x1b[%d;%dH" % (y + 1, x + 1)


def private_cursor_report(terminal: GhosttyTerminal) -> bytes:
    """The reply to `CSI ? 6 n`. The library answers only `CSI 6 n`."""
    (position,) = terminal.write(b"\x1b[6n")
    return (position or b"").replace(b"[", b"[?")


def back_tab(terminal: GhosttyTerminal, parameters: str) -> None:
    """Run `CSI Z`, and clear a pending wrap if the cursor has left the last column.

    At 2 columns, `a b CSI Z` leaves a wrap pending in the first column. A decoded copy has none, so
    saving and loading would change the screen.
    """
    terminal.write(f"\x1b[{parameters}Z".encode())
    if terminal.pending_wrap and terminal.cursor[0] < terminal.size[0] - 1:
        terminal.write(b"\x1b[C\x1b[D")
