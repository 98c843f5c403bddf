"""Runs a check in a worktree: at low priority, a few at a time, and with a time limit."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from moorage.host.debouncer import Debouncer
from moorage.host.ports.blocks import PortBlocks
from moorage.host.preferences import Preferences
from moorage.host.programs import stream_program
from moorage.host.repos.checks.output import PlainOutput
from moorage.host.repos.git.locations import real_path, repo_folders
from moorage.host.repos.git.status import summarize_names
from moorage.host.repos.trees.entries import changed_entries
from moorage.host.repos.trees.store import TreeStore, TreeStores
from moorage.protocol.checks import CheckBegan, CheckEnded, ReadPresentTree, RunCheckCommand
from moorage.protocol.projects import WorktreeSettings
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

# Output is sent this often at most, so that a flood costs a remote link little.
SEND_SECONDS = 0.4

# Linux shares the processor between sessions first, so `nice` alone would not yield to terminals.
_AT_LOW_PRIORITY = """
{ echo 10 >/proc/self/autogroup; } 2>/dev/null
exec nice -n 10 /bin/sh -c "$0"
"""


class CheckCalls:
    def __init__(
        self, trees: TreeStores, ports: PortBlocks, preferences: Preferences, tasks: Tasks
    ) -> None:
        self._trees = trees
        self._ports = ports
        self._preferences = preferences
        self._tasks = tasks
        # One event for each check, in order of arrival. It is set once the check may run.
        self._queue: list[asyncio.Event] = []
        preferences.changed.connect(self._admit)

    def register(self, router: Router) -> None:
        router.add(RunCheckCommand, self._run)
        router.add(ReadPresentTree, self._read_tree)

    @property
    def _settings(self) -> WorktreeSettings:
        return self._preferences.settings.section(WorktreeSettings)

    def _admit(self) -> None:
        for admitted in self._queue[: self._settings.checks_at_once]:
            admitted.set()

    @contextlib.asynccontextmanager
    async def _slot(self) -> AsyncIterator[None]:
        self._queue.append(admitted := asyncio.Event())
        try:
            self._admit()
            await admitted.wait()
            yield
        finally:
            self._queue.remove(admitted)
            self._admit()

    async def _open(self, path: str) -> TreeStore:
        return self._trees.open(await repo_folders(await real_path(path)))

    async def _read_tree(self, call: ReadPresentTree, _: Channel) -> str:
        return await (await self._open(call.path)).snapshot(contents=False)

    async def _run(self, call: RunCheckCommand, channel: Channel) -> None:
        async with self._slot():
            store = await self._open(call.path)
            tree = await store.snapshot(contents=False)
            channel.emit(CheckBegan(tree))
            with store.holding(tree):
                code = await self._run_command(call, store, channel)
                after = await store.snapshot(contents=False)
                changed = await changed_entries(store, tree, after)
            created = (path for path, (old, _) in changed.items() if old is None)
            names = summarize_names(changed), summarize_names(created)
            channel.emit(CheckEnded(code, *names, after))

    async def _run_command(
        self, call: RunCheckCommand, store: TreeStore, channel: Channel
    ) -> int | None:
        output = PlainOutput()

        async def send() -> None:
            if printed := output.take():
                channel.emit(printed)

        def receive(data: bytes) -> None:
            output.feed(data)
            sender.run_within(SEND_SECONDS)

        sender = Debouncer(send, self._tasks)
        argv, seconds = (
            ("/bin/sh", "-c", _AT_LOW_PRIORITY, call.command),
            self._settings.check_seconds,
        )
        env = call.env | await self._ports.variables(store.repo.top)
        try:
            code = await stream_program(argv, store.repo.top, receive, env=env, timeout=seconds)
        finally:
            sender.stop()
        await send()
        return code
