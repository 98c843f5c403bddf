"""One agent's state over time. Pure: the caller passes the clock in, and reads the screen.

Give it what happens. Call `advance` by the time that `due` names, with the screen's text if
`wants_screen`. Then `take` what it has to tell.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct

from moorage.agents import evidence, keystrokes, sight, status
from moorage.agents.evidence import Finding
from moorage.protocol.agents import AgentSettings, Choice
from moorage.protocol.attention import NoticeKind
from moorage.protocol.profile_schema import Profile
from moorage.protocol.sensed import AgentState

# Time for a repaint to finish, and for a dialog to follow the report of it.
LOOK_AFTER_SECONDS = 0.12
# Between looks at a screen that keeps changing: where it alone tells the state, and elsewhere.
LOOK_GAP_SECONDS, CALM_LOOK_GAP_SECONDS = 0.5, 2.0
# A turn that ends this soon after Esc was interrupted. A bell this near a change is its echo.
CAUSE_SECONDS = 1.5
# Agents remind the user of a finished turn for about this long.
REMINDER_SECONDS = 90.0
DRAFT_CHARS = 12
# In units of `start_seconds`, for an agent that never rests, or takes no pastes.
START_PATIENCE = 5


class Alert(NamedTuple):
    kind: NoticeKind
    title: str = ""
    text: str = ""


class Change(NamedTuple):
    state: AgentState
    reason: str | None
    text: str
    since: float


class Memory(Struct, kw_only=True):
    """What a new host needs to go on from here."""

    records: dict[str, status.Report] = {}
    state: AgentState = "unknown"
    reason: str | None = None
    text: str = ""
    since: float = 0.0
    in_turn: bool = False
    turns: int = 0
    first_turn_at: float | None = None
    touched: bool = False  # Keys were typed since the last submit.
    began_below: str = ""  # The rows of its shell that end with the line that started it.


class Machine:
    def __init__(self, profile: Profile, settings: AgentSettings, memory: Memory, now: float):
        self.profile, self.settings, self.memory = profile, settings, memory
        self.draft = ""  # The end of the text that was typed since the last submit.
        self.typed_at = -math.inf
        self._title = ""
        self._claims = self._read_claims()
        self._sight: sight.Sight | None = None
        self._told: list[Change | Alert] = []
        self._output_at = self._stirred_at = now
        self._looked_at = self._submitted_at = self._interrupted_at = -math.inf
        self._unread_since: float | None = now  # The screen has changed since the last look.
        self._pending: tuple[AgentState | None, float] | None = None
        self._signal: tuple[Alert, float] | None = None
        # Its claim to work is void, or the echo of a key would make it count again.
        self._stalled = False

    def configure(self, profile: Profile, settings: AgentSettings, now: float) -> None:
        self.profile, self.settings = profile, settings
        self._unread_since, self._looked_at = now, -math.inf
        self._claim(now)

    def reported(self, fields: Mapping[str, str], now: float) -> None:
        memory = self.memory
        if not memory.records and fields.get("state") == "idle" and self._submitted_at < 0:
            # What looked like a turn was its start: Codex spins its title while it loads.
            memory.in_turn, memory.turns, memory.first_turn_at = False, 0, None
        memory.records = status.after_report(memory.records, fields)
        self._stalled = False
        self._claim(now)

    def titled(self, title: str, now: float) -> None:
        self._title = title
        if not self.memory.records:
            self._stalled = False
            self._claim(now)

    def printed(self, now: float) -> bool:
        """True if `due` may now be sooner. This is the hot path."""
        self._output_at = now
        if self._unread_since is not None:
            return False
        self._unread_since = now
        return True

    def typed(self, data: bytes, now: float) -> None:
        memory = self.memory
        for stroke, text in keystrokes.strokes(data):
            self.typed_at = self._stirred_at = now
            if stroke == "interrupt":
                self._interrupted_at, self.draft = now, ""
            if memory.state == "waiting":
                continue  # The dialog takes it, not the input box.
            if stroke == "submit" and not self.draft.endswith("\\"):
                memory.touched, self.draft, self._submitted_at = False, "", now
                self._interrupted_at, self._stalled = -math.inf, False
            else:
                memory.touched = True
                self.draft = (self.draft + text)[-DRAFT_CHARS:]

    def left_unsent(self, text: str) -> None:
        """Enter was pressed, and the text is in the input box all the same."""
        self.memory.touched, self.draft = True, text.rstrip()[-DRAFT_CHARS:]

    def signalled(self, alert: Alert, now: float) -> None:
        """A bell or a notification. Most only repeat what the state says."""
        memory = self.memory
        reminder = (
            memory.state == "idle" and memory.reason and now - memory.since < REMINDER_SECONDS
        )
        if memory.state != "waiting" and not reminder:
            self._signal = (alert, self._signal[1] if self._signal else now + CAUSE_SECONDS)

    def due(self) -> float:
        return min(
            self._look_due(), self._settle_due(), self._signal[1] if self._signal else math.inf
        )

    def wants_screen(self, now: float) -> bool:
        settling = self._pending is not None and self._unread_since is not None
        return settling or now >= self._look_due()

    def advance(self, now: float, screen: str | None = None) -> None:
        if screen is not None:
            self._sight = sight.read(self.profile, screen, self.memory.began_below)
            self._looked_at, self._unread_since = now, None
        self._decide(now, looked=screen is not None)
        if self._signal and now >= self._signal[1]:
            self._told.append(self._signal[0])
            self._signal = None

    def end(self, now: float) -> None:
        """The agent has gone. A turn whose end had yet to hold has ended all the same."""
        found = self.finding()
        if self.memory.in_turn and found.state == "idle" and found.reason:
            self._enter(found, now)
        elif self._signal:
            self._told.append(self._signal[0])
        self._enter(Finding("process", "exited", "it has ended"), now)

    def take(self) -> list[Change | Alert]:
        told, self._told = self._told, []
        return told

    def findings(self) -> tuple[Finding, ...]:
        screen = evidence.from_screen(self.profile, self._sight)
        return (*self._read_claims(), screen, evidence.NO_EVIDENCE)

    def finding(self) -> Finding:
        """What the evidence says at this instant, before any hold."""
        screen = evidence.from_screen(self.profile, self._sight)
        silent = self._looked_at - self._output_at >= self.settings.stall_seconds
        at_rest = self._sight is not None and self._sight.shows in ("box", "dialog")
        return evidence.weigh(self._claims, screen, stalled=at_rest and (silent or self._stalled))

    def starting(self, now: float, *, takes_pastes: bool) -> bool:
        """It seems idle, but may drop keys yet: Gemini sets its title, and draws, too soon."""
        quiet, memory = self.settings.start_seconds, self.memory
        if memory.turns or memory.records or now - memory.since >= START_PATIENCE * quiet:
            return False
        boxed = not self.profile.screen_idle or (self._sight and self._sight.shows == "box")
        return not (boxed and takes_pastes and now - self._output_at >= quiet)

    @property
    def interrupted(self) -> bool:
        """The user has pressed Esc or Ctrl-C since the last submit."""
        return self._interrupted_at > self._submitted_at

    @property
    def numbered(self) -> bool:
        """The dialog's choices are picked by typing their keys."""
        return self._sight is None or self._sight.numbered

    @property
    def choices(self) -> tuple[Choice, ...]:
        return self._sight.choices if self._sight else ()

    def _read_claims(self) -> tuple[Finding, Finding]:
        reported = evidence.from_status(status.deciding(self.memory.records))
        return reported, evidence.from_title(self.profile, self._title)

    def _claimed(self) -> AgentState | None:
        return self._claims[0].state or self._claims[1].state

    def _claim(self, now: float) -> None:
        before, self._claims = self._claimed(), self._read_claims()
        if self._claimed() != before:
            # What the screen showed was about the state before.
            self._sight, self._stirred_at = None, now
            self._unread_since, self._looked_at = now, -math.inf
        self._decide(now, looked=False)

    def _look_due(self) -> float:
        claimed = self._claimed()
        if claimed == "working" and self.memory.state == "working":
            stall = self._output_at + self.settings.stall_seconds
            return stall + 0.01 if self._looked_at <= stall else math.inf
        if self._unread_since is None:
            return math.inf
        calm = self._looked_at - max(self._stirred_at, self.memory.since)
        longest = CALM_LOOK_GAP_SECONDS if claimed else LOOK_GAP_SECONDS
        return max(self._unread_since + LOOK_AFTER_SECONDS, self._looked_at + min(calm, longest))

    def _settle_due(self) -> float:
        return self._pending[1] if self._pending else math.inf

    def _decide(self, now: float, *, looked: bool) -> None:
        memory, found = self.memory, self.finding()
        drawn = looked and self._sight is not None and self._sight.shows == "dialog"
        if found.state == memory.state:
            self._pending = None
            if found.state == "waiting" and looked:
                self._follow_question(found, now)
        elif found.state == "working" or (found.state == "waiting" and drawn):
            self._enter(found, now)
        elif self._pending is None or self._pending[0] != found.state:
            # A screen can be caught between two pictures, and a dialog can follow its report.
            guessed = found.source in ("screen", "process")
            held = found.state == "waiting" or memory.in_turn or guessed
            # A screen has looked like this since it last changed.
            start = min(now, self._output_at) if looked else now
            hold = self.settings.settle_seconds if held else 0 if looked else LOOK_AFTER_SECONDS
            self._pending = (found.state, start + hold)
        if self._pending and now >= self._pending[1] and self._unread_since is None:
            self._enter(found, now)

    def _asked(self, found: Finding) -> str:
        seen = self._sight
        if seen and (seen.shows == "dialog" or not found.text) and seen.question:
            # With no frame around it, the screen cannot say where the question starts.
            return found.text if seen.question.endswith(found.text or "\0") else seen.question
        return found.text

    def _follow_question(self, found: Finding, now: float) -> None:
        """One dialog can follow another with no work between them."""
        memory, text = self.memory, self._asked(found)
        if text != memory.text:
            if self.typed_at >= memory.since:
                self._enter(found, now)
            else:
                memory.text = text

    def _enter(self, found: Finding, now: float) -> None:
        memory, state = self.memory, found.state or "unknown"
        reason, text, alert = found.reason, "", None
        if state == "working" and not memory.in_turn:
            memory.in_turn, memory.turns = True, memory.turns + 1
            if memory.first_turn_at is None:
                submitted = now - self._submitted_at < self.settings.submit_seconds
                memory.first_turn_at = self._submitted_at if submitted else now
        elif state == "waiting":
            text = self._asked(found)
            alert = Alert("question", reason or "", text)
        elif state == "unknown" and reason == "stalled":
            alert = Alert("error", text="It has stopped, and has not said that its turn is over.")
        elif state == "idle" and memory.in_turn:
            memory.in_turn, text = False, found.text
            cause = self._stirred_at if self._claimed() else self._output_at
            stopped = memory.state == "waiting" or cause - self._interrupted_at < CAUSE_SECONDS
            reason = reason or ("interrupted" if stopped else "done")
            if reason != "interrupted" and memory.reason != "stalled":
                alert = Alert("error" if reason == "error" else "done", text=text)
        elif state == "idle":
            reason = None
        if state != "working":
            self._signal = None
        self._stalled = state != "working" and self._claimed() == "working"
        memory.state, memory.reason, memory.text, memory.since = state, reason, text, now
        self._pending = None
        self._told += [Change(state, reason, text, now), *([alert] if alert else [])]
