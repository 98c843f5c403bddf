"""Starting, ending and removing terminals.

The host may die at any line here. So each step is recorded before it is taken, and
`Recovery` finishes what it finds half done.
"""

import asyncio
import logging
import os
import resource
import shlex
import time
import uuid
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec

from moorage.home import Home
from moorage.host import processes
from moorage.host.environment import clean_environment, login_shell
from moorage.host.keeper_link import KeeperLink
from moorage.host.preferences import Preferences
from moorage.host.terminal.launch_plan import (
    LaunchPlan,
    LaunchStep,
    ending_of,
    exit_code_of,
    shown_argv,
)
from moorage.host.terminal.pty import Pty
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.services import TerminalServices
from moorage.host.terminal.storage.blob_stores import BlobStore
from moorage.host.terminal.storage.formats import Record
from moorage.host.terminal.storage.locations import StorageLocations
from moorage.host.terminal.terminal import Terminal
from moorage.host.threads import is_folder
from moorage.host.user_environment import user_environment
from moorage.keeper.server import Program
from moorage.protocol.environment import SERVICE_VARIABLES
from moorage.protocol.errors import FOLDER_MISSING, MoorageError
from moorage.protocol.hosts import Remove, Respawn, Spawn, Suspend
from moorage.protocol.records import MAX_HOSTED, Lifetime, Observed, WakeMode, without_live_fields
from moorage.protocol.settings import TerminalSettings
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

# Descriptors kept free for the host's own sockets, for git, and for checkpoints.
SPARE_DESCRIPTORS = 100

_INHERITED = "environment.1"
_SHELL = "shell"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LifecycleHooks:
    """How other parts of the host take part in starting and ending a terminal."""

    # Run in order before each start of a program. One that raises `MoorageError` stops the start.
    launch_steps: Sequence[LaunchStep]
    # Run before a sleep or a close ends the processes. The screen is frozen already.
    before_end: Sequence[Callable[[Terminal], Awaitable[None]]]
    # Each is true of a process that other terminals use too, which a close must not end.
    is_shared: Sequence[processes.ProcessTest]


