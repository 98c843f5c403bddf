"""Finds a menu, and its cursor, in the rows of a screen. Pure."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import count, takewhile
from typing import NamedTuple

from moorage.protocol.agents import Choice
from moorage.screen import PreviewRun

# What may stand at either end of a row of a dialog.
FRAME = " │┃║\u00a0"
# More rows than this that line up above the cursor are taken for the question, not for choices.
MAX_ITEMS_ABOVE = 9

_CURSORS = "❯›>●▸▶→"
# The groups are the item's cursor, its number and its label.
_NUMBERED_ITEM = re.compile(rf"([{_CURSORS}*]\s*)?\[?(\d{{1,2}})[.)\]]\s+(\S.*)")
_CURSOR_ROW = re.compile(rf"[{FRAME}]*[{_CURSORS}] +(?=\S)")
_ITEM_MARGIN = re.compile(rf"[{FRAME}○]*")
_KEY_HINT = re.compile(r"(?i)[↑↓⏎]|\b(enter|esc|arrows?|arrow keys) to \w|\bpress (enter|esc)")


class Menu(NamedTuple):
    first_row: int
    last_row: int
    choices: tuple[Choice, ...]
    cursor: int | None  # The index of the choice that Enter would pick.
    numbered: bool = True


def numbered_menu(rows: Sequence[str]) -> Menu | None:
    """The lowest run of two or more items that counts up from 1."""
    found, cursor, item_rows, labels = None, None, list[int](), list[str]()
    for number, row in enumerate(rows):
        if item := _NUMBERED_ITEM.fullmatch(row.strip(FRAME)):
            if item[2] == "1":
                cursor, item_rows, labels = None, [], []
            if int(item[2]) == len(labels) + 1:
                cursor = len(labels) if item[1] else cursor
                item_rows.append(number)
                labels.append(item[3])
                if len(labels) > 1:
                    found = _menu(rows, item_rows, labels, cursor)
    return found


def arrow_menu(rows: Sequence[str]) -> Menu | None:
    """The lowest row that has a cursor, with the rows around it that line up with its label.

    An input box with two lines of text looks the same, so call this only for a dialog.
    """
    cursors = [(n, found) for n, row in enumerate(rows) if (found := _CURSOR_ROW.match(row))]
    if not cursors:
        return None
    cursor_row, column = cursors[-1][0], cursors[-1][1].end()

    def items_among(numbers: range) -> list[int]:
        items = []
        for number in numbers:
            text, indent = rows[number].strip(FRAME), _indent(rows[number])
            if not text or indent < column or text.endswith(("?", ":")) or _KEY_HINT.search(text):
                break
            if indent == column:
                items.append(number)
        return items

    above = items_among(range(cursor_row - 1, -1, -1))[::-1]
    if len(above) > MAX_ITEMS_ABOVE:
        above = []
    item_rows = [*above, cursor_row, *items_among(range(cursor_row + 1, len(rows)))]
    if len(described := _described_items(rows, cursor_row, column)) > 1:
        item_rows, above = described, described[: described.index(cursor_row)]
    if len(item_rows) < 2:
        return None
    labels = [rows[number][column:].strip(FRAME) for number in item_rows]
    return _menu(rows, item_rows, labels, len(above))._replace(numbered=False)


def is_highlighted(rows: Sequence[Sequence[PreviewRun]], label: str) -> bool:
    """In a row of buttons, the selected one has a background that no other text of the row has."""
    for runs in reversed(rows):
        backgrounds = Counter(run.bg for run in runs if run.text.strip(FRAME))
        for run in runs:
            if label in run.text:
                alone = backgrounds[run.bg] == 1 and len(backgrounds) > 1
                return alone and run.bg is not None and run.text.strip() == label
    return False


def _described_items(rows: Sequence[str], cursor_row: int, column: int) -> list[int]:
    """The rows of items that each have an unindented sentence, and then a blank row, under them."""

    def is_item(number: int) -> bool:
        if not 0 < number < len(rows) - 2:
            return False
        before, _, sentence, after = (row.strip(FRAME) for row in rows[number - 1 : number + 3])
        lined_up = number == cursor_row or _indent(rows[number]) == column
        return lined_up and not (before or after) and sentence.endswith(".")

    above = takewhile(is_item, count(cursor_row - 3, -3))
    below = list(takewhile(is_item, count(cursor_row, 3)))
    return sorted([*above, *below]) if below else []


def _menu(rows: Sequence[str], item_rows: list[int], labels: list[str], cursor: int | None) -> Menu:
    """A choice's detail is the rest of its row, and the rows below that are indented as far."""
    choices: list[Choice] = []
    for number, end, text in zip(item_rows, [*item_rows[1:], len(rows)], labels, strict=True):
        label, *details = re.split(r"\s{3,}", text)
        column = rows[number].find(text)
        for row in rows[number + 1 : end]:
            if not row.strip(FRAME) or _indent(row) < column or _KEY_HINT.search(row):
                break
            details.append(" ".join(row.strip(FRAME).split()))
        choices.append(Choice(str(len(choices) + 1), label, " ".join(details)))
    return Menu(item_rows[0], item_rows[-1], tuple(choices), cursor)


def _indent(row: str) -> int:
    return len(row) - len(_ITEM_MARGIN.sub("", row, count=1))
