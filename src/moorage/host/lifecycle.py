"""Starting, ending and removing terminals.

The host may die at any line here. So each step is recorded before it is taken, and
`recovery` finishes what it finds half done.
"""

import asyncio
import logging
import os
import resource
import shlex
import time
import uuid
from pathlib import Path
from typing import Literal

import msgspec

from moorage.host import processes
from moorage.host.core import Host
from moorage.host.environment import clean_environment, login_shell
from moorage.host.plan import Plan, ending_of, exit_code_of, shown_argv
from moorage.host.pty import Pty
from moorage.host.storage.formats import Record
from moorage.host.terminal import Terminal
from moorage.host.workers import is_folder
from moorage.keeper.server import Program
from moorage.protocol.errors import MoorageError
from moorage.protocol.hosts import Spawn
from moorage.protocol.records import MAX_HOSTED, Observed, Start, without_live_fields
from moorage.protocol.settings import TerminalSettings

# For the host's own sockets, for git, and for reading and writing checkpoints.
SPARE_DESCRIPTORS = 100

_INHERITED = "environment.1"
_SHELL = "shell"

log = logging.getLogger(__name__)


async def spawn(host: Host, call: Spawn) -> Observed:
    if call.id in host.terminals:
        raise MoorageError("conflict", f"the terminal {call.id} exists already")
    if len(host.terminals) >= MAX_HOSTED:
        raise MoorageError("limit", f"this host has {MAX_HOSTED} terminals; close some first")
    cwd = str(Path.home() / os.path.expanduser(call.launch.cwd or "~"))  # noqa: PTH111
    observed = Observed(id=call.id, argv=shown_argv(call.launch.argv), size=call.size.check())
    record = Record(launch=msgspec.structs.replace(call.launch, cwd=cwd), observed=observed)
    shelf = host.shelf(call.id, call.lifetime)
    terminal = Terminal(record, shelf, call.lifetime, host.look_for(record), host)
    async with terminal.lock:
        try:
            if call.inherit is not None:
                host.private_shelf(terminal).put(_INHERITED, msgspec.json.encode(call.inherit))
            await _start(host, terminal, "new")
        except BaseException:
            await _erase(host, terminal)
            raise
    return terminal.observed


async def respawn(host: Host, terminal: Terminal, start: Start) -> Observed:
    async with terminal.lock:
        if not host.terminal(terminal.id).running:
            await _start(host, terminal, start)
    return terminal.observed


async def suspend(host: Host, terminal: Terminal) -> Observed:
    async with terminal.lock:
        if terminal.id in host.terminals:
            await _end(host, terminal)
    return terminal.observed


async def remove(host: Host, terminal: Terminal) -> None:
    async with terminal.lock:
        if terminal.id in host.terminals:
            await _end(host, terminal)
            del host.terminals[terminal.id]
            host.removed.emit(terminal)
            await _erase(host, terminal)


async def begin(host: Host, terminal: Terminal, program: Program, typed: bytes = b"") -> None:
    """Take on a program that the keeper has just started."""
    record, run = terminal.record, uuid.uuid4().hex[:12]
    if record.run:
        await terminal.retire(run)
    record.run, record.starting, record.ending = run, False, None
    terminal.observe(title="", exit_code=None)
    terminal.log_size()
    await terminal.record_file.save()
    attend(host, terminal, program, typed)


def attend(host: Host, terminal: Terminal, program: Program, typed: bytes = b"") -> None:
    host.terminals[terminal.id] = terminal
    terminal.attach(program.fd)
    terminal.live_pty().write(typed)
    terminal.observe(running=True, pid=program.pid)
    host.started.emit(terminal)
    if program.exited:
        exited(host, program)


def exited(host: Host, program: Program) -> None:
    if terminal := host.terminals.get(program.id):
        host.tasks.start(_take_exit(host, terminal, program))


