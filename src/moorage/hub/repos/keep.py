"""The hub's part of the review and of Keep: it knows the runs and the agents of a worktree."""

import asyncio
import contextlib

from msgspec.structs import replace

from moorage.hub.hosts.links import HostLink, HostLinks
from moorage.hub.repos.kept_labels import KeptLabels
from moorage.hub.repos.run_records import RunRecords
from moorage.hub.repos.worktrees import WorktreeManager
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol import checkouts, keeping
from moorage.protocol.checkouts import KeepContext, RunTrees, RunWork
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import KeepPlan, KeepWorktree, Kept, PlanKeep
from moorage.protocol.runs import Invocation
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks

# How many of a worktree's latest runs can give the default message.
MAX_RUNS = 20


class KeepRequests:
    def __init__(
        self,
        hosts: HostLinks,
        terminals: TerminalCatalog,
        runs: RunRecords,
        worktrees: WorktreeManager,
        labels: KeptLabels,
        tasks: Tasks,
    ) -> None:
        # Emits the location, the worktree and the result after each Keep, before any removal.
        self.kept: Signal[[str, str, Kept]] = Signal()
        self._hosts = hosts
        self._terminals = terminals
        self._runs = runs
        self._worktrees = worktrees
        self._labels = labels
        self._tasks = tasks

    def register(self, router: Router) -> None:
        router.add(keeping.ShowReview, self._serve_show, scoped=True)
        router.add(keeping.WatchReview, self._serve_watch, scoped=True)
        router.add(keeping.DiscardChanges, self._serve_discard, scoped=True)
        router.add(keeping.ListAgentsAtWork, self._serve_agents, scoped=True)
        router.add(PlanKeep, self._serve_plan, scoped=True)
        router.add(KeepWorktree, self._serve_keep, scoped=True)

    async def plan(self, link: HostLink, call: PlanKeep) -> KeepPlan:
        path = await worktree_root(link, call.path)
        context = await self._context(link, path, call.choice.run)
        plan = await link.call(checkouts.PlanCheckoutKeep(path, call.into, call.choice, context))
        return replace(plan, working=self.agents_at_work(link, path))

    async def keep(self, link: HostLink, call: KeepWorktree) -> Kept:
        path = await worktree_root(link, call.path)
        context = await self._context(link, path, call.choice.run)
        working = self.agents_at_work(link, path)
        kept = await link.call(
            checkouts.KeepCheckout(
                path, call.message, call.how, call.into, call.choice, context, call.pull_request
            )
        )
        runs = self._runs.in_worktree(link.location, path)
        if context.run:
            runs = [self._runs.find(call.choice.run or "", link.location)]
        self._labels.mark(runs, kept)
        self.kept.emit(link.location, path, kept)
        removed, not_removed = [], {}
        for removal in call.remove:
            if removal.worktree == path and kept.left:
                not_removed[path] = f"{path} holds the changes that were left out"
                continue
            try:
                removed.append(await self._worktrees.remove(link, removal.worktree, removal))
            except MoorageError as error:
                not_removed[removal.worktree] = error.message
        return replace(kept, removed=tuple(removed), not_removed=not_removed, working=working)

    def agents_at_work(self, link: HostLink, path: str) -> tuple[str, ...]:
        """The terminals whose agents work or ask, and those of other runs that have not ended."""
        runs = self._runs.in_worktree(link.location, path)
        running = {run.terminal for run in runs if run.outcome == "running"}
        found = (
            self._terminals.observed[t] for t in self._worktrees.terminals_in(link.location, path)
        )
        return tuple(
            half.id
            for half in found
            if half.running
            # Another worktree may lie inside this one's folder.
            and (half.git is None or half.git.worktree == path)
            and (half.agent.state in ("working", "waiting") if half.agent else half.id in running)
        )

    async def _context(self, link: HostLink, path: str, run: str | None) -> KeepContext:
        trees = await self._run_trees(link, run)
        runs = self._runs.in_worktree(link.location, path)[-MAX_RUNS:]
        if trees and run:
            runs = [self._runs.find(run, link.location)]
            if runs[0].worktree != path:
                raise MoorageError("invalid", f"that run was in {runs[0].worktree}, not in {path}")
        # The prompt of an ephemeral run must not reach the disk in a commit.
        usable = [each for each in runs if each.lifetime == "durable" and each.prompt.strip()]
        return KeepContext(trees, tuple([await self._work_of(each) for each in usable]))

    async def _work_of(self, run: Invocation) -> RunWork:
        if run.outcome == "running":
            with contextlib.suppress(MoorageError):
                changes = await self._runs.changes(run, record_now=True)
                return RunWork(run.prompt, tuple(file.path for file in changes.files))
        return RunWork(run.prompt, run.changed_files)

    async def _run_trees(self, link: HostLink, wanted: str | None) -> RunTrees | None:
        """The trees of a run in a main checkout. In any other worktree, all the work counts."""
        if wanted is None:
            return None
        run = await self._runs.up_to_date(wanted, link.location)
        if run.worktree != run.repo:
            return None
        running = run.outcome == "running"
        trees = (await self._runs.changes(run, record_now=running)).comparison
        return RunTrees(trees.before, None if running else trees.after, run.id)

    async def _serve_show(
        self, call: keeping.ShowReview, channel: Channel
    ) -> keeping.WorktreeReview:
        link = self._hosts.link_in_scope(call.location, channel.scope)
        run = await self._run_trees(link, call.run)
        return await link.call(checkouts.ShowCheckoutReview(call.path, call.into, run, call.since))

    async def _serve_watch(self, call: keeping.WatchReview, channel: Channel) -> None:
        """Relay the host's stream, and open it again whenever the run's trees change."""
        link = self._hosts.link_in_scope(call.location, channel.scope)
        run = self._runs.find(call.run, link.location) if call.run else None

        def on_change(key: str, old: Invocation | None, new: Invocation | None) -> None:
            ours = run and key == run.id and run.worktree == run.repo
            if ours and old and new and old.outcome != new.outcome and not stale.expired():
                stale.reschedule(0)

        while True:
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(None) as stale:
                    with self._runs.records.changed.connected(on_change):
                        trees = await self._run_trees(link, call.run)
                        watch = checkouts.WatchCheckoutReview(call.path, call.into, trees)
                        await link.relay(watch, channel)
                        return

    async def _serve_discard(
        self, call: keeping.DiscardChanges, channel: Channel
    ) -> keeping.Discarded:
        link = self._hosts.link_in_scope(call.location, channel.scope)
        run = await self._run_trees(link, call.run)
        return await link.call(
            checkouts.DiscardInCheckout(
                call.path, call.parts, call.expect, call.expect_base, call.into, run
            )
        )

    async def _serve_agents(
        self, call: keeping.ListAgentsAtWork, channel: Channel
    ) -> tuple[str, ...]:
        link = self._hosts.link_in_scope(call.location, channel.scope)
        return self.agents_at_work(link, await worktree_root(link, call.path))

    async def _serve_plan(self, call: PlanKeep, channel: Channel) -> KeepPlan:
        return await self.plan(self._hosts.link(channel.scope or call.location), call)

    async def _serve_keep(self, call: KeepWorktree, channel: Channel) -> Kept:
        link = self._hosts.link_in_scope(call.location, channel.scope)
        # Keep may close the caller's own terminal, and must still run to its end.
        return await self._tasks.finish(self.keep(link, call))


async def worktree_root(link: HostLink, path: str) -> str:
    where = await link.call(checkouts.Locate(path))
    if where.worktree is None:
        raise MoorageError("not_found", f"{where.folder} is not in a git repository")
    return where.worktree.path
