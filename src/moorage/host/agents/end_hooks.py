"""What the lifecycle must do for agents when it closes a terminal or puts it to sleep."""

import asyncio
import contextlib
import os
from collections.abc import Awaitable, Callable

import psutil

from moorage.host.agents import processes
from moorage.host.agents.registry import AgentRegistry
from moorage.host.keeper_link import KeeperLink
from moorage.host.terminal.terminal import Terminal

# Time for an agent to pass an interrupt on to its server.
INTERRUPT_SECONDS = 0.5


def interrupt_step(
    agents: AgentRegistry, keeper: KeeperLink
) -> Callable[[Terminal], Awaitable[None]]:
    """A step that saves the agent's latest session id, and interrupts its turn."""

    async def before_end(terminal: Terminal) -> None:
        tracker, program = agents.trackers.get(terminal.id), keeper.programs.get(terminal.id)
        if tracker is None or program is None:
            return
        if tracker.session_watcher is not None:
            await tracker.session_watcher.check()
        # A turn that runs in a shared server would outlive the terminal's own processes.
        keys = tracker.machine.profile.interrupt_keys
        if keys and tracker.machine.current.state in ("working", "waiting"):
            with contextlib.suppress(OSError, ValueError):
                pressed = await terminal.read_screen(lambda s: b"".join(map(s.encode_key, keys)))
                os.write(program.fd, pressed)
                await asyncio.sleep(INTERRUPT_SECONDS)

    return before_end


def shared_server_test(agents: AgentRegistry) -> Callable[[psutil.Process], bool]:
    """A test for servers that other terminals use too, and that must therefore keep running."""

    def is_shared(process: psutil.Process) -> bool:
        patterns = (profile.shared_server for profile in agents.profiles.values())
        return processes.command_matches(process, *patterns)

    return is_shared
