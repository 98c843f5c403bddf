"""Starting agents: each launch's additions, and the way back into a conversation at a wake."""

import asyncio
import logging
import shlex
import sys
from pathlib import Path

import msgspec

from moorage.agents import arguments, conversation, launcher
from moorage.agents.conversation import Conversation
from moorage.home import Home
from moorage.home.files import write_atomically
from moorage.host.agents import probing, session
from moorage.host.agents.roster import Roster
from moorage.host.shell import set_wrappers
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.launch_plan import LaunchPlan
from moorage.host.terminal.terminal import Terminal
from moorage.host.threads import is_folder
from moorage.protocol.errors import MoorageError

# A tty takes no longer line before the shell reads it: 1,024 bytes on macOS.
MAX_TYPED_BYTES = 900

log = logging.getLogger(__name__)


class AgentLauncher:
    def __init__(self, home: Home, roster: Roster, events: TerminalEvents) -> None:
        self._home = home
        self._roster = roster
        self._publish()
        probing.sweep(roster.folder)
        roster.profiles_changed.connect(self._publish)
        events.removed.connect(lambda terminal: _script(roster, terminal).unlink(missing_ok=True))

    def _publish(self) -> None:
        """Give the shells what they need to start a typed agent as we would."""
        roster = self._roster
        profiles = list(roster.profiles.values())
        wrappers = {
            name: [*_launcher(roster), name]
            for profile in profiles
            for name in profile.commands
            if "/" not in name and (profile.launch_args or profile.launch_env or profile.new_args)
        }
        try:
            write_atomically(roster.folder / launcher.PROFILES_FILE, msgspec.json.encode(profiles))
            set_wrappers(self._home, wrappers)
        except OSError as error:
            log.warning("typed agents start without their hooks: %s", error)

    async def prepare(self, terminal: Terminal, plan: LaunchPlan) -> None:
        roster = self._roster
        for profile in roster.profiles.values():
            for name in set(profile.unset_env) - terminal.launch.env.keys():
                plan.env.pop(name, None)
        if plan.start == "shell":
            session.leave(terminal)
        elif plan.start != "new":
            await _plan_wake(roster, terminal, plan)
        roster.launched.pop(terminal.id, None)
        if not plan.shell and (command := roster.recognize(tuple(plan.argv))):
            argv, plan.env, typed = launcher.prepare(command, plan.env, roster.folder)
            plan.argv, roster.launched[terminal.id] = list(argv), typed


async def resumption(
    roster: Roster, terminal: Terminal
) -> tuple[Conversation, arguments.Command, str | None] | None:
    """The agent that a wake brings back, and what keeps it from its conversation."""
    kept = session.stored(terminal)
    command = roster.recognize(kept.argv) if kept and kept.current else None
    if kept is None or command is None:
        return None
    gone = await asyncio.to_thread(conversation.is_gone, kept)
    return kept, command, conversation.obstacle(kept, command.profile, gone=gone)


async def _plan_wake(roster: Roster, terminal: Terminal, plan: LaunchPlan) -> None:
    if (found := await resumption(roster, terminal)) is None:
        return
    kept, command, obstacle = found
    if plan.start == "auto" and obstacle:
        if plan.shell and not command.profile.resume_args:
            return
        raise MoorageError(
            "confirm",
            f"{obstacle}; wake it with --again for a new one, or with --shell for a shell",
        )
    argv = arguments.repeated(command, kept.session if plan.start == "auto" else None)
    if plan.shell or (kept.cwd and await is_folder(kept.cwd)):
        plan.cwd = (None if _names_a_folder(command, plan) else kept.cwd) or plan.cwd
    plan.approved = True
    if not plan.shell:
        plan.argv, plan.env = list(argv), plan.env | kept.env
        return
    assignments = [f"{name}={shlex.quote(value)}" for name, value in kept.env.items()]
    # In quotes, the name is no alias: the flags of one are among the stored ones already.
    name = shlex.quote(argv[0])
    line = " ".join(
        [*assignments, name if "'" in name else f"'{name}'", *map(shlex.quote, argv[1:])]
    )
    if len(line.encode()) > MAX_TYPED_BYTES or not line.isprintable() or "\\" in line:
        script = _script(roster, terminal)
        content = " ".join([*assignments, "exec", shlex.join([*_launcher(roster), *argv])])
        await asyncio.to_thread(write_atomically, script, f'rm -f "$0"\n{content}\n'.encode())
        line = shlex.join(["sh", str(script)])
    # The space keeps it out of the shell's history, where that is set up.
    plan.typed = f" {line}\r".encode()


def _names_a_folder(command: arguments.Command, plan: LaunchPlan) -> bool:
    """Then the agent may have moved there, and the name only makes sense where it began."""
    return command.profile.keep_operands and not plan.shell


def _launcher(roster: Roster) -> list[str]:
    return [sys.executable, "-P", "-m", launcher.__name__, str(roster.folder)]


def _script(roster: Roster, terminal: Terminal) -> Path:
    return roster.folder / f"wake-{terminal.id}.sh"
