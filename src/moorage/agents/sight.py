"""What the last lines of an agent's screen show: a dialog, an input box, work or an error. Pure."""

import re
from typing import Literal, NamedTuple

from moorage.agents.patterns import last_match
from moorage.protocol.agents import Choice
from moorage.protocol.profile_schema import Profile
from moorage.screen import DIVIDER

LINES = 50
# A menu or a sign of work further up than this is part of what was said.
BOTTOM_LINES = 14
FOOT_LINES = 3
MAX_QUESTION_LINES = 24
UNFRAMED_LINES = 12
MAX_LINE_CHARS = 300

_FRAME = " │┃║\u00a0"
_ITEM = re.compile(r"([❯›>●▸▶→*]\s*)?(\d{1,2})[.)]\s+(\S.*)")
_INPUT_LINE = re.compile(r"[❯›>$](?!\s*\d{1,2}[.)]\s)(\s|\Z)")
_ASKS = re.compile(r"(?i)[\[(]y(es)?/no?[\])]|enter to (select|confirm|continue)|press any key")
_RULE = re.compile(r"[─━═]{8}")
_DRAWING = re.compile(r"[\u2500-\u259f\s]*")


class Sight(NamedTuple):
    # `list` is numbered lines with no input box under them: perhaps a menu, perhaps not.
    shows: Literal["dialog", "list", "work", "box", "nothing"]
    detail: str
    question: str = ""
    choices: tuple[Choice, ...] = ()
    error: str = ""
    numbered: bool = True  # Otherwise the choices are the profile's `answers`.


def read(profile: Profile, screen: str, began_below: str = "") -> Sight:
    """Of a dialog and an input box the lower one is live, and the other only quoted."""
    rows = [row for row in _own_rows(profile, screen, began_below) if row.strip(_FRAME)]
    text, lines = "\n".join(rows), [row.strip(_FRAME)[:MAX_LINE_CHARS] for row in rows]
    bottom = max(0, len(rows) - BOTTOM_LINES)

    def last_row(pattern: str) -> int:
        found = last_match(pattern, text)
        return text.count("\n", 0, found.end()) if found else -1

    box, dialog = last_row(profile.screen_idle), last_row(profile.screen_waiting)
    typing = max((n for n in range(bottom, len(rows)) if _INPUT_LINE.match(lines[n])), default=-1)
    top, end, marked, choices = _menu(lines)
    if end < bottom or end <= max(box, typing):
        choices = ()
    if dialog > box:
        keys = enumerate((label for label in profile.answers if label in text), 1)
        offered = choices or tuple(Choice(str(n), label) for n, label in keys)
        question = _question(rows[:top] if choices else rows, profile)
        detail = f"screen_waiting matches {lines[dialog]!r}"
        return Sight("dialog", detail, question, offered, numbered=bool(choices))
    if choices and marked:
        return Sight("dialog", "a menu with a cursor", _question(rows[:top], profile), choices)
    if lines and len(rows) - 1 > max(box, typing) and _ASKS.search(lines[-1]):
        question = _question(rows[:top] if choices else rows, profile)
        return Sight("dialog", f"the last line is {lines[-1]!r}", question, choices)
    if (work := last_row(profile.screen_working)) >= bottom:
        return Sight("work", f"screen_working matches {lines[work]!r}")
    if choices:
        return Sight(
            "list", "numbered lines, and no input box", _question(rows[:top], profile), choices
        )
    if box >= 0:
        return Sight("box", "screen_idle matches", error=_error(profile, rows[: box + 1], lines))
    if not profile.screen_idle and lines and len(lines[-1]) == 1 and typing == len(rows) - 1:
        return Sight("box", "the last line is an empty prompt")
    return Sight("nothing", "no rule matches", _question(rows[-3:], profile))


def _own_rows(profile: Profile, screen: str, began_below: str) -> list[str]:
    # While an agent starts, the box or dialog of the one before is still there.
    for landmark in filter(None, (DIVIDER, began_below)):
        screen = f"\n{screen}\n".rpartition(f"\n{landmark}\n")[2]
    rows = screen.strip("\n").split("\n")[-LINES:]
    feet = (last_match(profile.side_panel, row) for row in rows[-FOOT_LINES:])
    if foot := next(filter(None, feet), None):
        return [row[: foot.start()].rstrip() for row in rows]
    return rows


def _menu(lines: list[str]) -> tuple[int, int, bool, tuple[Choice, ...]]:
    """The lowest run of items that counts up from 1: its first and last row, and its choices."""
    found: tuple[int, int, bool, tuple[Choice, ...]] = (0, -1, False, ())
    top, marked, choices = 0, False, list[Choice]()
    for row, line in enumerate(lines):
        if item := _ITEM.fullmatch(line):
            if item[2] == "1":
                top, marked, choices = row, False, []
            if int(item[2]) == len(choices) + 1:
                marked |= bool(item[1])
                choices.append(Choice(item[2], re.split(r"\s{3}", item[3])[0]))
                if len(choices) > 1:
                    found = (top, row, marked, tuple(choices))
    return found


def _question(rows: list[str], profile: Profile) -> str:
    """The dialog's own lines: those under its frame's top, or else from its first words."""
    rows = rows[-MAX_QUESTION_LINES:]
    rules = [n for n, row in enumerate(rows) if _RULE.search(row[:12]) and row[0] not in _FRAME]
    near = range(len(rows))[-UNFRAMED_LINES:]
    starts = [n for n in near if last_match(profile.screen_waiting, rows[n])]
    start = rules[-1] if rules else starts[0] if starts else max(0, len(rows) - 3)
    kept = (row.strip(_FRAME) for row in rows[start:] if not _DRAWING.fullmatch(row))
    return "\n".join(re.sub(r"\s{2,}", "  ", line)[:MAX_LINE_CHARS] for line in kept)


def _error(profile: Profile, rows: list[str], lines: list[str]) -> str:
    """An error above the latest prompt belongs to an earlier turn."""
    said = [n for n in range(max(0, len(rows) - 3)) if _INPUT_LINE.match(lines[n])]
    found = last_match(profile.screen_error, "\n".join(rows[max(said, default=0) :][-8:]))
    return (
        (found[1 if found.re.groups else 0] or found[0]).strip()[:MAX_LINE_CHARS] if found else ""
    )
