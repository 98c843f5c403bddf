"""A screen and its history as the plain text that a search reads."""

from moorage.screen import Screen


def plain_text(screen: Screen) -> str:
    """Soft wraps are joined. Blank rows at the end stay, so lines can be counted from there."""
    blank_rows = screen.size[1] - 1 - screen.text().count("\n")
    return screen.text(history=True, unwrap=True) + "\n" * blank_rows
