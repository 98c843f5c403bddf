"""The record of runs: finding them, reporting on them, and forgetting the old ones."""

import asyncio
import contextlib
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from moorage.hub.core import Hub
from moorage.hub.features.repos.progress import UNDER_WAY
from moorage.hub.hosts import HostLink
from moorage.protocol import runs as calls
from moorage.protocol.changes import Changes, Comparison, ReviewSettings
from moorage.protocol.checkouts import CompareTrees, DropStores, RecordTree
from moorage.protocol.commands import Command
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Size
from moorage.protocol.runs import RUNS, Invocation
from moorage.rpc.channel import Channel

# Every page is sent every run. `ShowRun` and `ListRuns` give the whole prompt.
MAX_WATCHED_PROMPT_CHARS = 2000


class Tracking(Struct, frozen=True, kw_only=True):
    """What only the hub needs. A run's store on its host has the run's id."""

    prompt: str = ""
    stored: bool = True  # Whether the prompt may be written to disk.
    pending: Command | None = None  # Until it is started.
    typing: bool = False  # Its prompt is waiting for the agent to take it.
    size: Size | None = None
    before: str | None = None
    after: str | None = None
    turn_began: bool = False
    turn_unseen: bool = False  # A turn began since the changes were last recorded.


class Runs:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self.records = hub.collections.stored(RUNS, _run_for_disk)
        self.tracking = hub.collections.private("run-tracking", Tracking, _tracking_for_disk)
        # What is being done about each run. A reader waits for it, so as to see its result.
        self.steps: dict[str, asyncio.Task[None]] = {}
        self._doomed_stores = hub.collections.private("doomed-stores", str)
        hub.hosts.connected.connect(lambda link: hub.tasks.start(self._drop_stores(link)))
        add = hub.router.add
        add(calls.ListRuns, self._serve_list, scoped=True)
        add(calls.ShowRun, self._serve_show, scoped=True)
        add(calls.WaitRun, self._serve_wait, scoped=True)
        add(calls.ShowRunChanges, self._serve_changes, scoped=True)
        add(calls.ReviewRun, self._serve_review, scoped=True)
        add(calls.ForgetRun, self._serve_forget, scoped=True)

    def add(self, run: Invocation, tracking: Tracking) -> None:
        ended = sorted(
            (old for old in self.records.values() if old.outcome not in UNDER_WAY),
            # A run whose terminal is open can go on, so it goes last.
            key=lambda old: (old.terminal in self._hub.terminals.authored, old.started_at),
        )
        room = self._hub.settings.current.section(ReviewSettings).kept_runs
        for old in ended[: max(0, len(self.records) + 1 - room)]:
            self._forget(old)
        self.tracking.put(run.id, tracking)
        self.records.put(run.id, replace(run, prompt=run.prompt[:MAX_WATCHED_PROMPT_CHARS]))

    def update(self, run: str, **fields: Any) -> None:
        if run in self.records:
            self.records.put(run, replace(self.records[run], **fields))

    def track(self, run: str, **fields: Any) -> None:
        if run in self.tracking:
            self.tracking.put(run, replace(self.tracking[run], **fields))

    def whole(self, run: str) -> Invocation:
        found = self._find(run, None)
        return replace(found, prompt=self.tracking.get(found.id, Tracking()).prompt)

    def mark_kept(self, location: str, worktree: str, how: str) -> None:
        for run in list(self.records.values()):
            if (run.location, run.worktree) == (location, worktree) and run.terminal:
                self.update(run.id, kept=run.kept if how == "committed" and run.kept else how)
                self.update(run.id, reviewed=True)

    async def caught_up(self, scope: str | None) -> None:
        """Wait until all that is known to have happened to runs is in their records."""
        links = self._hub.hosts.links
        steps = [
            step
            for key, step in self.steps.items()
            if (run := self.records.get(key))
            and scope in (None, run.location)
            and run.location in links
            and links[run.location].connected
        ]
        if steps:
            await asyncio.wait(steps)

    async def until(self, run: str, *leaves: calls.Outcome) -> None:
        changed = asyncio.Event()
        with self.records.changed.connected(lambda *_: changed.set()):
            while run in self.records and self.records[run].outcome in leaves:
                await changed.wait()
                changed.clear()

    async def changes(self, run: Invocation, *, afresh: bool) -> Changes:
        tracking = self.tracking.get(run.id, Tracking())
        if not (run.repo and run.worktree and tracking.before and (afresh or tracking.after)):
            cause = run.changes_error or "it has not started"
            raise MoorageError("not_found", f"that run's changes are not known: {cause}")
        link = self._hub.hosts.link(run.location)
        after = tracking.after
        if afresh or after is None:
            after = await link.call(RecordTree(run.worktree, run.id))
        trees = Comparison(repo=run.repo, store=run.id, before=tracking.before, after=after)
        return await link.call(CompareTrees(trees))

    def _find(self, wanted: str, scope: str | None) -> Invocation:
        if (found := self.records.get(wanted)) and scope in (None, found.location):
            return found
        known = [run for run in self.records.values() if scope in (None, run.location)]
        named = None
        with contextlib.suppress(MoorageError):
            named = self._hub.terminals.resolve(wanted, scope).id
        matches = [run for run in known if named and run.terminal == named] or [
            run
            for run in known
            if wanted and any(key.startswith(wanted) for key in (run.id, run.terminal or ""))
        ]
        if len(matches) > 1:
            raise MoorageError("ambiguous", f"{wanted!r} fits several runs; give more of the id")
        if not matches:
            raise MoorageError("not_found", f"no run is {wanted[:80]!r}; `moorage runs` lists them")
        return matches[0]

    def _forget(self, run: Invocation) -> None:
        self.records.drop(run.id)
        self.tracking.drop(run.id)
        if link := self._hub.hosts.links.get(run.location):
            self._doomed_stores.put(run.id, run.location)
            self._hub.tasks.start(self._drop_stores(link))

    async def _drop_stores(self, link: HostLink) -> None:
        stores = tuple(key for key, at in self._doomed_stores.items() if at == link.location)
        if stores:
            await link.call(DropStores(stores))
        for store in stores:
            self._doomed_stores.drop(store)

    async def _current(self, wanted: str, channel: Channel) -> Invocation:
        run = self._find(wanted, channel.scope)
        if step := self.steps.get(run.id):
            await asyncio.wait([step])
        return self.whole(run.id)

    async def _serve_list(self, _: calls.ListRuns, channel: Channel) -> list[Invocation]:
        await self.caught_up(channel.scope)
        listed = [run for run in self.records.values() if channel.scope in (None, run.location)]
        return [self.whole(run.id) for run in sorted(listed, key=lambda run: run.started_at)]

    async def _serve_show(self, call: calls.ShowRun, channel: Channel) -> Invocation:
        return await self._current(call.run, channel)

    async def _serve_wait(self, call: calls.WaitRun, channel: Channel) -> Invocation:
        run = await self._current(call.run, channel)
        await self.until(run.id, *UNDER_WAY)
        return self.whole(run.id)

    async def _serve_changes(self, call: calls.ShowRunChanges, channel: Channel) -> Changes:
        run = await self._current(call.run, channel)
        return await self.changes(run, afresh=run.outcome == "running")

    async def _serve_review(self, call: calls.ReviewRun, channel: Channel) -> Invocation:
        run = await self._current(call.run, channel)
        self.update(run.id, reviewed=call.reviewed)
        return self.whole(run.id)

    async def _serve_forget(self, call: calls.ForgetRun, channel: Channel) -> None:
        self._forget(await self._current(call.run, channel))


def _run_for_disk(run: Invocation) -> Invocation:
    return run if run.lifetime == "durable" else replace(run, prompt="")


def _tracking_for_disk(tracking: Tracking) -> Tracking:
    return tracking if tracking.stored else replace(tracking, prompt="", pending=None)
