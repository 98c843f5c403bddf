"""The records of runs, the calls that read them, and the removal of old ones.

Each run also has a git object store on its host, named by the run's id, which holds the trees that
its changes are computed from.
"""

import asyncio
import contextlib
import uuid
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from moorage.hub.hosts.links import HostLink, HostLinks
from moorage.hub.repos.outcomes import IN_PROGRESS, is_blocked
from moorage.hub.settings.live import LiveSettings
from moorage.hub.storage.collections import Collections
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol import runs as calls
from moorage.protocol.changes import Changes, Comparison, ReviewSettings
from moorage.protocol.checkouts import CheckKept, CompareTrees, DropStores, RecordChanges
from moorage.protocol.commands import Command
from moorage.protocol.errors import MoorageError
from moorage.protocol.privacy import AlwaysStored, redacted
from moorage.protocol.records import Size
from moorage.protocol.runs import RUNS, Invocation
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

# Every page watches every run, so the watched record holds only the start of the prompt. `ShowRun`
# and `ListRuns` return all of it.
MAX_WATCHED_PROMPT_CHARS = 2000
# A list waits this long for runs that are starting or ending. In a large fleet some always are.
LIST_WAIT_SECONDS = 5.0


class TaskSource(Struct, frozen=True, kw_only=True):
    """What is needed to make a queued task's worktree. The fields are as in `NewWorktree`."""

    root: str  # The worktree from which it was queued.
    subfolder: str
    base: str | None = None
    base_implied: bool = False  # `base` is only the branch that was checked out at the time.
    fresh: bool
    setup: str
    inherits: bool  # Its host holds the environment of the command line that queued it.
    search_path: str | None  # The PATH of that environment, the one part that outlives a reboot.


class RunTracking(Struct, frozen=True, kw_only=True):
    """The state of a run that only the hub needs. Clients see the `Invocation`."""

    prompt: str = ""
    stored: AlwaysStored[bool] = True  # False for an ephemeral run.
    pending: Command | None = None  # The Command, until it is launched.
    typing: AlwaysStored[bool] = False  # True while the prompt waits for the agent to accept it.
    size: AlwaysStored[Size | None] = None
    # The git trees of the worktree at the launch, and when the run last finished.
    before: AlwaysStored[str | None] = None
    after: AlwaysStored[str | None] = None
    turn_began: AlwaysStored[bool] = False  # True once the agent has begun any turn.
    turn_unseen: AlwaysStored[bool] = False  # True if a turn began since `after` was recorded.
    head: AlwaysStored[str | None] = None  # The worktree's commit at the launch.
    # The tree of the latest Keep, and the call that tells whether its merge still holds.
    kept_tree: AlwaysStored[str | None] = None
    kept_check: AlwaysStored[CheckKept | None] = None
    # Chosen beforehand, so that a restarted hub can tell whether the run was launched.
    terminal_id: AlwaysStored[str] = field(default_factory=lambda: str(uuid.uuid4()))
    source: TaskSource | None = None


