"""Takes the worktrees of a landing in order, and keeps its record true across restarts.

A landing that is interrupted does not go on by itself, since the restart may come much later.
"""

import asyncio
import contextlib
import time
import uuid
from functools import partial
from typing import Any

from msgspec.structs import replace

from moorage.hub.checks.runner import CheckRunner
from moorage.hub.hosts.links import HostLink, HostLinks
from moorage.hub.landing.steps import SetAside, WorktreeLanding
from moorage.hub.repos.keep import KeepRequests
from moorage.hub.storage.collections import Collections
from moorage.protocol import landings as calls
from moorage.protocol.checkouts import Locate
from moorage.protocol.checks import ReadPresentTree
from moorage.protocol.errors import MoorageError
from moorage.protocol.keeping import KeepChoice
from moorage.protocol.landings import LANDINGS, Landing, LandingItem
from moorage.protocol.projects import KeepWorktree, PlanKeep
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.signal import each_change
from moorage.rpc.tasks import Tasks

MAX_ENDED = 20
_INTERRUPTED = "a restart or a lost connection interrupted the landing; land it again"
_UNKNOWN = "the landing was interrupted as this was merged; it has landed wholly or not at all"


class LandingQueue:
    def __init__(
        self,
        collections: Collections,
        hosts: HostLinks,
        keep: KeepRequests,
        checks: CheckRunner,
        tasks: Tasks,
    ) -> None:
        self._collections = collections
        self._hosts = hosts
        self._keep = keep
        self._checks = checks
        self._tasks = tasks
        self._records = collections.stored(LANDINGS)
        self._running: dict[str, asyncio.Task[None]] = {}
        for landing in list(self._records.values()):
            self._end(landing.id, _INTERRUPTED)
        hosts.connected.connect(lambda link: tasks.start(self._settle(link)))

    def register(self, router: Router) -> None:
        router.add(calls.StartLanding, self._serve_start, scoped=True)
        router.add(calls.ShowLanding, self._serve_show, scoped=True)
        router.add(calls.WatchLanding, self._serve_watch, scoped=True)
        router.add(calls.StopLanding, self._serve_stop, scoped=True)

    async def _serve_start(self, call: calls.StartLanding, channel: Channel) -> Landing:
        link = self._hosts.link_in_scope(call.location, channel.scope)
        if not 0 < len(call.worktrees) <= calls.MAX_LANDED_AT_ONCE:
            raise MoorageError("invalid", f"name from 1 to {calls.MAX_LANDED_AT_ONCE} worktrees")
        found = [await self._item_for(link, choice, check=call.check) for choice in call.worktrees]
        repos, items = zip(*found, strict=True)
        if len(set(repos)) > 1:
            raise MoorageError("invalid", "the worktrees of a landing must be of one repository")
        if len({item.worktree for item in items}) < len(items):
            raise MoorageError("invalid", "a worktree is named twice")
        for other in self._records.values():
            if (other.location, other.repo, other.ended_at) == (link.location, repos[0], None):
                raise MoorageError("conflict", f"another landing is under way in {other.repo}")
        landing = Landing(
            id=uuid.uuid4().hex,
            location=link.location,
            repo=repos[0],
            items=items,
            started_at=time.time(),
        )
        ended = sorted((each.ended_at, key) for key, each in self._records.items() if each.ended_at)
        for _, key in ended[:-MAX_ENDED]:
            self._records.drop(key)
        self._records.put(landing.id, landing)
        self._running[landing.id] = task = self._tasks.start(self._run(link, landing, call))
        task.add_done_callback(lambda _: self._running.pop(landing.id))
        return landing

    async def _item_for(
        self, link: HostLink, choice: calls.LandingChoice, *, check: bool
    ) -> tuple[str, LandingItem]:
        """The repository and the item. Whatever is wrong with the request is raised here."""
        where = await link.call(Locate(choice.path))
        if (worktree := where.worktree) is None:
            raise MoorageError("not_found", f"{where.folder} is not in a git repository")
        if not (worktree.branch and worktree.base):
            raise MoorageError("invalid", f"{worktree.path} has no base branch to land in")
        if check:
            await self._checks.plan(link, worktree.path)
        tree = choice.expect or await link.call(ReadPresentTree(worktree.path))
        item = LandingItem(
            worktree=worktree.path, branch=worktree.branch, target=worktree.base, tree=tree
        )
        return where.repo, item

    async def _run(self, link: HostLink, landing: Landing, call: calls.StartLanding) -> None:
        try:
            for index, choice in enumerate(call.worktrees):
                if (item := self._records[landing.id].items[index]).state != "waiting":
                    break  # The landing was stopped.
                report = partial(self._update, landing.id, index)
                one = WorktreeLanding(
                    link, self._keep, self._checks, item, report, squash=call.squash
                )
                try:
                    await one.run(choice.message, check=call.check)
                except SetAside as aside:
                    report(**aside.fields)
        finally:
            self._end(landing.id, _INTERRUPTED)

    def _update(self, key: str, index: int, **fields: Any) -> None:
        landing = self._records[key]
        items = list(landing.items)
        items[index] = replace(items[index], **fields)
        self._records.put(key, replace(landing, items=tuple(items)))
        if fields.get("state") == "merging":  # `_settle` needs this after a crash.
            self._collections.commit_and_publish()

    def _set_aside(self, key: str, reason: str, *states: str) -> None:
        for index, item in enumerate(self._records[key].items):
            if item.state in states:
                self._update(key, index, **SetAside("stopped", reason).fields)

    def _end(self, key: str, reason: str) -> None:
        if self._records[key].ended_at is None:
            self._set_aside(key, reason, "waiting", "checking")
            self._set_aside(key, _UNKNOWN, "merging")
            self._records.put(key, replace(self._records[key], ended_at=time.time()))

    async def _settle(self, link: HostLink) -> None:
        """Find out what became of each merge whose result was lost with the connection."""
        for landing in [each for each in self._records.values() if each.location == link.location]:
            for index, item in enumerate(landing.items):
                if item.reason == _UNKNOWN:
                    with contextlib.suppress(MoorageError):
                        self._update(landing.id, index, **await self._fate_of(link, item))

    async def _fate_of(self, link: HostLink, item: LandingItem) -> dict[str, Any]:
        await link.call(calls.WaitForRepo(item.worktree))
        plan = await self._keep.plan(link, PlanKeep(link.location, item.worktree, item.target))
        if plan.files:
            return {}
        # The target has it all, so this Keep only labels the worktree's runs.
        choice = KeepChoice(expect=plan.tree, squash=True)
        call = KeepWorktree(item.worktree, into=item.target, choice=choice)
        kept = await self._keep.keep(link, call)
        return {"state": "landed", "cause": None, "reason": "", "commit": kept.target_tip}

    def _find(self, key: str, scope: str | None) -> Landing:
        if (landing := self._records.get(key)) is None or scope not in (None, landing.location):
            raise MoorageError("not_found", f"there is no landing {key[:80]!r}")
        return landing

    async def _serve_show(self, call: calls.ShowLanding, channel: Channel) -> Landing:
        async for _ in each_change(self._records.changed, call.id):
            if (landing := self._find(call.id, channel.scope)).ended_at or not call.wait:
                break
        return landing

    async def _serve_watch(self, call: calls.WatchLanding, channel: Channel) -> None:
        async for _ in each_change(self._records.changed, call.id):
            channel.emit(landing := self._find(call.id, channel.scope))
            if landing.ended_at:
                return

    async def _serve_stop(self, call: calls.StopLanding, channel: Channel) -> Landing:
        landing = self._find(call.id, channel.scope)
        if task := self._running.get(landing.id):
            self._set_aside(landing.id, "the landing was stopped", "waiting", "checking")
            if all(item.state != "merging" for item in landing.items):
                task.cancel()
                self._end(landing.id, "the landing was stopped")
            await asyncio.wait([task])
        return self._find(call.id, channel.scope)
