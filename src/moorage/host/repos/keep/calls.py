"""Serves the calls that plan a Keep and carry it out."""

from moorage.host.repos.git.locations import real_path, repo_folders
from moorage.host.repos.keep.methods import keep_worktree
from moorage.host.repos.keep.plan import plan_keep
from moorage.host.repos.pull_requests.polling import PullRequestPollers
from moorage.host.repos.services import RepoServices
from moorage.protocol import checkouts, projects
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks


def register(
    router: Router, services: RepoServices, pollers: PullRequestPollers, tasks: Tasks
) -> None:
    async def plan(call: projects.PlanKeep, _: Channel) -> projects.KeepPlan:
        repo = await repo_folders(await real_path(call.path))
        return await plan_keep(services.trees.open(repo), call.into)

    async def keep(call: checkouts.KeepCheckout) -> projects.Kept:
        repo = await repo_folders(await real_path(call.path))
        async with services.lock(repo):
            kept = await keep_worktree(services.trees.open(repo), call)
        if kept.pull_request:
            pollers.refresh(repo.top)
        return kept

    router.add(projects.PlanKeep, plan)
    # A Keep finishes even if the caller disconnects. Cancelling it would stop git halfway.
    router.add(checkouts.KeepCheckout, lambda call, _: tasks.finish(keep(call)))
