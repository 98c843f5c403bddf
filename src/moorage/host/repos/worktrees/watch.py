"""Keeps the status of worktrees in use up to date. Each is watched once, for all its listeners."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable, Iterator

from moorage.host.debouncer import Debouncer
from moorage.host.files.watcher import Watcher
from moorage.host.preferences import Preferences
from moorage.host.repos.git.locations import RepoFolders, worktree_folders
from moorage.host.repos.git.status import WorktreeStatus, read_brief_status, read_ignored
from moorage.host.repos.worktrees import watched_folders
from moorage.protocol.errors import MoorageError
from moorage.protocol.sensors import SensorSettings
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks

MAX_CONCURRENT_READS = 2
# A slower read, as on a lost network drive, gives up its slot so that other worktrees are read.
MAX_SLOT_SECONDS = 3.0
# After a read, the next one waits this many times as long as that read took.
COOLDOWN_FACTOR = 4
MAX_COOLDOWN_SECONDS = 60.0


class WatchedWorktree:
    """One worktree's status, which is read again whenever its files change."""

    def __init__(self, root: str, owner: "WorktreeWatcher") -> None:
        self.root = root
        # None until the first read, and while the folder is not a worktree.
        self.repo: RepoFolders | None = None
        self.status = WorktreeStatus()
        self.has_been_read = False
        self.listeners: list[Callable[[], object]] = []
        self._owner = owner
        self._folders: list[str] = []
        self._ignored: frozenset[str] = frozenset()
        self._fully_watched = False
        # Whether the next read must find the repository and the folders to watch again.
        self._needs_rescan = True
        self._cooldown_until = 0.0
        self._debouncer = Debouncer(self._read, owner.tasks)
        self._debouncer.run_within(0)

    @property
    def is_current(self) -> bool:
        return self._fully_watched and not self._needs_rescan

    def refresh_if_partly_watched(self) -> None:
        """Read again if some folders have no watch, since a change in them raises no event."""
        if not self._fully_watched:
            self._needs_rescan |= self.repo is None
            self.refresh()

    def refresh(self) -> None:
        delay = self._owner.preferences.settings.section(SensorSettings).git_delay_seconds
        self._debouncer.run_within(max(delay, self._cooldown_until - time.monotonic()))

    def close(self) -> None:
        self._debouncer.stop()
        self._owner.watcher.unwatch(self._on_file_event)

    def _on_file_event(self, folder: str, name: str, folders_changed: bool) -> None:
        path, repo = f"{folder}/{name}", self.repo
        if repo is None or path in self._ignored:
            return
        if name and path.startswith((f"{repo.git_dir}/", f"{repo.common_dir}/")):
            if watched_folders.is_remote_branch(repo, self.status, path):
                self._owner.pushed.emit(self)
            if not (folders_changed or watched_folders.affects_status(repo, self.status, path)):
                return
        self._needs_rescan |= folders_changed or name in (".gitignore", ".git")
        self.refresh()

    async def _read(self) -> None:
        async with self._owner.read_slot():
            began = time.monotonic()
            rescan, self._needs_rescan = self._needs_rescan, False
            try:
                repo = (not rescan and self.repo) or await worktree_folders(self.root)
                if repo is not None:
                    self.status = await read_brief_status(repo)
            except MoorageError:
                repo = None
            self.repo = repo
            if repo is None:
                self._fully_watched = False
            self.has_been_read = True
            for listener in list(self.listeners):
                listener()
            added_folders = rescan and repo is not None and await self._update_watches(repo)
            now = time.monotonic()
            self._cooldown_until = now + min((now - began) * COOLDOWN_FACTOR, MAX_COOLDOWN_SECONDS)
        if added_folders:
            # Read again, since changes in the new folders raised no event before their watches.
            self._needs_rescan = True
            self.refresh()

    async def _update_watches(self, repo: RepoFolders) -> bool:
        """Watch the folders that the worktree has now. Returns whether any of them is new."""
        limit = self._owner.preferences.settings.section(SensorSettings).watched_folders
        try:
            self._ignored = await read_ignored(repo)
        except MoorageError:
            limit = 0
        git_folders = await asyncio.to_thread(watched_folders.git_folders, repo)
        tree, within_limit = await asyncio.to_thread(
            watched_folders.folders_under, str(repo.top), self._ignored, limit
        )
        before, self._folders = set(self._folders), git_folders + tree
        had_room = await self._owner.watcher.watch(self._on_file_event, self._folders)
        self._fully_watched = had_room and within_limit
        return not before.issuperset(self._folders)


class WorktreeWatcher:
    """All watched worktrees of this host."""

    def __init__(self, watcher: Watcher, preferences: Preferences, tasks: Tasks) -> None:
        self.watcher = watcher
        self.preferences = preferences
        self.tasks = tasks
        self._read_slots = asyncio.Semaphore(MAX_CONCURRENT_READS)
        # Emitted when the remote's copy of the worktree's branch has moved.
        self.pushed: Signal[[WatchedWorktree]] = Signal()
        self._watched: dict[str, WatchedWorktree] = {}

    def repo_at(self, root: str) -> RepoFolders | None:
        """The folders of a watched worktree, unless they may have changed since they were read."""
        worktree = self._watched.get(root)
        return worktree.repo if worktree and worktree.is_current else None

    @contextlib.asynccontextmanager
    async def read_slot(self) -> AsyncIterator[None]:
        """Wait for one of the few slots in which git may run, and hold it for a limited time."""
        await self._read_slots.acquire()
        with contextlib.ExitStack() as held:
            held.callback(self._read_slots.release)
            timer = asyncio.get_running_loop().call_later(MAX_SLOT_SECONDS, held.close)
            held.callback(timer.cancel)
            yield

    @contextlib.contextmanager
    def watching(self, root: str, listener: Callable[[], object]) -> Iterator[WatchedWorktree]:
        """Call `listener` after each read: soon after unignored files, the index or HEAD change."""
        if root not in self._watched:
            self._watched[root] = WatchedWorktree(root, self)
        worktree = self._watched[root]
        worktree.listeners.append(listener)
        try:
            yield worktree
        finally:
            worktree.listeners.remove(listener)
            if not worktree.listeners:
                self._watched.pop(root).close()
