"""Fills in each running terminal's `git` and `pr`, from the worktree that its folder is in."""

import asyncio
import contextlib

from moorage.host.file_names import shown_name
from moorage.host.preferences import Preferences
from moorage.host.repos.git.locations import find_worktree_root
from moorage.host.repos.pull_requests.lookup import PullRequestLookup
from moorage.host.repos.pull_requests.polling import PullRequestPoller, PullRequestPollers
from moorage.host.repos.worktrees.watch import WorktreeWatcher
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.records import Observed
from moorage.protocol.sensed import Git
from moorage.protocol.sensors import SensorSettings
from moorage.rpc.tasks import Tasks


class _WorktreeTerminals:
    """The terminals in one worktree, which share its watch and its pull request poller."""

    def __init__(
        self,
        root: str,
        worktrees: WorktreeWatcher,
        pollers: PullRequestPollers,
        preferences: Preferences,
    ) -> None:
        self.terminals: set[Terminal] = set()
        self._pollers = pollers
        self._preferences = preferences
        self._poller: PullRequestPoller | None = None
        self._polling = contextlib.ExitStack()
        self._watch = contextlib.ExitStack()
        self.worktree = self._watch.enter_context(worktrees.watching(root, self.publish))

    def publish(self) -> None:
        worktree = self.worktree
        if not worktree.has_been_read:
            return
        repo, status, git = worktree.repo, worktree.status, None
        wants_pull_request = (
            repo and self._preferences.settings.section(SensorSettings).pull_requests
        )
        self._poll_branch(status.branch if wants_pull_request else None)
        lookup = self._poller.lookup if self._poller else PullRequestLookup()
        if repo is not None:
            git = Git(
                repo=shown_name(repo.main_worktree),
                worktree=shown_name(repo.top),
                branch=status.branch,
                dirty=status.dirty,
                ahead=status.ahead,
                behind=status.behind,
                pr_hint=lookup.hint,
            )
        for terminal in list(self.terminals):
            terminal.observe(git=git, pr=lookup.brief)

    def close(self) -> None:
        self._poll_branch(None)
        self._watch.close()

    def _poll_branch(self, branch: str | None) -> None:
        if self._poller is not None and self._poller.branch != branch:
            self._polling.close()
            self._poller = None
        if self._poller is None and branch is not None:
            following = self._pollers.following(self.worktree.root, branch, self.publish)
            self._poller = self._polling.enter_context(following)


class _GitSensor:
    def __init__(
        self,
        worktrees: WorktreeWatcher,
        pollers: PullRequestPollers,
        preferences: Preferences,
        tasks: Tasks,
    ) -> None:
        self._worktrees = worktrees
        self._pollers = pollers
        self._preferences = preferences
        self._tasks = tasks
        self._groups: dict[str, _WorktreeTerminals] = {}
        self._roots: dict[Terminal, str] = {}
        # The terminals whose worktree is being looked for. True asks for one more search.
        self._locating: dict[Terminal, bool] = {}

    def changed(self, terminal: Terminal, old: Observed) -> None:
        new = terminal.observed
        # A command that ends or goes quiet may have created a repository, or changed a folder
        # that has no watch.
        finished = new.last_command != old.last_command and new.last_command
        became_idle = (old.busy and not new.busy) or (finished and finished.finished_at)
        if terminal.running and (became_idle or new.cwd != old.cwd):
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

    def settings_changed(self) -> None:
        for group in self._groups.values():
            group.publish()

    async def _locate(self, terminal: Terminal) -> None:
        try:
            while self._locating[terminal]:
                self._locating[terminal] = False
                root = await asyncio.to_thread(find_worktree_root, terminal.observed.cwd or "/")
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
            self._groups[root].worktree.refresh_if_partly_watched()
        else:
            if root not in self._groups:
                self._groups[root] = _WorktreeTerminals(
                    root, self._worktrees, self._pollers, self._preferences
                )
            self._roots[terminal] = root
            self._groups[root].terminals.add(terminal)
            self._groups[root].publish()


def start(
    events: TerminalEvents,
    worktrees: WorktreeWatcher,
    pollers: PullRequestPollers,
    preferences: Preferences,
    tasks: Tasks,
) -> None:
    sensor = _GitSensor(worktrees, pollers, preferences, tasks)
    events.started.connect(sensor.locate)
    events.changed.connect(sensor.changed)
    events.ended.connect(sensor.leave)
    preferences.changed.connect(sensor.settings_changed)
    worktrees.pushed.connect(lambda worktree: pollers.refresh(worktree.root))