class Lifecycle:
    def __init__(
        self,
        home: Home,
        keeper: KeeperLink,
        terminals: TerminalRegistry,
        services: TerminalServices,
        storage: StorageLocations,
        preferences: Preferences,
        tasks: Tasks,
        hooks: LifecycleHooks,
    ) -> None:
        self._home = home
        self._keeper = keeper
        self._terminals = terminals
        self._services = services
        self._storage = storage
        self._preferences = preferences
        self._tasks = tasks
        self._hooks = hooks
        self._events = services.events
        keeper.exited.connect(self.exited)

    def register(self, router: Router) -> None:
        """Each call runs to its end even if the hub that made it dies."""
        finish = self._tasks.finish
        spawning: dict[str, asyncio.Task[Observed]] = {}

        async def spawn(call: Spawn, _: Channel) -> Observed:
            # A restarted hub may ask again for a terminal that is still being started.
            if call.id not in spawning:
                spawning[call.id] = self._tasks.start(self.spawn(call))
                spawning[call.id].add_done_callback(lambda _: spawning.pop(call.id))
            return await asyncio.shield(spawning[call.id])

        async def respawn(call: Respawn, _: Channel) -> Observed:
            return await finish(self.respawn(self._terminals.require(call.id), call.start))

        async def suspend(call: Suspend, _: Channel) -> Observed:
            return await finish(self.suspend(self._terminals.require(call.id)))

        async def remove(call: Remove, _: Channel) -> None:
            if terminal := self._terminals.get(call.id):
                await finish(self.remove(terminal))

        router.add(Spawn, spawn)
        router.add(Respawn, respawn)
        router.add(Suspend, suspend)
        router.add(Remove, remove)

    def build_terminal(self, record: Record, blobs: BlobStore, lifetime: Lifetime) -> Terminal:
        private_blobs = self._storage.private(record.observed.id)
        config = self._preferences.screen_config(record)
        return Terminal(record, blobs, private_blobs, lifetime, config, self._services)

    async def spawn(self, call: Spawn) -> Observed:
        if call.id in self._terminals:
            raise MoorageError("conflict", f"the terminal {call.id} exists already")
        if len(self._terminals) >= MAX_HOSTED:
            raise MoorageError("limit", f"this host has {MAX_HOSTED} terminals; close some first")
        cwd = str(Path.home() / os.path.expanduser(call.launch.cwd or "~"))  # noqa: PTH111
        observed = Observed(id=call.id, argv=shown_argv(call.launch.argv), size=call.size.check())
        record = Record(launch=msgspec.structs.replace(call.launch, cwd=cwd), observed=observed)
        blobs = self._storage.main(call.id, call.lifetime)
        terminal = self.build_terminal(record, blobs, call.lifetime)
        async with terminal.lock:
            try:
                if call.inherit is not None:
                    terminal.private_blobs.put(_INHERITED, msgspec.json.encode(call.inherit))
                await self._start(terminal, "new")
            except BaseException:
                await self._erase(terminal)
                raise
        return terminal.observed

    async def respawn(self, terminal: Terminal, start: WakeMode) -> Observed:
        async with terminal.lock:
            if not self._terminals.require(terminal.id).running:
                await self._start(terminal, start)
        return terminal.observed

    async def suspend(self, terminal: Terminal) -> Observed:
        async with terminal.lock:
            if terminal.id in self._terminals:
                await self._end(terminal)
        return terminal.observed

    async def remove(self, terminal: Terminal) -> None:
        async with terminal.lock:
            if terminal.id in self._terminals:
                await self._end(terminal)
                del self._terminals[terminal.id]
                self._events.removed.emit(terminal)
                await self._erase(terminal)

    async def begin_run(self, terminal: Terminal, program: Program, typed: bytes = b"") -> None:
        """Start a new output stream for a program that the keeper has just spawned."""
        record, run = terminal.record, uuid.uuid4().hex[:12]
        if record.run:
            await terminal.retire(run)
        record.run, record.starting, record.ending = run, False, None
        terminal.observe(title="", exit_code=None)
        terminal.log_size()
        await terminal.record_file.save()
        self.attach_program(terminal, program, typed)

    def attach_program(self, terminal: Terminal, program: Program, typed: bytes = b"") -> None:
        self._terminals[terminal.id] = terminal
        terminal.attach(program.fd)
        terminal.live_pty().write(typed)
        terminal.observe(running=True, pid=program.pid)
        self._events.started.emit(terminal)
        if program.exited:
            self.exited(program)

    def exited(self, program: Program) -> None:
        if terminal := self._terminals.get(program.id):
            self._tasks.start(self._record_exit(terminal, program))

    async def _start(self, terminal: Terminal, start: WakeMode | Literal["new"]) -> None:
        record = terminal.record
        self._check_descriptors()
        plan = await self._plan(terminal, start)
        for step in self._hooks.launch_steps:
            await step(terminal, plan)
        if start == "new":
            await _check_folder(plan.cwd)
        elif not await is_folder(plan.cwd):
            if start == "auto":
                raise MoorageError(
                    "confirm",
                    f"its folder {plan.cwd} is gone; wake it with --shell or --again to start "
                    "afresh in your home folder",
                )
            plan.cwd = str(Path.home())
        if not plan.approved:
            raise MoorageError(
                "confirm",
                f"waking would run `{shlex.join(terminal.observed.argv)[:200]}` again; "
                "wake it with --again to do so, or with --shell for a shell",
            )
        record.starting = True
        terminal.set_note(_SHELL, Path(plan.argv[0]).name if plan.shell else None)
        try:
            if (cause := await terminal.record_file.save()) and start == "new":
                raise MoorageError(
                    "failed",
                    f"cannot store a terminal in {self._home.data}: {cause}; "
                    "make room there, or start it with --ephemeral",
                )
            env = plan.env | {"PWD": plan.cwd}
            program = await self._keeper.spawn(
                terminal.id, plan.argv, plan.cwd, env, terminal.observed.size
            )
        except MoorageError:
            record.starting = False
            raise
        if start == "shell":
            record.launch = msgspec.structs.replace(record.launch, argv=())
        terminal.observe(cwd=plan.cwd, argv=shown_argv(record.launch.argv))
        await self.begin_run(terminal, program, plan.typed)

    def _check_descriptors(self) -> None:
        """Each running terminal must still be able to open its log, however many print at once."""
        limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        if 0 <= limit < 2 * len(self._keeper.programs) + len(self._keeper.held) + SPARE_DESCRIPTORS:
            raise MoorageError(
                "limit",
                f"the limit of {limit:,} open files leaves no room for another terminal; "
                "close some, or raise `ulimit -Hn` and start Moorage afresh",
            )

    async def _plan(self, terminal: Terminal, start: WakeMode | Literal["new"]) -> LaunchPlan:
        launch = terminal.launch
        shell = start == "shell" or not launch.argv
        env = await _environment(terminal, shell=shell, waking=start != "new")
        env |= self._home.environment() | launch.env | {"MOORAGE_TERMINAL": terminal.id}
        setting = self._preferences.settings.section(TerminalSettings).shell
        # A shell wakes in its last folder. A command runs where it first ran, since its
        # arguments may be relative paths.
        cwd = (terminal.observed.cwd if shell else None) or launch.cwd or str(Path.home())
        argv = [login_shell(setting, env), "-l"] if shell else list(launch.argv)
        return LaunchPlan(start, shell, argv, cwd, env, approved=shell or start != "auto")

    async def _record_exit(self, terminal: Terminal, program: Program) -> None:
        async with terminal.lock:
            if not terminal.running or self._keeper.programs.get(terminal.id) is not program:
                return
            record = terminal.record
            terminal.detach()
            await terminal.model.settle()
            since_input = time.monotonic() - terminal.last_input_at
            shell = None if record.launch.argv else terminal.note(_SHELL, str) or ""
            record.ending = ending_of(shell=shell, code=program.code, since_input=since_input)
            # Not after a user left their shell: what they started with nohup is meant to go on.
            if record.ending == "exited":
                record.survivors = await asyncio.to_thread(processes.survivors, program.pid)
            terminal.observe(exit_code=exit_code_of(program.code))
            await terminal.record_file.save()
            self._mark_ended(terminal)
            terminal.raise_fact("exit", exit_code=terminal.observed.exit_code)

    async def _end(self, terminal: Terminal) -> None:
        record = terminal.record
        program = self._keeper.programs.get(terminal.id)
        terminal.detach()
        # Read and discard further output, or a program that prints as it exits would block.
        sink = (
            Pty(
                program.fd,
                _ignore,
                _ignore,
                self._services.flood_throttle,
                self._services.batched_reads,
            )
            if program
            else None
        )
        try:
            await terminal.model.settle()
            if program is not None or record.ending == "exited":
                for hook in self._hooks.before_end:
                    try:
                        await hook(terminal)
                    except Exception:
                        log.exception("a hook failed; the processes are ended all the same")
            record.ending = "suspended"
            await terminal.record_file.save()
            grace = self._preferences.settings.section(TerminalSettings).close_grace_seconds
            known = processes.still_running(record.survivors)
            session = program.pid if program else None
            await processes.end_process_tree(session, known, grace, self._hooks.is_shared)
        finally:
            if sink is not None:
                sink.close()
        record.survivors = []
        self._mark_ended(terminal)

    def _mark_ended(self, terminal: Terminal) -> None:
        self._keeper.release(terminal.id)
        terminal.observe(**msgspec.structs.asdict(without_live_fields(terminal.observed)))
        self._events.ended.emit(terminal)

    async def _erase(self, terminal: Terminal) -> None:
        terminal.private_blobs.destroy()
        self._services.facts.forget(terminal.id)
        await terminal.destroy()


async def _environment(terminal: Terminal, *, shell: bool, waking: bool) -> dict[str, str]:
    """The environment of the command line that made the terminal, or else the user's own."""
    private, inherited = terminal.private_blobs, None
    if _INHERITED in private.names():
        inherited = clean_environment(msgspec.json.decode(private.read(_INHERITED)))
        if not waking:
            return inherited
    users = user_environment.for_shell() if shell else await user_environment.current()
    if inherited is None:
        return users
    # The login that made the terminal may have ended since, and its SSH agent with it.
    return inherited | {name: users[name] for name in SERVICE_VARIABLES & users.keys()}


async def _check_folder(folder: str) -> None:
    """The keeper would refuse such a folder too, but its errors have no cause to match."""
    if not await is_folder(folder):
        problem = "not found; check its name and path"
    elif not await asyncio.to_thread(os.access, folder, os.X_OK):
        problem = "Permission denied"
    else:
        return
    raise MoorageError(
        "failed", f"cannot enter the folder {folder}: {problem}", cause=FOLDER_MISSING
    )


def _ignore(_output: bytes) -> None:
    pass
