"""One PTY master on the loop: output read in batches, input queued."""

import asyncio
import contextlib
import math
import os
import time
from collections.abc import Callable

from moorage.host.terminal.batched_reads import BatchedReads, Urgency
from moorage.host.terminal.flood_throttle import TURN_BYTES, TURN_SECONDS, FloodThrottle
from moorage.keeper.spawn import set_window
from moorage.protocol.records import Size

# After an exit. Bounded, because a background job may still be writing.
MAX_DRAIN_BYTES = 1 << 20
MAX_QUEUED_INPUT_BYTES = 64 << 20
# Replies that a program asked for and never reads.
MAX_QUEUED_REPLY_BYTES = 1 << 20
# The master reports an error while nobody has the tty open, and gives no event when that changes.
REOPEN_POLL_SECONDS = 0.25
# A turn that starts with less than this has had it all, and asking again would only cost time.
TRICKLE_BYTES = 1 << 10
_WRITE_BYTES = 64 << 10


class Pty:
    """`store` gets each read before the next is made; `deliver` then gets the whole batch."""

    def __init__(
        self,
        master: int,
        store: Callable[[bytes], None],
        deliver: Callable[[bytes], None],
        turns: FloodThrottle,
        rounds: BatchedReads,
    ) -> None:
        os.set_blocking(master, False)
        self.unwritten = bytearray()
        self._master = master
        self._store = store
        self._deliver = deliver
        self._turns = turns
        self._rounds = rounds
        self._urgency = Urgency()
        self._loop = asyncio.get_running_loop()
        self._reading: asyncio.AbstractEventLoop | BatchedReads | None = None
        self._paused = self._resting = self._stopped = self._closed = False
        self._queued_replies = 0
        self._room = asyncio.Event()
        self.resume()

    def pause(self) -> None:
        self._paused = True
        self._watch_readable()

    def resume(self) -> None:
        self._paused = False
        self._watch_readable()

    def hurry(self) -> None:
        """For a while, read it at once and not in rounds."""
        self._urgency.stirred(time.monotonic())
        self._watch_readable()

    def stop_reading(self) -> None:
        self._stopped = True
        self._watch_readable()

    def drain(self) -> None:
        self._read(MAX_DRAIN_BYTES, math.inf)

    def close(self) -> None:
        """Stop using the master. The descriptor itself belongs to the keeper link."""
        if not self._closed:
            self.stop_reading()
            self._closed = True
            self._loop.remove_writer(self._master)
            self._room.set()

    @property
    def full(self) -> bool:
        return len(self.unwritten) >= MAX_QUEUED_INPUT_BYTES and not self._closed

    async def room(self) -> None:
        while self.full:
            self._room.clear()
            await self._room.wait()

    def write(self, data: bytes) -> None:
        if not data:
            return
        waiting = bool(self.unwritten)
        self.unwritten += data
        if not waiting and not self._closed and not self._write():
            self._loop.add_writer(self._master, self._writable)
        self.hurry()

    def reply(self, data: bytes) -> None:
        if not self.unwritten:
            self._queued_replies = 0
        self._queued_replies += len(data)
        if self._queued_replies <= MAX_QUEUED_REPLY_BYTES:
            self.write(data)

    def resize(self, size: Size, cell: tuple[int, int]) -> None:
        with contextlib.suppress(OSError):
            set_window(self._master, size.cols, size.rows, cell)

    def size(self) -> Size | None:
        try:
            return Size(*os.get_terminal_size(self._master)).clamp()
        except OSError:
            return None

    def foreground_group(self) -> int | None:
        try:
            return None if self._closed else os.tcgetpgrp(self._master) or None
        except OSError:
            return None

    def _watch_readable(self) -> None:
        wanted: asyncio.AbstractEventLoop | BatchedReads | None = None
        if not (self._paused or self._resting or self._stopped):
            wanted = self._loop if self._urgency.holds(time.monotonic()) else self._rounds
        if wanted is not self._reading:
            if self._reading is not None:
                self._reading.remove_reader(self._master)
            if wanted is not None:
                wanted.add_reader(self._master, self._take_turn)
            self._reading = wanted

    def _rest(self, seconds: float) -> None:
        """Zero ends a rest."""
        self._resting = seconds > 0
        self._watch_readable()
        if self._resting:
            self._loop.call_later(seconds, self._rest, 0)

    def _take_turn(self) -> None:
        began = time.monotonic()
        has_more = self._read(TURN_BYTES, began + TURN_SECONDS)
        if has_more and (rest := self._turns.rest_after(self, began, time.monotonic())):
            self._rest(rest)
        else:
            self._watch_readable()

    def _read(self, budget: int, deadline: float) -> bool:
        """True if it stopped for want of bytes or time, and not of output."""
        chunks, has_more = [], False
        while not has_more and not self._closed:
            try:
                chunk = os.read(self._master, TURN_BYTES)
            except BlockingIOError:
                break
            except OSError:
                chunk = b""
            if not chunk:
                self._rest(REOPEN_POLL_SECONDS)
                break
            self._store(chunk)
            chunks.append(chunk)
            if deadline < math.inf and len(chunks) == 1 and len(chunk) < TRICKLE_BYTES:
                break
            budget -= len(chunk)
            has_more = budget <= 0 or time.monotonic() >= deadline
        if chunks:
            self._urgency.printed(len(batch := b"".join(chunks)), time.monotonic())
            self._deliver(batch)
        return has_more

    def _write(self) -> bool:
        """True once nothing is left."""
        with contextlib.suppress(OSError):
            del self.unwritten[: os.write(self._master, self.unwritten[:_WRITE_BYTES])]
        return not self.unwritten

    def _writable(self) -> None:
        before = len(self.unwritten)
        if self._write():
            self._loop.remove_writer(self._master)
        elif len(self.unwritten) == before:
            # A hung-up master is always "ready", and would spin the loop.
            self._loop.remove_writer(self._master)
            self._loop.call_later(REOPEN_POLL_SECONDS / 10, self._watch_writable)
        self._room.set()

    def _watch_writable(self) -> None:
        if not self._closed:
            self._loop.add_writer(self._master, self._writable)
