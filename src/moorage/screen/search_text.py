"""Extracts the plain text of a saved screen and its history, for searching."""

import contextlib

from moorage.screen.ghostty.encoding_workarounds import SHOW_PRIMARY
from moorage.screen.ghostty.terminal import GhosttyError, GhosttyTerminal
from moorage.screen.saved import SavedScreen, ScreenLoadError, unpack


def plain_text(saved: SavedScreen) -> str:
    """History, the primary screen, and then the alternate screen if it is active.

    Wrapped rows are joined. Blank rows at the end are kept, so that lines can be counted from the
    bottom. This takes a saved screen so that it can run elsewhere, without delaying the live one.
    """
    try:
        terminal = GhosttyTerminal.decode(unpack(saved)[1])
    except GhosttyError as error:
        raise ScreenLoadError(str(error)) from error
    with contextlib.closing(terminal):
        last = terminal.size[1] - 1
        blank_rows = last - terminal.text(0, last, unwrap=False).count("\n")
        alternate = terminal.text(0, last, unwrap=True) if terminal.alternate else ""
        terminal.write(SHOW_PRIMARY)
        primary = terminal.text(-terminal.history_rows, last, unwrap=True)
    return "\n".join(filter(None, (primary, alternate))) + "\n" * blank_rows
