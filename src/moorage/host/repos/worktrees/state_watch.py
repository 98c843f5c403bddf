"""Serves the states of worktrees. A watched repository is read only after a file event."""

import asyncio
import contextlib
import time
from collections import Counter
from pathlib import Path

from moorage.host.debouncer import Debouncer
from moorage.host.repos.git.locations import RepoFolders, real_path, repo_folders
from moorage.host.repos.pull_requests.polling import PullRequestPollers
from moorage.host.repos.pull_requests.pushed_branches import PushedBranches
from moorage.host.repos.trees.store import TreeStores
from moorage.host.repos.worktrees import listing, saved_work, watched_folders
from moorage.host.repos.worktrees.states import RepoStates
from moorage.host.repos.worktrees.watch import COOLDOWN_FACTOR, WorktreeWatcher
from moorage.protocol.projects import WorktreeSettings
from moorage.protocol.sensors import SensorSettings
from moorage.protocol.worktree_states import ReadWorktreeStates, WatchWorktreeStates, WorktreeState
from moorage.rpc.channel import Channel
from moorage.rpc.signal import Signal

MAX_COOLDOWN_SECONDS = 15.0


class _WatchedRepo:
    """The list is read apart from the measurements, so that a slow one never delays it."""

    def __init__(
        self, states: RepoStates, worktrees: WorktreeWatcher, pollers: PullRequestPollers
    ) -> None:
        self.states = states
        self._pushed = PushedBranches(states.repo.top, pollers)
        self.changed: Signal[[]] = Signal()
        states.changed = self.changed.emit
        self._worktrees = worktrees
        self._watches: dict[Path, contextlib.ExitStack] = {}
        self._git_folders: set[str] = set()
        self._cooldown_until = 0.0
        self._lister = Debouncer(self._read_list, worktrees.tasks)
        self._measurer = Debouncer(self._measure, worktrees.tasks)
        self._lister.run_within(0)

    def close(self) -> None:
        self._lister.stop()
        self._measurer.stop()
        self._pushed.close()
        self._worktrees.watcher.unwatch(self._on_git_event)
        for watch in self._watches.values():
            watch.close()

    def list_soon(self) -> None:
        settings = self._worktrees.preferences.settings
        self._lister.run_within(settings.section(SensorSettings).git_delay_seconds)

    def _on_git_event(self, _: str, name: str, folders_changed: bool) -> None:
        if folders_changed or watched_folders.affects_list(name):
            self.list_soon()

    def _measure_soon(self) -> None:
        self._measurer.run_within(max(0, self._cooldown_until - time.monotonic()))

    async def _read_list(self) -> None:
        folders = await asyncio.to_thread(watched_folders.list_folders, self.states.repo)
        await self._worktrees.watcher.watch(self._on_git_event, folders)
        if not self._git_folders.issuperset(folders):
            self.list_soon()  # A folder may have been made inside a new one, before its watch.
        self._git_folders = set(folders)
        await self.states.read_list()
        wanted = {entry.folder for entry in self.states.readable(_limit(self._worktrees))}
        for folder in self._watches.keys() - wanted:
            self._watches.pop(folder).close()
        for folder in wanted - self._watches.keys():
            self._watch_files(folder)
        self._measure_soon()
        await self._pushed.follow(self.states.readable(_limit(self._worktrees)))

    def _watch_files(self, folder: Path) -> None:
        def on_read() -> None:
            self.states.stale.add(folder)
            self._measure_soon()
            if watched.repo is None:
                self.list_soon()

        stack = self._watches[folder] = contextlib.ExitStack()
        watched = stack.enter_context(self._worktrees.watching(str(folder), on_read))

    async def _measure(self) -> None:
        began = time.monotonic()
        # An event during the last measurement set its deadline before the cooldown was known.
        if began < self._cooldown_until:
            self._measure_soon()
            return
        await self.states.refresh(_limit(self._worktrees))
        now = time.monotonic()
        self._cooldown_until = now + min((now - began) * COOLDOWN_FACTOR, MAX_COOLDOWN_SECONDS)


def _limit(worktrees: WorktreeWatcher) -> int:
    return worktrees.preferences.settings.section(WorktreeSettings).watched


class StateWatcher:
    """The watched repositories of this host."""

    def __init__(
        self, trees: TreeStores, worktrees: WorktreeWatcher, pollers: PullRequestPollers
    ) -> None:
        self._trees = trees
        self._pollers = pollers
        self._worktrees = worktrees
        self._watched: dict[Path, _WatchedRepo] = {}
        self._streams = Counter[Path]()
        worktrees.preferences.changed.connect(self._on_settings_changed)

    def _on_settings_changed(self) -> None:
        for watched in self._watched.values():
            watched.list_soon()

    async def read(self, call: ReadWorktreeStates, _: Channel) -> list[WorktreeState]:
        if not (await listing.locate(call.path)).worktrees:
            return []
        repo = await _from_main_worktree(call.path)
        watched = self._watched.get(repo.common_dir)
        states = watched.states if watched else RepoStates(repo, self._trees)
        await states.read_list()
        await states.refresh(_limit(self._worktrees), everything=True)
        return states.states()

    async def watch(self, call: WatchWorktreeStates, channel: Channel) -> None:
        repo = await _from_main_worktree(call.path)
        key, sent = repo.common_dir, list[WorktreeState]()
        if key not in self._watched:
            states = RepoStates(repo, self._trees)
            self._watched[key] = _WatchedRepo(states, self._worktrees, self._pollers)
            settings = self._worktrees.preferences.settings.section(WorktreeSettings)
            self._worktrees.tasks.start(saved_work.expire(repo.top, settings))
        watched = self._watched[key]

        def send() -> None:
            nonlocal sent
            if (states := watched.states.states()) != sent:
                channel.emit(sent := states)

        self._streams[key] += 1
        try:
            with watched.changed.connected(send):
                send()
                await channel.result()
        finally:
            self._streams[key] -= 1
            if not self._streams[key]:
                del self._streams[key]
                self._watched.pop(key).close()


async def _from_main_worktree(path: str) -> RepoFolders:
    """The repository as seen from the one worktree that is never removed."""
    repo = await repo_folders(await real_path(path))
    return await repo_folders((await listing.list_worktrees(repo))[0].folder)
