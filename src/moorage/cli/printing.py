"""Printing JSON, tables and errors, with control characters from programs made harmless.

This module imports neither click nor a table library, so that `moorage ls` stays quick.
"""

import os
import re
import sys
import unicodedata
from collections.abc import Sequence

import msgspec

# DEL, the C1 controls, and the Unicode characters that break a line or reorder its text.
_UNSAFE = "\x7f-\x9f\u2028-\u202e\u2066-\u2069"
_NARROWEST_COLUMN = 12
_GAP = "  "
_SGR = {"bold": "1", "dim": "2", "red": "31", "green": "32", "yellow": "1;33", "blue": "34"}


class Styled:
    """A table cell with a colour, which is used only on a tty."""

    def __init__(self, text: object, style: str | None) -> None:
        self.text, self.style = text, style

    def __str__(self) -> str:
        return str(self.text)


def printable(text: object) -> str:
    """Replace with spaces the characters that could control the user's terminal."""
    plain = str(text)
    return plain if plain.isprintable() else re.sub(f"[\0-\x1f\ud800-\udfff{_UNSAFE}]", " ", plain)


def styled_text(text: str, style: str | None) -> str:
    """Colour the text, unless stdout is not a tty or the user has turned colours off."""
    wanted = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    return f"\x1b[{_SGR[style]}m{text}\x1b[m" if style and wanted and sys.stdout.isatty() else text


def print_text(text: str) -> None:
    """Write to stdout as UTF-8, whatever the locale, since terminals' text is always UTF-8."""
    sys.stdout.buffer.write(text.encode(errors="replace"))
    sys.stdout.buffer.flush()


def print_diff(diff: bytes, *, err: bool = False) -> None:
    stream = sys.stderr if err else sys.stdout
    if stream.isatty():  # Strip control characters, so that a file cannot drive the terminal.
        diff = re.sub(r"[\0-\x08\x0b-\x1f\x7f-\x9f]", "", diff.decode(errors="replace")).encode()
    stream.buffer.write(diff)
    stream.buffer.flush()


def print_error(message: object) -> None:
    print(f"moorage: {printable(message)}", file=sys.stderr)


def to_json(value: object) -> str:
    """JSON in which the characters that could control a terminal are escaped."""
    text = msgspec.json.encode(value).decode()
    if text.isprintable():
        return text
    return re.sub(f"[{_UNSAFE}]", lambda found: f"\\u{ord(found[0]):04x}", text)


def print_json(value: object) -> None:
    print_text(to_json(value) + "\n")


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print aligned columns under a header on a tty. In a pipe, print only tab-separated rows."""
    if sys.stdout.isatty():
        lines = table_lines(header, rows, os.get_terminal_size(sys.stdout.fileno()).columns or 80)
    else:
        lines = ["\t".join(map(_cell_text, row)) for row in rows]
    print_text("".join(line + "\n" for line in lines))


def table_lines(header: Sequence[str], rows: Sequence[Sequence[object]], room: int) -> list[str]:
    """Lay out a table in `room` cells, narrowing the widest columns until it fits, if it can."""
    table = [[Styled(title, "dim") for title in header], *rows]
    texts = [[_cell_text(cell) for cell in row] for row in table]
    widths = [max(map(width_of, column)) for column in zip(*texts, strict=True)]
    widths = [min(width, room) for width in widths]
    while sum(widths) + len(_GAP) * (len(widths) - 1) > room and max(widths) > _NARROWEST_COLUMN:
        widths[widths.index(max(widths))] -= 1
    lines = []
    for cells, row in zip(table, texts, strict=True):
        parts = []
        for cell, text, width in zip(cells, row, widths, strict=True):
            text = shortened(text, width)
            style = cell.style if isinstance(cell, Styled) and text else None
            parts.append(styled_text(text, style) + " " * (width - width_of(text)))
        lines.append(_GAP.join(parts).rstrip())
    return lines


def width_of(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_cells, text))


def shortened(text: str, width: int) -> str:
    """Truncate text to `width` cells with an ellipsis. A path keeps its end, not its start."""
    if width_of(text) <= width:
        return text
    path = text.startswith(("/", "~"))
    kept = ""
    for character in reversed(text) if path else text:
        if (width := width - _cells(character)) < 1:
            break
        kept += character
    return f"…{kept[::-1]}" if path else f"{kept}…"


def _cells(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def _cell_text(cell: object) -> str:
    return "" if cell is None else printable(cell)
