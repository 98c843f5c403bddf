"""Plans a wake that brings a terminal's agent back into its conversation."""

import asyncio
import shlex
from pathlib import Path
from typing import NamedTuple

from moorage.agents import arguments, paths, resume_record
from moorage.agents.resume_record import ResumeRecord
from moorage.home.files import write_atomically
from moorage.host.agents import resume_store
from moorage.host.agents.registry import AgentRegistry
from moorage.host.terminal.launch_plan import LaunchPlan
from moorage.host.terminal.terminal import Terminal
from moorage.host.threads import is_folder
from moorage.protocol.errors import MoorageError
from moorage.protocol.profile_schema import Strings

# A tty limits the line that can be typed before the shell reads it, to 1,024 bytes on macOS.
MAX_TYPED_BYTES = 900


class Resumption(NamedTuple):
    record: ResumeRecord
    command: arguments.AgentCommand
    why_not: str | None  # Why the conversation cannot be resumed. None if it can.


async def find_resumption(agents: AgentRegistry, terminal: Terminal) -> Resumption | None:
    """The agent that a wake of this terminal would bring back, if there is one."""
    record = resume_store.load(terminal)
    command = agents.recognize(record.argv) if record and record.resume_at_wake else None
    if record is None or command is None:
        return None
    glob = record.session_glob
    file_gone = glob is not None and not await asyncio.to_thread(paths.any_file_matches, glob)
    why_not = resume_record.why_not_resumable(record, command.profile, file_gone=file_gone)
    return Resumption(record, command, why_not)


async def plan_wake(agents: AgentRegistry, terminal: Terminal, plan: LaunchPlan) -> None:
    """Change `plan` to restart the agent. Raises `confirm` if it should resume but cannot."""
    if plan.start == "anyway":
        plan.start, plan.approved = "auto", plan.shell
    if (resumption := await find_resumption(agents, terminal)) is None:
        return
    record, command = resumption.record, resumption.command
    if plan.start == "auto" and resumption.why_not:
        if plan.shell and not command.profile.resume_args:
            return
        raise MoorageError(
            "confirm",
            f"{resumption.why_not}; "
            "wake it with --again for a new one, or with --shell for a shell",
        )
    argv = arguments.wake_argv(command, record.session if plan.start == "auto" else None)
    if plan.shell or (record.cwd and await is_folder(record.cwd)):
        # An operand may be a relative folder that the agent has since moved into. Such a command
        # must start where it first did.
        may_name_folder = command.profile.keep_operands and not plan.shell
        plan.cwd = (None if may_name_folder else record.cwd) or plan.cwd
    plan.approved = True
    if plan.shell:
        line = await _shell_line(agents, terminal, argv, record.env)
        # The leading space keeps the line out of the history, in shells that are set up for that.
        plan.typed = f" {line}\r".encode()
    else:
        plan.argv, plan.env = list(argv), plan.env | record.env


def wake_script(agents: AgentRegistry, terminal: Terminal) -> Path:
    return agents.reports_folder / f"wake-{terminal.id}.sh"


async def _shell_line(
    agents: AgentRegistry, terminal: Terminal, argv: Strings, env: dict[str, str]
) -> str:
    """The line to type at a shell. A command that is unsafe to type goes into a script."""
    assignments = [f"{name}={shlex.quote(value)}" for name, value in env.items()]
    # Quote the program so that no alias expands. An alias's flags are already in `argv`.
    program = shlex.quote(argv[0])
    program = program if "'" in program else f"'{program}'"
    line = " ".join([*assignments, program, *map(shlex.quote, argv[1:])])
    if len(line.encode()) <= MAX_TYPED_BYTES and line.isprintable() and "\\" not in line:
        return line
    script = wake_script(agents, terminal)
    content = " ".join([*assignments, "exec", shlex.join([*agents.launcher_argv, *argv])])
    await asyncio.to_thread(write_atomically, script, f'rm -f "$0"\n{content}\n'.encode())
    return shlex.join(["sh", str(script)])
