"""The open projects, each with an up-to-date list of its worktrees."""

import asyncio
import contextlib

from msgspec.structs import replace

from moorage.hub.hosts.links import HostLink, HostLinks
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol import projects as calls
from moorage.protocol.checkouts import Locate
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import PROJECTS, Project, Worktree
from moorage.protocol.records import Observed
from moorage.protocol.remote import HostSettings
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

MAX_PROJECTS = 500  # On one host.
MAX_WORKTREES = 1000  # Listed for one project.


class OpenProjects:
    def __init__(
        self,
        collections: Collections,
        settings: LiveSettings,
        hosts: HostLinks,
        terminals: TerminalCatalog,
        tasks: Tasks,
    ) -> None:
        self._settings = settings
        self._hosts = hosts
        self._terminals = terminals
        self._tasks = tasks
        self.records = collections.stored(PROJECTS)
        hosts.connected.connect(lambda link: tasks.start(self._refresh_all(link.location)))
        hosts.states.changed.connect(self._on_host_changed)
        terminals.observed.changed.connect(self._on_terminal_changed)

    def register(self, router: Router) -> None:
        router.add(calls.OpenProject, self._serve_open, scoped=True)
        router.add(calls.CloseProject, self._serve_close, scoped=True)
        router.add(calls.ShowProject, self._serve_show, scoped=True)
        router.add(calls.ListProjects, self._serve_list, scoped=True)

    async def locate(self, link: HostLink, path: str) -> Project:
        """Ask the host for the project that contains a folder. An open project is updated."""
        where = await link.call(Locate(path))
        worktrees = where.worktrees[:MAX_WORKTREES]
        project = Project(location=link.location, repo=where.repo, worktrees=worktrees)
        if project.key in self.records:
            self.records.put(project.key, project)
        return project

    async def open(self, link: HostLink, path: str) -> Project:
        project = await self.locate(link, path)
        if project.key not in self.records and len(self._within(link.location)) >= MAX_PROJECTS:
            raise MoorageError("limit", f"{MAX_PROJECTS} projects are open; close some first")
        self.records.put(project.key, project)
        return project

    def set_worktrees(self, key: str, worktrees: tuple[Worktree, ...]) -> None:
        if project := self.records.get(key):
            self.records.put(key, replace(project, worktrees=worktrees))

    def containing(self, location: str, path: str) -> Project | None:
        """The open project with this repo or worktree path, even if the folder is gone."""
        for project in self._within(location):
            if path in (project.repo, *(worktree.path for worktree in project.worktrees)):
                return project
        return None

    async def refresh(self, project: Project) -> None:
        """Update a project's worktrees. If its host cannot list them, the old list stays."""
        link = self._hosts.links.get(project.location)
        if link and link.connected:
            with contextlib.suppress(MoorageError):
                await self.locate(link, project.repo)

    def _within(self, scope: str | None) -> list[Project]:
        return [project for project in self.records.values() if scope in (None, project.location)]

    async def _refresh_all(self, scope: str | None) -> None:
        async def one_host(location: str) -> None:
            for project in self._within(location):
                await self.refresh(project)

        await asyncio.gather(*map(one_host, {project.location for project in self._within(scope)}))

    def _on_host_changed(self, location: str, _old: object, new: object) -> None:
        # Editing a host's settings also drops its state for a moment. Its projects must stay.
        removed = new is None and location not in self._settings.current.tables(HostSettings)
        for project in self._within(location) if removed else ():
            self.records.drop(project.key)

    def _on_terminal_changed(self, key: str, old: Observed | None, new: Observed | None) -> None:
        """Notice `git init` in a plain folder. The host reports the worktrees of a repository."""
        git, authored = new.git if new else None, self._terminals.authored.get(key)
        if git and authored and git != (old.git if old else None):
            project = self.records.get(f"{authored.location}:{git.repo}")
            if project and not project.worktrees:
                self._tasks.start(self.refresh(project))

    async def _serve_open(self, call: calls.OpenProject, channel: Channel) -> Project:
        return await self.open(self._hosts.link_in_scope(call.location, channel.scope), call.path)

    async def _serve_close(self, call: calls.CloseProject, channel: Channel) -> None:
        link = self._hosts.link_in_scope(call.location, channel.scope)
        known = self.containing(link.location, call.path)
        self.records.drop((known or await self.locate(link, call.path)).key)

    async def _serve_show(self, call: calls.ShowProject, channel: Channel) -> Project:
        return await self.locate(self._hosts.link_in_scope(call.location, channel.scope), call.path)

    async def _serve_list(self, _: calls.ListProjects, channel: Channel) -> list[Project]:
        await self._refresh_all(channel.scope)
        return self._within(channel.scope)