class RunRecords:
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
        self.records = collections.stored(RUNS, _run_for_disk)
        self.tracking = collections.private("run-tracking", RunTracking, _tracking_for_disk)
        # The runner's current task for each run. Readers wait for it, so that they see its result.
        self.steps: dict[str, asyncio.Task[None]] = {}
        # The location of each forgotten run whose object store its host has yet to delete.
        self._stores_to_delete = collections.private("doomed-stores", str)
        hosts.connected.connect(lambda link: tasks.start(self._drop_stores(link)))

    def register(self, router: Router) -> None:
        router.add(calls.ListRuns, self._serve_list, scoped=True)
        router.add(calls.ShowRun, self._serve_show, scoped=True)
        router.add(calls.WaitRun, self._serve_wait, scoped=True)
        router.add(calls.ShowRunChanges, self._serve_changes, scoped=True)
        router.add(calls.ReviewRun, self._serve_review, scoped=True)
        router.add(calls.ForgetRun, self._serve_forget, scoped=True)

    def add_all(self, new: Sequence[tuple[Invocation, RunTracking]]) -> None:
        """Add runs, and forget the oldest finished runs beyond `review.kept_runs`.

        Queued runs have a limit of their own, so a long list does not push out finished work.
        """
        ended = sorted(
            (old for old in self.records.values() if old.outcome not in IN_PROGRESS),
            # A run whose terminal is open can resume, so it is forgotten last.
            key=lambda old: (old.terminal in self._terminals.authored, old.started_at),
        )
        limit = self._settings.current.section(ReviewSettings).kept_runs
        for old in ended[: max(0, len(self.records) - len(self.queued()) + 1 - limit)]:
            self._forget(old)
        for run, tracking in new:
            self.tracking.put(run.id, tracking)
            self.records.put(run.id, replace(run, prompt=run.prompt[:MAX_WATCHED_PROMPT_CHARS]))

    def queued(self) -> list[Invocation]:
        """The task queue, in the order in which its runs start."""
        waiting = (run for run in self.records.values() if run.waiting)
        return sorted(waiting, key=lambda run: run.position)

    def is_at_work(self, terminal: str) -> bool:
        return any(r.terminal == terminal and r.outcome == "running" for r in self.records.values())

    def update(self, run: str, **fields: Any) -> None:
        """Change fields of a run's `Invocation`, unless the run has been forgotten."""
        if run in self.records:
            self.records.put(run, replace(self.records[run], **fields))

    def track(self, run: str, **fields: Any) -> None:
        """Change fields of a run's `RunTracking`, unless the run has been forgotten."""
        if run in self.tracking:
            self.tracking.put(run, replace(self.tracking[run], **fields))

    def with_full_prompt(self, run: str) -> Invocation:
        found = self.find(run, None)
        return replace(found, prompt=self.tracking.get(found.id, RunTracking()).prompt)

    def in_worktree(self, location: str, worktree: str) -> list[Invocation]:
        """The runs that were launched in a worktree, oldest first."""
        here = (
            r for r in self.records.values() if (r.location, r.worktree) == (location, worktree)
        )
        return sorted((run for run in here if run.terminal), key=lambda run: run.started_at)

    async def wait_for_steps(self, scope: str | None, worktree: str | None = None) -> None:
        """Wait for the runner's current steps on connected hosts, so the records are current."""
        links = self._hosts.links
        steps = [
            step
            for key, step in self.steps.items()
            if (run := self.records.get(key))
            and scope in (None, run.location)
            and worktree in (None, run.worktree)
            and run.location in links
            and links[run.location].connected
        ]
        if steps:
            await asyncio.wait(steps)

    async def wait_while(self, run: str, *outcomes: calls.Outcome) -> None:
        """Wait until the run's outcome is none of `outcomes`, or the run is forgotten."""
        await self.wait_until(run, lambda record: record.outcome not in outcomes)

    async def wait_until(self, run: str, holds: Callable[[Invocation], object]) -> None:
        changed = asyncio.Event()
        with self.records.changed.connected(lambda *_: changed.set()):
            while run in self.records and not holds(self.records[run]):
                await changed.wait()
                changed.clear()

    async def changes(self, run: Invocation, *, record_now: bool, final: bool = False) -> Changes:
        """A run's diff: up to the present with `record_now`, or else up to its last finish.

        With `final`, the host keeps the diff for good.
        """
        tracking = self.tracking.get(run.id, RunTracking())
        if not (run.repo and run.worktree and tracking.before and (record_now or tracking.after)):
            reason = run.changes_error or "it has not started"
            raise MoorageError("not_found", f"that run's changes are not known: {reason}")
        link = self._hosts.link(run.location)
        after = tracking.after
        if record_now or after is None:
            recording = RecordChanges(
                run.worktree, run.id, tracking.before, run.terminal, final, tracking.head
            )
            return await link.call(recording)
        trees = Comparison(repo=run.repo, store=run.id, before=tracking.before, after=after)
        return await link.call(CompareTrees(trees))

    def find(self, wanted: str, scope: str | None) -> Invocation:
        """Find a run by its id, its terminal, its branch, or a prefix of either id."""
        if (found := self.records.get(wanted)) and scope in (None, found.location):
            return found
        known = [run for run in self.records.values() if scope in (None, run.location)]
        named, on_branch = None, [run for run in known if run.branch == wanted]
        with contextlib.suppress(MoorageError):
            terminal = self._terminals.resolve(wanted, scope)
            # A branch such as `add` may also be the start of some terminal's id.
            named = terminal.id if terminal.name == wanted or not on_branch else None
        matches = (
            [run for run in known if named and run.terminal == named]
            or [run for run in on_branch if run.outcome in IN_PROGRESS]
            or on_branch
            or [
                run
                for run in known
                if wanted and any(key.startswith(wanted) for key in (run.id, run.terminal or ""))
            ]
        )
        if len(matches) > 1:
            raise MoorageError("ambiguous", f"{wanted!r} fits several runs; give its id")
        if not matches:
            raise MoorageError("not_found", f"no run is {wanted[:80]!r}; `moorage runs` lists them")
        return matches[0]

    def _forget(self, run: Invocation) -> None:
        self.records.drop(run.id)
        self.tracking.drop(run.id)
        if link := self._hosts.links.get(run.location):
            self._stores_to_delete.put(run.id, run.location)
            self._tasks.start(self._drop_stores(link))

    async def _drop_stores(self, link: HostLink) -> None:
        stores = tuple(key for key, at in self._stores_to_delete.items() if at == link.location)
        if stores:
            await link.call(DropStores(stores))
        for store in stores:
            self._stores_to_delete.drop(store)

    async def up_to_date(self, wanted: str, scope: str | None) -> Invocation:
        run = self.find(wanted, scope)
        if step := self.steps.get(run.id):
            await asyncio.wait([step])
        return self.with_full_prompt(run.id)

    async def _serve_list(self, _: calls.ListRuns, channel: Channel) -> list[Invocation]:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.wait_for_steps(channel.scope), LIST_WAIT_SECONDS)
        listed = [run for run in self.records.values() if channel.scope in (None, run.location)]
        return [self.with_full_prompt(run.id) for run in sorted(listed, key=_age_order)]

    async def _serve_show(self, call: calls.ShowRun, channel: Channel) -> Invocation:
        return await self.up_to_date(call.run, channel.scope)

    async def _serve_wait(self, call: calls.WaitRun, channel: Channel) -> Invocation:
        run = await self.up_to_date(call.run, channel.scope)
        await self.wait_until(run.id, lambda r: r.outcome not in IN_PROGRESS or is_blocked(r))
        return self.with_full_prompt(run.id)

    async def _serve_changes(self, call: calls.ShowRunChanges, channel: Channel) -> Changes:
        run = await self.up_to_date(call.run, channel.scope)
        return await self.changes(run, record_now=run.outcome == "running")

    async def _serve_review(self, call: calls.ReviewRun, channel: Channel) -> Invocation:
        run = await self.up_to_date(call.run, channel.scope)
        self.update(run.id, reviewed=call.reviewed)
        return self.with_full_prompt(run.id)

    async def _serve_forget(self, call: calls.ForgetRun, channel: Channel) -> None:
        self._forget(await self.up_to_date(call.run, channel.scope))


def _age_order(run: Invocation) -> tuple[float, float]:
    return run.started_at, run.position


def _run_for_disk(run: Invocation) -> Invocation:
    return run if run.lifetime == "durable" else redacted(run, prompt="")


def _tracking_for_disk(tracking: RunTracking) -> RunTracking:
    return tracking if tracking.stored else redacted(tracking)
