"""Finds the tasks to archive, and what archiving each would do."""

import asyncio
import contextlib
from typing import NamedTuple

from msgspec.structs import replace

from moorage.hub.hosts.links import HostLinks
from moorage.hub.repos import policy
from moorage.hub.repos.run_records import RunRecords
from moorage.hub.repos.worktrees import WorktreeManager
from moorage.hub.storage.collections import Collection
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol.agents import LiveWork
from moorage.protocol.archive import ArchiveItem, MeasureFolder
from moorage.protocol.checkouts import ShowCheckoutReview
from moorage.protocol.errors import MoorageError
from moorage.protocol.labels import label_of_halves
from moorage.protocol.pull_requests import PullRequestState
from moorage.protocol.records import Halves
from moorage.protocol.runs import Invocation
from moorage.protocol.worktree_states import ReadWorktreeStates, WorktreeState


class Subject(NamedTuple):
    """A task: a run, a terminal or both. `worktree` is None in the main checkout."""

    run: Invocation | None
    terminal: Halves | None
    location: str
    repo: str | None
    worktree: str | None

    @property
    def id(self) -> str:
        return self.terminal.authored.id if self.terminal else self.run.id if self.run else ""

    @property
    def title(self) -> str:
        if self.run and self.run.prompt.strip():
            return policy.summary(self.run.prompt)
        return (
            label_of_halves(self.terminal)
            if self.terminal
            else self.run.command
            if self.run
            else ""
        )


class ArchivePlanner:
    def __init__(
        self,
        hosts: HostLinks,
        terminals: TerminalCatalog,
        runs: RunRecords,
        worktrees: WorktreeManager,
        pull_requests: Collection[PullRequestState],
    ) -> None:
        self._hosts = hosts
        self._terminals = terminals
        self._runs = runs
        self._worktrees = worktrees
        self._pull_requests = pull_requests

    async def plan(self, tasks: tuple[str, ...]) -> list[ArchiveItem]:
        """One item for each worktree, however many of its tasks are named."""
        subjects = [self.subject(task) for task in tasks] or self._landed()
        by_place: dict[object, Subject] = {}
        for subject in sorted(subjects, key=lambda each: not _has_agent(each.terminal)):
            by_place.setdefault((subject.location, subject.worktree or subject.id), subject)
        items = [(await self.item(subject))[0] for subject in by_place.values()]
        return [item for item in items if tasks or item.landed]

    def subject(self, wanted: str) -> Subject:
        terminal = run = None
        try:
            terminal = self._terminals.halves(wanted)
        except MoorageError as error:
            if error.code != "not_found":
                raise
            run = self._runs.find(wanted, None)
            if run.terminal in self._terminals.authored:
                terminal = self._terminals.halves(run.terminal or "")
            # Its host still has a closed terminal, and with it the way to its conversation.
            for closed in self._terminals.closed.reopenable():
                if closed.authored.id == run.terminal:
                    terminal = Halves(closed.authored, closed.observed)
        else:
            with contextlib.suppress(MoorageError):
                run = self._runs.find(terminal.authored.id, None)
        place = run or (terminal and terminal.observed and terminal.observed.git)
        location = terminal.authored.location if terminal else run.location if run else ""
        if not place:
            return Subject(run, terminal, location, None, None)
        own = place.worktree if place.worktree != place.repo else None
        return Subject(run, terminal, location, place.repo, own)

    def subject_in(self, location: str, worktree: str) -> Subject | None:
        """A worktree's task: its agent, or else its latest run. A plain shell is none."""
        agents = self.agents_in(location, worktree)
        runs = [run.id for run in reversed(self._runs.in_worktree(location, worktree))]
        subjects = map(self.subject, [*agents, *runs])
        return next((each for each in subjects if each.worktree == worktree), None)

    def agents_in(self, location: str, worktree: str) -> list[str]:
        """The terminals there in which an agent has had a conversation."""
        there = map(self._terminals.halves, self._worktrees.terminals_in(location, worktree))
        return [terminal.authored.id for terminal in there if _has_agent(terminal)]

    def _landed(self) -> list[Subject]:
        kept = (run.id for run in self._runs.records.values() if _was_merged(run))
        merged = (pr for pr in self._pull_requests.values() if pr.state == "merged")
        there = (self._worktrees.terminals_in(pr.location, pr.worktree) for pr in merged)
        subjects = map(self.subject, [*kept, *(each for found in there for each in found)])
        return [subject for subject in subjects if subject.worktree]

    async def item(self, subject: Subject) -> tuple[ArchiveItem, WorktreeState | None]:
        item = ArchiveItem(task=subject.id, title=subject.title, location=subject.location)
        try:
            return await self._inspect(subject, item)
        except MoorageError as error:
            return replace(item, problem=error.message), None

    async def _inspect(
        self, subject: Subject, item: ArchiveItem
    ) -> tuple[ArchiveItem, WorktreeState | None]:
        link, state = self._hosts.link(subject.location), None
        if subject.run and subject.run.outcome == "preparing":
            raise MoorageError("conflict", "it has not started; cancel it instead")
        terminals = (subject.terminal.authored.id,) if subject.terminal else ()
        if subject.repo and subject.worktree:
            states = await link.call(ReadWorktreeStates(subject.repo))
            state = next((each for each in states if each.path == subject.worktree), None)
        if state:
            item = await self._with_worktree(subject, item, state)
        elif not terminals:
            raise MoorageError("not_found", "it has no terminal or worktree to clean up")
        ending = item.removal.terminals if item.removal else terminals
        work = await asyncio.gather(*(link.call(LiveWork(each)) for each in ending))
        return replace(item, working=tuple(filter(None, work))), state

    async def _with_worktree(
        self, subject: Subject, item: ArchiveItem, state: WorktreeState
    ) -> ArchiveItem:
        link = self._hosts.link(subject.location)
        pull_request = self._pull_requests.get(f"{subject.location}:{state.path}")
        landed = False
        if pull_request and pull_request.state == "merged":
            landed = pull_request.head == state.head and not state.dirty
        elif any(map(_was_merged, self._runs.in_worktree(subject.location, state.path))):
            review = await link.call(ShowCheckoutReview(state.path, None, None, None))
            landed = state.absorbed or not review.changes.files
        return replace(
            item,
            branch=state.branch,
            removal=await self._worktrees.inspect(link, state.path),
            freed_bytes=await link.call(MeasureFolder(state.path)),
            landed=landed,
            branch_merged=landed or bool(state.target and state.tree and not state.ahead),
        )


def _was_merged(run: Invocation) -> bool:
    return (run.kept or "").startswith("merged into")


def _has_agent(terminal: Halves | None) -> bool:
    return bool(terminal and terminal.observed and terminal.observed.conversation)
