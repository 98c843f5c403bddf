"""One PTY master on the loop: output read in batches, input queued."""

import asyncio
import contextlib
import math
import os
import time
from collections.abc import Callable

from moorage.host.terminal.batched_reads import BatchedReads, Urgency
from moorage.host.terminal.flood_throttle import SLICE_BYTES, SLICE_SECONDS, FloodThrottle
from moorage.keeper.spawn import set_window
from moorage.protocol.records import Size

# The most that is read after an exit. It is bounded, because a background job may still write.
MAX_DRAIN_BYTES = 1 << 20
MAX_QUEUED_INPUT_BYTES = 64 << 20
# Bounds the replies to a program that sends queries and never reads its input.
MAX_QUEUED_REPLY_BYTES = 1 << 20
# The master reports an error while nobody has the tty open, and gives no event when that changes.
REOPEN_POLL_SECONDS = 0.25
# A first read smaller than this has emptied the buffer, so a second one is not tried.
SMALL_READ_BYTES = 1 << 10
_WRITE_BYTES = 64 << 10


class Pty:
    """`store` gets each read before the next is made; `deliver` then gets the whole batch."""

    def __init__(
        self,
        master: int,
        store: Callable[[bytes], None],
        deliver: Callable[[bytes], None],
        throttle: FloodThrottle,
        batched_reads: BatchedReads,
    ) -> None:
        os.set_blocking(master, False)
        self.unwritten = bytearray()
        self._master = master
        self._store = store
        self._deliver = deliver
        self._throttle = throttle
        self._batched_reads = batched_reads
        self._urgency = Urgency()
        self._loop = asyncio.get_running_loop()
        self._reading: asyncio.AbstractEventLoop | BatchedReads | None = None
        self._paused = self._delayed = self._stopped = self._closed = False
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
        """For the next second or so, read output as it arrives instead of in batches."""
        self._urgency.make_urgent(time.monotonic())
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
        """Wait until the input queue is below its bound."""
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
        """Queue the answer to a terminal query. Past a bound, unread answers are dropped."""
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
        if not (self._paused or self._delayed or self._stopped):
            wanted = (
                self._loop if self._urgency.is_urgent(time.monotonic()) else self._batched_reads
            )
        if wanted is not self._reading:
            if self._reading is not None:
                self._reading.remove_reader(self._master)
            if wanted is not None:
                wanted.add_reader(self._master, self._read_slice)
            self._reading = wanted

    def _delay_reading(self, seconds: float) -> None:
        """Stop reading for `seconds`. Zero resumes."""
        self._delayed = seconds > 0
        self._watch_readable()
        if self._delayed:
            self._loop.call_later(seconds, self._delay_reading, 0)

    def _read_slice(self) -> None:
        began = time.monotonic()
        has_more = self._read(SLICE_BYTES, began + SLICE_SECONDS)
        if has_more and (delay := self._throttle.delay_after(self, began, time.monotonic())):
            self._delay_reading(delay)
        else:
            self._watch_readable()

    def _read(self, budget: int, deadline: float) -> bool:
        """Returns True if it hit `budget` or `deadline`, so more output may be waiting."""
        chunks, has_more = [], False
        while not has_more and not self._closed:
            try:
                chunk = os.read(self._master, SLICE_BYTES)
            except BlockingIOError:
                break
            except OSError:
                chunk = b""
            if not chunk:
                self._delay_reading(REOPEN_POLL_SECONDS)
                break
            self._store(chunk)
            chunks.append(chunk)
            if deadline < math.inf and len(chunks) == 1 and len(chunk) < SMALL_READ_BYTES:
                break
            budget -= len(chunk)
            has_more = budget <= 0 or time.monotonic() >= deadline
        if chunks:
            self._urgency.printed(len(batch := b"".join(chunks)), time.monotonic())
            self._deliver(batch)
        return has_more

    def _write(self) -> bool:
        """Write what the tty takes now. Returns True once no input is left."""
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
