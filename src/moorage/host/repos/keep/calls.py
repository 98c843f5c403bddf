"""Serves the calls that show a worktree's review, keep it and discard parts of it."""

import asyncio
import hashlib

from msgspec.structs import replace

from moorage.host.preferences import Preferences
from moorage.host.repos.git.locations import real_path, repo_folders
from moorage.host.repos.git.refs import LOCAL_REFS, contains_commit, resolve_commit
from moorage.host.repos.git.status import read_status, summarize_names
from moorage.host.repos.keep.discard import discard, undo_discard
from moorage.host.repos.keep.merge import find_merge_target
from moorage.host.repos.keep.methods import keep_work
from moorage.host.repos.keep.plan import choose_work, describe_plan
from moorage.host.repos.keep.review import ReviewState, check_tree_id, read_review
from moorage.host.repos.pull_requests.polling import PullRequestPollers
from moorage.host.repos.services import RepoServices
from moorage.host.repos.trees import diffs
from moorage.host.repos.trees.live_diff import COOLDOWN_FACTOR
from moorage.host.repos.trees.store import UNPINNED, TreeStore
from moorage.host.repos.worktrees.watch import WorktreeWatcher
from moorage.protocol import checkouts, keeping, projects
from moorage.protocol.changes import ReviewSettings
from moorage.protocol.errors import MoorageError
from moorage.protocol.keeping import WorktreeReview
from moorage.protocol.landings import WaitForRepo
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks


class KeepCalls:
    def __init__(
        self,
        services: RepoServices,
        worktrees: WorktreeWatcher,
        pollers: PullRequestPollers,
        preferences: Preferences,
        tasks: Tasks,
    ) -> None:
        self._services = services
        self._worktrees = worktrees
        self._pollers = pollers
        self._preferences = preferences
        self._tasks = tasks
        # A target that is checked out nowhere moves without a change to any watched file.
        self._kept: Signal[[]] = Signal()

    def register(self, router: Router) -> None:
        router.add(checkouts.ShowCheckoutReview, self._show)
        router.add(checkouts.WatchCheckoutReview, self._watch)
        router.add(checkouts.PlanCheckoutKeep, self._plan)
        router.add(checkouts.CheckKept, self._check_kept)
        router.add(WaitForRepo, self._wait_for_repo)
        # These finish even if the caller disconnects. Cancelling them would stop git halfway.
        finish = self._tasks.finish
        router.add(checkouts.KeepCheckout, lambda call, _: finish(self._keep(call)))
        router.add(checkouts.DiscardInCheckout, lambda call, _: finish(self._discard(call)))
        router.add(keeping.UndoDiscard, lambda call, _: finish(self._undo_discard(call)))

    async def _open(self, path: str, run: checkouts.RunTrees | None = None) -> TreeStore:
        repo = await repo_folders(await real_path(path))
        return self._services.trees.open(repo, run.store if run else UNPINNED)

    async def _describe(self, store: TreeStore, review: ReviewState, before: str) -> WorktreeReview:
        settings = self._preferences.settings.section(ReviewSettings)
        changes = await diffs.compare(store, store.comparison(before, review.tree), settings)
        target = review.target.branch if review.target else None
        return WorktreeReview(
            tree=review.tree,
            branch=review.worktree.branch,
            target=target,
            changes=replace(changes, base=target or review.worktree.base),
            mixed=summarize_names(review.mixed),
            nested=summarize_names((await read_status(store.repo)).untracked_folders),
        )

    async def _show(self, call: checkouts.ShowCheckoutReview, _: Channel) -> WorktreeReview:
        store = await self._open(call.path, call.run)
        review = await read_review(store, call.into, call.run)
        if call.since is not None:
            if not (found := await store.existing([check_tree_id(call.since)])):
                raise MoorageError("not_found", f"the tree {call.since[:12]} is no longer kept")
            return await self._describe(store, review, next(iter(found)))
        # A Keep that finds another tree, however much later, can then show the difference.
        name = f"shown-{hashlib.sha256(bytes(store.repo.top)).hexdigest()[:16]}"
        await store.pin(name, review.head_tree, review.tree)
        return await self._describe(store, review, review.fork.tree)

    async def _watch(self, call: checkouts.WatchCheckoutReview, channel: Channel) -> None:
        store = await self._open(call.path, call.run)
        clock, changed = asyncio.get_running_loop().time, asyncio.Event()
        shown = None
        watching = self._worktrees.watching(str(store.repo.top), changed.set)
        with watching, self._kept.connected(changed.set):
            while True:
                began = clock()
                review = await read_review(store, call.into, call.run)
                target = review.target.branch if review.target else None
                now = review.fork.tree, review.tree, review.worktree.branch, target
                with store.holding(review.fork.tree, review.tree):
                    if now != shown:
                        shown = now
                        channel.emit(await self._describe(store, review, review.fork.tree))
                    await asyncio.sleep((clock() - began) * COOLDOWN_FACTOR)
                    await changed.wait()
                changed.clear()

    async def _plan(self, call: checkouts.PlanCheckoutKeep, _: Channel) -> projects.KeepPlan:
        store = await self._open(call.path, call.context.run)
        work = await choose_work(store, call.into, call.choice, call.context)
        return await describe_plan(store, work)

    async def _keep(self, call: checkouts.KeepCheckout) -> projects.Kept:
        store = await self._open(call.path, call.context.run)
        into = call.into
        # Only a merge needs a local branch. A pull request can go to one on the remote alone.
        if call.how != "merge" and not await find_merge_target(store.repo, into, None):
            into = None
        async with self._services.lock(store.repo):
            work = await choose_work(store, into, call.choice, call.context, call.message)
            with store.holding(work.review.tree, work.selection.tree, work.review.fork.tree):
                kept = await keep_work(store, work, call)
        self._kept.emit()
        if kept.pull_request:
            self._pollers.refresh(store.repo.top)
        return kept

    async def _check_kept(self, call: checkouts.CheckKept, _: Channel) -> checkouts.KeptExtent:
        store = await self._open(call.path)
        top = store.repo.top
        tip = await resolve_commit(top, LOCAL_REFS + call.target)
        landed = await resolve_commit(top, call.landed)
        if not (tip and landed and await contains_commit(top, tip, landed)):
            return "none"
        review = await read_review(store, call.target, None)
        return "all" if review.tree == review.fork.tree else "part"

    async def _wait_for_repo(self, call: WaitForRepo, _: Channel) -> None:
        async with self._services.lock(await repo_folders(await real_path(call.path))):
            pass

    async def _discard(self, call: checkouts.DiscardInCheckout) -> keeping.Discarded:
        store = await self._open(call.path, call.run)
        async with self._services.lock(store.repo):
            return await discard(self._services.trees, store, call)

    async def _undo_discard(self, call: keeping.UndoDiscard) -> keeping.Discarded:
        store = await self._open(call.path)
        async with self._services.lock(store.repo):
            return await undo_discard(self._services.trees, store, call.id)
