"""Running coroutines concurrently, and owning background tasks."""

import asyncio
import logging
from collections.abc import Coroutine, Iterable
from typing import Any, TypeVar

from moorage.protocol.errors import MoorageError

T = TypeVar("T")

log = logging.getLogger(__name__)


async def run_concurrently(works: Iterable[Coroutine[Any, Any, object]]) -> None:
    """Run coroutines concurrently. The first failure cancels the rest, and is raised unwrapped."""
    try:
        async with asyncio.TaskGroup() as group:
            for work in works:
                group.create_task(work)
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


class Tasks:
    """A set of background tasks. Unlike in a task group, a failure is logged and ends no other."""

    def __init__(self) -> None:
        self._running: set[asyncio.Task[Any]] = set()

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._finished)
        return task

    async def finish(self, work: Coroutine[Any, Any, T]) -> T:
        """Await `work`, which runs to its end even if the awaiting task is cancelled."""
        return await asyncio.shield(self.start(work))

    async def cancel(self, *, within: float) -> None:
        """Cancel every task, and wait up to `within` seconds for them to clean up."""
        for task in self._running:
            task.cancel()
        if self._running:
            await asyncio.wait(self._running, timeout=within)

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        error = None if task.cancelled() else task.exception()
        # A MoorageError is meant for the user and may quote output, which logs must not hold.
        if error is not None and not isinstance(error, MoorageError):
            log.error("a background task failed", exc_info=error)
