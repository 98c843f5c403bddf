"""Making, removing and keeping worktrees, together with the terminals that work in them."""

import asyncio
import contextlib
from pathlib import PurePosixPath

from msgspec.structs import replace

from moorage.hub.core import Hub
from moorage.hub.features.repos.offers import Offers, Site
from moorage.hub.features.repos.projects import Projects
from moorage.hub.features.repos.runs import Runs
from moorage.hub.features.repos.scope import link_for
from moorage.hub.hosts import HostLink
from moorage.protocol import checkouts
from moorage.protocol import projects as calls
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import Created, Kept, Removal, Removed, WorktreeSettings
from moorage.protocol.records import Observed
from moorage.protocol.terminals import NewTerminal
from moorage.rpc.channel import Channel


class Worktrees:
    def __init__(self, hub: Hub, projects: Projects, offers: Offers, runs: Runs) -> None:
        self._hub = hub
        self._projects = projects
        self._offers = offers
        self._runs = runs
        add, finish = hub.router.add, hub.tasks.finish
        add(calls.CheckRemoval, self._serve_check, scoped=True)
        add(calls.NewWorktree, lambda *given: finish(self._serve_new(*given)), scoped=True)
        # The caller's own terminal may be among those that these close.
        add(calls.RemoveWorktree, lambda *given: finish(self._serve_remove(*given)), scoped=True)
        add(calls.KeepWorktree, lambda *given: finish(self._serve_keep(*given)), scoped=True)

    def made_up(self, stem: str) -> str:
        return self._hub.settings.current.section(WorktreeSettings).branch_prefix + stem

    async def create(
        self, site: Site, adding: checkouts.AddCheckout, setup: str, like: NewTerminal
    ) -> Created:
        """The set-up's terminal has the lifetime, size and environment of `like`."""
        try:
            created = await site.link.call(adding)
        finally:
            with contextlib.suppress(MoorageError):
                if site.where.worktree:
                    await self._projects.open(site.link, site.where.repo)
        if not setup.strip():
            return created
        start = replace(
            like,
            argv=("/bin/sh", "-c", setup),
            cwd=created.worktree.path,
            location=site.link.location,
            intent="Set-up",
            env={"MOORAGE_PROJECT": site.where.repo},
        )
        return replace(created, setup_terminal=(await self._hub.terminals.new(start)).authored.id)

    async def _serve_new(self, call: calls.NewWorktree, channel: Channel) -> Created:
        site = await self._offers.site(call.location, call.path, channel)
        branch = call.branch or self.made_up("work")
        adding = checkouts.AddCheckout(site.top, branch, call.base, numbered=not call.branch)
        like = NewTerminal(inherit=call.inherit)
        return await self.create(site, adding, site.setup(call.setup), like)

    async def _serve_check(self, call: calls.CheckRemoval, channel: Channel) -> Removal:
        return await self._inspect(link_for(self._hub, call.location, channel), call.path)

    async def _serve_remove(self, call: calls.RemoveWorktree, channel: Channel) -> Removed:
        link = link_for(self._hub, call.location, channel)
        return await self._remove(link, call.path, call.confirmed)

    async def _serve_keep(self, call: calls.KeepWorktree, channel: Channel) -> Kept:
        link = link_for(self._hub, call.location, channel)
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
                removed.append(await self._remove(link, removal.worktree, removal))
            except MoorageError as error:
                not_removed[removal.worktree] = error.message
        return replace(kept, removed=tuple(removed), not_removed=not_removed)

    async def _inspect(self, link: HostLink, path: str) -> Removal:
        project = self._projects.holding(link.location, path)
        removal = await link.call(
            checkouts.InspectCheckout(path, project.repo if project else None)
        )
        return replace(removal, terminals=self._terminals_in(link.location, removal.worktree))

    def _terminals_in(self, location: str, worktree: str) -> tuple[str, ...]:
        terminals = self._hub.terminals
        observed = (terminals.observed.get(half.id) for half in terminals.within(location))
        return tuple(half.id for half in observed if half and _is_in(half, worktree))

    async def _remove(self, link: HostLink, path: str, confirmed: Removal | None) -> Removed:
        removal = await self._inspect(link, path)
        if confirmed and confirmed.worktree != removal.worktree:
            confirmed = None
        removal.require(confirmed)
        project = self._projects.holding(link.location, removal.worktree)
        terminals = self._hub.terminals
        await asyncio.gather(
            *(terminals.close(t) for t in removal.terminals if t in terminals.authored)
        )
        await self._runs.caught_up(link.location)  # Their changes are recorded from its files.
        # The host looks again, for a program may have written more before it ended.
        deleting = checkouts.DeleteCheckout(
            removal.worktree, project.repo if project else None, confirmed or removal
        )
        try:
            return await link.call(deleting)
        finally:
            if project:
                await self._projects.refresh(project)


def _is_in(terminal: Observed, worktree: str) -> bool:
    """Its `cwd` may go through a link, and its `git` is known only a moment after it moves."""
    folders = (terminal.cwd, terminal.git.worktree if terminal.git else None)
    return any(folder and PurePosixPath(folder).is_relative_to(worktree) for folder in folders)
