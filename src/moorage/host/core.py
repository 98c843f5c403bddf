"""The host as its features see it."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import Any

import psutil

from moorage.home import Home
from moorage.host.context import Context
from moorage.host.facts import FactLog
from moorage.host.keeper_link import KeeperLink
from moorage.host.plan import Plan
from moorage.host.preferences import Preferences
from moorage.host.storage.formats import Record
from moorage.host.storage.journal import Look
from moorage.host.storage.shelves import DiskShelf, MemoryShelf, Shelf
from moorage.host.terminal import Terminal
from moorage.protocol.calls import Call, method_of
from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Lifetime
from moorage.protocol.settings import Settings, TerminalSettings
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router
from moorage.rpc.signal import Signal

TERMINAL_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")
EPHEMERAL_FOLDER = "ephemeral"


class Host(Context):
    """A feature is a module in `features` whose `install` takes this."""

    def __init__(self, home: Home, keeper: KeeperLink) -> None:
        super().__init__(FactLog(MemoryShelf(keeper, "host")))
        self.home = home
        self.keeper = keeper
        self.router = Router()
        self.terminals: dict[str, Terminal] = {}
        self.terminals_folder = home.data / "terminals"
        self.terminals_folder.mkdir(mode=0o700, exist_ok=True)
        self.preferences = Preferences(home.data / "host.json")
        # Set once the terminals of earlier hosts have been taken on.
        self.recovered = asyncio.Event()
        self.configured: Signal[[]] = Signal()
        # A call is about to be answered. Its caller must first hear what the call changed.
        self.answering: Signal[[]] = Signal()
        # Before each start of a program. One that raises `MoorageError` stops the start.
        self.launch_hooks: list[Callable[[Terminal, Plan], Awaitable[None]]] = []
        # Before a sleep or a close ends the processes. The screen is frozen already.
        self.before_end_hooks: list[Callable[[Terminal], Awaitable[None]]] = []
        # True of a process that other terminals use too, and that a close must therefore spare.
        self.shared_processes: list[Callable[[psutil.Process], bool]] = []
        # How many views each watched terminal has, and the bytes sent to views so far.
        self.viewers: dict[str, int] = {}
        self.bytes_sent: dict[str, int] = {}

    @property
    def settings(self) -> Settings:
        return self.preferences.settings

    def terminal(self, terminal_id: str) -> Terminal:
        if terminal_id not in self.terminals:
            raise MoorageError("not_found", f"no terminal {terminal_id[:80]}; it may have closed")
        return self.terminals[terminal_id]

    def shelf(self, terminal_id: str, lifetime: Lifetime) -> Shelf:
        if not TERMINAL_ID.fullmatch(terminal_id):
            raise MoorageError("invalid", f"{terminal_id[:80]!r} cannot be a terminal's id")
        if lifetime == "durable":
            return DiskShelf(self.terminals_folder / terminal_id)
        return MemoryShelf(self.keeper, f"{EPHEMERAL_FOLDER}/{terminal_id}")

    def private_shelf(self, terminal: Terminal) -> Shelf:
        """For what must outlive a host but never reach the disk: environment and input."""
        return MemoryShelf(self.keeper, f"private/{terminal.id}")

    def look_for(self, record: Record) -> Look:
        history = self.settings.section(TerminalSettings).history_lines(
            shell=not record.launch.argv
        )
        return Look(history, self.preferences.theme(record.observed.id))

    async def serve(self, call: Call[Any], channel: Channel) -> object:
        handler = self.router.find(call)
        if handler is None:
            raise MoorageError("not_found", f"a host does not serve {method_of(type(call))}")
        result = await handler.serve(call, channel)
        self.answering.emit()
        return result
