"""A saved screen and its history as the plain text that a search reads."""

import contextlib

from moorage.screen import repair
from moorage.screen.native import Native, NativeError
from moorage.screen.saved import Saved, Unloadable, unpack


def plain_text(saved: Saved) -> str:
    """Soft wraps are joined. Blank rows at the end stay, so lines can be counted from there.

    It takes a `Saved` so that the work can be done far from the live screen and its keystrokes.
    """
    try:
        native = Native.decode(unpack(saved)[1])
    except NativeError as error:
        raise Unloadable(str(error)) from error
    with contextlib.closing(native):
        last = native.size[1] - 1
        blank_rows = last - native.text(0, last, unwrap=False).count("\n")
        covering = native.text(0, last, unwrap=True) if native.alternate else ""
        native.write(repair.SHOW_PRIMARY)
        primary = native.text(-native.history_rows, last, unwrap=True)
    return "\n".join(filter(None, (primary, covering))) + "\n" * blank_rows
