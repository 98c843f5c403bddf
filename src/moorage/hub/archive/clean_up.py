"""Cleans up after a merged pull request: archives its task, and deletes its branch."""

from msgspec.structs import replace

from moorage.hub.archive.requests import ArchiveRequests
from moorage.hub.hosts.links import HostLinks
from moorage.hub.repos.pull_requests import repo_and_root
from moorage.protocol.errors import MoorageError
from moorage.protocol.pull_requests import (
    CleanedUp,
    CleanUpPullRequest,
    DeleteMergedBranch,
    ShowPullRequest,
)
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks


def register(router: Router, *, hosts: HostLinks, archiver: ArchiveRequests, tasks: Tasks) -> None:
    async def clean_up(call: CleanUpPullRequest, channel: Channel) -> CleanedUp:
        link = hosts.link_in_scope(call.location, channel.scope)
        repo, path = await repo_and_root(link, call.path)
        pr = await link.call(ShowPullRequest(link.location, path))
        if pr.state != "merged":
            cause = f"pull request #{pr.number} is not merged, so nothing was removed"
            raise MoorageError("conflict", cause)
        entry, removed = await archiver.remove_worktree(link, path, call.confirmed, call.force)
        try:
            done = await link.call(DeleteMergedBranch(repo, pr.branch, pr.head, pr.base, removed))
        except MoorageError as error:
            warning = f"the branch {pr.branch} stays: {error.message}"
            done = CleanedUp(removed=removed, warnings=(warning,))
        if entry and pr.branch in done.deleted:
            archiver.note_branch_deleted(entry)
        return replace(done, archived=entry.id if entry else None)

    # A clean-up may close the caller's own terminal, and must still run to its end.
    router.add(CleanUpPullRequest, lambda *args: tasks.finish(clean_up(*args)), scoped=True)
