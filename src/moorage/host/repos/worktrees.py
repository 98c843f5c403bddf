"""The worktrees in use on this host. Each is watched once, however many terminals are in it."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable, Iterator

from moorage.host.debouncer import Debouncer
from moorage.host.files.watcher import Watcher
from moorage.host.preferences import Preferences
from moorage.host.repos import watched_status
from moorage.host.repos.watched_status import Layout, Status
from moorage.protocol.errors import MoorageError
from moorage.protocol.sensors import SensorSettings
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks

MAX_AT_ONCE = 2
# A look that takes longer, as on a lost network drive, goes on without holding up the others.
MAX_TURN_SECONDS = 3.0
# After a look, a worktree rests this many times as long as the look took.
REST_FACTOR = 4
MAX_REST_SECONDS = 60.0


class Worktree:
    """`layout` is None until the first look, and while the folder is no worktree."""

    def __init__(self, root: str, owner: "Worktrees") -> None:
        self.root = root
        self.layout: Layout | None = None
        self.status = Status()
        self.looked_once = False
        self.listeners: list[Callable[[], object]] = []
        self._owner = owner
        self._folders: list[str] = []
        self._ignored: frozenset[str] = frozenset()
        self._complete = False
        self._reshaped = True
        self._rest_until = 0.0
        self._debouncer = Debouncer(self._look, owner.tasks)
        self._debouncer.run_within(0)

    def stir(self) -> None:
        """Something may have changed that the watches do not cover."""
        if not self._complete:
            self._reshaped |= self.layout is None
            self.refresh()

    def refresh(self) -> None:
        delay = self._owner.preferences.settings.section(SensorSettings).git_delay_seconds
        self._debouncer.run_within(max(delay, self._rest_until - time.monotonic()))

    def close(self) -> None:
        self._debouncer.stop()
        self._owner.watcher.unwatch(self._noticed)

    def _noticed(self, folder: str, name: str, reshaped: bool) -> None:
        path, layout = f"{folder}/{name}", self.layout
        if layout is None or path in self._ignored:
            return
        if name and path.startswith((f"{layout.git_dir}/", f"{layout.common_dir}/")):
            if watched_status.pushed(layout, self.status, path):
                self._owner.pushed.emit(self)
            if not (reshaped or watched_status.matters(layout, self.status, path)):
                return
        self._reshaped |= reshaped or name in (".gitignore", ".git")
        self.refresh()

    async def _look(self) -> None:
        async with self._owner.turn():
            began = time.monotonic()
            reshaped, self._reshaped = self._reshaped, False
            try:
                layout = (not reshaped and self.layout) or await watched_status.read_layout(
                    self.root
                )
                self.status, self.layout = await watched_status.read_status(layout.root), layout
            except MoorageError:
                self.layout, self._complete = None, False
            self.looked_once = True
            for listener in list(self.listeners):
                listener()
            grew = reshaped and self.layout is not None and await self._watch(self.layout)
            now = time.monotonic()
            self._rest_until = now + min((now - began) * REST_FACTOR, MAX_REST_SECONDS)
        if grew:
            # Whatever happened in the new folders before their watches began went unseen.
            self._reshaped = True
            self.refresh()

    async def _watch(self, layout: Layout) -> bool:
        """Returns whether a folder was added."""
        limit = self._owner.preferences.settings.section(SensorSettings).watched_folders
        try:
            self._ignored = await watched_status.read_ignored(layout.root)
        except MoorageError:
            limit = 0
        own = await asyncio.to_thread(watched_status.git_folders, layout)
        tree, whole = await asyncio.to_thread(
            watched_status.folders_under, layout.root, self._ignored, limit
        )
        before, self._folders = set(self._folders), own + tree
        self._complete = await self._owner.watcher.watch(self._noticed, self._folders) and whole
        return not before.issuperset(self._folders)


class Worktrees:
    def __init__(self, watcher: Watcher, preferences: Preferences, tasks: Tasks) -> None:
        self.watcher = watcher
        self.preferences = preferences
        self.tasks = tasks
        self._turns = asyncio.Semaphore(MAX_AT_ONCE)
        # The remote's copy of the worktree's branch has moved.
        self.pushed: Signal[[Worktree]] = Signal()
        self._open: dict[str, Worktree] = {}

    @contextlib.asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        await self._turns.acquire()
        with contextlib.ExitStack() as held:
            held.callback(self._turns.release)
            overdue = asyncio.get_running_loop().call_later(MAX_TURN_SECONDS, held.close)
            held.callback(overdue.cancel)
            yield

    @contextlib.contextmanager
    def watching(self, root: str, listener: Callable[[], object]) -> Iterator[Worktree]:
        """`listener` is called soon after a change to files that git sees, the index or HEAD."""
        if root not in self._open:
            self._open[root] = Worktree(root, self)
        worktree = self._open[root]
        worktree.listeners.append(listener)
        try:
            yield worktree
        finally:
            worktree.listeners.remove(listener)
            if not worktree.listeners:
                self._open.pop(root).close()
