"""A program's own status reports (OSC 7501). Pure."""

import base64
import re
from collections.abc import Mapping

from msgspec import Struct

MAX_RECORDS = 64
MAX_TEXT_CHARS = 1000
MAX_NAME_CHARS = 64

_STATES = ("blocked", "working", "error", "done", "idle")  # Most urgent first.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


class Report(Struct, frozen=True):
    state: str
    kind: str = ""
    text: str = ""


def is_report(fields: Mapping[str, str]) -> bool:
    return fields.get("state") in _STATES


def name_in(fields: Mapping[str, str], key: str) -> str:
    return _CONTROLS.sub("", fields.get(key, ""))[:MAX_NAME_CHARS]


def after_report(records: Mapping[str, Report], fields: Mapping[str, str]) -> dict[str, Report]:
    """Records are kept by `id`, and the one with none is the program's own."""
    key = name_in(fields, "id")
    if fields.get("state") == "clear":
        return {k: v for k, v in records.items() if key and not f"{k}/".startswith(f"{key}/")}
    result = dict(records)
    if is_report(fields):
        result.pop(key, None)
        result[key] = Report(fields["state"], name_in(fields, "kind"), _text(fields.get("msg", "")))
    if len(result) > MAX_RECORDS:
        del result[next(filter(None, result))]
    return result


def deciding(records: Mapping[str, Report]) -> Report | None:
    """Any part that is blocked needs the user. Otherwise the program speaks for itself."""
    urgent = min(records.values(), key=lambda report: _STATES.index(report.state), default=None)
    return urgent if urgent and urgent.state == "blocked" else records.get("", urgent)


def works_in_background(records: Mapping[str, Report]) -> bool:
    return any(key and report.state == "working" for key, report in records.items())


def _text(encoded: str) -> str:
    try:
        text = base64.b64decode(encoded + "==").decode(errors="replace")
    except ValueError:
        return ""
    return _CONTROLS.sub(" ", text)[:MAX_TEXT_CHARS]
