"""One running agent: its machine, driven by the terminal's events, and what comes of that."""

import asyncio
import contextlib
import math
import time

import msgspec
from msgspec import Struct

from moorage.agents.machine import Alert, Change, Machine, Memory
from moorage.host.agents.session import SessionKeeper
from moorage.host.debouncer import Debouncer
from moorage.host.preferences import Preferences
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.agents import AgentSettings, Question
from moorage.protocol.profile_schema import Profile
from moorage.protocol.sensed import Agent
from moorage.rpc.clock import booted_at, uptime
from moorage.rpc.tasks import Tasks
from moorage.screen import Screen

_SAVED = "agent.1"


class Saved(Struct):
    """It quotes the screen, so it is kept in memory that the keeper holds, and never on disk."""

    run: str
    name: str
    group: int | None
    memory: Memory
    since: float | None = None  # As in `Tracker`.

    def __post_init__(self) -> None:
        if self.since is None:  # An older host wrote it, with times of day in its memory.
            memory, booted = self.memory, booted_at()
            self.since, memory.since = memory.since, memory.since - booted
            memory.first_turn_at = memory.first_turn_at and memory.first_turn_at - booted


def saved_for(terminal: Terminal) -> Saved | None:
    with contextlib.suppress(OSError, msgspec.MsgspecError):
        saved = msgspec.json.decode(terminal.private_blobs.read(_SAVED), type=Saved)
        return saved if saved.run == terminal.record.run else None
    return None


class Tracker:
    """Its machine runs on `uptime`, or setting the clock back would stop it for as long."""

    def __init__(
        self,
        terminal: Terminal,
        profile: Profile,
        group: int | None,
        memory: Memory,
        since: float | None,
        preferences: Preferences,
        tasks: Tasks,
    ) -> None:
        self.terminal = terminal
        self.group = group
        self.machine = Machine(
            profile, preferences.settings.section(AgentSettings), memory, uptime()
        )
        # The time of day at which its state began.
        self.since = since or time.time()
        # Set once its process is known by its command, and not only by its reports.
        self.session: SessionKeeper | None = None
        self.ended = False
        self._blobs = terminal.private_blobs
        self._saved: object = None
        self._changed = asyncio.Event()
        self._debouncer = Debouncer(self._advance, tasks)

    @property
    def name(self) -> str:
        return self.machine.profile.name

    @property
    def agent(self) -> Agent:
        memory = self.machine.memory
        if not self.ended and not self.has_tty:
            return Agent(name=self.name, state="unknown", reason="suspended", since=self.since)
        return Agent(name=self.name, state=memory.state, reason=memory.reason, since=self.since)

    @property
    def question(self) -> Question | None:
        machine = self.machine
        if machine.memory.state != "waiting":
            return None
        return Question(since=self.since, text=machine.memory.text, choices=machine.choices)

    @property
    def has_tty(self) -> bool:
        return self.session is None or self.terminal.foreground_group() in (self.group, None)

    def printed(self) -> None:
        if self.machine.printed(uptime()):
            self._schedule()

    def flush(self) -> None:
        """Pass on whatever the machine has to tell."""
        terminal = self.terminal
        told = self.machine.take()
        if any(isinstance(each, Change) for each in told):
            self.since = time.time()
        self._save()
        for each in told:
            if isinstance(each, Alert):
                terminal.raise_fact(
                    "attention",
                    agent=self.name,
                    reason=each.kind,
                    title=each.title or None,
                    text=each.text or None,
                )
            else:
                terminal.raise_fact(
                    "agent",
                    agent=self.name,
                    state=each.state,
                    reason=each.reason,
                    text=each.text or None,
                )
        if told:
            self.show()
            if self.session is not None:
                self.session.state_changed()
        self._schedule()

    def show(self) -> None:
        if self.terminal.running:
            self.terminal.observe(agent=self.agent)
        self._changed.set()
        self._changed = asyncio.Event()

    async def changed(self, within: float | None = None) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(within):
                await self._changed.wait()

    async def look(self) -> str:
        """Bring the state up to date with the screen as it is now, and return its text."""

        def judge(text: str) -> None:
            if not self.ended and self.has_tty:
                self.machine.advance(uptime(), text)
                self.flush()

        # A quick look on the loop costs less than handing it to a worker.
        if (screen := self.terminal.model.peek()) is not None:
            judge(text := screen.text())
            return text
        return await self.terminal.model.run(Screen.text, judge, needs="screen")

    def end(self, *, quietly: bool = False) -> None:
        self.ended = True
        self._debouncer.stop()
        if self.session is not None:
            self.session.stop()
        if not quietly:
            self.machine.end(uptime())
            self.flush()
        self._changed.set()
        self._blobs.delete(_SAVED)

    async def _advance(self) -> None:
        now = uptime()
        if not self.has_tty:
            return
        if self.machine.wants_screen(now):
            await self.look()
        else:
            self.machine.advance(now)
            self.flush()

    def _schedule(self) -> None:
        if (due := self.machine.due()) < math.inf:
            # Timers fire up to a millisecond early.
            self._debouncer.run_within(max(0.0, due - uptime()) + 0.002)

    def _save(self) -> None:
        memory = self.machine.memory
        states = [(key, report.state) for key, report in memory.records.items()]
        gist = (self.name, memory.since, memory.touched, states)
        if gist != self._saved and not self.ended:
            self._saved = gist
            saved = Saved(self.terminal.record.run, self.name, self.group, memory, self.since)
            with contextlib.suppress(OSError):  # Then the next host starts from the screen.
                self._blobs.put(_SAVED, msgspec.json.encode(saved))
