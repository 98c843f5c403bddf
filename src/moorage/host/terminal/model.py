"""One terminal's screen model, behind a queue that puts everything done to it in one order.

Output, resizes, snapshots and saves all pass through here, so each happens at an exact place in
the stream. Small output is parsed on the loop; everything else on a worker, one step at a time.

A step that runs out of memory is tried again, with longer and longer pauses, and the program waits
meanwhile. The screen may have been left half changed, so it is first rebuilt from the journal.
"""

import asyncio
import contextlib
import logging
import math
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, Literal, Protocol, TypeVar

from moorage.host.terminal.storage.blob_stores import is_shortage, shortage_text
from moorage.host.terminal.storage.journal import Journal, RestoredScreen, ScreenConfig
from moorage.host.terminal.storage.segment_store import MAX_RAW_BYTES, raw_bytes
from moorage.protocol.errors import MoorageError
from moorage.screen import Effect, Screen, require_memory

T = TypeVar("T")
# What a job works on. For "screen" and "history", a paged-out terminal stays paged out and the job
# gets a temporary copy, without or with the history. "original" pages the model in.
Needs = Literal["screen", "history", "original"]

# An echo or a small repaint takes less time to parse than to hand to another thread.
INLINE_BYTES = 4 << 10
INLINE_SECONDS = 0.005
# A terminal whose small output was slow to parse is parsed on a worker for this long.
OFFLOAD_SECONDS = 10.0
STEP_BYTES = 128 << 10
# Past this, reading pauses and the program waits, as it would for any slow terminal.
MAX_BACKLOG_BYTES = 256 << 10

# The first and the longest pause before another try, when memory or descriptors ran out.
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 0.25, 8.0
# Output is parsed only while this much memory is to be had, so that some is left for the loop.
SPARE_MEMORY_BYTES = 16 << 20

log = logging.getLogger(__name__)


class ScreenListener(Protocol):
    offset: int

    def restored(self, restored: RestoredScreen) -> None: ...
    def parsed(self, data: bytes, effects: list[Effect]) -> None: ...
    def congested(self, congested: bool) -> None: ...
    def stalled(self, cause: str | None) -> None: ...


class Stalled(Exception):
    """A job was given up, because the queue is waiting for memory or descriptors."""


@dataclass(eq=False)
class _ScreenJob:
    work: Callable[[Screen], Any]
    then: Callable[[Any], object] | None
    needs: Needs
    waits: bool
    done: asyncio.Future[Any]


def _changes_screen(step: bytes | _ScreenJob) -> bool:
    return isinstance(step, bytes) or (step.needs == "original" and step.waits)


