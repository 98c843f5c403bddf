"""One agent's state over time. Pure: the caller passes in the time and the screen's text.

The caller reports events through the `on_…` methods. It calls `advance` at the time that
`next_deadline` gives, with the screen's text if `wants_screen`. `take_events` then returns the
changes of state and the alerts that resulted.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from msgspec import Struct, field

from moorage.agents import evidence, keystrokes, limits, screen_rules, status
from moorage.agents.evidence import Claims, Finding
from moorage.agents.menus import Menu
from moorage.agents.questions import OpenQuestion, agrees
from moorage.protocol.agents import AgentSettings, Choice
from moorage.protocol.attention import NoticeKind
from moorage.protocol.profile_schema import Profile
from moorage.protocol.sensed import AgentState, Limit

# The screen is read this long after output, so that a repaint can finish and a dialog can follow
# the report that announced it.
READ_DELAY_SECONDS = 0.12
# The longest gap between reads of a changing screen. It is longer if the agent claims a state,
# because the screen is then not the only evidence.
READ_GAP_SECONDS, CLAIMED_READ_GAP_SECONDS = 0.5, 2.0
# An event is taken for the cause of one that follows within this time: Esc for the end of a turn,
# or a change of state for a bell.
CAUSE_SECONDS = 1.5
# For about this long after a turn, an agent's bell or notification only repeats that it is over.
REMINDER_SECONDS = 90.0
# This much of the end of unsent text is enough to find it on the screen.
DRAFT_CHARS = 12
# After this many times `start_seconds`, an agent counts as started even if it never goes quiet or
# never turns on bracketed paste.
MAX_START_PERIODS = 5
# Stands for work after a prompt that was over before the screen showed it.
_UNSEEN_WORK = Finding("screen", "working", "it took a prompt")


class Alert(NamedTuple):
    """Something that the user should be notified of."""

    kind: NoticeKind
    title: str = ""
    text: str = ""


class StateChange(NamedTuple):
    state: AgentState
    reason: str | None
    text: str
    since: float


class TrackedState(Struct, kw_only=True):
    """The part of a state machine that is saved, so that a restarted host can continue from it."""

    reports: dict[str, status.ReportedStatus] = field(default_factory=dict, name="records")
    state: AgentState = "unknown"
    reason: str | None = None
    text: str = ""  # The open question, or the message that ended the turn.
    since: float = 0.0
    in_turn: bool = False
    turns: int = 0
    first_turn_at: float | None = None
    typed_since_submit: bool = field(default=False, name="touched")
    # The shell's last rows before the agent started. The agent's own rows are below them.
    rows_before_start: str = field(default="", name="began_below")
    limit: Limit | None = None


class _PendingState(NamedTuple):
    """A state that is entered if the evidence still gives it at `due`."""

    state: AgentState | None
    due: float


class _PendingAlert(NamedTuple):
    """A bell or notification that is passed on at `due`, unless a change of state explains it."""

    alert: Alert
    due: float


class AgentStateMachine:
    def __init__(
        self, profile: Profile, settings: AgentSettings, current: TrackedState, now: float
    ) -> None:
        self.profile, self.settings, self.current = profile, settings, current
        self.draft = ""  # The end of the text that was typed since the last submit.
        self._submitted_draft = ""
        self.typed_at = -math.inf
        self.title = ""
        self.height = screen_rules.MAX_LINES  # The terminal's number of rows.
        # A sign of work that is not on the screen, for `moorage explain`. Set it before a read.
        self.hidden_work = ""
        self.open_question = OpenQuestion()
        self._prompted = False  # True from the submit of a prompt until the state changes.
        self._loading = True  # Until a prompt is submitted, or the end of a turn is reported.
        self._claims = self._read_claims()
        self._reading: screen_rules.ScreenReading | None = None
        self._bottom: str | None = None  # The end of a screen not yet examined for a limit.
        self._events: list[StateChange | Alert] = []
        self._output_at = now
        self._activity_at = now  # The last key, or the last change in the claimed state.
        self._picked_at = -math.inf  # The last Enter, or number of a choice, in a dialog.
        self._read_at = self._submitted_at = self._interrupted_at = -math.inf
        self._unread_since: float | None = now  # None if the screen is as it was last read.
        self._pending_state: _PendingState | None = None
        self._pending_alert: _PendingAlert | None = None
        # True once a `working` claim has been overruled, until the next claim or submit.
        # Otherwise the echo of any key would look like new work.
        self._stalled = False

    def configure(self, profile: Profile, settings: AgentSettings, now: float) -> None:
        self.profile, self.settings = profile, settings
        self._unread_since, self._read_at = now, -math.inf
        self._update_claims(now)

    def on_status(self, fields: Mapping[str, str], now: float) -> None:
        current = self.current
        fields = status.without_background(fields, self.profile.status_background)
        if not current.reports and fields.get("state") == "idle" and self._submitted_at < 0:
            # Nothing was submitted yet, so any turn so far was only start-up.
            current.in_turn, current.turns, current.first_turn_at = False, 0, None
        if fields.get("state") in ("done", "error") and "id" not in fields:
            self._loading = False
            self._update_claims(now)
            if self._prompted:
                self.on_missed_turn(now)
        current.reports = status.after_report(current.reports, fields)
        self._stalled = False
        self._update_claims(now)

    def on_title(self, title: str, now: float) -> None:
        self.title = title
        if not self.current.reports:
            self._stalled = False
            self._update_claims(now)

    def on_output(self, now: float) -> bool:
        """Returns True if `next_deadline` may now be sooner. This runs for each chunk of output."""
        self._output_at = now
        reacted = self.open_question.on_output(now, reported=bool(self.current.reports))
        if self._unread_since is not None:
            return reacted
        self._unread_since = now
        return True

    def on_input(self, data: bytes, now: float) -> None:
        current = self.current
        for stroke in keystrokes.parse(data):
            picked = self._choice_picked_by(stroke)
            self.typed_at = self._activity_at = now
            if stroke.kind == "interrupt":
                self._interrupted_at, self.draft = now, ""
            if current.state == "waiting":
                # The key goes to the dialog, not to the input box.
                self.open_question.on_key(stroke, now, has_choices=self._takes_shortcuts())
                if picked:
                    self.open_question.said_yes = agrees(picked, self.profile.limit_choice)
                if stroke.kind == "submit" or any(stroke.text == c.key for c in self.choices):
                    self._picked_at = now
                continue
            # Enter after a backslash adds a line to the draft.
            if stroke.kind == "submit" and not self.draft.endswith("\\"):
                self._prompted |= bool(self.draft)
                self._submitted_draft = self.draft
                current.typed_since_submit, self.draft, self._submitted_at = False, "", now
                self._interrupted_at, self._stalled = -math.inf, False
                if self._prompted:
                    self._loading = False
            else:
                current.typed_since_submit = True
                self.draft = (self.draft + stroke.text)[-DRAFT_CHARS:]

    def on_missed_turn(self, now: float) -> None:
        """Count a turn that was over before the agent showed that it was working.

        Agents draw their state once a frame, and on a busy machine a short turn fits between two.
        """
        if self.current.state == "idle":
            self._enter(_UNSEEN_WORK, now)
            self._decide(now, just_read=False)

    def on_failed_submit(self, text: str) -> None:
        """Record that `text` is still in the input box, even if Enter was pressed."""
        self.current.typed_since_submit, self.draft = True, text.rstrip()[-DRAFT_CHARS:]

    def on_alert(self, alert: Alert, now: float) -> None:
        """Take a bell or a notification. Most only repeat the state, and those are dropped."""
        current = self.current
        is_reminder = (
            current.state == "idle" and current.reason and now - current.since < REMINDER_SECONDS
        )
        if current.state != "waiting" and not is_reminder:
            due = self._pending_alert.due if self._pending_alert else now + CAUSE_SECONDS
            self._pending_alert = _PendingAlert(alert, due)

    def on_exit(self, now: float) -> None:
        """Enter `exited`. A turn whose end was still pending is reported as finished first."""
        finding = self.deciding_finding()
        if self.current.in_turn and finding.state == "idle" and finding.reason:
            self._enter(finding, now)
        elif self._pending_alert:
            self._events.append(self._pending_alert.alert)
        self._enter(Finding("process", "exited", "it has ended"), now)

    def next_deadline(self) -> float:
        """When `advance` must next be called. Infinity if nothing is pending."""
        return min(
            self._next_read(),
            self.open_question.asked_again_at,
            self._pending_state.due if self._pending_state else math.inf,
            self._pending_alert.due if self._pending_alert else math.inf,
        )

    def wants_screen(self, now: float) -> bool:
        must_confirm = self._pending_state is not None and self._unread_since is not None
        return must_confirm or now >= min(self._next_read(), self.open_question.asked_again_at)

    def advance(self, now: float, screen: str | None = None) -> None:
        if screen is not None:
            self._reading = screen_rules.read(
                self.profile,
                screen,
                self.current.rows_before_start,
                asking=self._claims.state == "waiting",
                height=self.height,
            )
            self._read_at, self._unread_since = now, None
            self._bottom = limits.bottom_of(screen)
        self._decide(now, just_read=screen is not None)
        if screen is not None and self.hidden_work and self.profile.working_files:
            self._unread_since = now  # No output need come when such a file changes.
        if screen is not None and now >= self.open_question.asked_again_at:
            self.open_question.forget_answer()  # The agent is about to leave `waiting`.
        if self._pending_alert and now >= self._pending_alert.due:
            self._events.append(self._pending_alert.alert)
            self._pending_alert = None

    def update_limit(self, wall_time: float) -> None:
        """Bring `current.limit` up to date. Agents give the time of a reset by the wall clock."""
        current = self.current
        # While a state is pending, the screen belongs to that one.
        if self._bottom is not None and self._pending_state is None:
            error = current.text if current.reason == "error" else ""
            found = limits.find(self.profile, current.state, error, self._bottom, wall_time)
            current.limit, self._bottom = limits.steadied(found, current.limit), None

    def take_events(self) -> list[StateChange | Alert]:
        events, self._events = self._events, []
        return events

    def findings(self) -> tuple[Finding, ...]:
        """What each source of evidence says, strongest first."""
        screen = evidence.from_screen(self.profile, self._reading)
        return (*self._read_claims(), screen, self._hidden_finding() or evidence.NO_EVIDENCE)

    def deciding_finding(self) -> Finding:
        """What the evidence says right now. `current.state` follows once that has settled."""
        screen = evidence.from_screen(self.profile, self._reading)
        silent = self._read_at - self._output_at >= self.settings.stall_seconds
        takes_input = self._screen_shows("input_box") or self._screen_shows("dialog")
        stalled = takes_input and (silent or self._stalled)
        return self._hidden_finding() or evidence.weigh(self._claims, screen, stalled=stalled)

    def is_starting(self, now: float, *, takes_pastes: bool) -> bool:
        """True if a new agent may still drop keys, although it looks idle.

        Gemini CLI, for one, sets its idle title and draws its input box before it reads input.
        """
        quiet, current = self.settings.start_seconds, self.current
        if current.turns or current.reports or now - current.since >= MAX_START_PERIODS * quiet:
            return False
        has_input_box = not self.profile.screen_idle or self._screen_shows("input_box")
        return not (has_input_box and takes_pastes and now - self._output_at >= quiet)

    def has_unsent_text(self, screen: str) -> bool:
        """True if the input box holds text, to which a new prompt would be joined."""
        draft = self.draft.strip()
        if len(draft) > 2 and draft in "\n".join(screen.rstrip().split("\n")[-8:]):
            return True
        restored = self.profile.restores_prompt and self.current.reason == "interrupted"
        return restored and screen_rules.box_holds(self.profile, screen, self._submitted_draft)

    @property
    def interrupted(self) -> bool:
        """True if the user has pressed Esc or Ctrl-C since the last submit."""
        return self._interrupted_at > self._submitted_at

    @property
    def menu(self) -> Menu | None:
        """The menu that holds `choices`. None if they come from the profile's `answers`."""
        return self._reading.menu if self._reading else None

    @property
    def input_line(self) -> str:
        return self._reading.input_line if self._reading else ""

    @property
    def answer_is_unread(self) -> bool:
        """True if the agent has printed nothing since it was given an answer.

        A further answer would then wait behind that one, and go to the next question.
        """
        return self._picked_at > self._output_at

    @property
    def choices(self) -> tuple[Choice, ...]:
        return self._reading.choices if self._reading else ()

    def _takes_shortcuts(self) -> bool:
        """True if one letter may answer the dialog. In a choice that takes text, it is text."""
        cursor = self.menu.cursor if self.menu else None
        return bool(self.choices) and (cursor is None or not self.choices[cursor].takes_text)

    def _choice_picked_by(self, stroke: keystrokes.Keystroke) -> Choice | None:
        """The menu's choice that a key picks. None also if the cursor may have moved unseen."""
        menu = self.menu
        if menu is None or not self._takes_shortcuts():
            return None
        if stroke.kind == "submit":
            cursor_seen = self.typed_at < self._output_at and self._unread_since is None
            return menu.choices[menu.cursor] if cursor_seen and menu.cursor is not None else None
        return next((c for c in menu.choices if menu.numbered and c.key == stroke.text), None)

    def _hidden_finding(self) -> Finding | None:
        """Hidden work keeps a turn going. It starts one only once a prompt has caused output."""
        begun = self.current.in_turn or (self._prompted and not self._screen_shows("input_box"))
        if self.hidden_work and begun and not self._screen_shows("dialog"):
            return Finding("process", "working", self.hidden_work)
        return None

    def _screen_shows(self, what: screen_rules.ScreenContent) -> bool:
        return self._reading is not None and self._reading.shows == what

    def _read_claims(self) -> Claims:
        reported = evidence.from_status(status.deciding_report(self.current.reports))
        titled = evidence.from_title(self.profile, self.title)
        # Codex's title spins while it loads, and with no idle title nothing tells that from a turn.
        # A first turn that no key has started is left to its report, or to the screen.
        in_doubt = self.profile.app and not self.profile.title_idle and not self.current.turns
        if titled.state == "working" and self._loading and in_doubt:
            titled = Finding("title", None, f"{titled.detail}, as it does while it loads")
        return Claims(reported, titled)

    def _update_claims(self, now: float) -> None:
        before, self._claims = self._claims.state, self._read_claims()
        if self._claims.state != before:
            # The last reading of the screen belongs to the previous state.
            self._reading, self._bottom, self._activity_at = None, None, now
            self._unread_since, self._read_at = now, -math.inf
        self._decide(now, just_read=False)

    def _next_read(self) -> float:
        claimed = self._claims.state
        if claimed == "working" and self.current.state == "working":
            # Only a stall can overrule this claim, so read when the output has stopped.
            stall_at = self._output_at + self.settings.stall_seconds
            due = stall_at + 0.01 if self._read_at <= stall_at else math.inf
            if self.profile.screen_retrying and self._unread_since is not None:
                # An agent that retries still claims to be working.
                last_read = max(self._read_at, self.current.since)
                return min(due, last_read + self.settings.retry_check_seconds)
            return due
        if self._unread_since is None:
            return math.inf
        # Reads are frequent just after a key or a change of state, and then back off.
        uneventful_for = self._read_at - max(self._activity_at, self.current.since)
        gap = min(uneventful_for, CLAIMED_READ_GAP_SECONDS if claimed else READ_GAP_SECONDS)
        return max(self._unread_since + READ_DELAY_SECONDS, self._read_at + gap)

    def _decide(self, now: float, *, just_read: bool) -> None:
        """Follow the evidence: at once for work or a visible dialog, otherwise once it settles."""
        finding = self.deciding_finding()
        dialog_seen = just_read and self._screen_shows("dialog")
        # Work that follows start-up with no pause is a turn, though the state stays the same.
        begins_turn = finding.state == "working" and not self.current.in_turn
        if finding.state == self.current.state and not begins_turn:
            self._pending_state = None
            if finding.state == "waiting" and just_read:
                self._update_question(finding, now)
        elif finding.state == "working" or (finding.state == "waiting" and dialog_seen):
            self._enter(finding, now)
        elif self._pending_state is None or self._pending_state.state != finding.state:
            # A screen that was just read has been the same since the last output.
            start = min(now, self._output_at) if just_read else now
            delay = self._settle_seconds(finding, just_read=just_read)
            self._pending_state = _PendingState(finding.state, start + delay)
        if self._pending_state and now >= self._pending_state.due and self._unread_since is None:
            self._enter(finding, now)

    def _settle_seconds(self, finding: Finding, *, just_read: bool) -> float:
        # A screen can be read in mid-repaint, a dialog can follow its report, and a turn can pause.
        inferred = finding.source in ("screen", "process")
        if inferred or finding.state == "waiting" or self.current.in_turn:
            return self.settings.settle_seconds
        return 0 if just_read else READ_DELAY_SECONDS

    def _question_text(self, finding: Finding) -> str:
        reading, reported = self._reading, finding.text
        if reading and reading.question and (reading.shows == "dialog" or not reported):
            # A dialog with no known start is read with the output above it. Its report is exact.
            is_exact = reported and not reading.framed and reading.question.endswith(reported)
            return reported if is_exact else reading.question
        return reported

    def _update_question(self, finding: Finding, now: float) -> None:
        """Enter `waiting` again for a new question. Otherwise the same one was only redrawn."""
        if self._see_question(finding) or now >= self.open_question.asked_again_at:
            self._enter(finding, now)
        else:
            self.current.text = self._question_text(finding)

    def _see_question(self, finding: Finding) -> bool:
        """True if the question that is shown has replaced the open one."""
        dialog = self._reading.question if self._reading and self._screen_shows("dialog") else ""
        return self.open_question.is_replaced_by(dialog=dialog, report=finding.text)

    def _enter(self, finding: Finding, now: float) -> None:
        current, state = self.current, finding.state or "unknown"
        if state == "waiting" and self._prompted and not self._claims.state and not current.in_turn:
            # The work before this question was too short to be seen on the screen.
            self._enter(_UNSEEN_WORK, now)
        reason, text, alert = finding.reason, "", None
        # A turn that ends straight from a question was refused, unless the answer was a plain yes.
        refused = current.state == "waiting" and not self.open_question.said_yes
        self.open_question, self._prompted = OpenQuestion(), False
        if state == "working" and not current.in_turn:
            current.in_turn, current.turns = True, current.turns + 1
            if current.first_turn_at is None:
                submitted = now - self._submitted_at < self.settings.submit_seconds
                current.first_turn_at = self._submitted_at if submitted else now
        elif state == "waiting":
            text = self._question_text(finding)
            self._see_question(finding)
            alert = Alert("question", reason or "", text)
        elif state == "unknown" and reason == "stalled":
            alert = Alert("error", text="It has stopped, and has not said that its turn is over.")
        elif state == "idle" and current.in_turn:
            current.in_turn, text = False, finding.text
            ended_at = self._activity_at if self._claims.state else self._output_at
            by_user = refused or ended_at - self._interrupted_at < CAUSE_SECONDS
            reason = reason or ("interrupted" if by_user else "done")
            if reason != "interrupted" and current.reason != "stalled":
                alert = Alert("error" if reason == "error" else "done", text=text)
        elif state == "idle":
            reason = None
        if state != "working":
            self._pending_alert = None
        self._stalled = state != "working" and self._claims.state == "working"
        current.limit = None
        current.state, current.reason, current.text, current.since = state, reason, text, now
        self._pending_state = None
        self._events += [StateChange(state, reason, text, now), *([alert] if alert else [])]
