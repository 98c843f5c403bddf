"""Observes `ports`: those on which a terminal's programs listen.

No event says that a program has begun to listen. So one check for all terminals follows soon after
any input or output, and another once they are quiet. It repeats only while some port is known.
"""

import asyncio
import math
import time
from collections import defaultdict

from moorage.host.debouncer import Debouncer
from moorage.host.ports import sockets
from moorage.host.preferences import Preferences
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.registry import TerminalRegistry
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.sensors import SensorSettings
from moorage.rpc.tasks import Tasks

MAX_PORTS = 12
# The checks that follow no activity are this many times further apart.
QUIET_FACTOR = 5
# Checks take at most this share of the time. They are slow on macOS, and with very many sockets.
MAX_SHARE = 0.02
# The system picks ports from here up. Agents and their helpers listen there for their own use.
FIRST_DYNAMIC_PORT = 32768


class ListeningPorts:
    def __init__(
        self,
        terminals: TerminalRegistry,
        events: TerminalEvents,
        preferences: Preferences,
        tasks: Tasks,
    ) -> None:
        self._terminals = terminals
        self._preferences = preferences
        self._checker = Debouncer(self._check, tasks)
        self._active = False  # There was activity since the last check.
        self._not_before = -math.inf
        self._inodes: frozenset[str] | None = None
        self._by_session: dict[int, set[int]] = {}
        events.started.connect(self._on_started)
        events.output.connect(self._on_activity)
        events.typed.connect(self._on_activity)

    def _on_started(self, terminal: Terminal) -> None:
        self._inodes = None  # A terminal that a new host has just found may be listening already.
        self._on_activity(terminal, b"")

    def _on_activity(self, _: Terminal, _data: bytes) -> None:
        if not self._active:
            self._active = True
            self._check_within(1)

    def _check_within(self, periods: int) -> None:
        if seconds := self._preferences.settings.section(SensorSettings).ports_seconds:
            self._checker.run_within(max(periods * seconds, self._not_before - time.monotonic()))
        else:
            self._active = False

    async def _check(self) -> None:
        was_active, self._active = self._active, False
        sessions = {pid for each in self._terminals.values() if (pid := each.observed.pid)}
        seconds = await asyncio.to_thread(self._scan, sessions)
        self._not_before = time.monotonic() + seconds / MAX_SHARE
        for terminal in self._terminals.values():
            observed = terminal.observed
            ports = sorted(self._by_session.get(observed.pid or 0, ()))
            shown = [port for port in ports if port < FIRST_DYNAMIC_PORT or not observed.agent]
            terminal.observe(ports=tuple(shown[:MAX_PORTS]))
        if was_active or self._by_session:
            self._check_within(QUIET_FACTOR)

    def _scan(self, sessions: set[int]) -> float:
        """Returns the CPU time that it took."""
        began, inodes = time.thread_time(), sockets.listening_inodes()
        if inodes is None or inodes != self._inodes:
            found = defaultdict(set)
            for listener in sockets.listening_sockets():
                if session := sockets.session_of(listener.pid, sessions):
                    found[session].add(listener.port)
            self._inodes, self._by_session = inodes, dict(found)
        return time.thread_time() - began
