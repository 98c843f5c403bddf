"""What ending a terminal would cut short, and so whether Eco may put it to sleep."""

import asyncio
import contextlib
import os
import re
from collections.abc import Awaitable, Callable

import psutil

from moorage.agents import status
from moorage.host.agents import probing
from moorage.host.agents.resuming import resumption
from moorage.host.agents.roster import Roster
from moorage.host.keeper_link import KeeperLink
from moorage.host.terminal.lifecycle import Lifecycle
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.agents import LiveWork, SuspendIdle
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Observed
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

# For an agent to pass an interrupt on to its server.
INTERRUPT_SECONDS = 0.5

_SHELL = re.compile(r"-?((a|ba|da|z|k|c|tc|fi|xon|elvi|pw)?sh|nu)")
_DOING = {"working": "is working", "waiting": "is waiting for an answer"}


def interrupt_step(roster: Roster, keeper: KeeperLink) -> Callable[[Terminal], Awaitable[None]]:
    async def before_end(terminal: Terminal) -> None:
        tracker, program = roster.trackers.get(terminal.id), keeper.programs.get(terminal.id)
        if tracker is None or program is None:
            return
        if tracker.session is not None:
            await tracker.session.check()
        # A turn that runs in a shared server would outlive the terminal's own processes.
        keys = tracker.machine.profile.interrupt_keys
        if keys and tracker.machine.memory.state in _DOING:
            with contextlib.suppress(OSError, ValueError):
                pressed = await terminal.read_screen(lambda s: b"".join(map(s.encode_key, keys)))
                os.write(program.fd, pressed)
                await asyncio.sleep(INTERRUPT_SECONDS)

    return before_end


def shared_server_test(roster: Roster) -> Callable[[psutil.Process], bool]:
    def is_shared(process: psutil.Process) -> bool:
        patterns = (profile.shared_server for profile in roster.profiles.values())
        return probing.command_matches(process, *patterns)

    return is_shared


def register(
    router: Router, terminals: TerminalRegistry, roster: Roster, lifecycle: Lifecycle, tasks: Tasks
) -> None:
    async def work_at_stake(call: LiveWork, _: Channel) -> str | None:
        return await live_work(roster, terminals.require(call.terminal))

    async def suspend_idle(call: SuspendIdle, _: Channel) -> Observed:
        async def check_and_suspend(terminal: Terminal) -> Observed:
            if why := await stays_awake(roster, terminal):
                raise MoorageError("conflict", why)
            return await lifecycle.suspend(terminal)

        return await tasks.finish(check_and_suspend(terminals.require(call.id)))

    router.add(LiveWork, work_at_stake)
    router.add(SuspendIdle, suspend_idle)


async def live_work(roster: Roster, terminal: Terminal) -> str | None:
    seen = terminal.observed
    if not terminal.running or seen.pid is None:
        return None
    if tracker := roster.trackers.get(terminal.id):
        machine, pid = tracker.machine, tracker.group or seen.pid
        jobs = await asyncio.to_thread(
            probing.jobs, pid, seen.pid, machine.profile, machine.memory.first_turn_at
        )
        if (state := tracker.agent.state) != "idle":
            return f"{tracker.name} {_DOING.get(state, 'may be working')}"
        if status.works_in_background(machine.memory.records):
            return f"{tracker.name} is working in the background"
        return f"{', '.join(jobs)} is running beside {tracker.name}" if jobs else None
    foreground = seen.foreground
    if foreground is None:
        return f"{seen.argv[0]} is running" if seen.argv else None
    bare = all(word.startswith("-") for word in foreground.argv[1:])
    own_shell = foreground.pid == seen.pid and not terminal.launch.argv
    if not (_SHELL.fullmatch(foreground.name) and (bare or own_shell)):
        return f"{foreground.name} is running"
    jobs = await asyncio.to_thread(probing.shell_jobs, foreground.pid)
    return f"{', '.join(jobs)} is running in the background" if jobs else None


async def stays_awake(roster: Roster, terminal: Terminal) -> str | None:
    """Its last checks come after its last wait, so they still hold when it returns."""
    tracker = roster.trackers.get(terminal.id)
    if tracker is None:
        return "no agent runs in it"
    if tracker.session is not None:
        await tracker.session.check()
    found = await resumption(roster, terminal) if tracker.session else None
    before = (terminal.last_input_at, tracker.machine.memory.since)
    work = await live_work(roster, terminal)
    await tracker.look()
    if (prompting := roster.prompting.get(terminal.id)) and prompting.locked():
        return "a prompt is on its way to it"
    if work or found is None or found[2]:
        return work or (found[2] if found else f"{tracker.name} cannot be resumed")
    if tracker.machine.memory.touched:
        return "keys were typed since its last submit"
    still = before == (terminal.last_input_at, tracker.machine.memory.since) and not tracker.ended
    return None if still and tracker.machine.finding().state == "idle" else "it has just stirred"
