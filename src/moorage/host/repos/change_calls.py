"""Recording and comparing a worktree's files, for runs and for the live diff."""

import asyncio
import contextlib
import re
import shutil
from collections import deque
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from moorage.host.preferences import Preferences
from moorage.host.repos import diffs
from moorage.host.repos.repository import checkout_of, real_path, shown, this_worktree
from moorage.host.repos.running import read_git
from moorage.host.repos.trees import Store, passing_store
from moorage.host.repos.worktrees import Worktrees
from moorage.protocol import changes, checkouts
from moorage.protocol.changes import Changes, Comparison, ReviewSettings
from moorage.protocol.errors import MoorageError
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

# After a look, a live diff rests this many times as long as the look took.
REST_FACTOR = 2
# A script ends its watch at the first item, and only then asks for that item's diff.
LINGER_SECONDS = 60.0
MAX_LINGERING = 100


def store_folder(stores: Path, name: str) -> Path:
    if not re.fullmatch(r"[\w-]{1,64}", name, re.ASCII):
        raise MoorageError("invalid", f"{name[:80]!r} cannot be the name of a store")
    return stores / name


def register(
    router: Router, stores: Path, worktrees: Worktrees, preferences: Preferences, tasks: Tasks
) -> None:
    async def store_of(comparison: Comparison) -> Store:
        folder = store_folder(stores, comparison.store)
        if not (folder / "objects").is_dir():
            raise MoorageError("not_found", "these changes are no longer kept")
        return Store(folder, await checkout_of(await real_path(comparison.repo)))

    async def record(call: checkouts.RecordTree, _: Channel) -> str:
        checkout = await checkout_of(await real_path(call.path))
        return await Store(store_folder(stores, call.store), checkout).create().record()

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
        await drop([store_folder(stores, name) for name in call.stores])

    lingering: deque[contextlib.AsyncExitStack] = deque()

    async def linger(look: contextlib.AsyncExitStack) -> None:
        lingering.append(look)
        if len(lingering) > MAX_LINGERING:
            await lingering.popleft().aclose()
        await asyncio.sleep(LINGER_SECONDS)
        await look.aclose()

    async def watch(call: changes.WatchChanges, channel: Channel) -> None:
        kept: list[contextlib.AsyncExitStack] = []
        try:
            await _watch(stores, worktrees, preferences, call, channel, kept)
        finally:
            for look in kept:
                tasks.start(linger(look))

    router.add(checkouts.RecordTree, record)
    router.add(checkouts.CompareTrees, compare)
    router.add(checkouts.DropStores, drop_stores)
    router.add(changes.ReadPatch, patch)
    router.add(changes.ReadDiff, diff)
    router.add(changes.WatchChanges, watch)
    tasks.start(drop(list(stores.glob("passing-*"))))


async def _watch(
    stores: Path,
    worktrees: Worktrees,
    preferences: Preferences,
    call: changes.WatchChanges,
    channel: Channel,
    kept: list[contextlib.AsyncExitStack],
) -> None:
    """Each look has a store of its own, and the last two that were shown are `kept`."""
    checkout = await checkout_of(await real_path(call.path))
    clock, stirred = asyncio.get_running_loop().time, asyncio.Event()
    last = None
    with worktrees.watching(shown(checkout.top), stirred.set):
        while True:
            began = clock()
            async with contextlib.AsyncExitStack() as look:
                passing = passing_store(stores, checkout)
                store = await look.enter_async_context(passing)
                before, base = await _starting_tree(store, call.since)
                after = await store.record()
                if last != (last := (before, after, base)):
                    repo, name = shown(checkout.top), store.folder.name
                    trees = Comparison(repo=repo, store=name, before=before, after=after)
                    settings = preferences.settings.section(ReviewSettings)
                    found = await diffs.compare(store, trees, settings)
                    channel.emit(replace(found, base=base))
                    kept.append(look.pop_all())
            if len(kept) > 2:
                await kept.pop(0).aclose()
            await asyncio.sleep((clock() - began) * REST_FACTOR)
            await stirred.wait()
            stirred.clear()


async def _starting_tree(store: Store, since: Literal["commit", "base"]) -> tuple[str, str | None]:
    """What to compare with, and the branch that it comes from if it is not HEAD."""
    worktree, head = await this_worktree(store.checkout)
    if head is None:
        return await store.empty_tree(), None
    if since == "base" and worktree.base:
        asking = ("merge-base", "--", head, worktree.base)
        fork = await read_git(store.checkout.top, *asking, ok=(0, 1, 128))
        if fork.code == 0:
            return fork.text, worktree.base
    return head, None
