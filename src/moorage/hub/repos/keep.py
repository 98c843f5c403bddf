"""The hub's part of the review and of Keep: it knows the runs and the agents of a worktree."""

from msgspec.structs import replace

from moorage.hub.hosts.links import HostLinks
from moorage.hub.repos.run_records import RunRecords
from moorage.hub.repos.worktrees import WorktreeManager
from moorage.protocol import checkouts
from moorage.protocol import projects as calls
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import Kept
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks


class KeepRequests:
    def __init__(
        self, hosts: HostLinks, runs: RunRecords, worktrees: WorktreeManager, tasks: Tasks
    ) -> None:
        self._hosts = hosts
        self._runs = runs
        self._worktrees = worktrees
        self._tasks = tasks

    def register(self, router: Router) -> None:
        # Keep may close the caller's own terminal, and must still run to its end.
        finish = self._tasks.finish
        router.add(calls.KeepWorktree, lambda *args: finish(self._serve_keep(*args)), scoped=True)

    async def _serve_keep(self, call: calls.KeepWorktree, channel: Channel) -> Kept:
        link = self._hosts.link_in_scope(call.location, channel.scope)
        where = await link.call(checkouts.Locate(call.path))
        if where.worktree is None:
            raise MoorageError("not_found", f"{where.folder} is not in a git repository")
        path = where.worktree.path
        kept = await link.call(checkouts.KeepCheckout(path, call.message, call.how, call.into))
        merged = kept.merged_into and f"merged into {kept.merged_into}"
        self._runs.mark_kept(link.location, path, kept.pull_request or merged or "committed")
        removed, not_removed = [], {}
        for removal in call.remove:
            try:
                removed.append(await self._worktrees.remove(link, removal.worktree, removal))
            except MoorageError as error:
                not_removed[removal.worktree] = error.message
        return replace(kept, removed=tuple(removed), not_removed=not_removed)
