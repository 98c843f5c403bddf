"""Finds the work that ending a terminal would cut short, and decides if Eco may put it to sleep."""

import asyncio
import re
from pathlib import Path

from moorage.agents import paths, status
from moorage.host.agents import processes
from moorage.host.agents.registry import AgentRegistry
from moorage.host.agents.waking import find_resumption
from moorage.host.terminal.lifecycle import Lifecycle
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.agents import LiveWork, SuspendIdle
from moorage.protocol.errors import MoorageError
from moorage.protocol.limits import LimitSettings
from moorage.protocol.profile_schema import Profile
from moorage.protocol.records import Observed
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.tasks import Tasks

_SHELL = re.compile(r"-?((a|ba|da|z|k|c|tc|fi|xon|elvi|pw)?sh|nu)")
_BUSY_PHRASES = {"working": "is working", "waiting": "is waiting for an answer"}


def register(
    router: Router,
    terminals: TerminalRegistry,
    agents: AgentRegistry,
    lifecycle: Lifecycle,
    tasks: Tasks,
) -> None:
    async def describe_work(call: LiveWork, _: Channel) -> str | None:
        return await live_work(agents, terminals.require(call.terminal))

    async def suspend_idle(call: SuspendIdle, _: Channel) -> Observed:
        async def check_and_suspend(terminal: Terminal) -> Observed:
            if why := await why_stays_awake(agents, terminal):
                raise MoorageError("conflict", why)
            return await lifecycle.suspend(terminal)

        return await tasks.finish(check_and_suspend(terminals.require(call.id)))

    router.add(LiveWork, describe_work)
    router.add(SuspendIdle, suspend_idle)


async def live_work(agents: AgentRegistry, terminal: Terminal) -> str | None:
    """Describe what is at work in the terminal, for the user. None if nothing is."""
    observed = terminal.observed
    if not terminal.running or observed.pid is None:
        return None
    if tracker := agents.trackers.get(terminal.id):
        machine, pid = tracker.machine, tracker.group or observed.pid
        jobs = await asyncio.to_thread(
            processes.agent_jobs, pid, observed.pid, machine.profile, machine.current.first_turn_at
        )
        scheduled = await asyncio.to_thread(_has_schedule, machine.profile, pid, agents)
        if (state := tracker.agent.state) != "idle":
            return f"{tracker.name} {_BUSY_PHRASES.get(state, 'may be working')}"
        if (limit := tracker.agent.limit) and limit.continues:
            return f"{tracker.name} will continue by itself"
        if scheduled:
            return f"{tracker.name} has a prompt scheduled"
        if observed.queue and not observed.queue.paused:
            return f"prompts are queued for {tracker.name}"
        if status.works_in_background(machine.current.reports):
            return f"{tracker.name} is working in the background"
        return f"{', '.join(jobs)} is running beside {tracker.name}" if jobs else None
    foreground = observed.foreground
    if foreground is None:
        return f"{observed.argv[0]} is running" if observed.argv else None
    # A shell with a script or a command in its arguments is work like any other program.
    only_flags = all(word.startswith("-") for word in foreground.argv[1:])
    own_shell = foreground.pid == observed.pid and not terminal.launch.argv
    if not (_SHELL.fullmatch(foreground.name) and (only_flags or own_shell)):
        return f"{foreground.name} is running"
    jobs = await asyncio.to_thread(processes.shell_jobs, foreground.pid)
    return f"{', '.join(jobs)} is running in the background" if jobs else None


def _has_schedule(profile: Profile, pid: int, agents: AgentRegistry) -> bool:
    """True if the agent will start a turn by itself. This reads the disk."""
    if not profile.schedule_file:
        return False
    path = paths.expand(profile.schedule_file, {paths.REPORTS_VARIABLE: str(agents.reports_folder)})
    pids = (str(chain[-1].pid) for chain in processes.group_tree(pid))
    return any(Path(path.replace("{pid}", each)).exists() for each in pids)


async def why_stays_awake(agents: AgentRegistry, terminal: Terminal) -> str | None:
    """The reason why Eco must leave the terminal alone, or None if it may sleep.

    The checks for new input come after the last await, so they still hold when this returns.
    """
    tracker = agents.trackers.get(terminal.id)
    if tracker is None:
        return "no agent runs in it"
    if tracker.session_watcher is not None:
        await tracker.session_watcher.check()
    resumption = await find_resumption(agents, terminal) if tracker.session_watcher else None
    before = (terminal.last_input_at, tracker.machine.current.since)
    work = await live_work(agents, terminal)
    await tracker.read_screen()
    if (prompting := agents.prompt_locks.get(terminal.id)) and prompting.locked():
        return "a prompt is on its way to it"
    if work:
        return work
    if terminal.observed.queue:
        return "prompts are queued for it"
    continues = agents.preferences.settings.section(LimitSettings).continue_at_reset
    if continues and (limit := tracker.agent.limit) and limit.until:
        return "it will be continued when its limit is reset"
    if resumption is None:
        return f"{tracker.name} cannot be resumed"
    if reason := resumption.reason_to_ask:
        return reason
    if tracker.machine.current.typed_since_submit:
        return "keys were typed since its last submit"
    unchanged = before == (terminal.last_input_at, tracker.machine.current.since)
    if unchanged and not tracker.ended and tracker.machine.deciding_finding().state == "idle":
        return None
    return "it has just stirred"
