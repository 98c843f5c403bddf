"""Notes what was last submitted in each terminal, and when. That is the start of a turn."""

from typing import NamedTuple

from moorage.agents import prompt_text
from moorage.agents.prompt_text import Draft
from moorage.host.agents.registry import AgentRegistry
from moorage.host.file_clock import file_time
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.launch_plan import LaunchPlan
from moorage.host.terminal.terminal import Terminal
from moorage.rpc.signal import Signal

# So few characters typed during a turn were more likely shortcuts than the start of a prompt.
MAX_SHORTCUT_CHARS = 2


class Submission(NamedTuple):
    at: float  # A `file_time`, as is `typing_since`.
    typing_since: float
    text: str | None = None
    # False for the command that starts a program, whose arguments may hold a prompt.
    to_agent: bool = False


class Submissions:
    def __init__(self, agents: AgentRegistry, events: TerminalEvents) -> None:
        # The first key of a prompt was typed.
        self.typing: Signal[[Terminal]] = Signal()
        self.latest: dict[str, Submission] = {}
        self._agents = agents
        self._drafts: dict[str, Draft] = {}
        # When each draft got its first key outside a turn.
        self._typing_since: dict[str, float] = {}
        events.typed.connect(self._on_input)
        events.input_dropped.connect(self._forget_draft)
        events.ended.connect(self._forget)

    async def note_launch(self, terminal: Terminal, _: LaunchPlan) -> None:
        """A launch step."""
        self.latest[terminal.id] = Submission(now := file_time(), now)

    def _on_input(self, terminal: Terminal, data: bytes) -> None:
        tracker, now = self._agents.trackers.get(terminal.id), terminal.last_input_file_time
        if tracker is None or not tracker.has_tty:
            # What is typed into other programs is not kept, since it may be a password.
            self._forget_draft(terminal)
            if b"\r" in data:
                self.latest[terminal.id] = Submission(now, now)
            return
        state = tracker.machine.current.state
        if state == "waiting":
            return
        before = self._drafts.get(terminal.id, Draft())
        first_key = state != "working" and terminal.id not in self._typing_since
        if first_key and len(before.text) <= MAX_SHORTCUT_CHARS:
            before = Draft()
        draft, submitted = prompt_text.after_input(before, data)
        # Enter in an empty box submits nothing.
        if submitted and submitted != Draft():
            text = submitted.text if submitted.known else None
            since = self._typing_since.get(terminal.id, now)
            self.latest[terminal.id] = Submission(now, since, text, to_agent=True)
        if submitted or draft == Draft():
            self._forget_draft(terminal)
        elif first_key:
            self._typing_since[terminal.id] = now
            self.typing.emit(terminal)
        if draft != Draft():
            self._drafts[terminal.id] = draft

    def _forget_draft(self, terminal: Terminal) -> None:
        self._drafts.pop(terminal.id, None)
        self._typing_since.pop(terminal.id, None)

    def _forget(self, terminal: Terminal) -> None:
        self._forget_draft(terminal)
        self.latest.pop(terminal.id, None)
