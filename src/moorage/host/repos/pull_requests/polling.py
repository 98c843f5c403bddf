"""Keeps each worktree's pull request up to date, polling less often while nothing changes."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path

from moorage.host.debouncer import Debouncer
from moorage.host.file_names import shown_name
from moorage.host.preferences import Preferences
from moorage.host.repos.pull_requests.gh import PullRequestLookup, look_up
from moorage.protocol.sensors import SensorSettings
from moorage.rpc.tasks import Tasks

MAX_CONCURRENT_LOOKUPS = 2
MAX_CACHED = 256
# The shortest time between two lookups for one branch, however often a refresh is asked for.
MIN_GAP_SECONDS = 3.0
# The longest polling interval, as a multiple of the configured one: while checks are pending, for
# any other open pull request, and for everything else.
MAX_BACKOFF_PENDING, MAX_BACKOFF_OPEN, MAX_BACKOFF_OTHER = 2, 10, 60


def next_interval(configured: float, unchanged: int, lookup: PullRequestLookup) -> float:
    """The interval doubles with `unchanged`, the count of lookups in a row with the same result."""
    max_backoff = MAX_BACKOFF_OTHER
    if lookup.pr and lookup.pr.state in ("open", "draft") and not lookup.failed:
        max_backoff = MAX_BACKOFF_PENDING if lookup.pr.checks == "pending" else MAX_BACKOFF_OPEN
    return configured * min(1 << min(unchanged, 16), max_backoff)


class PullRequestPoller:
    """Polls for the pull request of the branch that one worktree has checked out."""

    def __init__(
        self, root: str, branch: str, owner: "PullRequestPollers", on_lookup: Callable[[], None]
    ) -> None:
        self.root = root
        self.branch = branch
        never = PullRequestLookup(), float("-inf")
        self.lookup, self._polled_at = owner.cache.pop((root, branch), never)
        self._owner = owner
        self._on_lookup = on_lookup
        self._unchanged = 0
        self._debouncer = Debouncer(self._poll, owner.tasks)
        self._debouncer.run_within(max(0, self._polled_at + self._interval - time.monotonic()))
        owner.active.add(self)

    def refresh(self) -> None:
        """Poll soon, and start the backoff again."""
        self._unchanged = 0
        gap = min(MIN_GAP_SECONDS, self._interval)
        self._debouncer.run_within(max(0, self._polled_at + gap - time.monotonic()))

    def close(self) -> None:
        self._debouncer.stop()
        self._owner.active.remove(self)
        cache = self._owner.cache
        cache[self.root, self.branch] = self.lookup, self._polled_at
        if len(cache) > MAX_CACHED:
            del cache[next(iter(cache))]

    @property
    def _interval(self) -> float:
        return self._owner.preferences.settings.section(SensorSettings).pull_request_seconds

    async def _poll(self) -> None:
        async with self._owner.lookup_slots:
            previous_poll, self._polled_at = self._polled_at, time.monotonic()
            try:
                lookup = await look_up(self.root)
            except asyncio.CancelledError:
                # This lookup gave no result, so it must not delay the branch's next poller.
                self._owner.cache[self.root, self.branch] = self.lookup, previous_poll
                raise
        if lookup.failed:
            lookup = self.lookup._replace(failed=True)
        same = (lookup.pr, lookup.hint) == (self.lookup.pr, self.lookup.hint)
        self._unchanged = self._unchanged + 1 if same else 0
        self.lookup = lookup
        self._on_lookup()
        self._debouncer.run_within(next_interval(self._interval, self._unchanged, lookup))


class PullRequestPollers:
    """All pollers of this host, and what they share."""

    def __init__(self, preferences: Preferences, tasks: Tasks) -> None:
        self.preferences = preferences
        self.tasks = tasks
        self.lookup_slots = asyncio.Semaphore(MAX_CONCURRENT_LOOKUPS)
        self.active: set[PullRequestPoller] = set()
        # The last lookup of each closed poller and its time, by worktree and branch.
        self.cache: dict[tuple[str, str], tuple[PullRequestLookup, float]] = {}

    def refresh(self, worktree: str | Path) -> None:
        """Poll soon for the worktree with this root, given as it is or as it is shown."""
        shown = shown_name(worktree)
        for poller in self.active:
            if shown_name(poller.root) == shown:
                poller.refresh()
