"""Serves the calls that record trees, compare them, pin them and drop them."""

import contextlib
from collections.abc import Callable

from moorage.host.preferences import Preferences
from moorage.host.repos.git.locations import real_path, repo_folders
from moorage.host.repos.git.refs import resolve_commit
from moorage.host.repos.keep.run_changes import with_commits_brought_in
from moorage.host.repos.services import RepoServices
from moorage.host.repos.trees import diffs, stand_ins
from moorage.host.repos.trees.live_diff import LiveDiffs
from moorage.host.repos.trees.store import TreeStore
from moorage.host.repos.worktrees.watch import WorktreeWatcher
from moorage.protocol import changes, checkouts
from moorage.protocol.changes import Changes, Comparison, ReviewSettings
from moorage.protocol.errors import MoorageError
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router


def register(
    router: Router,
    services: RepoServices,
    worktrees: WorktreeWatcher,
    preferences: Preferences,
    turn_starts: Callable[[str], list[str]],
) -> None:
    """`turn_starts` gives the tree before each turn of a terminal, oldest first."""

    async def open_store(path: str, name: str) -> TreeStore:
        return services.trees.open(await repo_folders(await real_path(path)), name)

    async def changes_in(store: TreeStore, comparison: Comparison) -> Changes:
        return await diffs.compare(store, comparison, preferences.settings.section(ReviewSettings))

    async def record(call: checkouts.RecordTree, _: Channel) -> str:
        return await (await open_store(call.path, call.store)).snapshot(hold=call.store)

    async def read_head(call: checkouts.ReadHead, _: Channel) -> str | None:
        return await resolve_commit(await real_path(call.path), "HEAD")

    async def record_changes(call: checkouts.RecordChanges, _: Channel) -> Changes:
        store = await open_store(call.path, call.store)
        after = await store.snapshot(hold=call.store if call.final else None)
        try:
            # A run that had changed nothing kept no tree. If it goes on, a turn's start serves.
            starts = [call.before, *turn_starts(call.terminal or "")]
            before, after = await _first_readable(store, starts, after)
            if call.head:
                before = await with_commits_brought_in(store, before, call.head)
            if call.final:
                await store.pin(call.store, before, after, all_folders=True)
            return await changes_in(store, store.comparison(before, after, call.store))
        finally:
            if call.final:
                await services.trees.release(call.store)

    async def compare(call: checkouts.CompareTrees, _: Channel) -> Changes:
        trees = call.comparison
        return await changes_in(await open_store(trees.repo, trees.store), trees)

    async def pin(call: checkouts.PinTrees, _: Channel) -> Comparison:
        trees = call.comparison
        store = await open_store(trees.repo, trees.store)
        async with diffs.explaining_expiry(store, trees):
            await store.pin(call.name, trees.before, trees.after)
        return store.comparison(trees.before, trees.after, call.name)

    async def patch(call: changes.ReadPatch, channel: Channel) -> None:
        store = await open_store(call.comparison.repo, call.comparison.store)
        await channel.write(await diffs.patch(store, call))

    async def diff(call: changes.ReadDiff, channel: Channel) -> None:
        store = await open_store(call.comparison.repo, call.comparison.store)
        await channel.write(await diffs.whole_diff(store, call.comparison))

    async def drop_stores(call: checkouts.DropStores, _: Channel) -> None:
        await services.trees.unpin(*call.stores)

    router.add(checkouts.RecordTree, record)
    router.add(checkouts.ReadHead, read_head)
    router.add(checkouts.RecordChanges, record_changes)
    router.add(checkouts.CompareTrees, compare)
    router.add(checkouts.PinTrees, pin)
    router.add(checkouts.DropStores, drop_stores)
    router.add(changes.ReadPatch, patch)
    router.add(changes.ReadDiff, diff)
    router.add(changes.WatchChanges, LiveDiffs(services, worktrees, preferences).watch)


async def _first_readable(store: TreeStore, starts: list[str], after: str) -> tuple[str, str]:
    for before in starts:
        with contextlib.suppress(MoorageError):
            return await stand_ins.for_missing_files(store, before, after)
    raise diffs.no_longer_kept()
