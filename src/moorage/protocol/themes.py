"""Calls to import and remove terminal themes. The `palettes` collection lists all themes."""

import re

from moorage.protocol.calls import Call

MAX_THEME_FILE_BYTES = 500_000
MAX_IMPORTED_THEMES = 500


def theme_name(text: str) -> str:
    """`Tokyo Night` and `tokyo_night` are both `tokyo-night`."""
    return "-".join(re.findall(r"[^\W_]+", text.lower()))[:60]


class ImportThemes(Call[list[str]], tag="theme.import"):
    """Add the themes in a file of Ghostty, iTerm2, Alacritty, kitty or Windows Terminal.

    It gives their names. An imported theme replaces an earlier import of the same name.
    """

    file_name: str
    content: bytes
    name: str | None = None  # By default, the name in the file, or else the file's own.


class RemoveTheme(Call[None], tag="theme.remove"):
    """Remove an imported theme."""

    name: str
