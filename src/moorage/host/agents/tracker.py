"""Runs one agent's state machine: its timer, its reads of the screen, and the facts it raises."""

import asyncio
import contextlib
import math
import time

import msgspec
from msgspec import Struct, field

from moorage.agents import evidence, limits
from moorage.agents.questions import question_id
from moorage.agents.screen_rules import CUT_MARK
from moorage.agents.state_machine import AgentStateMachine, Alert, StateChange, TrackedState
from moorage.host.agents.session_watcher import SessionWatcher
from moorage.host.debouncer import Debouncer
from moorage.host.preferences import Preferences
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.agents import AgentSettings, Question
from moorage.protocol.profile_schema import Profile
from moorage.protocol.sensed import Agent
from moorage.rpc.clock import booted_at, uptime
from moorage.rpc.tasks import Tasks
from moorage.screen import Screen

# How often a caller checks again for something that raises no event, such as an agent's start.
RECHECK_SECONDS = 0.2
# An agent may record an error this long before it is seen to have begun the turn.
RECORD_LEAD_SECONDS = 1.0

_BLOB_NAME = "agent.1"


class SavedTracker(Struct):
    """What a restarted host needs to continue a tracker.

    It quotes the screen, so it goes in memory that the keeper holds, and never on disk.
    """

    run: str
    name: str
    group: int | None
    machine_state: TrackedState = field(name="memory")
    since: float | None = None  # The wall-clock time at which the state began.

    def __post_init__(self) -> None:
        if self.since is None:
            # An older host wrote this, with wall-clock times where uptimes are now used.
            current, booted = self.machine_state, booted_at()
            self.since, current.since = current.since, current.since - booted
            current.first_turn_at = current.first_turn_at and current.first_turn_at - booted


def load_saved_tracker(terminal: Terminal) -> SavedTracker | None:
    """What the previous host saved for the program that now runs in the terminal."""
    with contextlib.suppress(OSError, msgspec.MsgspecError):
        saved = msgspec.json.decode(terminal.private_blobs.read(_BLOB_NAME), type=SavedTracker)
        return saved if saved.run == terminal.record.run else None
    return None