async def _start(host: Host, terminal: Terminal, start: Start | Literal["new"]) -> None:
    record = terminal.record
    _check_descriptors(host)
    plan = _plan(host, terminal, start)
    for hook in host.launch_hooks:
        await hook(terminal, plan)
    if not await is_folder(plan.cwd) and start != "new":
        if start == "auto":
            raise MoorageError(
                "confirm",
                f"its folder {plan.cwd} is gone; wake it with --shell or --again to start afresh "
                "in your home folder",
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
                f"cannot store a terminal in {host.home.data}: {cause}; "
                "make room there, or start it with --ephemeral",
            )
        env = plan.env | {"PWD": plan.cwd}
        program = await host.keeper.spawn(
            terminal.id, plan.argv, plan.cwd, env, terminal.observed.size
        )
    except MoorageError:
        record.starting = False
        raise
    if start == "shell":
        record.launch = msgspec.structs.replace(record.launch, argv=())
    terminal.observe(cwd=plan.cwd, argv=shown_argv(record.launch.argv))
    await begin(host, terminal, program, plan.typed)


def _check_descriptors(host: Host) -> None:
    """Each running terminal must still be able to open its log, however many print at once."""
    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if 0 <= limit < 2 * len(host.keeper.programs) + len(host.keeper.held) + SPARE_DESCRIPTORS:
        raise MoorageError(
            "limit",
            f"the limit of {limit:,} open files leaves no room for another terminal; "
            "close some, or raise `ulimit -Hn` and start Moorage afresh",
        )


def _plan(host: Host, terminal: Terminal, start: Start | Literal["new"]) -> Plan:
    launch, private = terminal.launch, host.private_shelf(terminal)
    inherited = dict(os.environ)
    if _INHERITED in private.names():
        inherited = msgspec.json.decode(private.read(_INHERITED))
    env = clean_environment(inherited) | host.home.environment() | launch.env
    env["MOORAGE_TERMINAL"] = terminal.id
    shell = start == "shell" or not launch.argv
    setting = host.settings.section(TerminalSettings).shell
    # A shell goes on where it was. A command's arguments only make sense where it began.
    cwd = (terminal.observed.cwd if shell else None) or launch.cwd or str(Path.home())
    argv = [login_shell(setting, env), "-l"] if shell else list(launch.argv)
    return Plan(start, shell, argv, cwd, env, approved=shell or start != "auto")


async def _take_exit(host: Host, terminal: Terminal, program: Program) -> None:
    async with terminal.lock:
        if not terminal.running or host.keeper.programs.get(terminal.id) is not program:
            return
        record = terminal.record
        terminal.detach()
        await terminal.model.settle()
        since_input = time.monotonic() - terminal.last_input_at
        shell = None if record.launch.argv else terminal.note(_SHELL, str) or ""
        record.ending = ending_of(shell=shell, code=program.code, since_input=since_input)
        # What a user left running with nohup is theirs to keep when their shell goes.
        if record.ending == "exited":
            record.survivors = await asyncio.to_thread(processes.survivors, program.pid)
        terminal.observe(exit_code=exit_code_of(program.code))
        await terminal.record_file.save()
        _mark_ended(host, terminal)
        terminal.raise_fact("exit", exit_code=terminal.observed.exit_code)


async def _end(host: Host, terminal: Terminal) -> None:
    record = terminal.record
    program = host.keeper.programs.get(terminal.id)
    terminal.detach()
    # The screen is frozen, but a program that cannot write its goodbye cannot end politely.
    sink = Pty(program.fd, _ignore, _ignore, host.turns, host.rounds) if program else None
    try:
        await terminal.model.settle()
        if program is not None or record.ending == "exited":
            for hook in host.before_end_hooks:
                try:
                    await hook(terminal)
                except Exception:
                    log.exception("a hook failed; the processes are ended all the same")
        record.ending = "suspended"
        await terminal.record_file.save()
        grace = host.settings.section(TerminalSettings).close_grace_seconds
        known = processes.recognize(record.survivors)
        session = program.pid if program else None
        await processes.end_family(session, known, grace, host.shared_processes)
    finally:
        if sink is not None:
            sink.close()
    record.survivors = []
    _mark_ended(host, terminal)


def _ignore(_output: bytes) -> None:
    pass


def _mark_ended(host: Host, terminal: Terminal) -> None:
    host.keeper.release(terminal.id)
    terminal.observe(**msgspec.structs.asdict(without_live_fields(terminal.observed)))
    host.ended.emit(terminal)


async def _erase(host: Host, terminal: Terminal) -> None:
    host.private_shelf(terminal).destroy()
    host.facts.forget(terminal.id)
    await terminal.destroy()
