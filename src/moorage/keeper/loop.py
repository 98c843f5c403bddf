"""The keeper's event loop: ready descriptors, timers and process exits."""

import contextlib
import heapq
import itertools
import logging
import os
import selectors
import signal
import time
from collections.abc import Callable

Callback = Callable[[], None]
OnExit = Callable[[int | None], None]

# How often to check on a process that is not our child, on a system without pidfds.
POLL_SECONDS = 0.2

log = logging.getLogger(__name__)


class EventLoop:
    """A small `selectors` loop. An exception in a callback is logged, and the loop goes on."""

    def __init__(self) -> None:
        self.running = True
        self._selector = selectors.DefaultSelector()
        self._timers: list[tuple[float, int, Callback]] = []
        self._order = itertools.count()
        self._children: dict[int, OnExit] = {}
        self._wakeups, writer = os.pipe()
        os.set_blocking(writer, False)
        signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
        # The handler does nothing, but with one installed SIGCHLD writes to the wakeup pipe.
        signal.signal(signal.SIGCHLD, lambda *_: None)
        self.watch(self._wakeups, self._reap)

    def run(self) -> None:
        while self.running:
            wait = max(0, self._timers[0][0] - time.monotonic()) if self._timers else None
            for key, _ in self._selector.select(wait):
                # An earlier callback in this batch may have closed or replaced the descriptor.
                if self._selector.get_map().get(key.fd) is key:
                    self._run_callback(key.data)
            while self._timers and self._timers[0][0] <= time.monotonic():
                self._run_callback(heapq.heappop(self._timers)[2])

    def watch(self, descriptor: int, ready: Callback, *, writing: bool = False) -> None:
        """Call `ready` whenever the descriptor is readable, and with `writing` also writable."""
        events = selectors.EVENT_READ | (selectors.EVENT_WRITE if writing else 0)
        if descriptor in self._selector.get_map():
            self._selector.modify(descriptor, events, ready)
        else:
            self._selector.register(descriptor, events, ready)

    def unwatch(self, descriptor: int) -> None:
        self._selector.unregister(descriptor)

    def call_later(self, seconds: float, callback: Callback) -> None:
        heapq.heappush(self._timers, (time.monotonic() + seconds, next(self._order), callback))

    def when_child_ends(self, pid: int, ended: OnExit) -> None:
        """Call `ended` with the child's exit code, or with minus the signal that killed it."""
        self._children[pid] = ended

    def when_non_child_ends(self, pid: int, ended: OnExit) -> None:
        """Watch a process that an earlier keeper started. `ended` gets None as the exit code."""
        try:
            handle = os.pidfd_open(pid)
        except (AttributeError, OSError):
            self._poll(pid, ended)
            return

        def ready() -> None:
            self.unwatch(handle)
            os.close(handle)
            ended(None)

        self.watch(handle, ready)

    def _poll(self, pid: int, ended: OnExit) -> None:
        try:
            with contextlib.suppress(PermissionError):
                os.kill(pid, 0)
        except ProcessLookupError:
            self.call_later(0, lambda: ended(None))
        else:
            self.call_later(POLL_SECONDS, lambda: self._poll(pid, ended))

    def _reap(self) -> None:
        os.read(self._wakeups, 1 << 16)
        with contextlib.suppress(ChildProcessError):
            while (reaped := os.waitpid(-1, os.WNOHANG))[0]:
                if ended := self._children.pop(reaped[0], None):
                    ended(os.waitstatus_to_exitcode(reaped[1]))

    def _run_callback(self, callback: Callback) -> None:
        try:
            callback()
        except Exception:
            log.exception("the keeper carries on after an error")
