"""Serves the calls that record trees, compare them and delete their stores."""

import asyncio
import shutil
from pathlib import Path

from moorage.host.preferences import Preferences
from moorage.host.repos.git.locations import real_path, repo_folders
from moorage.host.repos.services import RepoServices
from moorage.host.repos.trees import diffs
from moorage.host.repos.trees.live_diff import LiveDiffs
from moorage.host.repos.trees.store import TEMPORARY_PREFIX, TreeStore
from moorage.host.repos.worktrees.watch import WorktreeWatcher
from moorage.protocol import changes, checkouts
from moorage.protocol.changes import Changes, Comparison, ReviewSettings
from moorage.protocol.errors import MoorageError
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks


def register(
    router: Router,
    services: RepoServices,
    worktrees: WorktreeWatcher,
    preferences: Preferences,
    tasks: Tasks,
) -> None:
    async def store_of(comparison: Comparison) -> TreeStore:
        folder = services.store_folder(comparison.store)
        if not (folder / "objects").is_dir():
            raise MoorageError("not_found", "these changes are no longer kept")
        return TreeStore(folder, await repo_folders(await real_path(comparison.repo)))

    async def record(call: checkouts.RecordTree, _: Channel) -> str:
        repo = await repo_folders(await real_path(call.path))
        return await TreeStore(services.store_folder(call.store), repo).create().record()

    async def compare(call: checkouts.CompareTrees, _: Channel) -> Changes:
        store = await store_of(call.comparison)
        return await diffs.compare(
            store, call.comparison, preferences.settings.section(ReviewSettings)
        )

    async def patch(call: changes.ReadPatch, channel: Channel) -> None:
        await channel.write(await diffs.patch(await store_of(call.comparison), call))

    async def diff(call: changes.ReadDiff, channel: Channel) -> None:
        store = await store_of(call.comparison)
        await channel.write(await diffs.whole_diff(store, call.comparison))

    async def drop(folders: list[Path]) -> None:
        for folder in folders:
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)

    async def drop_stores(call: checkouts.DropStores, _: Channel) -> None:
        await drop([services.store_folder(name) for name in call.stores])

    router.add(checkouts.RecordTree, record)
    router.add(checkouts.CompareTrees, compare)
    router.add(checkouts.DropStores, drop_stores)
    router.add(changes.ReadPatch, patch)
    router.add(changes.ReadDiff, diff)
    router.add(changes.WatchChanges, LiveDiffs(services, worktrees, preferences, tasks).watch)
    # Delete the temporary stores that an earlier host left behind.
    tasks.start(drop(list(services.stores_folder.glob(f"{TEMPORARY_PREFIX}*"))))
