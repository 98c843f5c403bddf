"""Loads and saves a terminal's `ResumeRecord`, which is one of the terminal's stored notes."""

from msgspec.structs import replace

from moorage.agents.resume_record import ResumeRecord
from moorage.host.terminal.launch_plan import shown_argv
from moorage.host.terminal.terminal import Terminal

_NOTE = "conversation.1"


def load(terminal: Terminal) -> ResumeRecord | None:
    return terminal.note(_NOTE, ResumeRecord)


def save(terminal: Terminal, record: ResumeRecord) -> None:
    terminal.set_note(_NOTE, record)
    terminal.observe(last_agent_command=shown_argv(record.argv), agent_session=record.session)


def stop_resuming(terminal: Terminal) -> None:
    """Make later wakes bring back only the shell, because the user has left the agent."""
    if (record := load(terminal)) and record.resume_at_wake:
        save(terminal, replace(record, resume_at_wake=False))
