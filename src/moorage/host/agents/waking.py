"""Works out how a terminal's agent would be brought back, and whether it would be the same one."""

import asyncio
import functools
import os
import shlex
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from moorage.agents import arguments, identity, paths, resume_record
from moorage.agents.masking import is_masked, masked
from moorage.agents.resume_record import AgentLaunch, ResumeRecord
from moorage.host.agents import resume_store
from moorage.host.agents.registry import AgentRegistry
from moorage.host.agents.versions import find_program
from moorage.host.terminal.terminal import Terminal
from moorage.host.user_environment import user_environment
from moorage.protocol.errors import WAKE_DIFFERS, MoorageError


class Resumption(NamedTuple):
    record: ResumeRecord
    command: arguments.AgentCommand
    launch: AgentLaunch  # What resumes the conversation.
    afresh: AgentLaunch  # What starts the same agent in a new one.
    # False if `launch.env` holds only what is to be added to the terminal's own variables.
    whole_env: bool
    why_not: str | None  # Why the conversation cannot be resumed. None if it can.
    differences: list[str]  # Why it might not be the same agent.

    @property
    def reason_to_ask(self) -> str | None:
        """Why a wake would ask first. None if it would not."""
        differs = f"{self.record.profile} would not be the same: {'; '.join(self.differences)}"
        reasons = (self.why_not, differs if self.differences else None)
        return "; ".join(filter(None, reasons)) or None

    @property
    def shown_argv(self) -> tuple[str, ...]:
        return masked((*self.launch.runner, *self.launch.argv), self.launch.env)

    def refusal(self) -> MoorageError:
        if self.why_not:
            choices = "--again for a new one, or with --shell for a shell"
            return MoorageError("confirm", f"{self.reason_to_ask}; wake it with {choices}")
        words = arguments.resume_words(self.command.profile, self.record.session)
        return MoorageError(
            "confirm",
            f"{self.reason_to_ask}; wake it with --anyway to resume it like that, or with --shell "
            f"to start it yourself with `{shlex.join(words)}`",
            cause=WAKE_DIFFERS,
        )


async def find_resumption(agents: AgentRegistry, terminal: Terminal) -> Resumption | None:
    """The agent that a wake of this terminal would bring back, if there is one."""
    record = resume_store.load(terminal)
    command = agents.recognize(record.argv) if record and record.resume_at_wake else None
    if record is None or command is None:
        return None
    remembered = resume_store.recall_launch(terminal, record)
    unmasked = (remembered and agents.recognize(remembered.argv)) or command
    new_env = {} if remembered else await user_environment.current() | terminal.launch.env
    first_cwd = terminal.launch.cwd or str(Path.home())
    return await asyncio.to_thread(
        _work_out, record, command, unmasked, remembered, new_env, first_cwd
    )


def _work_out(
    record: ResumeRecord,
    command: arguments.AgentCommand,
    unmasked: arguments.AgentCommand,
    remembered: AgentLaunch | None,
    new_env: dict[str, str],
    terminal_cwd: str,
) -> Resumption:
    """`new_env` stands in for the agent's own variables if they were lost, as in a reboot."""
    profile, fingerprint = command.profile, record.fingerprint
    started_in = record.start_cwd or terminal_cwd
    cwd = arguments.wake_folder(unmasked, started_in, record.cwd or started_in)
    differences = [f"a wake cannot start {name}, which ran with it" for name in record.companions]
    if record.flags_unknown:
        differences.append("any flags that its script gave it are not known")
    if record.session is None and profile.continue_args:
        differences.append("its latest conversation would be resumed, which may be another one")
    if remembered:
        env, runner = remembered.env, remembered.runner
    else:
        env, runner = _with_program(new_env | record.env, record, cwd), record.runner
        lost = arguments.lost_to_masking(command)
        if any(map(is_masked, runner)):
            lost, runner = [*lost, runner[0]], ()
        differences += [f"{name} is left out, since its secret was not stored" for name in lost]
        if fingerprint:
            differences += identity.changed_variables(fingerprint, profile, env)
    if fingerprint:
        differences += identity.changed_files(fingerprint, profile, env)

    file_gone = record.session_glob is not None and not paths.any_file_matches(record.session_glob)
    why_not = resume_record.why_not_resumable(record, profile, file_gone=file_gone)
    if not Path(cwd).is_dir():
        why_not, cwd = f"its folder {cwd} is gone", str(Path.home())
    elif record.program_path and "PATH" in env and not find_program(record.argv[0], env, cwd):
        why_not = f"{record.program_path} is no longer installed"

    def argv(*, afresh: bool) -> tuple[str, ...]:
        is_folder = functools.partial(_is_folder, started_in)
        return arguments.wake_argv(unmasked, record.session, is_folder, afresh=afresh)

    # A shell may add variables of its own, so an environment that is known to match is imposed.
    whole_env = remembered is not None or bool(fingerprint and not differences)
    launch = AgentLaunch(
        argv=argv(afresh=False), env=env if whole_env else record.env, cwd=cwd, runner=runner
    )
    afresh = replace(launch, argv=argv(afresh=True))
    return Resumption(record, command, launch, afresh, whole_env, why_not, differences)


def _with_program(env: dict[str, str], record: ResumeRecord, cwd: str) -> dict[str, str]:
    """`env` with a PATH that leads to the program that ran before, as after `nvm use`."""
    path = record.program_path
    if not path or not os.access(path, os.X_OK) or find_program(record.argv[0], env, cwd) == path:
        return env
    return env | {"PATH": f"{Path(path).parent}{os.pathsep}{env.get('PATH', os.defpath)}"}


def _is_folder(base: str, word: str) -> bool:
    return bool(word) and os.path.isdir(Path(base, word))  # noqa: PTH112 - It never raises.
