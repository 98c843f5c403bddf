"""Keeps each worktree's pull request up to date, polling less often while nothing changes."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from msgspec.structs import replace

from moorage.host.debouncer import Debouncer
from moorage.host.file_names import shown_name
from moorage.host.preferences import Preferences
from moorage.host.repos.pull_requests.lookup import PullRequestLookup, look_up
from moorage.protocol.pull_requests import PullRequestState
from moorage.protocol.sensors import SensorSettings
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks

MAX_CONCURRENT_LOOKUPS = 2
MAX_CACHED = 256
# The shortest time between two lookups for one branch, however often a refresh is asked for.
MIN_GAP_SECONDS = 3.0
# The longest polling interval, as a multiple of the configured one: while checks are pending, for
# any other open pull request, and for everything else.
MAX_BACKOFF_PENDING, MAX_BACKOFF_OPEN, MAX_BACKOFF_OTHER = 2, 10, 60
# All open pull requests together are polled at most this often in one configured interval. GitHub
# allows a user 5,000 points an hour, which their agents need too.
MAX_POLLS_PER_INTERVAL = 5


def next_interval(
    configured: float, unchanged: int, lookup: PullRequestLookup, open_count: int
) -> float:
    """The interval doubles with `unchanged`, the count of lookups in a row with the same result."""
    max_backoff = MAX_BACKOFF_OTHER
    if lookup.pr and lookup.is_open:
        pending = lookup.pr.checks == "pending" and not lookup.failed
        max_backoff = MAX_BACKOFF_PENDING if pending else MAX_BACKOFF_OPEN
    backoff = min(1 << min(unchanged, 16), max_backoff)
    return configured * max(backoff, open_count / MAX_POLLS_PER_INTERVAL)


class PullRequestPoller:
    """Polls for the pull request of the branch that one worktree has checked out."""

    def __init__(self, root: str, branch: str, owner: "PullRequestPollers") -> None:
        self.root = root
        self.branch = branch
        self.listeners: list[Callable[[], object]] = []
        never = PullRequestLookup(), float("-inf")
        self.lookup, self._polled_at = owner.cache.pop((root, branch), never)
        self._owner = owner
        self._unchanged = 0
        self._debouncer = Debouncer(self._poll, owner.tasks)
        self._debouncer.run_within(
            max(0, self._polled_at + self._owner.interval - time.monotonic())
        )

    def refresh(self) -> None:
        """Poll soon, and start the backoff again."""
        self._unchanged = 0
        self._debouncer.run_within(0)

    def record(self, lookup: PullRequestLookup, began: float) -> None:
        """Take the result of a lookup, unless that of a later one has come first."""
        if began >= self._polled_at:
            if lookup.failed:
                lookup = self.lookup._replace(failed=lookup.failed)
            same = (lookup.pr, lookup.hint) == (self.lookup.pr, self.lookup.hint)
            self._unchanged = self._unchanged + 1 if same else 0
            self.lookup, self._polled_at = lookup, began
            for listener in list(self.listeners):
                listener()
            self._owner.changed.emit()
        count = sum(poller.lookup.is_open for poller in self._owner.active.values())
        wait = next_interval(self._owner.interval, self._unchanged, self.lookup, count)
        self._debouncer.run_within(wait)

    def close(self) -> None:
        self._debouncer.stop()
        if self.lookup.pr and not self.lookup.is_open:
            return  # A later branch of this name must not start out with this pull request.
        cache = self._owner.cache
        cache[self.root, self.branch] = self.lookup, self._polled_at
        if len(cache) > MAX_CACHED:
            del cache[next(iter(cache))]

    async def _poll(self) -> None:
        gap = min(MIN_GAP_SECONDS, self._owner.interval)
        await asyncio.sleep(max(0, self._polled_at + gap - time.monotonic()))
        async with self._owner.lookup_slots:
            began = time.monotonic()
            lookup = await look_up(self.root, self.branch, self.lookup)
        self.record(lookup, began)


class PullRequestPollers:
    """All pollers of this host, and what they share."""

    def __init__(self, preferences: Preferences, tasks: Tasks) -> None:
        self.preferences = preferences
        self.tasks = tasks
        self.lookup_slots = asyncio.Semaphore(MAX_CONCURRENT_LOOKUPS)
        self.changed: Signal[[]] = Signal()
        # By worktree and branch: the pollers, and the last lookup of each closed one with its time.
        self.active: dict[tuple[str, str], PullRequestPoller] = {}
        self.cache: dict[tuple[str, str], tuple[PullRequestLookup, float]] = {}
        self._interval = self.interval
        preferences.changed.connect(self._on_settings_changed)

    @property
    def interval(self) -> float:
        return self.preferences.settings.section(SensorSettings).pull_request_seconds

    def _on_settings_changed(self) -> None:
        old, self._interval = self._interval, self.interval
        for poller in self.active.values() if self._interval < old else ():
            poller.refresh()

    @contextlib.contextmanager
    def following(
        self, root: str, branch: str, on_lookup: Callable[[], object] = lambda: None
    ) -> Iterator[PullRequestPoller]:
        """Poll while the context lasts. All who follow one branch share its poller."""
        if (root, branch) not in self.active:
            self.active[root, branch] = PullRequestPoller(root, branch, self)
            self.changed.emit()
        poller = self.active[root, branch]
        poller.listeners.append(on_lookup)
        try:
            yield poller
        finally:
            poller.listeners.remove(on_lookup)
            if not poller.listeners:
                self.active.pop((root, branch)).close()
                self.changed.emit()

    def states(self) -> list[PullRequestState]:
        lookups = (poller.lookup for poller in self.active.values())
        return [replace(x.pr, error=x.failed or x.pr.error) for x in lookups if x.pr]

    async def look_up_now(self, root: str, branch: str) -> PullRequestLookup:
        began = time.monotonic()
        lookup = await look_up(root, branch)
        if poller := self.active.get((root, branch)):
            poller.record(lookup, began)
        return lookup

    def refresh(self, worktree: str | Path) -> None:
        """Poll soon for the worktree with this root, given as it is or as it is shown."""
        shown = shown_name(worktree)
        for poller in self.active.values():
            if shown_name(poller.root) == shown:
                poller.refresh()
