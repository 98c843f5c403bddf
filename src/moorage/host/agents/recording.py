"""Identifies the agent in a terminal's foreground, and stores how to resume it."""

import asyncio
import contextlib
from typing import NamedTuple

import psutil
from msgspec.structs import replace

from moorage.agents import arguments, identity, launcher
from moorage.agents.masking import masked
from moorage.agents.resume_record import AgentLaunch, ResumeRecord
from moorage.host.agents import discovery, processes, resume_store
from moorage.host.agents.discovery import FoundAgent, Recognize
from moorage.host.agents.versions import find_program
from moorage.host.terminal.terminal import Terminal


class StartingAgent(NamedTuple):
    """An agent that we have prepared, whose process has not been seen yet."""

    launch: AgentLaunch
    session: str | None  # The session id in the arguments, after the additions.
    pid: int | None  # None if it is the terminal's own program.


class IdentifiedAgent(NamedTuple):
    pid: int
    command: arguments.AgentCommand
    launch: AgentLaunch
    record: ResumeRecord


async def identify(
    terminal: Terminal, group: int, starting: StartingAgent | None, recognize: Recognize
) -> IdentifiedAgent | None:
    """The agent in a process group: one that we started, that is on record, or that we can find."""
    previous, own_pid = resume_store.load(terminal), terminal.observed.pid
    run, _, recorded_pid = previous.process.partition("/") if previous else ("", "", "")
    session = None
    if starting and (pid := starting.pid or own_pid) and processes.group_of(pid) == group:
        if await asyncio.to_thread(_is_launcher, pid):
            return None
        found, session = FoundAgent(pid, starting.launch), starting.session
    elif previous and run == terminal.record.run and processes.group_of(int(recorded_pid)) == group:
        pid = int(recorded_pid)
        # An earlier host followed it. One of an earlier release did not keep its environment.
        launch = resume_store.recall_launch(terminal, previous)
        if launch is None and (
            seen := await asyncio.to_thread(discovery.find_agent, pid, recognize)
        ):
            launch = replace(seen.launch, argv=previous.argv, cwd=previous.cwd or seen.launch.cwd)
        if launch is None:
            return None
        found = FoundAgent(pid, launch)
    elif seen := await asyncio.to_thread(discovery.find_agent, group, recognize):
        found = seen
    else:
        return None
    if (command := recognize(found.launch.argv)) is None:
        return None
    process = f"{terminal.record.run}/{found.pid}"
    record = await asyncio.to_thread(_new_record, found, command, process, own_pid)
    record = replace(record, session=session or record.session)
    return IdentifiedAgent(found.pid, command, found.launch, record)


def store(terminal: Terminal, agent: IdentifiedAgent) -> None:
    """Make the agent the one that a wake brings back. What is already known of it is kept."""
    previous, record = resume_store.load(terminal), agent.record
    if previous and previous.process == record.process:
        record = replace(previous, fingerprint=previous.fingerprint or record.fingerprint)
    elif previous and previous.session == record.session:
        record = replace(record, session_glob=previous.session_glob)
    resume_store.remember_launch(terminal, record, agent.launch)
    resume_store.save(terminal, record)


def _is_launcher(pid: int) -> bool:
    with contextlib.suppress(*processes.GONE):
        return launcher.__file__ in psutil.Process(pid).cmdline()
    return False


def _new_record(
    found: FoundAgent, command: arguments.AgentCommand, process: str, terminal_pid: int | None
) -> ResumeRecord:
    launch, profile = found.launch, command.profile
    kept = {name: launch.env[name] for name in profile.keep_env if name in launch.env}
    terminal_names = processes.variable_names(terminal_pid) or launch.env.keys()
    return ResumeRecord(
        profile=profile.name,
        process=process,
        argv=masked(launch.argv, launch.env),
        runner=masked(launch.runner, launch.env),
        cwd=launch.cwd,
        start_cwd=launch.cwd,
        program_path=find_program(launch.argv[0], launch.env, launch.cwd),
        env={name: value for name, value in kept.items() if masked([value], {}) == (value,)},
        session=arguments.named_session(command),
        began=arguments.resumes_session(command),
        companions=found.companions,
        flags_unknown=found.flags_unknown,
        fingerprint=identity.take_fingerprint(profile, launch.env, terminal_names),
    )
