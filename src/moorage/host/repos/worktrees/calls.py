"""Serves the calls that add, update, watch and remove worktrees."""

import asyncio
import os
from pathlib import Path

from msgspec.structs import replace

from moorage.host.repos.git.locations import real_path, repo_folders
from moorage.host.repos.pull_requests.polling import PullRequestPollers
from moorage.host.repos.services import RepoServices
from moorage.host.repos.worktrees import saved_work, unfinished
from moorage.host.repos.worktrees.add import add_worktree, implied_base
from moorage.host.repos.worktrees.listing import current_worktree
from moorage.host.repos.worktrees.remove import find_removal_target, list_losses, remove_worktree
from moorage.host.repos.worktrees.state_watch import StateWatcher
from moorage.host.repos.worktrees.targets import Fetcher, TargetTip, find_target
from moorage.host.repos.worktrees.update import update_worktree
from moorage.host.repos.worktrees.watch import WorktreeWatcher
from moorage.protocol import checkouts, projects, worktree_states
from moorage.protocol.errors import MoorageError
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router


class WorktreeCalls:
    def __init__(
        self,
        services: RepoServices,
        worktrees: WorktreeWatcher,
        pollers: PullRequestPollers,
        data: Path,
    ) -> None:
        self._services = services
        self._preferences = worktrees.preferences
        self._tasks = worktrees.tasks
        self._fetcher = Fetcher(self._tasks)
        self._states = StateWatcher(services.trees, worktrees, pollers)
        self._notes = unfinished.AttemptNotes(data / "new-worktrees")
        # Those of `AddCheckout` that still run, by id.
        self._adding: dict[str | None, asyncio.Task[projects.Created]] = {}

    def register(self, router: Router) -> None:
        add, finish = router.add, self._tasks.finish
        add(checkouts.InspectCheckout, self._inspect)
        add(worktree_states.ReadWorktreeStates, self._states.read)
        add(worktree_states.WatchWorktreeStates, self._states.watch)
        add(projects.ListSavedWork, self._list_saved)
        add(projects.DropSavedWork, self._drop_saved)
        # These finish even if the caller disconnects. Cancelling them would stop git halfway.
        add(checkouts.AddCheckout, self._start_adding)
        add(checkouts.UndoCheckout, lambda call, _: finish(self._undo(call)))
        add(checkouts.DeleteCheckout, lambda call, _: finish(self._remove(call)))
        add(worktree_states.UpdateCheckout, lambda call, _: finish(self._update(call)))

    @property
    def _settings(self) -> projects.WorktreeSettings:
        return self._preferences.settings.section(projects.WorktreeSettings)

    async def _start_adding(self, call: checkouts.AddCheckout, _: Channel) -> projects.Created:
        task = self._adding[call.id] = self._tasks.start(self._add(call))
        task.add_done_callback(lambda _: self._adding.pop(call.id, None))
        return await asyncio.shield(task)

    async def _add(self, call: checkouts.AddCheckout) -> projects.Created:
        source = await repo_folders(await real_path(call.path))
        base, warnings = await implied_base(source, call), list[str]()
        if call.fresh and base and not call.at:
            warnings = await self._fetcher.fetch(source, base, self._settings.fetch_seconds)
        async with self._services.lock(source):
            created = await add_worktree(source, call, base, self._settings, self._notes)
        return replace(created, warnings=(*warnings, *created.warnings))

    async def _undo(self, call: checkouts.UndoCheckout) -> None:
        if adding := self._adding.get(call.id):
            await asyncio.wait([adding])
        if attempt := self._notes.read(call.id):
            async with self._services.lock(await repo_folders(Path(os.fsdecode(attempt.main)))):
                await unfinished.undo(attempt, call.folders_in_use)
            self._notes.delete(call.id)

    async def _update(self, call: worktree_states.UpdateCheckout) -> worktree_states.Updated:
        repo = await repo_folders(await real_path(call.path))
        worktree = (await current_worktree(repo)).worktree
        if not (base := worktree.base):
            raise MoorageError("invalid", f"{worktree.path} has no base branch to bring in")
        seconds = 0 if call.to else self._settings.fetch_seconds
        warnings = await self._fetcher.fetch(repo, base, seconds)
        async with self._services.lock(repo):
            target = TargetTip(base, call.to) if call.to else await find_target(repo.top, base)
            if target is None:
                raise MoorageError("not_found", f"its base branch {base} no longer exists")
            trees = self._services.trees
            updated = await update_worktree(trees, trees.open(repo), worktree, target)
        return replace(updated, warnings=(*warnings, *updated.warnings))

    async def _inspect(self, call: checkouts.InspectCheckout, _: Channel) -> projects.Removal:
        return await list_losses(await find_removal_target(call.path, call.repo))

    async def _remove(self, call: checkouts.DeleteCheckout) -> projects.Removed:
        target = await find_removal_target(call.path, call.repo)
        async with self._services.lock(await repo_folders(target.main)):
            await saved_work.expire(target.main, self._settings)
            return await remove_worktree(target, call.confirmed, force=call.force)

    async def _list_saved(
        self, call: projects.ListSavedWork, _: Channel
    ) -> list[projects.SavedWork]:
        repo = await repo_folders(await real_path(call.path))
        return await saved_work.list_saved(repo.top, self._settings)

    async def _drop_saved(self, call: projects.DropSavedWork, _: Channel) -> None:
        await saved_work.drop((await repo_folders(await real_path(call.path))).top, call.name)
