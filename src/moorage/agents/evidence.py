"""Weighing the evidence for an agent's state. Pure.

The first of these sources that gives a state decides: status reports, the title, the screen. The
first two are the agent's "claims" about itself. The screen overrules a claim in two cases: `idle`
while a dialog is shown, and `working` while the agent sits silent at its input box.
"""

from typing import Literal, NamedTuple

from moorage.agents.patterns import last_match
from moorage.agents.screen_rules import ScreenReading
from moorage.agents.status import ReportedStatus
from moorage.protocol.labels import without_spinner
from moorage.protocol.profile_schema import Profile
from moorage.protocol.sensed import AgentState

_STATE_BY_REPORT: dict[str, AgentState] = {"working": "working", "blocked": "waiting"}
_STATE_BY_SCREEN: dict[str, AgentState] = {
    "dialog": "waiting",
    "list": "unknown",
    "work": "working",
    "input_box": "idle",
}


class Finding(NamedTuple):
    """What one source of evidence says."""

    source: Literal["status", "title", "screen", "process"]
    state: AgentState | None  # None if the source says nothing.
    detail: str  # How the source came to that state, for `moorage explain`.
    reason: str | None = None
    text: str = ""  # The agent's own words, such as an error message.


class Claims(NamedTuple):
    """What the agent says of itself, strongest first."""

    status: Finding
    title: Finding

    @property
    def state(self) -> AgentState | None:
        return self.status.state or self.title.state


NO_EVIDENCE = Finding("process", "unknown", "it runs, which says nothing of its state")


def from_status(report: ReportedStatus | None) -> Finding:
    if report is None:
        return Finding("status", None, "it has reported nothing")
    detail = " ".join(filter(None, ("it reported", report.state, report.kind)))
    detail += f": {report.text}" if report.text else ""
    reasons = {"blocked": report.kind or "question", "done": "done", "error": "error"}
    state = _STATE_BY_REPORT.get(report.state, "idle")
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


def topic_of(profile: Profile, title: str) -> str:
    """What an agent's title says that the conversation is about, without its state."""
    if profile.title_topic:
        found = last_match(profile.title_topic, title)
        return (found[1 if found.re.groups else 0] or "").strip() if found else ""
    return "" if from_title(profile, title).state else without_spinner(title)


def from_screen(profile: Profile, reading: ScreenReading | None) -> Finding:
    if reading is None:
        return Finding("screen", None, "not read yet")
    if reading.shows == "input_box" and not profile.screen_idle:
        return Finding("screen", None, reading.detail)
    reason = "question" if reading.shows == "dialog" else "error" if reading.error else None
    return Finding(
        "screen", _STATE_BY_SCREEN.get(reading.shows), reading.detail, reason, reading.error
    )


def weigh(claims: Claims, screen: Finding, *, stalled: bool) -> Finding:
    """The finding that decides. `stalled` is true if the screen shows that work has stopped."""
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
