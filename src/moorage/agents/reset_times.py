"""Reads the time of a limit's reset out of an agent's message. Pure."""

import contextlib
import re
from datetime import datetime, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_LEAD = r"(?i)\b(?:resets?|again|retry|retrying|until)\s+"
_UNIT_SECONDS = {"w": 604_800, "d": 86_400, "h": 3600, "m": 60, "s": 1}
_AMOUNT = re.compile(
    r"(?i)(\d{1,6}(?:\.\d+)?) ?(weeks?|days?|hours?|hrs?|minutes?|mins?|seconds?|secs?|[dhms])"
    r"(?![a-z])"
)
_DURATION = re.compile(rf"{_LEAD}(?:in|after) ~?((?:{_AMOUNT.pattern[4:]}[, ]*(?:and )?)+)")
_CLOCK = re.compile(
    rf"{_LEAD}(?:(?:at|on) )?"
    rf"(?:(?P<month>{_MONTHS.replace(' ', '|')})\w* (?P<day>\d\d?)\w*,? (?:\d{{4}},? )?(?:at )?)?"
    r"(?P<hour>\d\d?)(?=:\d\d| ?[ap]m)(?::(?P<minute>\d\d))? ?(?P<half>[ap]m)?"
    r"(?: \((?P<zone>\w+(?:/[\w+-]+)*)\))?"
)
# A time that is this little in the past has just gone by. An earlier one means its next occurrence.
_JUST_PAST = timedelta(minutes=5)


def reset_time(text: str, now: float) -> float | None:
    """The Unix time in words such as `resets 3pm (Europe/Paris)` or `try again in 2h 5m`.

    A time with no zone in brackets is in this machine's zone, as the agent's own clock is.
    """
    if found := _DURATION.search(text):
        amounts = _AMOUNT.findall(found[1])
        return now + sum(float(count) * _UNIT_SECONDS[unit[0].lower()] for count, unit in amounts)
    if found := _CLOCK.search(text):
        with contextlib.suppress(ValueError):  # No such day or hour.
            return _next_occurrence(found, datetime.fromtimestamp(now, _zone(found["zone"])))
    return None


def _next_occurrence(found: re.Match[str], now: datetime) -> float:
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + (12 if found["half"].lower() == "pm" else 0)
    at = now.replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0)
    if found["month"]:
        month = _MONTHS.split().index(found["month"].lower()) + 1
        at = at.replace(year=now.year + (month < now.month), month=month, day=int(found["day"]))
    elif at < now - _JUST_PAST:
        at += timedelta(days=1)
    return at.timestamp()


def _zone(name: str | None) -> tzinfo | None:
    with contextlib.suppress(ZoneInfoNotFoundError, ValueError, OSError):
        return ZoneInfo(name) if name else None
    return None
