"""Streams a worktree's changes to a client, again each time that its files change."""

import asyncio
from collections import deque
from contextlib import AsyncExitStack
from typing import Literal

from msgspec.structs import replace

from moorage.host.file_names import shown_name
from moorage.host.preferences import Preferences
from moorage.host.repos.git.locations import real_path, repo_folders
from moorage.host.repos.git.running import read_git
from moorage.host.repos.services import RepoServices
from moorage.host.repos.trees import diffs
from moorage.host.repos.trees.store import TreeStore, temporary_store
from moorage.host.repos.worktrees.listing import current_worktree
from moorage.host.repos.worktrees.watch import WorktreeWatcher
from moorage.protocol.changes import Changes, Comparison, ReviewSettings, WatchChanges
from moorage.rpc.channel import Channel
from moorage.rpc.tasks import Tasks

# After a snapshot, the next one waits this many times as long as that snapshot took.
COOLDOWN_FACTOR = 2
# The client may still be reading patches of the result before the latest.
STORES_PER_WATCH = 2
# Stores outlive their watch, since a script ends it at the first result and then reads the diff.
LINGER_SECONDS = 60.0
MAX_LINGERING = 100


class LiveDiffs:
    """Each snapshot has a temporary store of its own. Closing its exit stack deletes the store."""

    def __init__(
        self,
        services: RepoServices,
        worktrees: WorktreeWatcher,
        preferences: Preferences,
        tasks: Tasks,
    ) -> None:
        self._services = services
        self._worktrees = worktrees
        self._preferences = preferences
        self._tasks = tasks
        self._lingering: deque[AsyncExitStack] = deque()

    async def watch(self, call: WatchChanges, channel: Channel) -> None:
        in_use: list[AsyncExitStack] = []
        try:
            await self._stream(call, channel, in_use)
        finally:
            for cleanup in in_use:
                self._tasks.start(self._delete_later(cleanup))

    async def _stream(
        self, call: WatchChanges, channel: Channel, in_use: list[AsyncExitStack]
    ) -> None:
        """Send each new result, and keep the stores of the latest ones in `in_use`."""
        repo = await repo_folders(await real_path(call.path))
        clock, files_changed = asyncio.get_running_loop().time, asyncio.Event()
        last_sent = None
        with self._worktrees.watching(str(repo.top), files_changed.set):
            while True:
                began = clock()
                async with AsyncExitStack() as cleanup:
                    temporary = temporary_store(self._services.stores_folder, repo)
                    store = await cleanup.enter_async_context(temporary)
                    before, base = await _starting_tree(store, call.since)
                    after = await store.record()
                    if (before, after, base) != last_sent:
                        last_sent = before, after, base
                        channel.emit(replace(await self._compare(store, before, after), base=base))
                        in_use.append(cleanup.pop_all())
                if len(in_use) > STORES_PER_WATCH:
                    await in_use.pop(0).aclose()
                await asyncio.sleep((clock() - began) * COOLDOWN_FACTOR)
                await files_changed.wait()
                files_changed.clear()

    async def _compare(self, store: TreeStore, before: str, after: str) -> Changes:
        repo = shown_name(store.repo.top)
        comparison = Comparison(repo=repo, store=store.folder.name, before=before, after=after)
        settings = self._preferences.settings.section(ReviewSettings)
        return await diffs.compare(store, comparison, settings)

    async def _delete_later(self, cleanup: AsyncExitStack) -> None:
        self._lingering.append(cleanup)
        if len(self._lingering) > MAX_LINGERING:
            await self._lingering.popleft().aclose()
        await asyncio.sleep(LINGER_SECONDS)
        await cleanup.aclose()


async def _starting_tree(
    store: TreeStore, since: Literal["commit", "base"]
) -> tuple[str, str | None]:
    """The commit or tree to compare with, and the base branch if that is where it comes from."""
    worktree, _, head = await current_worktree(store.repo)
    if head is None:
        return await store.empty_tree(), None
    if since == "base" and worktree.base:
        args = ("merge-base", "--", head, worktree.base)
        fork = await read_git(store.repo.top, *args, ok=(0, 1, 128))
        if fork.code == 0:
            return fork.text, worktree.base
    return head, None
