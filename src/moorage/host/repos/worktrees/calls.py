"""Serves the calls that add, inspect and remove worktrees."""

from moorage.host.preferences import Preferences
from moorage.host.repos.git.locations import real_path, repo_folders
from moorage.host.repos.services import RepoServices
from moorage.host.repos.worktrees.add import add_worktree
from moorage.host.repos.worktrees.remove import find_removal_target, list_losses, remove_worktree
from moorage.protocol import checkouts, projects
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks


def register(
    router: Router, services: RepoServices, preferences: Preferences, tasks: Tasks
) -> None:
    async def add(call: checkouts.AddCheckout) -> projects.Created:
        source = await repo_folders(await real_path(call.path))
        async with services.lock(source):
            settings = preferences.settings.section(projects.WorktreeSettings)
            return await add_worktree(source, call, settings)

    async def inspect(call: checkouts.InspectCheckout, _: Channel) -> projects.Removal:
        return await list_losses(await find_removal_target(call.path, call.repo))

    async def remove(call: checkouts.DeleteCheckout) -> projects.Removed:
        target = await find_removal_target(call.path, call.repo)
        async with services.lock(await repo_folders(target.main)):
            return await remove_worktree(target, call.confirmed)

    router.add(checkouts.InspectCheckout, inspect)
    # These finish even if the caller disconnects. Cancelling them would stop git halfway.
    router.add(checkouts.AddCheckout, lambda call, _: tasks.finish(add(call)))
    router.add(checkouts.DeleteCheckout, lambda call, _: tasks.finish(remove(call)))
