"""One terminal's turns, stored among its blobs. An ephemeral terminal's are therefore in memory."""

import asyncio
import logging
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from moorage.host.terminal.terminal import Terminal
from moorage.protocol.errors import MoorageError
from moorage.protocol.turns import Turn
from moorage.rpc.signal import Signal

_BLOB_NAME = "turns.1"

log = logging.getLogger(__name__)


class _StoredTurns(Struct):
    turns: list[Turn] = []
    # The tree before each turn that has not ended, by number.
    starts: dict[int, str] = {}
    start_heads: dict[int, str] = {}  # Likewise, the worktree's commit.


class TurnLog:
    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self.changed: Signal[[]] = Signal()
        self.removed = False
        stored = _StoredTurns()
        try:
            stored = msgspec.json.decode(terminal.blobs.read(_BLOB_NAME), type=_StoredTurns)
        except FileNotFoundError:
            pass
        except (OSError, msgspec.MsgspecError) as error:
            log.warning("cannot read the turns of %s: %s", terminal.id, type(error).__name__)
        self.turns = {turn.number: turn for turn in stored.turns}
        self.starts = stored.starts
        self.start_heads = stored.start_heads
        # When each turn stopped, by number, from then until its `ended_at` is set.
        self.stopped_at: dict[int, float] = {}
        self.reading_replies: set[asyncio.Task[None]] = set()

    @property
    def next_number(self) -> int:
        return max(self.turns, default=0) + 1

    def stop_of(self, number: int) -> float | None:
        """When a turn stopped, or None while it runs."""
        turn = self.turns.get(number)
        return (turn.ended_at if turn else None) or self.stopped_at.get(number)

    def pin_name(self, number: int) -> str:
        """The name in the tree store of a turn's diff, and of the hold on its snapshots."""
        return f"turn-{self.terminal.id}-{number}"

    def undo_pin_name(self, number: int) -> str:
        return f"undo-{self.terminal.id}-{number}"

    def require(self, number: int) -> Turn:
        if number in self.turns:
            return self.turns[number]
        if not self.turns:
            raise MoorageError("not_found", "no agent has taken a turn in that terminal")
        known = f"its turns are {min(self.turns)} to {max(self.turns)}"
        raise MoorageError("not_found", f"that terminal has no turn {number}; {known}")

    def update(self, number: int, **fields: Any) -> None:
        if number in self.turns:
            self.turns[number] = replace(self.turns[number], **fields)
            self.changed.emit()

    async def save(self) -> None:
        # The lock keeps the saves in order, and keeps one from bringing back a deleted folder.
        async with self.terminal.lock:
            if self.removed:
                return
            stored = _StoredTurns(list(self.turns.values()), self.starts, self.start_heads)
            content = msgspec.json.encode(stored)
            try:
                await asyncio.to_thread(self.terminal.blobs.put, _BLOB_NAME, content)
            except OSError as error:
                log.warning("cannot store the turns of %s: %s", self.terminal.id, error.strerror)
