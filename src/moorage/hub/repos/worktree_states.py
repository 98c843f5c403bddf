"""Mirrors the state of every open project's worktrees from their hosts into one collection."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

from msgspec.structs import asdict, replace

from moorage.hub.hosts.links import HostLink, HostLinks
from moorage.hub.repos.projects import MAX_WORKTREES, OpenProjects
from moorage.hub.repos.pull_requests import PullRequests
from moorage.hub.repos.run_records import RunRecords
from moorage.hub.storage.collections import Collections
from moorage.protocol import worktree_states as calls
from moorage.protocol.errors import MoorageError
from moorage.protocol.ports import ListFirstPorts
from moorage.protocol.projects import Project, Worktree
from moorage.protocol.pull_requests import PullRequestState
from moorage.protocol.runs import Invocation
from moorage.protocol.worktree_states import WORKTREE_STATES, WorktreeReport, WorktreeState
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks


class WorktreeStates:
    def __init__(
        self,
        collections: Collections,
        hosts: HostLinks,
        projects: OpenProjects,
        runs: RunRecords,
        pull_requests: PullRequests,
        tasks: Tasks,
    ) -> None:
        self.records = collections.live(WORKTREE_STATES)
        # Gives a report's `check`. The part that runs checks replaces it.
        self.check_of: Callable[[WorktreeState], Any] = lambda _: None
        self._hosts = hosts
        self._projects = projects
        self._runs = runs
        self._pull_requests = pull_requests.records
        self._tasks = tasks
        self._watches: dict[str, asyncio.Task[None]] = {}
        hosts.connected.connect(self._on_connected)
        projects.records.changed.connect(self._on_project_changed)
        runs.records.changed.connect(self._on_run_changed)
        pull_requests.records.changed.connect(self._on_pull_request_changed)

    def register(self, router: Router) -> None:
        router.add(calls.ListWorktrees, self._serve_list, scoped=True)

    async def read(self, link: HostLink, path: str) -> list[WorktreeState]:
        """Ask the host for the present states of a repository's worktrees, open or not."""
        return self._located(link.location, await link.call(calls.ReadWorktreeStates(path)))

    def _on_connected(self, link: HostLink) -> None:
        for project in self._projects.records.values():
            if project.location == link.location and project.worktrees:
                self._stop_watching(project.key)
                self._watches[project.key] = self._tasks.start(self._watch(link, project))

    def _on_project_changed(self, key: str, old: Project | None, new: Project | None) -> None:
        if new is None and old is not None:
            self._stop_watching(key)
            self._replace(old, [])
        elif new and new.worktrees and (link := self._hosts.links.get(new.location)):
            watch = self._watches.get(key)
            if watch is None or watch.done():
                self._watches[key] = self._tasks.start(self._watch(link, new))

    def _on_run_changed(self, _: str, old: Invocation | None, new: Invocation | None) -> None:
        """A run that is added or forgotten changes which worktrees are rivals."""
        if (run := new or old) and run.group and not (old and new):
            self._refresh(run.location)

    def _on_pull_request_changed(self, _: str, _old: object, new: PullRequestState | None) -> None:
        if new and new.state == "merged":
            self._refresh(new.location)

    def _refresh(self, location: str) -> None:
        states = [state for state in self.records.values() if state.location == location]
        for state in self._located(location, states):
            self.records.put(state.key, state)

    def _stop_watching(self, key: str) -> None:
        if watch := self._watches.pop(key, None):
            watch.cancel()

    async def _watch(self, link: HostLink, project: Project) -> None:
        """Follow a project until its host disconnects. The last states stay until it is back."""
        with contextlib.suppress(MoorageError):
            caller = await link.ready()
            async for found in caller.stream(calls.WatchWorktreeStates(project.repo)):
                states = [replace(state, repo=project.repo) for state in found[:MAX_WORKTREES]]
                self._projects.set_worktrees(project.key, tuple(map(_listed, states)))
                self._replace(project, self._located(link.location, states))

    def _replace(self, project: Project, states: list[WorktreeState]) -> None:
        present = {state.key for state in states}
        for key, old in list(self.records.items()):
            if (old.location, old.repo) == (project.location, project.repo) and key not in present:
                self.records.drop(key)
        for state in states:
            self.records.put(state.key, state)

    def _located(self, location: str, states: list[WorktreeState]) -> list[WorktreeState]:
        """Add what only the hub knows: the host's name, the rivals, and what GitHub has merged."""
        runs = self._runs.records.values()
        groups = {run.worktree: run.group for run in runs if run.group and run.location == location}
        # Git does not know of a squash on GitHub, and finds conflicts in work that has landed.
        merged = {state.path for state in states if self._is_merged(location, state)}

        def located(state: WorktreeState) -> WorktreeState:
            if state.path in merged:
                return replace(state, location=location, conflicts=(), collides=())
            group = groups.get(state.path)
            collides = tuple(
                replace(other, rival=group is not None and groups.get(other.worktree) == group)
                for other in state.collides
                if other.worktree not in merged
            )
            return replace(state, location=location, collides=collides)

        return [located(state) for state in states]

    def _is_merged(self, location: str, state: WorktreeState) -> bool:
        """Whether the worktree holds only what its pull request merged."""
        pr = self._pull_requests.get(f"{location}:{state.path}")
        return bool(pr and pr.state == "merged" and pr.head == state.head and not state.dirty)

    async def _serve_list(
        self, call: calls.ListWorktrees, channel: Channel
    ) -> list[WorktreeReport]:
        link = self._hosts.link_in_scope(call.location, channel.scope)
        states = await self.read(link, call.path)
        present = tuple(state.path for state in states if not (state.bare or state.missing))
        ports = await link.call(ListFirstPorts(present))
        return [
            WorktreeReport(**asdict(state), check=self.check_of(state), port=ports.get(state.path))
            for state in states
        ]


def _listed(state: WorktreeState) -> Worktree:
    return Worktree(**{name: getattr(state, name) for name in Worktree.__struct_fields__})
