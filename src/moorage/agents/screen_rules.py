"""Reads the end of an agent's screen for a dialog, an input box, work or an error. Pure."""

import re
from typing import Literal, NamedTuple

from moorage.agents.patterns import last_match
from moorage.protocol.agents import Choice
from moorage.protocol.profile_schema import Profile
from moorage.screen import DIVIDER

# The rules see only this many lines, counted from the bottom.
MAX_LINES = 50
# A menu or a sign of work above these last lines is taken for text in the agent's reply.
BOTTOM_LINES = 14
# The profile's `side_panel` is looked for in these last lines.
FOOTER_LINES = 3
MAX_QUESTION_LINES = 24
# The start of a dialog that has no top border is looked for in these last lines.
UNFRAMED_LINES = 12
MAX_LINE_CHARS = 300

_FRAME = " │┃║\u00a0"
# A menu item. The groups are its cursor, its number and its label.
_MENU_ITEM = re.compile(r"([❯›>●▸▶→*]\s*)?(\d{1,2})[.)]\s+(\S.*)")
_INPUT_LINE = re.compile(r"[❯›>$](?!\s*\d{1,2}[.)]\s)(\s|\Z)")
_GENERIC_QUESTION = re.compile(
    r"(?i)[\[(]y(es)?/no?[\])]|enter to (select|confirm|continue)|press any key"
)
_BORDER = re.compile(r"[─━═]{8}")
_BOX_DRAWING = re.compile(r"[\u2500-\u259f\s]*")

# `list` is numbered lines with no input box under them, which may or may not be a menu.
ScreenContent = Literal["dialog", "list", "work", "input_box", "nothing"]


class ScreenReading(NamedTuple):
    shows: ScreenContent
    detail: str  # The rule that matched, for `moorage explain`.
    question: str = ""
    choices: tuple[Choice, ...] = ()
    error: str = ""
    numbered: bool = True  # False if the choices come from the profile's `answers`.


class _NumberedMenu(NamedTuple):
    first_row: int = 0
    last_row: int = -1
    has_cursor: bool = False
    choices: tuple[Choice, ...] = ()


def read(profile: Profile, screen: str, rows_before_start: str = "") -> ScreenReading:
    """Classify the text of a screen. Whatever is above `rows_before_start` is not the agent's.

    If a dialog and an input box both match, the lower one counts. The other is earlier output.
    """
    rows = [row for row in _agent_rows(profile, screen, rows_before_start) if row.strip(_FRAME)]
    text, lines = "\n".join(rows), [row.strip(_FRAME)[:MAX_LINE_CHARS] for row in rows]
    bottom = max(0, len(rows) - BOTTOM_LINES)

    def last_row(pattern: str) -> int:
        found = last_match(pattern, text)
        return text.count("\n", 0, found.end()) if found else -1

    box_row, dialog_row = last_row(profile.screen_idle), last_row(profile.screen_waiting)
    prompt_row = max(
        (n for n in range(bottom, len(rows)) if _INPUT_LINE.match(lines[n])), default=-1
    )
    input_row = max(box_row, prompt_row)
    menu = _last_menu(lines)
    menu_is_open = menu.last_row >= bottom and menu.last_row > input_row
    choices = menu.choices if menu_is_open else ()
    question_rows = rows[: menu.first_row] if choices else rows
    if dialog_row > box_row:
        labels = enumerate((label for label in profile.answers if label in text), 1)
        offered = choices or tuple(Choice(str(n), label) for n, label in labels)
        question = _question(question_rows, profile)
        detail = f"screen_waiting matches {lines[dialog_row]!r}"
        return ScreenReading("dialog", detail, question, offered, numbered=bool(choices))
    if choices and menu.has_cursor:
        return ScreenReading(
            "dialog", "a menu with a cursor", _question(question_rows, profile), choices
        )
    if lines and len(rows) - 1 > input_row and _GENERIC_QUESTION.search(lines[-1]):
        question = _question(question_rows, profile)
        return ScreenReading("dialog", f"the last line is {lines[-1]!r}", question, choices)
    if (work_row := last_row(profile.screen_working)) >= bottom:
        return ScreenReading("work", f"screen_working matches {lines[work_row]!r}")
    if choices:
        return ScreenReading(
            "list", "numbered lines, and no input box", _question(question_rows, profile), choices
        )
    if box_row >= 0:
        error = _error(profile, rows[: box_row + 1], lines)
        return ScreenReading("input_box", "screen_idle matches", error=error)
    if not profile.screen_idle and lines and len(lines[-1]) == 1 and prompt_row == len(rows) - 1:
        return ScreenReading("input_box", "the last line is an empty prompt")
    return ScreenReading("nothing", "no rule matches", _question(rows[-3:], profile))


def _agent_rows(profile: Profile, screen: str, rows_before_start: str) -> list[str]:
    """The last rows that this agent drew, without its side panel."""
    # While an agent starts, the screen still shows the input box or dialog of the previous one.
    for marker in filter(None, (DIVIDER, rows_before_start)):
        screen = f"\n{screen}\n".rpartition(f"\n{marker}\n")[2]
    rows = screen.strip("\n").split("\n")[-MAX_LINES:]
    footers = (last_match(profile.side_panel, row) for row in rows[-FOOTER_LINES:])
    if footer := next(filter(None, footers), None):
        return [row[: footer.start()].rstrip() for row in rows]
    return rows


def _last_menu(lines: list[str]) -> _NumberedMenu:
    """The lowest run of two or more items that counts up from 1."""
    found = _NumberedMenu()
    first_row, has_cursor, choices = 0, False, list[Choice]()
    for row, line in enumerate(lines):
        if item := _MENU_ITEM.fullmatch(line):
            if item[2] == "1":
                first_row, has_cursor, choices = row, False, []
            if int(item[2]) == len(choices) + 1:
                has_cursor |= bool(item[1])
                choices.append(Choice(item[2], re.split(r"\s{3}", item[3])[0]))
                if len(choices) > 1:
                    found = _NumberedMenu(first_row, row, has_cursor, tuple(choices))
    return found


def _question(rows: list[str], profile: Profile) -> str:
    """A dialog's text: from its top border, else from `screen_waiting`, else the last 3 rows."""
    rows = rows[-MAX_QUESTION_LINES:]
    borders = [n for n, row in enumerate(rows) if _BORDER.search(row[:12]) and row[0] not in _FRAME]
    near = range(len(rows))[-UNFRAMED_LINES:]
    starts = [n for n in near if last_match(profile.screen_waiting, rows[n])]
    start = borders[-1] if borders else starts[0] if starts else max(0, len(rows) - 3)
    text_rows = (row.strip(_FRAME) for row in rows[start:] if not _BOX_DRAWING.fullmatch(row))
    return "\n".join(re.sub(r"\s{2,}", "  ", line)[:MAX_LINE_CHARS] for line in text_rows)


def _error(profile: Profile, rows: list[str], lines: list[str]) -> str:
    """The error that ended the last turn. One above the user's last prompt is an older turn's."""
    # The last three rows are the input box, whose prompt sign starts no turn.
    prompt_rows = [n for n in range(max(0, len(rows) - 3)) if _INPUT_LINE.match(lines[n])]
    found = last_match(profile.screen_error, "\n".join(rows[max(prompt_rows, default=0) :][-8:]))
    return (
        (found[1 if found.re.groups else 0] or found[0]).strip()[:MAX_LINE_CHARS] if found else ""
    )
