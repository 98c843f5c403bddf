"""Each worktree's pull request, kept fresh, and the links to pull requests in output."""

import asyncio
import re
import time
from collections.abc import Callable

from moorage import screen
from moorage.host.debouncer import Debouncer
from moorage.host.preferences import Preferences
from moorage.host.repos import gh
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.sensors import SensorSettings
from moorage.rpc.tasks import Tasks

MAX_AT_ONCE = 2
MAX_REMEMBERED = 256
# However often something suggests a change, gh is asked no more often than this.
MIN_GAP_SECONDS = 3.0
# A full-screen program prints the same link at each repaint.
MAX_LINKS_REMEMBERED = 32

_LINKS = "pull_request_links"
_PULL_REQUEST = re.compile(
    r"https://[^/\s]+(?:/[^/\s]+){2,8}/(?:pull|pulls|pull-requests|merge_requests)/[0-9]+"
)


class Pull:
    """The pull request of the branch that one worktree has checked out."""

    def __init__(self, key: tuple[str, str], owner: "Pulls", changed: Callable[[], None]) -> None:
        self.key = key
        self.answer, self._asked_at = owner.remembered.pop(key, (gh.Answer(), float("-inf")))
        self._owner = owner
        self._changed = changed
        self._unchanged = 0
        self._debouncer = Debouncer(self._ask, owner.tasks)
        self._debouncer.run_within(max(0, self._asked_at + self._first_pause - time.monotonic()))
        owner.open[key[0]] = self

    def refresh(self) -> None:
        self._unchanged = 0
        gap = min(MIN_GAP_SECONDS, self._first_pause)
        self._debouncer.run_within(max(0, self._asked_at + gap - time.monotonic()))

    def close(self) -> None:
        self._debouncer.stop()
        del self._owner.open[self.key[0]]
        remembered = self._owner.remembered
        remembered[self.key] = self.answer, self._asked_at
        if len(remembered) > MAX_REMEMBERED:
            del remembered[next(iter(remembered))]

    @property
    def _first_pause(self) -> float:
        return self._owner.preferences.settings.section(SensorSettings).pull_request_seconds

    async def _ask(self) -> None:
        async with self._owner.turns:
            before, self._asked_at = self._asked_at, time.monotonic()
            try:
                answer = await gh.ask(self.key[0])
            except asyncio.CancelledError:
                self._owner.remembered[self.key] = self.answer, before
                raise
        if answer.failed:
            answer = self.answer._replace(failed=True)
        same = (answer.pr, answer.hint) == (self.answer.pr, self.answer.hint)
        self._unchanged = self._unchanged + 1 if same else 0
        self.answer = answer
        self._changed()
        self._debouncer.run_within(gh.pause(self._first_pause, self._unchanged, answer))


class Pulls:
    def __init__(self, preferences: Preferences, tasks: Tasks) -> None:
        self.preferences = preferences
        self.tasks = tasks
        self.turns = asyncio.Semaphore(MAX_AT_ONCE)
        self.open: dict[str, Pull] = {}
        # By worktree and branch: the last answer, and when it was asked for.
        self.remembered: dict[tuple[str, str], tuple[gh.Answer, float]] = {}

    def refresh(self, worktree: str) -> None:
        if pull := self.open.get(worktree):
            pull.refresh()


def watch_output(events: TerminalEvents, pulls: Pulls) -> None:
    def refresh(terminal: Terminal) -> None:
        if git := terminal.observed.git:
            pulls.refresh(git.worktree)

    def told(terminal: Terminal, effect: screen.Effect) -> None:
        match effect:
            case screen.Link(url) if link := _PULL_REQUEST.match(url):
                seen = terminal.note(_LINKS, list[str]) or []
                if link[0] not in seen:
                    terminal.set_note(_LINKS, [*seen, link[0]][-MAX_LINKS_REMEMBERED:])
                    terminal.raise_fact("link", url=link[0])
                    refresh(terminal)
            case screen.PromptMark("done") if last := terminal.observed.last_command:
                if "gh" in (last.text or "").split():
                    refresh(terminal)

    events.effect.connect(told)
