"""A program's own status reports (OSC 7501). Pure.

The latest report is kept for each `id`. The empty id is the program itself, and any other is one
of its background tasks. Ids nest like paths: clearing `a` also clears `a/b`.
"""

import base64
import re
from collections.abc import Mapping

from msgspec import Struct

from moorage.agents.patterns import last_match

MAX_REPORTS = 64
MAX_TEXT_CHARS = 4000
MAX_NAME_CHARS = 64

_STATES = ("blocked", "working", "error", "done", "idle")  # Most urgent first.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class ReportedStatus(Struct, frozen=True):
    state: str
    kind: str = ""
    text: str = ""


def is_report(fields: Mapping[str, str]) -> bool:
    return fields.get("state") in _STATES


def name_field(fields: Mapping[str, str], key: str) -> str:
    return _CONTROLS.sub("", fields.get(key, ""))[:MAX_NAME_CHARS]


def after_report(
    reports: Mapping[str, ReportedStatus], fields: Mapping[str, str]
) -> dict[str, ReportedStatus]:
    """The reports by id, after the one in `fields` is applied."""
    key = name_field(fields, "id")
    if fields.get("state") == "clear":
        return {k: v for k, v in reports.items() if key and not f"{k}/".startswith(f"{key}/")}
    result = dict(reports)
    if is_report(fields):
        result.pop(key, None)
        result[key] = ReportedStatus(
            fields["state"], name_field(fields, "kind"), _decode_text(fields.get("msg", ""))
        )
    if len(result) > MAX_REPORTS:
        # Drop the oldest, but never the program's own.
        del result[next(filter(None, result))]
    return result


def without_background(fields: Mapping[str, str], pattern: str) -> Mapping[str, str]:
    """Turn a `working` report into `done` if its text says that only background jobs are left.

    Otherwise an agent that has left a server running would never finish its turn.
    """
    is_own_work = fields.get("state") == "working" and "id" not in fields
    if is_own_work and last_match(pattern, _decode_text(fields.get("msg", ""))):
        return {"state": "done"}
    return fields


def deciding_report(reports: Mapping[str, ReportedStatus]) -> ReportedStatus | None:
    """The report that gives the state: a blocked one, else the program's, else the most urgent."""
    urgent = min(reports.values(), key=lambda report: _STATES.index(report.state), default=None)
    return urgent if urgent and urgent.state == "blocked" else reports.get("", urgent)


def works_in_background(reports: Mapping[str, ReportedStatus]) -> bool:
    return any(key and report.state == "working" for key, report in reports.items())


def _decode_text(encoded: str) -> str:
    try:
        text = base64.b64decode(encoded + "==").decode(errors="replace")
    except ValueError:
        return ""
    text = "\n".join(_CONTROLS.sub(" ", line) for line in text.splitlines())
    return text if len(text) <= MAX_TEXT_CHARS else f"{text[:MAX_TEXT_CHARS]}\n…"