class ScreenQueue:
    def __init__(
        self, journal: Journal, config: ScreenConfig, workers: Executor, listener: ScreenListener
    ) -> None:
        self.config = config
        self._journal = journal
        self._workers = workers
        self._listener = listener
        self._loop = asyncio.get_running_loop()
        self._screen: Screen | None = None
        self._queue: deque[bytearray | _ScreenJob] = deque()
        self._backlog = 0
        self._busy = False
        self._measure_until = self._offload_until = 0.0
        self._retry_seconds = 0.0  # Above 0 while the queue is stalled.
        self._must_rebuild = self._abandoned = False

    @property
    def resident(self) -> bool:
        return self._screen is not None

    @property
    def idle(self) -> bool:
        return not self._busy

    @property
    def cell_bytes(self) -> int:
        """About how much memory the screen and its tail take, if they are not compressed."""
        return screen.cell_bytes if (screen := self._screen) else 0

    @property
    def unstored_bytes(self) -> int:
        """The memory of the segments that are not compressed yet."""
        return raw_bytes(screen.sealed) if (screen := self._screen) else 0

    def store_segments(self) -> None:
        if (screen := self._screen) and raw_bytes(screen.sealed):
            self._journal.segments.write_soon(screen.sealed)

    def peek(self) -> Screen | None:
        """The screen, for a quick read on the loop. None if a worker has it or it is paged out."""
        return None if self._busy else self._screen

    def feed(self, data: bytes) -> None:
        if not self._busy and self._screen and len(data) <= INLINE_BYTES:
            effects = self._parse_on_loop(self._screen, data)
            if effects is not None:
                self._listener.parsed(data, effects)
                return
        last = self._queue[-1] if self._queue else None
        if isinstance(last, bytearray) and len(last) < STEP_BYTES:
            last += data
        else:
            self._queue.append(bytearray(data))
        self._backlog += len(data)
        if self._backlog > MAX_BACKLOG_BYTES:
            self._listener.congested(True)
        self._advance()

    def _parse_on_loop(self, screen: Screen, data: bytes) -> list[Effect] | None:
        """None if a worker must parse it."""
        started = time.monotonic()
        if started < self._offload_until:
            return None
        # Reading the CPU time is a system call, so it is done only after a slow parse.
        cpu = time.thread_time() if started < self._measure_until else math.inf
        sealed = screen.sealed
        try:
            effects = screen.feed(data)
        except MemoryError:
            self._must_rebuild = True
            return None
        if screen.sealed is not sealed and screen.sealed.segments:
            # Sealing is slow, but rare. A worker's next step waits if the segments pile up.
            if raw_bytes(screen.sealed) > MAX_RAW_BYTES:
                self._offload_until = started + OFFLOAD_SECONDS
        elif time.monotonic() - started > INLINE_SECONDS:
            self._measure_until = started + OFFLOAD_SECONDS
            if time.thread_time() - cpu > INLINE_SECONDS:
                self._offload_until = started + OFFLOAD_SECONDS
        return effects

    def run(
        self,
        work: Callable[[Screen], T],
        then: Callable[[T], object] | None = None,
        *,
        needs: Needs = "original",
        waits: bool = True,
    ) -> asyncio.Future[T]:
        """Do `work` on a worker, after all output read so far and before any read later.

        `then` gets the result on the loop at that same place in the stream. Without `waits`, the
        job fails with `Stalled` if the queue is or becomes stalled.
        """
        job = _ScreenJob(work, then, needs, waits, self._loop.create_future())
        self._queue.append(job)
        if self._retry_seconds:
            self._give_up_jobs()
        self._advance()
        return job.done

    async def settle(self) -> None:
        """Wait until everything queued so far is done, or the queue is stalled."""
        if self._busy:
            with contextlib.suppress(Stalled):
                await self.run(lambda _: None, needs="screen", waits=False)

    def abandon(self) -> None:
        """The terminal is being removed, so a step that stalls is not tried again."""
        self._abandoned = True

    def page_out(self) -> None:
        """Free the screen. Call it only while `idle` and with an up-to-date checkpoint."""
        screen, self._screen = self._screen, None
        if screen is not None and not self._busy:
            self._workers.submit(screen.close)

    def _advance(self) -> None:
        if self._queue and not self._busy:
            self._busy = True
            step = self._queue.popleft()
            self._workers.submit(self._work, step if isinstance(step, _ScreenJob) else bytes(step))

    def _work(self, step: bytes | _ScreenJob) -> None:
        restored = None
        try:
            copy = None
            if self._must_rebuild:
                self._rebuild()
            if self._screen is None and isinstance(step, _ScreenJob) and step.needs != "original":
                copy = self._journal.load_copy(self.config, history=step.needs == "history")
            if self._screen is None and copy is None:
                restored = self._journal.restore(self.config)
                self._screen = restored.screen
            screen = copy or self._screen
            assert screen is not None
            with contextlib.closing(copy) if copy else contextlib.nullcontext():
                result = self._apply(step, screen)
        except Exception as error:
            # A traceback would keep alive whatever used up the memory.
            result = error.with_traceback(None) if is_shortage(error) else error
        self._loop.call_soon_threadsafe(self._finish, step, restored, result)

    def _apply(self, step: bytes | _ScreenJob, screen: Screen) -> Any:
        if not _changes_screen(step):
            assert isinstance(step, _ScreenJob)
            try:
                return step.work(screen)
            except MemoryError:
                raise MoorageError("limit", "the host is out of memory; try again") from None
        require_memory(SPARE_MEMORY_BYTES)
        self._journal.segments.keep_up(screen.sealed)
        try:
            return step.work(screen) if isinstance(step, _ScreenJob) else screen.feed(step)
        except MemoryError:
            self._must_rebuild = True
            raise

    def _rebuild(self) -> None:
        # With a part of the log missing, a screen that may be wrong is better than none.
        if self._journal.can_rebuild or self._screen is None:
            self._screen = None
            require_memory(SPARE_MEMORY_BYTES)
            self._screen = self._journal.rebuild(self.config, self._listener.offset)
        self._must_rebuild = False

    def _finish(
        self, step: bytes | _ScreenJob, restored: RestoredScreen | None, result: Any
    ) -> None:
        retries = is_shortage(result) and (self._screen is None or _changes_screen(step))
        try:
            if restored is not None:
                self._listener.restored(restored)
            if retries:
                self._stall(step, result)
                return
            if self._retry_seconds:
                self._retry_seconds = 0
                self._listener.stalled(None)
            if isinstance(step, _ScreenJob):
                self._finish_job(step, result)
            else:
                self._finish_output(step, result)
        finally:
            if not retries:
                self._busy = False
                self._advance()

    def _stall(self, step: bytes | _ScreenJob, error: OSError | MemoryError) -> None:
        pause = min(2 * self._retry_seconds, LAST_RETRY_SECONDS) or FIRST_RETRY_SECONDS
        self._retry_seconds = pause
        self._loop.call_later(pause, self._retry, step)
        self._listener.stalled(shortage_text(error))
        if isinstance(step, _ScreenJob) and not step.waits:
            self._finish_job(step, Stalled())
        self._give_up_jobs()

    def _retry(self, step: bytes | _ScreenJob) -> None:
        if not self._abandoned:
            self._workers.submit(self._work, step)
            return
        for job in (step, *self._queue):
            if isinstance(job, _ScreenJob):
                self._finish_job(job, MoorageError("not_found", "the terminal was closed"))
        self._queue.clear()
        self._listener.stalled(None)

    def _give_up_jobs(self) -> None:
        for job in [step for step in self._queue if isinstance(step, _ScreenJob)]:
            if not job.waits or self._abandoned:
                self._queue.remove(job)
                self._finish_job(job, Stalled())

    def _finish_output(self, data: bytes, result: list[Effect] | Exception) -> None:
        self._backlog -= len(data)
        if self._backlog <= MAX_BACKLOG_BYTES:
            self._listener.congested(False)
        if isinstance(result, Exception):
            log.error("cannot parse output", exc_info=result)
        self._listener.parsed(data, [] if isinstance(result, Exception) else result)

    def _finish_job(self, job: _ScreenJob, result: Any) -> None:
        try:
            if isinstance(result, Exception):
                raise result
            if job.then is not None:
                job.then(result)
        except Exception as error:
            if not job.done.done():
                job.done.set_exception(error)
                if isinstance(error, Stalled | MoorageError):
                    job.done.exception()  # If nobody awaits the job, this needs no log entry.
        else:
            if not job.done.done():
                job.done.set_result(result)
