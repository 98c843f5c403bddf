"""`git` and `pr`: each running terminal shows those of the worktree that its folder is in."""

import asyncio
import contextlib

from moorage.host.file_names import shown_name
from moorage.host.preferences import Preferences
from moorage.host.repos.gh import Answer
from moorage.host.repos.pulls import Pull, Pulls
from moorage.host.repos.watched_status import find_root
from moorage.host.repos.worktrees import Worktrees
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.records import Observed
from moorage.protocol.sensed import Git
from moorage.protocol.sensors import SensorSettings
from moorage.rpc.tasks import Tasks


class _Group:
    """The terminals in one worktree."""

    def __init__(
        self, root: str, worktrees: Worktrees, pulls: Pulls, preferences: Preferences
    ) -> None:
        self.terminals: set[Terminal] = set()
        self._pulls = pulls
        self._preferences = preferences
        self._pull: Pull | None = None
        self._held = contextlib.ExitStack()
        self.worktree = self._held.enter_context(worktrees.watching(root, self.publish))

    def publish(self) -> None:
        worktree = self.worktree
        if not worktree.looked_once:
            return
        layout, status, git = worktree.layout, worktree.status, None
        asking = layout and self._preferences.settings.section(SensorSettings).pull_requests
        self._follow(status.branch if asking else None)
        answer = self._pull.answer if self._pull else Answer()
        if layout is not None:
            git = Git(
                repo=shown_name(layout.repo),
                worktree=shown_name(layout.root),
                branch=status.branch,
                dirty=status.dirty,
                ahead=status.ahead,
                behind=status.behind,
                pr_hint=answer.hint,
            )
        for terminal in list(self.terminals):
            terminal.observe(git=git, pr=answer.pr)

    def close(self) -> None:
        self._follow(None)
        self._held.close()

    def _follow(self, branch: str | None) -> None:
        if self._pull is not None and self._pull.key[1] != branch:
            self._pull.close()
            self._pull = None
        if self._pull is None and branch is not None:
            self._pull = Pull((self.worktree.root, branch), self._pulls, self.publish)


class _Sensor:
    def __init__(
        self, worktrees: Worktrees, pulls: Pulls, preferences: Preferences, tasks: Tasks
    ) -> None:
        self._worktrees = worktrees
        self._pulls = pulls
        self._preferences = preferences
        self._tasks = tasks
        self._groups: dict[str, _Group] = {}
        self._roots: dict[Terminal, str] = {}
        # Those being located, and whether they have moved again since.
        self._locating: dict[Terminal, bool] = {}

    def changed(self, terminal: Terminal, old: Observed) -> None:
        new = terminal.observed
        # A command that ends or falls silent may have made a repository, or changed a huge one.
        finished = new.last_command != old.last_command and new.last_command
        rested = (old.busy and not new.busy) or (finished and finished.finished_at)
        if terminal.running and (rested or new.cwd != old.cwd):
            self.locate(terminal)

    def locate(self, terminal: Terminal) -> None:
        if terminal not in self._locating:
            self._tasks.start(self._locate(terminal))
        self._locating[terminal] = True

    def leave(self, terminal: Terminal) -> None:
        if root := self._roots.pop(terminal, None):
            self._groups[root].terminals.remove(terminal)
            if not self._groups[root].terminals:
                self._groups.pop(root).close()

    def configured(self) -> None:
        for group in self._groups.values():
            group.publish()

    async def _locate(self, terminal: Terminal) -> None:
        try:
            while self._locating[terminal]:
                self._locating[terminal] = False
                root = await asyncio.to_thread(find_root, terminal.observed.cwd or "/")
                if terminal.running:
                    self._enter(terminal, root)
        finally:
            del self._locating[terminal]

    def _enter(self, terminal: Terminal, root: str | None) -> None:
        if root != self._roots.get(terminal):
            self.leave(terminal)
        if root is None:
            terminal.observe(git=None, pr=None)
        elif terminal in self._roots:
            self._groups[root].worktree.stir()
        else:
            if root not in self._groups:
                self._groups[root] = _Group(root, self._worktrees, self._pulls, self._preferences)
            self._roots[terminal] = root
            self._groups[root].terminals.add(terminal)
            self._groups[root].publish()


def start(
    events: TerminalEvents,
    worktrees: Worktrees,
    pulls: Pulls,
    preferences: Preferences,
    tasks: Tasks,
) -> None:
    sensor = _Sensor(worktrees, pulls, preferences, tasks)
    events.started.connect(sensor.locate)
    events.changed.connect(sensor.changed)
    events.ended.connect(sensor.leave)
    preferences.changed.connect(sensor.configured)
    worktrees.pushed.connect(lambda worktree: pulls.refresh(worktree.root))
