"""Projects and their worktrees on this host."""

import asyncio
import os
import weakref
from pathlib import Path

from moorage.host.preferences import Preferences
from moorage.host.repos import adding, keeping, removing, repository
from moorage.host.repos.pulls import Pulls
from moorage.host.repos.repository import checkout_of, real_path, shown
from moorage.host.repos.trees import passing_store
from moorage.protocol import checkouts, projects
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

MAX_COMPLETIONS = 100


def register(
    router: Router, stores: Path, pulls: Pulls, preferences: Preferences, tasks: Tasks
) -> None:
    # Two changes to one repository at once would trip over git's locks.
    locks: weakref.WeakValueDictionary[Path, asyncio.Lock] = weakref.WeakValueDictionary()

    def turn(repo: Path) -> asyncio.Lock:
        return locks.setdefault(repo, asyncio.Lock())

    async def locate(call: checkouts.Locate, _: Channel) -> checkouts.Whereabouts:
        return await repository.locate(call.path)

    async def complete(call: projects.CompleteFolder, _: Channel) -> list[projects.Folder]:
        parent, slash, start = call.typed.rpartition("/")
        folder = await real_path(parent + slash)
        return await asyncio.to_thread(_folders, folder, parent + slash or "~/", start)

    async def branches(call: projects.ListBranches, _: Channel) -> list[str]:
        return await repository.branches(await real_path(call.path))

    async def add(call: checkouts.AddCheckout) -> projects.Created:
        source = await checkout_of(await real_path(call.path))
        async with turn(source.common_dir):
            settings = preferences.settings.section(projects.WorktreeSettings)
            return await adding.add_worktree(source, call, settings)

    async def inspect(call: checkouts.InspectCheckout, _: Channel) -> projects.Removal:
        return await removing.inspect(await removing.find_doomed(call.path, call.repo))

    async def delete(call: checkouts.DeleteCheckout) -> projects.Removed:
        doomed = await removing.find_doomed(call.path, call.repo)
        async with turn((await checkout_of(doomed.main)).common_dir):
            return await removing.remove(doomed, call.confirmed)

    async def plan(call: projects.PlanKeep, _: Channel) -> projects.KeepPlan:
        checkout = await checkout_of(await real_path(call.path))
        async with passing_store(stores, checkout) as store:
            return await keeping.plan(store, call.into)

    async def keep(call: checkouts.KeepCheckout) -> projects.Kept:
        checkout = await checkout_of(await real_path(call.path))
        async with turn(checkout.common_dir), passing_store(stores, checkout) as store:
            kept = await keeping.keep(store, call)
        if kept.pull_request:
            pulls.refresh(shown(checkout.top))
        return kept

    router.add(checkouts.Locate, locate)
    router.add(projects.CompleteFolder, complete)
    router.add(projects.ListBranches, branches)
    router.add(checkouts.InspectCheckout, inspect)
    router.add(projects.PlanKeep, plan)
    # These run to their end even if the caller goes away, which would stop git half way.
    router.add(checkouts.AddCheckout, lambda call, _: tasks.finish(add(call)))
    router.add(checkouts.DeleteCheckout, lambda call, _: tasks.finish(delete(call)))
    router.add(checkouts.KeepCheckout, lambda call, _: tasks.finish(keep(call)))


def _folders(parent: Path, typed: str, start: str) -> list[projects.Folder]:
    try:
        with os.scandir(parent) as entries:
            names = [
                entry.name
                for entry in entries
                if entry.name.lower().startswith(start.lower())
                and (start or not entry.name.startswith("."))
                and os.path.isdir(entry)  # noqa: PTH112 - Path's raises if it may not look.
            ]
    except OSError:
        return []
    return [
        projects.Folder(typed + shown(Path(name)), os.path.lexists(parent / name / ".git"))
        for name in sorted(names, key=str.lower)[:MAX_COMPLETIONS]
    ]
