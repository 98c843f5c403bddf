"""Reads the end of an agent's screen for a dialog, an input box, work or an error. Pure."""

import re
from bisect import bisect_left
from typing import Literal, NamedTuple

from msgspec.structs import replace

from moorage.agents import menus
from moorage.agents.menus import FRAME
from moorage.agents.patterns import last_match
from moorage.protocol.agents import Choice
from moorage.protocol.profile_schema import Profile
from moorage.screen import DIVIDER

# The rules see only this many lines, counted from the bottom.
MAX_LINES = 100
# A menu or a sign of work above these last lines is taken for text in the agent's reply.
BOTTOM_LINES = 14
# The profile's `side_panel` is looked for in these last lines.
FOOTER_LINES = 3
# A dialog whose start cannot be found is given by this many last lines.
UNFRAMED_LINES = 30
MAX_LINE_CHARS = 300
# The line that stands for a part of a question that is missing.
CUT_MARK = "…"

_INPUT_LINE = re.compile(r"[❯›>$](?!\s*\d{1,2}[.)]\s)(\s|\Z)")
_GENERIC_QUESTION = re.compile(
    r"(?i)[\[(]y(es)?/no?[\])]|enter to (select|confirm|continue)|press any key"
)
_BORDER = re.compile(r"\S{0,4}[─━═▔]{8}")
# The user's prompt, as the agent repeats it above its reply.
_PROMPT_ECHO = re.compile(r" ?[❯›>] \S")
_BOX_DRAWING = re.compile(r"[\u2500-\u259f\s]*")

# `list` is numbered lines with no input box under them, which may or may not be a menu.
ScreenContent = Literal["dialog", "list", "work", "input_box", "nothing"]


class ScreenReading(NamedTuple):
    shows: ScreenContent
    detail: str  # The rule that matched, for `moorage explain`.
    question: str = ""
    choices: tuple[Choice, ...] = ()
    error: str = ""
    menu: menus.Menu | None = None  # None if the choices come from the profile's `answers`.
    framed: bool = False  # True if the question starts at a border or at `dialog_start`.
    input_line: str = ""  # The first line of the input box, with its prompt sign.


def read(
    profile: Profile,
    screen: str,
    rows_before_start: str = "",
    *,
    asking: bool = False,
    height: int = MAX_LINES,
) -> ScreenReading:
    """Classify the text of a screen. Whatever is above `rows_before_start` is not the agent's.

    If a dialog and an input box both match, the lower one counts. The other is earlier output.
    `asking` says that the agent claims to be waiting, and `height` is the terminal's.
    """
    spaced = _agent_rows(profile, screen, rows_before_start)
    # The index in `spaced` of each row that is not blank.
    indexes = [n for n, row in enumerate(spaced) if row.strip(FRAME)]
    rows = [spaced[n] for n in indexes]
    text, lines = "\n".join(rows), [row.strip(FRAME)[:MAX_LINE_CHARS] for row in rows]
    bottom = max(0, len(rows) - BOTTOM_LINES)

    def last_row(pattern: str) -> int:
        found = last_match(pattern, text)
        return text.count("\n", 0, found.end()) if found else -1

    box_row, dialog_row = last_row(profile.screen_idle), last_row(profile.screen_waiting)
    prompt_row = max(
        (n for n in range(bottom, len(rows)) if _INPUT_LINE.match(lines[n])), default=-1
    )
    input_row = max(box_row, prompt_row)
    ends_in_question = len(rows) - 1 > input_row and _GENERIC_QUESTION.search(lines[-1])

    def is_open(menu: menus.Menu | None, below: int) -> bool:
        # A list or a prompt of several lines above a dialog's start is not that dialog's menu.
        return menu is not None and bisect_left(indexes, menu.last_row) >= max(
            bottom, below + 1, last_row(profile.dialog_start)
        )

    menu = menus.numbered_menu(spaced)
    if not is_open(menu, input_row):
        may_be_menu = asking or ends_in_question or dialog_row > box_row
        menu = menus.arrow_menu(spaced) if may_be_menu else None
        # The row with the cursor looks like an input line, so only a real input box closes this.
        # An agent may claim to wait before it draws its dialog. A menu above the box is not that.
        box = last_match(profile.screen_idle, text) if asking else None
        above_box = text.count("\n", 0, box.start()) - 1 if box else box_row
        menu = menu if is_open(menu, above_box) else None
        # A reply starts with a bullet, which looks like a cursor. A dialog under a border that has
        # text of its own is not about what is above that border.
        borders = (n for n in range(dialog_row - FOOTER_LINES) if _BORDER.match(rows[n]))
        menu = menu if is_open(menu, max(borders, default=-1)) else None

    def asked(shows: ScreenContent, detail: str) -> ScreenReading:
        above = spaced[: menu.first_row] if menu else spaced
        scrolled = len(spaced) >= min(height, MAX_LINES) - FOOTER_LINES
        question, framed = _question(above, profile, scrolled=scrolled)
        if last_match(profile.dialog_cut, text):
            question += f"\n{CUT_MARK}"
        choices = _choices(profile, menu, text)
        return ScreenReading(shows, detail, question, choices, menu=menu, framed=framed)

    if dialog_row > box_row:
        return asked("dialog", f"screen_waiting matches {lines[dialog_row]!r}")
    if menu and menu.cursor is not None:
        return asked("dialog", "a menu with a cursor")
    if ends_in_question:
        return asked("dialog", f"the last line is {lines[-1]!r}")
    if (work_row := last_row(profile.screen_working)) >= bottom:
        return ScreenReading("work", f"screen_working matches {lines[work_row]!r}")
    if menu:
        return asked("list", "numbered lines, and no input box")
    input_line = lines[prompt_row] if prompt_row >= 0 else ""
    if box_row >= 0:
        if last_match(profile.screen_empty_box, "\n".join(spaced)):
            input_line = ">"  # What an empty box with a prompt sign would give.
        error = _error(profile, rows[: box_row + 1], lines)
        return ScreenReading("input_box", "screen_idle matches", error=error, input_line=input_line)
    if not profile.screen_idle and lines and len(lines[-1]) == 1 and prompt_row == len(rows) - 1:
        return ScreenReading("input_box", "the last line is an empty prompt", input_line=input_line)
    return asked("nothing", "no rule matches")._replace(choices=())


