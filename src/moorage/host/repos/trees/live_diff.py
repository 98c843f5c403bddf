"""Streams a worktree's changes to a client, again each time that its files change."""

import asyncio
from typing import Literal

from msgspec.structs import replace

from moorage.host.preferences import Preferences
from moorage.host.repos.git.locations import real_path, repo_folders
from moorage.host.repos.keep.fork import find_fork
from moorage.host.repos.keep.merge import find_merge_target
from moorage.host.repos.services import RepoServices
from moorage.host.repos.trees import diffs
from moorage.host.repos.trees.store import TreeStore
from moorage.host.repos.worktrees.listing import current_worktree
from moorage.host.repos.worktrees.watch import WorktreeWatcher
from moorage.protocol.changes import ReviewSettings, WatchChanges
from moorage.rpc.channel import Channel

# After a snapshot, the next one waits this many times as long as that snapshot took.
COOLDOWN_FACTOR = 2


class LiveDiffs:
    def __init__(
        self, services: RepoServices, worktrees: WorktreeWatcher, preferences: Preferences
    ) -> None:
        self._services = services
        self._worktrees = worktrees
        self._preferences = preferences

    async def watch(self, call: WatchChanges, channel: Channel) -> None:
        store = self._services.trees.open(await repo_folders(await real_path(call.path)))
        clock, files_changed = asyncio.get_running_loop().time, asyncio.Event()
        last_sent = None
        with self._worktrees.watching(str(store.repo.top), files_changed.set):
            while True:
                began = clock()
                before, base = await _starting_tree(store, call.since)
                after = await store.snapshot()
                with store.holding(after):
                    if (before, after, base) != last_sent:
                        last_sent = before, after, base
                        settings = self._preferences.settings.section(ReviewSettings)
                        found = await diffs.compare(
                            store, store.comparison(before, after), settings
                        )
                        channel.emit(replace(found, base=base))
                    await asyncio.sleep((clock() - began) * COOLDOWN_FACTOR)
                    await files_changed.wait()
                files_changed.clear()


async def _starting_tree(
    store: TreeStore, since: Literal["commit", "base"]
) -> tuple[str, str | None]:
    """The commit or tree to compare with, and the base branch if that is where it comes from."""
    worktree, _, head = await current_worktree(store.repo)
    if head is None:
        return await store.empty_tree(), None
    if since == "base" and worktree.base:
        target = await find_merge_target(store.repo, worktree.base, worktree.branch)
        fork = await find_fork(store, worktree, [head], target)
        if len(fork.commits) == 1:
            return fork.commits[0], worktree.base
        if fork.commits:
            return fork.tree, worktree.base
    return head, None
