"""Archives tasks, and restores them."""

import asyncio
import contextlib
import time
import uuid
from collections.abc import AsyncIterator

from msgspec.structs import replace

from moorage.hub.archive import policy
from moorage.hub.archive.contents import fetch_work
from moorage.hub.archive.planning import ArchivePlanner, Subject
from moorage.hub.archive.store import ArchiveStore
from moorage.hub.hosts.links import HostLink, HostLinks
from moorage.hub.repos.commands import CommandCatalog
from moorage.hub.repos.run_records import RunRecords
from moorage.hub.repos.worktrees import WorktreeManager
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol import archive as calls
from moorage.protocol.archive import Archived, ArchivedTask, ArchiveItem, Restored
from moorage.protocol.checkouts import AddCheckout
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import Removal, Removed
from moorage.protocol.terminals import NewTerminal
from moorage.protocol.worktree_states import ReadWorktreeStates, WorktreeState
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks


class ArchiveRequests:
    def __init__(
        self,
        hosts: HostLinks,
        terminals: TerminalCatalog,
        commands: CommandCatalog,
        runs: RunRecords,
        worktrees: WorktreeManager,
        planner: ArchivePlanner,
        store: ArchiveStore,
        tasks: Tasks,
    ) -> None:
        self._hosts = hosts
        self._terminals = terminals
        self._commands = commands
        self._runs = runs
        self._worktrees = worktrees
        self._planner = planner
        self._store = store
        self._tasks = tasks
        self._one_at_a_time = asyncio.Lock()  # So that a repeated request finds its work done.

    def register(self, router: Router) -> None:
        finish = self._tasks.finish
        router.add(calls.PlanArchive, self._serve_plan)
        router.add(calls.ArchiveTasks, lambda call, _: finish(self._archive_all(call)))
        router.add(calls.RestoreTask, lambda call, _: finish(self._restore(call.entry)))

    async def _serve_plan(self, call: calls.PlanArchive, _: Channel) -> list[ArchiveItem]:
        return await self._planner.plan(call.tasks)

    async def _archive_all(self, call: calls.ArchiveTasks) -> list[Archived]:
        results = []
        async with self._one_at_a_time:
            for item in call.items:
                try:
                    results.append(await self._archive(item, call.delete_branches))
                except MoorageError as error:
                    results.append(Archived(title=item.title, error=error.message))
            self._store.expire()
        return results

    async def _archive(self, shown: ArchiveItem, delete_branch: bool) -> Archived:
        subject = self._planner.subject(shown.task)
        item, state = await self._planner.item(subject)
        if reason := policy.objection(shown, item):
            raise MoorageError("conflict", reason)
        link, entry = self._hosts.link(subject.location), _entry_of(subject, item, state)
        if item.removal:
            item.removal.require(shown.removal)
            async with self._stored(subject, entry):
                removed = await self._worktrees.remove(link, item.removal.worktree, shown.removal)
            self._note_removal(entry, removed)
        else:
            async with self._stored(subject, entry):
                if subject.id in self._terminals.authored:
                    await self._terminals.close(subject.id)
        merged = delete_branch and item.branch_merged
        if merged and entry.repo and entry.branch and entry.head:
            deleting = calls.DeleteBranch(entry.repo, entry.branch, entry.head)
            if await link.call(deleting):
                self.note_branch_deleted(entry)
        kept = self._store.entries.get(entry.id)
        return Archived(title=item.title, entry=kept, freed_bytes=item.freed_bytes)

    async def remove_worktree(
        self, link: HostLink, path: str, confirmed: Removal | None, force: bool
    ) -> tuple[ArchivedTask | None, Removed]:
        """Remove a worktree. If it has a task, that is archived first."""
        async with self._one_at_a_time:
            if (subject := self._planner.subject_in(link.location, path)) is None:
                return None, await self._worktrees.remove(link, path, confirmed, force=force)
            item, state = await self._planner.item(subject)
            if item.problem:
                raise MoorageError("conflict", f"its task cannot be archived: {item.problem}")
            if item.removal and not force:
                item.removal.require(confirmed)
            entry = _entry_of(subject, item, state)
            async with self._stored(subject, entry):
                removed = await self._worktrees.remove(link, path, confirmed, force=force)
            self._note_removal(entry, removed)
            self._store.expire()
            return self._store.entries.get(entry.id), removed

    def note_branch_deleted(self, entry: ArchivedTask) -> None:
        self._store.update(entry.id, branch_deleted=True)

    def _note_removal(self, entry: ArchivedTask, removed: Removed) -> None:
        self._store.update(entry.id, saved=removed.saved, branch=entry.branch or removed.rescued)

    @contextlib.asynccontextmanager
    async def _stored(self, subject: Subject, entry: ArchivedTask) -> AsyncIterator[None]:
        """Store a durable task's entry before its clean-up, and drop it if the clean-up fails."""
        owner = subject.terminal.authored if subject.terminal else subject.run
        if owner and owner.lifetime == "durable":
            link = self._hosts.link(subject.location)
            there = self._planner.agents_in(link.location, entry.worktree) if entry.worktree else []
            others = [self._terminals.authored[key] for key in there if key != subject.id]
            durable = [other.id for other in others if other.lifetime == "durable"]
            await self._store.add(entry, await fetch_work(link, self._runs, subject, durable))
        try:
            yield
        except MoorageError:
            # A terminal that was closed meanwhile can only come back through its entry.
            if entry.terminal in (None, *self._terminals.authored):
                self._store.drop(entry)
            raise
        if subject.run:
            self._runs.update(subject.run.id, reviewed=True)

    async def _restore(self, wanted: str) -> Restored:
        async with self._one_at_a_time:
            entry = self._store.find(wanted)
            warnings = await self._restore_worktree(self._hosts.link(entry.location), entry)
            terminal = entry.terminal
            if terminal in self._terminals.closed.records:
                await self._terminals.reopen(terminal or "")
            if terminal not in self._terminals.authored:
                terminal = None
            self._store.drop(entry)
        # A program that is no agent would only run again, so it is left asleep.
        if terminal and entry.agent:
            try:
                await self._terminals.wake(terminal)
            except MoorageError as error:
                warnings.append(f"its agent is still asleep: {error.message}")
        return Restored(terminal=terminal, worktree=entry.worktree, warnings=tuple(warnings))

    async def _restore_worktree(self, link: HostLink, entry: ArchivedTask) -> list[str]:
        """Returns warnings. An agent finds its conversation by its folder, so that is the same."""
        if not (entry.repo and entry.worktree):
            return []
        for state in await link.call(ReadWorktreeStates(entry.repo)):
            if state.path == entry.worktree and state.branch == entry.branch:
                if self._has_later_task(entry, state.path):
                    cause = f"another task now works in {state.path}; archive that one first"
                    raise MoorageError("conflict", cause)
                return ["its worktree exists already, and is left as it is"]
        folder = await self._commands.survey_on(link, entry.repo)
        adding = AddCheckout(
            entry.repo,
            entry.branch or f"restored-{entry.id[:8]}",
            base=entry.base if entry.branch_deleted and not entry.saved else None,
            at=entry.head,
            restore=entry.saved,
            folder=entry.worktree,
        )
        # Saved files expire, and git prunes the commits of a squashed branch that was deleted.
        lesser = {
            "its uncommitted files are no longer saved": replace(adding, restore=None),
            "its last commit is gone": replace(adding, restore=None, at=None),
        }
        fallbacks = [(why, call) for why, call in lesser.items() if call != adding]
        warnings: list[str] = []
        while True:
            try:
                made = await self._worktrees.create(
                    folder, adding, folder.setup(None), NewTerminal()
                )
                if made.setup_terminal:
                    self._tasks.start(self._close_if_it_succeeds(made.setup_terminal))
                return [*warnings, *made.warnings]
            except MoorageError as error:
                if error.code != "not_found" or not fallbacks:
                    raise
                warning, adding = fallbacks.pop(0)
                warnings.append(warning)

    def _has_later_task(self, entry: ArchivedTask, worktree: str) -> bool:
        runs = self._runs.in_worktree(entry.location, worktree)
        others = set(self._planner.agents_in(entry.location, worktree)) - {entry.terminal}
        return bool(others) or any(run.started_at > entry.archived_at for run in runs)

    async def _close_if_it_succeeds(self, setup: str) -> None:
        """A set-up that has failed stays, so that its output can be read."""
        with contextlib.suppress(MoorageError):
            if await self._terminals.wait_for_exit(setup) == 0:
                await self._terminals.close(setup)


def _entry_of(subject: Subject, item: ArchiveItem, state: WorktreeState | None) -> ArchivedTask:
    observed = subject.terminal.observed if subject.terminal else None
    conversation = observed.conversation if observed else None
    return ArchivedTask(
        id=str(uuid.uuid4()),
        title=item.title,
        location=subject.location,
        archived_at=time.time(),
        terminal=subject.id if subject.terminal else None,
        agent=conversation.agent if conversation else None,
        repo=subject.repo,
        worktree=state.path if state else None,
        branch=item.branch,
        base=state.base if state else None,
        head=state.head if state else None,
        landed=item.landed,
        tokens=conversation.tokens if conversation else None,
        cost=conversation.cost if conversation else None,
    )
