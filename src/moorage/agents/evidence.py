"""Weighing the evidence for an agent's state. Pure.

The strongest source that speaks decides: status reports, then the title, then the screen. But the
screen can overrule two claims: `idle` under a dialog, and `working` at a silent input box.
"""

from typing import NamedTuple

from moorage.agents.patterns import last_match
from moorage.agents.sight import Sight
from moorage.agents.status import Report
from moorage.protocol.profile_schema import Profile
from moorage.protocol.sensed import AgentState

_REPORTED: dict[str, AgentState] = {"working": "working", "blocked": "waiting"}
_SHOWN: dict[str, AgentState] = {
    "dialog": "waiting",
    "list": "unknown",
    "work": "working",
    "box": "idle",
}


class Finding(NamedTuple):
    source: str
    state: AgentState | None
    detail: str
    reason: str | None = None
    text: str = ""


NO_EVIDENCE = Finding("process", "unknown", "it runs, which says nothing of its state")


def from_status(report: Report | None) -> Finding:
    if report is None:
        return Finding("status", None, "it has reported nothing")
    detail = " ".join(filter(None, ("it reported", report.state, report.kind)))
    detail += f": {report.text}" if report.text else ""
    reasons = {"blocked": report.kind or "question", "done": "done", "error": "error"}
    state = _REPORTED.get(report.state, "idle")
    return Finding("status", state, detail, reasons.get(report.state), report.text)


def from_title(profile: Profile, title: str) -> Finding:
    rules: tuple[tuple[AgentState, str], ...] = (
        ("waiting", profile.title_waiting),
        ("working", profile.title_working),
        ("idle", profile.title_idle),
    )
    for state, pattern in rules:
        if last_match(pattern, title):
            reason = "question" if state == "waiting" else None
            return Finding("title", state, f"title_{state} matches {title.strip()!r}", reason)
    return Finding("title", None, f"no rule matches {title.strip()!r}")


def from_screen(profile: Profile, sight: Sight | None) -> Finding:
    if sight is None:
        return Finding("screen", None, "not read yet")
    if sight.shows == "box" and not profile.screen_idle:
        return Finding("screen", None, sight.detail)
    reason = "question" if sight.shows == "dialog" else "error" if sight.error else None
    return Finding("screen", _SHOWN.get(sight.shows), sight.detail, reason, sight.error)


def weigh(claims: tuple[Finding, Finding], screen: Finding, *, stalled: bool) -> Finding:
    claim = next((finding for finding in claims if finding.state), None)
    if claim is None:
        return screen if screen.state else NO_EVIDENCE
    if claim.state == "idle" and screen.state in ("waiting", "unknown"):
        return screen
    unexplained = claim.reason is None or (claim.reason == "error" and not claim.text)
    if claim.state == "idle" and screen.reason == "error" and unexplained:
        return claim._replace(reason="error", text=screen.text)
    if claim.state == "working" and stalled:
        if screen.state == "waiting" or screen.reason == "error":
            return screen
        return Finding("screen", "unknown", "it sits silent at its input box", "stalled")
    return claim
