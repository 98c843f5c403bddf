"""Stores how to resume a terminal's agent.

The `ResumeRecord` is one of the terminal's stored notes. The `AgentLaunch` may hold secrets, so it
goes in memory that the keeper holds, and a reboot loses it.
"""

import contextlib
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from moorage.agents.resume_record import AgentLaunch, ResumeRecord
from moorage.host.terminal.launch_plan import shown_argv
from moorage.host.terminal.terminal import Terminal

T = TypeVar("T")

_NOTE = "conversation.1"
_LAUNCH = "agent-launch.1"


def load(terminal: Terminal) -> ResumeRecord | None:
    return terminal.note(_NOTE, ResumeRecord)


def save(terminal: Terminal, record: ResumeRecord) -> None:
    terminal.set_note(_NOTE, record)
    terminal.observe(last_agent_command=shown_argv(record.argv), agent_session=record.session)


def stop_resuming(terminal: Terminal) -> None:
    """Make later wakes bring back only the shell, because the user has left the agent."""
    if (record := load(terminal)) and record.resume_at_wake:
        save(terminal, replace(record, resume_at_wake=False))


def remember_launch(terminal: Terminal, record: ResumeRecord, launch: AgentLaunch) -> None:
    remember(terminal, _LAUNCH, (record.process, launch))


def recall_launch(terminal: Terminal, record: ResumeRecord) -> AgentLaunch | None:
    """How the record's agent was started, unless that has been lost."""
    found = recall(terminal, _LAUNCH, tuple[str, AgentLaunch])
    return found[1] if found and found[0] == record.process else None


def remember(terminal: Terminal, name: str, value: object) -> None:
    """Keep a value off the disk. If that fails, a wake goes on as it does after a reboot."""
    terminal.private_blobs.delete(name)
    with contextlib.suppress(OSError, UnicodeError):
        terminal.private_blobs.put(name, msgspec.json.encode(value))


def recall(terminal: Terminal, name: str, expected: type[T]) -> T | None:
    with contextlib.suppress(OSError, msgspec.MsgspecError):
        return msgspec.json.decode(terminal.private_blobs.read(name), type=expected)
    return None