def box_holds(profile: Profile, screen: str, text: str) -> bool:
    """True if `text` is in the input box, however it is wrapped there."""
    box = last_match(profile.screen_idle, screen)
    wanted, shown = (_BOX_DRAWING.sub("", each) for each in (text, box[0] if box else ""))
    return bool(wanted) and wanted in shown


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


def _choices(profile: Profile, menu: menus.Menu | None, text: str) -> tuple[Choice, ...]:
    if menu is None:
        shown = [label for label in profile.answers if label in text]
        # A label that is part of a longer one has only matched that one's text.
        labels = (label for label in shown if sum(label in each for each in shown) == 1)
        return tuple(Choice(str(number), label) for number, label in enumerate(labels, 1))
    return tuple(
        replace(choice, takes_text=bool(last_match(profile.text_choice, choice.label)))
        for choice in menu.choices
    )


def _question(rows: list[str], profile: Profile, *, scrolled: bool) -> tuple[str, bool]:
    """A dialog's text: from its top border or `dialog_start`, else from the user's last prompt.

    If none of these is on a screen that has `scrolled`, the dialog began above it, and is marked.
    Also returns whether the start is the dialog's own.
    """
    echoes = [n + 1 for n, row in enumerate(rows[:-1]) if _PROMPT_ECHO.match(row)]
    borders = [n for n, row in enumerate(rows[:-1]) if _BORDER.match(row) and row[0] not in FRAME]
    start = max(echoes + borders, default=None)
    below = range(start or 0, len(rows))
    start = next((n for n in below if last_match(profile.dialog_start, rows[n])), start)
    lines = [
        re.sub(r"\s{2,}", "  ", row.strip(FRAME))
        for row in rows[start:]
        if not _BOX_DRAWING.fullmatch(row)
    ]
    if start is None and (scrolled or len(lines) > UNFRAMED_LINES):
        lines = [CUT_MARK, *lines[-UNFRAMED_LINES:]]
    return "\n".join(lines), start is not None and start not in echoes


def _error(profile: Profile, rows: list[str], lines: list[str]) -> str:
    """The error that ended the last turn. One above the user's last prompt is an older turn's."""
    # The last three rows are the input box, whose prompt sign starts no turn.
    prompt_rows = [n for n in range(max(0, len(rows) - 3)) if _INPUT_LINE.match(lines[n])]
    found = last_match(profile.screen_error, "\n".join(rows[max(prompt_rows, default=0) :][-8:]))
    return (
        (found[1 if found.re.groups else 0] or found[0]).strip()[:MAX_LINE_CHARS] if found else ""
    )
