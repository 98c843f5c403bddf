"""One terminal's screen model, behind a queue that puts everything done to it in one order.

Output, resizes, snapshots and saves all pass through here, so each happens at an exact place in
the stream. Small output is parsed on the loop; everything else on a worker, one step at a time.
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

from moorage.host.terminal.storage.journal import Journal, RestoredScreen, ScreenConfig, is_shortage
from moorage.screen import Effect, Screen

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

# The pause before another try to page in a screen, when memory or descriptors ran out.
RETRY_SECONDS = 0.5

log = logging.getLogger(__name__)


class ScreenListener(Protocol):
    def restored(self, restored: RestoredScreen) -> None: ...
    def parsed(self, data: bytes, effects: list[Effect]) -> None: ...
    def congested(self, congested: bool) -> None: ...


@dataclass
class _ScreenJob:
    work: Callable[[Screen], Any]
    then: Callable[[Any], object] | None
    needs: Needs
    done: asyncio.Future[Any]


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

    @property
    def resident(self) -> bool:
        return self._screen is not None

    @property
    def idle(self) -> bool:
        return not self._busy

    def peek(self) -> Screen | None:
        """The screen, for a quick read on the loop. None if a worker has it or it is paged out."""
        return None if self._busy else self._screen

    def feed(self, data: bytes) -> None:
        if not self._busy and self._screen and len(data) <= INLINE_BYTES:
            started = time.monotonic()
            if started >= self._offload_until:
                # Reading the CPU time is a system call, so it is done only after a slow parse.
                cpu = time.thread_time() if started < self._measure_until else math.inf
                effects = self._screen.feed(data)
                if time.monotonic() - started > INLINE_SECONDS:
                    self._measure_until = started + OFFLOAD_SECONDS
                    if time.thread_time() - cpu > INLINE_SECONDS:
                        self._offload_until = started + OFFLOAD_SECONDS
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

    def run(
        self,
        work: Callable[[Screen], T],
        then: Callable[[T], object] | None = None,
        *,
        needs: Needs = "original",
    ) -> asyncio.Future[T]:
        """Do `work` on a worker, after all output read so far and before any read later.

        `then` gets the result on the loop at that same place in the stream.
        """
        job = _ScreenJob(work, then, needs, self._loop.create_future())
        self._queue.append(job)
        self._advance()
        return job.done

    async def settle(self) -> None:
        """Wait until everything queued so far is done."""
        if self._busy:
            await self.run(lambda _: None, needs="screen")

    def page_out(self) -> None:
        """Free the screen. Call it only while `idle` and with an up-to-date checkpoint."""
        screen, self._screen = self._screen, None
        if screen is not None:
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
            if self._screen is None and isinstance(step, _ScreenJob) and step.needs != "original":
                copy = self._journal.load_copy(self.config, history=step.needs == "history")
            if self._screen is None and copy is None:
                restored = self._journal.restore(self.config)
                self._screen = restored.screen
            screen = copy or self._screen
            assert screen is not None
            with contextlib.closing(copy) if copy else contextlib.nullcontext():
                result = step.work(screen) if isinstance(step, _ScreenJob) else screen.feed(step)
        except Exception as error:
            result = error
        self._loop.call_soon_threadsafe(self._finish, step, restored, result)

    def _finish(
        self, step: bytes | _ScreenJob, restored: RestoredScreen | None, result: Any
    ) -> None:
        if self._screen is None and is_shortage(result):
            # Retry the step, or its output would be lost. Meanwhile the program waits.
            self._loop.call_later(RETRY_SECONDS, self._workers.submit, self._work, step)
            return
        try:
            if restored is not None:
                self._listener.restored(restored)
            if isinstance(step, _ScreenJob):
                self._finish_job(step, result)
            else:
                self._finish_output(step, result)
        finally:
            self._busy = False
            self._advance()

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
        else:
            if not job.done.done():
                job.done.set_result(result)
