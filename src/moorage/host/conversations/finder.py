"""Knows where each terminal's conversations are stored, and opens them on a worker thread."""

import asyncio
import glob
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from moorage.agents import paths
from moorage.agents.conversations.conversation import Address, Conversation
from moorage.agents.resume_record import ResumeRecord
from moorage.host.agents import resume_store
from moorage.host.agents.registry import AgentRegistry
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.profile_schema import Profile

T = TypeVar("T")

MAX_SESSIONS = 50  # For one terminal.

# The addresses are stored, because they come from the agent's environment, which a reboot loses.
_NOTE = "conversation-addresses.1"


class ConversationFinder:
    def __init__(self, agents: AgentRegistry, events: TerminalEvents) -> None:
        self._agents = agents
        # By terminal id, the present address and what it was worked out from.
        self._present: dict[str, tuple[object, Address]] = {}
        # The file that last matched each present address. A search may pass thousands of files.
        self._files: dict[Address, Path] = {}
        events.removed.connect(self._forget)

    def profile_of(self, terminal: Terminal) -> Profile | None:
        """The profile of the terminal's agent, or else of its last one."""
        if tracker := self._agents.trackers.get(terminal.id):
            return tracker.machine.profile
        record = resume_store.load(terminal)
        return self._agents.profiles.get(record.profile) if record else None

    def present(self, terminal: Terminal) -> Address | None:
        """None if the agent has no reader, or has not told which conversation it is in."""
        record, profile = resume_store.load(terminal), self.profile_of(terminal)
        if not (record and profile and profile.reader and profile.name == record.profile):
            return None
        if record.session is None and _tells_session(profile):
            return None
        template = profile.conversation_file or profile.session_file
        basis = (record.process, record.session, profile.reader, template)
        known = self._present.get(terminal.id)
        if known is None or known[0] != basis:
            self._forget(terminal)
            known = self._present[terminal.id] = basis, self._address(terminal, record, profile)
        return known[1]

    def all_of(self, terminal: Terminal) -> list[Address]:
        """The terminal's conversations, oldest first."""
        self.present(terminal)
        return _stored(terminal)

    def is_unwritten(self, terminal: Terminal) -> bool:
        """True if the present conversation is so new that it may have no file yet."""
        record, tracker = resume_store.load(terminal), self._agents.trackers.get(terminal.id)
        in_turn = tracker is not None and tracker.machine.current.in_turn
        return not (record and record.began) or (in_turn and not record.session_glob)

    async def read(
        self, address: Address, job: Callable[[Conversation], T], *, search_again: bool = False
    ) -> T:
        """Raises `OSError` or `SourceError`. An agent may move on to a second file of one session,
        which is noticed only with `search_again`."""
        return await asyncio.to_thread(lambda: job(self.open(address, search_again=search_again)))

    def open(self, address: Address, *, search_again: bool = False) -> Conversation:
        """As `read`, for a caller that is on a worker thread already."""
        conversation = Conversation.at(address, None if search_again else self._files.get(address))
        if address in self._files:
            self._files[address] = conversation.source.path
        return conversation

    def _address(self, terminal: Terminal, record: ResumeRecord, profile: Profile) -> Address:
        session, stored = record.session or "", _stored(terminal)
        same = [old for old in stored if (old.agent, old.session) == (profile.name, session)]
        if (launch := resume_store.recall_launch(terminal, record)) is None and same:
            address = same[0]
        else:
            template = profile.conversation_file or profile.session_file
            pattern = paths.expand(template, launch.env if launch else record.env, for_glob=True)
            folder = glob.escape(record.start_cwd or record.cwd or "")
            for name, value in (("session", session), ("session8", session[:8]), ("cwd", folder)):
                pattern = pattern.replace(f"{{{name}}}", value)
            address = Address(
                agent=profile.name, reader=profile.reader, session=session, pattern=pattern
            )
        others = [old for old in stored if old not in same]
        terminal.set_note(_NOTE, [*others, address][-MAX_SESSIONS:])
        self._files.setdefault(address, Path())  # No file, so the first read searches.
        return address

    def _forget(self, terminal: Terminal) -> None:
        if known := self._present.pop(terminal.id, None):
            self._files.pop(known[1], None)


def _stored(terminal: Terminal) -> list[Address]:
    return terminal.note(_NOTE, list[Address]) or []


def _tells_session(profile: Profile) -> bool:
    return any("{session}" in word for word in profile.resume_args)