class AgentTracker:
    """Follows the agent in one terminal.

    The state machine is timed by `uptime`, so that setting the wall clock back cannot pause it.
    """

    def __init__(
        self,
        terminal: Terminal,
        profile: Profile,
        group: int | None,
        current: TrackedState,
        since: float | None,
        preferences: Preferences,
        tasks: Tasks,
    ) -> None:
        self.terminal = terminal
        self.group = group  # The agent's process group.
        self.machine = AgentStateMachine(
            profile, preferences.settings.section(AgentSettings), current, uptime()
        )
        # The wall-clock time at which the current state began.
        self.since = since or time.time()
        # None until the agent's process is recognized by its command line. An agent that is known
        # only by its status reports, such as one behind ssh, never has one.
        self.session_watcher: SessionWatcher | None = None
        self.ended = False
        # By the wall clock. A restarted host does not know it.
        self._turn_started = 0.0 if since else self.since
        self._blobs = terminal.private_blobs
        self._saved_summary: object = None
        self._topic_title = ""  # The title from which the topic was last taken.
        self._changed = asyncio.Event()
        self._debouncer = Debouncer(self._advance, tasks)

    @property
    def name(self) -> str:
        return self.machine.profile.name

    @property
    def pid(self) -> int | None:
        """The agent's process, once it has been recognized."""
        return self.session_watcher.pid if self.session_watcher else None

    @property
    def agent(self) -> Agent:
        current = self.machine.current
        if not self.ended and not self.has_tty:
            return Agent(name=self.name, state="unknown", reason="suspended", since=self.since)
        conversation = self.terminal.observed.conversation
        error = conversation.error if conversation else None
        limit = limits.with_recorded(current.limit, current.state, error, self._turn_started)
        return Agent(
            name=self.name,
            state=current.state,
            reason=current.reason,
            since=self.since,
            limit=limit,
        )

    @property
    def question(self) -> Question | None:
        machine = self.machine
        if machine.current.state != "waiting":
            return None
        text, choices = machine.current.text, machine.choices
        return Question(
            since=self.since,
            text=text,
            choices=choices,
            id=question_id(self.since, text, choices),
            cut=CUT_MARK in text.split("\n"),
        )

    @property
    def has_tty(self) -> bool:
        """False while another job has the terminal, as after Ctrl-Z."""
        return self.pid is None or self.terminal.foreground_group() in (self.group, None)

    def on_output(self) -> None:
        if self.machine.on_output(uptime()):
            self._schedule()

    def flush(self) -> None:
        """Save the machine's state, raise its events as facts, and set its next timer."""
        terminal = self.terminal
        events = self.machine.take_events()
        if any(isinstance(event, StateChange) for event in events):
            self.since = time.time()
        if any(isinstance(event, StateChange) and event.state == "working" for event in events):
            self._turn_started = self.since - RECORD_LEAD_SECONDS
        limit = self.machine.current.limit
        self.machine.update_limit(time.time())
        self._save()
        self._publish_topic()
        for event in events:
            if isinstance(event, Alert):
                terminal.raise_fact(
                    "attention",
                    agent=self.name,
                    reason=event.kind,
                    title=event.title or None,
                    text=event.text or None,
                )
            else:
                terminal.raise_fact(
                    "agent",
                    agent=self.name,
                    state=event.state,
                    reason=event.reason,
                    text=event.text or None,
                )
        if events:
            self.publish()
            if self.session_watcher is not None:
                self.session_watcher.state_changed()
        elif self.machine.current.limit != limit:
            self.publish()
        self._schedule()

    def publish(self) -> None:
        """Put the state in the terminal's observed record, and wake `wait_for_change`."""
        if self.terminal.running:
            self.terminal.observe(agent=self.agent)
        self._changed.set()
        self._changed = asyncio.Event()

    async def wait_for_change(self, timeout: float | None = None) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                await self._changed.wait()

    async def read_screen(self) -> str:
        """Bring the state up to date with the screen as it is now, and return its text."""

        def apply(text: str) -> None:
            if not self.ended and self.has_tty:
                self.machine.height = self.terminal.observed.size.rows
                self.machine.hidden_work = hidden_work
                self.machine.advance(uptime(), text)
                self.flush()

        hidden_work = await self._hidden_work()
        # If the screen is free, reading it on the event loop costs less than using a worker.
        if (screen := self.terminal.model.peek()) is not None:
            apply(text := screen.text())
            return text
        return await self.terminal.model.run(Screen.text, apply, needs="screen")

    def end(self, *, quietly: bool = False) -> None:
        """Stop tracking. With `quietly`, as at a sleep, the agent is not reported as exited."""
        self.ended = True
        self._debouncer.stop()
        if self.session_watcher is not None:
            self.session_watcher.stop()
        if not quietly:
            self.machine.on_exit(uptime())
            self.flush()
        self._changed.set()
        self._blobs.delete(_BLOB_NAME)

    async def _advance(self) -> None:
        now = uptime()
        if not self.has_tty:
            return
        if self.machine.wants_screen(now):
            await self.read_screen()
        else:
            self.machine.advance(now)
            self.flush()

    async def _hidden_work(self) -> str:
        """How the agent shows that it is working, if the profile names a sign beside the screen."""
        profile, watcher = self.machine.profile, self.session_watcher
        if profile.works_without_paste:
            takes_pastes = await self.terminal.read_screen(lambda screen: screen.bracketed_paste)
            return "" if takes_pastes else "it has turned bracketed paste off"
        if profile.working_files and watcher and self.machine.current.in_turn:
            return "its own file says so" if await watcher.files_show_work() else ""
        return ""

    def _publish_topic(self) -> None:
        # Agents blank their title as they end, and a sleeping terminal should keep its topic.
        if (title := self.machine.title).strip() and title != self._topic_title:
            self._topic_title = title
            self.terminal.observe(topic=evidence.topic_of(self.machine.profile, title))

    def _schedule(self) -> None:
        if (due := self.machine.next_deadline()) < math.inf:
            # Timers fire up to a millisecond early.
            self._debouncer.run_within(max(0.0, due - uptime()) + 0.002)

    def _save(self) -> None:
        current = self.machine.current
        states = [(key, report.state) for key, report in current.reports.items()]
        # Saving at every event would be too costly, so save only when one of these changes.
        summary = (self.name, current.since, current.typed_since_submit, current.limit, states)
        if summary != self._saved_summary and not self.ended:
            self._saved_summary = summary
            saved = SavedTracker(
                self.terminal.record.run, self.name, self.group, current, self.since
            )
            with contextlib.suppress(OSError):  # The next host then starts from the screen alone.
                self._blobs.put(_BLOB_NAME, msgspec.json.encode(saved))
