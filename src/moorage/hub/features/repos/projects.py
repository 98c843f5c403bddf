"""The open projects, and keeping their lists of worktrees current."""

import asyncio
import contextlib

from moorage.hub.core import Hub
from moorage.hub.features.repos.scope import link_for
from moorage.hub.hosts import HostLink
from moorage.protocol import projects as calls
from moorage.protocol.checkouts import Locate
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import PROJECTS, Project
from moorage.protocol.records import Observed
from moorage.protocol.remote import HostSettings
from moorage.rpc.channel import Channel

MAX_PROJECTS = 500  # On one host.
MAX_WORKTREES = 1000  # Listed for one project.


class Projects:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._open = hub.collections.stored(PROJECTS)
        self._stale: set[str] = set()
        hub.hosts.connected.connect(lambda link: hub.tasks.start(self._refresh_all(link.location)))
        hub.hosts.states.changed.connect(self._host_changed)
        hub.terminals.observed.changed.connect(self._terminal_changed)
        hub.router.add(calls.OpenProject, self._serve_open, scoped=True)
        hub.router.add(calls.CloseProject, self._serve_close, scoped=True)
        hub.router.add(calls.ShowProject, self._serve_show, scoped=True)
        hub.router.add(calls.ListProjects, self._serve_list, scoped=True)

    async def look(self, link: HostLink, path: str) -> Project:
        """The project around a folder as it is now."""
        where = await link.call(Locate(path))
        worktrees = where.worktrees[:MAX_WORKTREES]
        project = Project(location=link.location, repo=where.repo, worktrees=worktrees)
        if project.key in self._open:
            self._open.put(project.key, project)
        return project

    async def open(self, link: HostLink, path: str) -> Project:
        project = await self.look(link, path)
        if project.key not in self._open and len(self._on(link.location)) >= MAX_PROJECTS:
            raise MoorageError("limit", f"{MAX_PROJECTS} projects are open; close some first")
        self._open.put(project.key, project)
        return project

    def holding(self, location: str, path: str) -> Project | None:
        """The open project that has this folder or this worktree, even if it is gone."""
        for project in self._on(location):
            if path in (project.repo, *(worktree.path for worktree in project.worktrees)):
                return project
        return None

    async def refresh(self, project: Project) -> None:
        """One that cannot be looked at stays as it was last seen."""
        link = self._hub.hosts.links.get(project.location)
        if link and link.connected:
            with contextlib.suppress(MoorageError):
                await self.look(link, project.repo)

    def _on(self, scope: str | None) -> list[Project]:
        return [project for project in self._open.values() if scope in (None, project.location)]

    async def _refresh_all(self, scope: str | None) -> None:
        async def one_host(location: str) -> None:
            for project in self._on(location):
                await self.refresh(project)

        await asyncio.gather(*map(one_host, {project.location for project in self._on(scope)}))

    def _host_changed(self, location: str, _old: object, new: object) -> None:
        # A host whose settings were edited goes too, and comes back at once.
        removed = new is None and location not in self._hub.settings.current.tables(HostSettings)
        for project in self._on(location) if removed else ():
            self._open.drop(project.key)

    def _terminal_changed(self, key: str, old: Observed | None, new: Observed | None) -> None:
        git, before = new.git if new else None, old.git if old else None
        if git == before or key not in self._hub.terminals.authored:
            return
        location = self._hub.terminals.authored[key].location
        seen = git or before
        project = self._open.get(f"{location}:{seen.repo}") if seen else None
        if project is None or project.key in self._stale:
            return
        if not git or (git.worktree, git.branch) not in {
            (worktree.path, worktree.branch) for worktree in project.worktrees
        }:
            self._stale.add(project.key)
            refreshing = self._hub.tasks.start(self.refresh(project))
            refreshing.add_done_callback(lambda _: self._stale.discard(project.key))

    async def _serve_open(self, call: calls.OpenProject, channel: Channel) -> Project:
        return await self.open(link_for(self._hub, call.location, channel), call.path)

    async def _serve_close(self, call: calls.CloseProject, channel: Channel) -> None:
        link = link_for(self._hub, call.location, channel)
        known = self.holding(link.location, call.path)
        self._open.drop((known or await self.look(link, call.path)).key)

    async def _serve_show(self, call: calls.ShowProject, channel: Channel) -> Project:
        return await self.look(link_for(self._hub, call.location, channel), call.path)

    async def _serve_list(self, _: calls.ListProjects, channel: Channel) -> list[Project]:
        await self._refresh_all(channel.scope)
        return self._on(channel.scope)
