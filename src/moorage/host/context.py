"""What all of a host's terminals share."""

import os
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from moorage.host.facts import FactLog
from moorage.host.rounds import Rounds
from moorage.host.turns import Turns
from moorage.protocol.records import Observed, Size
from moorage.protocol.settings import TerminalSettings
from moorage.rpc.daemon import Warnings
from moorage.rpc.signal import Signal
from moorage.rpc.tasks import Tasks
from moorage.screen import Effect

if TYPE_CHECKING:
    from moorage.host.terminal import Terminal


class Context:
    """The signals are emitted on the loop. `output` and `effect` are hot paths."""

    def __init__(self, facts: FactLog) -> None:
        self.facts = facts
        self.tasks = Tasks()
        self.warnings = Warnings()
        self.turns = Turns(TerminalSettings().flood_share)
        self.rounds = Rounds(TerminalSettings().unwatched_batch_seconds)
        # More than the cores, so that one long snapshot leaves room for parsing.
        self.parsers = ThreadPoolExecutor(min(8, 2 + (os.cpu_count() or 2)), "parse")
        # Apart, so that a slow checkpoint delays no sync, and neither delays parsing.
        self.checkpointer = ThreadPoolExecutor(1, "checkpoint")
        self.syncer = ThreadPoolExecutor(4, "sync")

        # A program runs: it was spawned, woken, or found again by a new host.
        self.started: Signal[[Terminal]] = Signal()
        # The screen has taken in these bytes.
        self.output: Signal[[Terminal, bytes]] = Signal()
        self.resized: Signal[[Terminal, Size]] = Signal()
        # The screen no longer follows from the stream alone, as when it is made ready for a new
        # program. Its views need a new snapshot.
        self.redrawn: Signal[[Terminal]] = Signal()
        # Each comes once, across restarts too. Replies are left out.
        self.effect: Signal[[Terminal, Effect]] = Signal()
        # Input, as `plain_keys` spells it. It is empty for a move of the mouse.
        self.typed: Signal[[Terminal, bytes]] = Signal()
        # The observed half changed; the second argument is what it was.
        self.changed: Signal[[Terminal, Observed]] = Signal()
        # Its screen came into memory.
        self.loaded: Signal[[Terminal]] = Signal()
        # Its program has exited or was put to sleep.
        self.ended: Signal[[Terminal]] = Signal()
        self.removed: Signal[[Terminal]] = Signal()
