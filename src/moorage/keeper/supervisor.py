"""Supervising the host or the hub: starting it, stopping it, and restarting it after a crash."""

import contextlib
import logging
import os
import signal
import sys
import time
from collections.abc import Callable

from moorage.home import Home, Role
from moorage.home.daemons import STOP_SIGNAL, start_daemon
from moorage.home.locks import role_holder
from moorage.keeper.loop import EventLoop

STOP_GRACE_SECONDS = 20
# A process that fails by itself within this time of its start is restarted with a backoff.
HEALTHY_AFTER_SECONDS = 10
MAX_BACKOFF_SECONDS = 10

log = logging.getLogger(__name__)


def backoff(failures: int) -> float:
    return min(MAX_BACKOFF_SECONDS, 0.1 * 2.0 ** min(failures, 10)) if failures else 0


class SupervisedProcess:
    """The host or the hub, which is kept running for as long as `wanted()` is true."""

    def __init__(self, loop: EventLoop, home: Home, role: Role, wanted: Callable[[], bool]) -> None:
        self.pid: int | None = None
        self.failures = 0
        self.python = sys.executable
        self._loop = loop
        self._home = home
        self._role = role
        self._wanted = wanted
        self._started_at = 0.0

    def reconcile(self) -> None:
        """Start or stop the process to match `wanted()`. One that already runs is adopted."""
        if self.pid is None and (holder := role_holder(self._home, self._role)):
            self.pid = holder
            self._loop.when_non_child_ends(holder, self._ended)
        if not self._wanted():
            self.stop()
        elif self.pid is None:
            self._start()

    def stop(self) -> None:
        """Ask the process to exit, and kill it if it lingers. It restarts if still wanted."""
        if (pid := self.pid) is not None:
            self.signal(pid, STOP_SIGNAL)
            self._loop.call_later(STOP_GRACE_SECONDS, lambda: self.signal(pid, signal.SIGKILL))

    def signal(self, pid: int, number: int) -> None:
        """Signal `pid` only if it is still the current process: pids are reused."""
        if pid == self.pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)

    def _start(self) -> None:
        self._started_at = time.monotonic()
        try:
            process = start_daemon(self._home, self._role, self.python)
        except OSError as error:
            log.error("cannot start the %s: %s", self._role, error)
            self._ended(1)
            return
        process.returncode = 0  # The event loop reaps the child, so Popen must not try to.
        self.pid = process.pid
        self._loop.when_child_ends(process.pid, self._ended)

    def _ended(self, code: int | None) -> None:
        self.pid = None
        crashed = code not in (None, 0, -signal.SIGKILL, -signal.SIGTERM, -STOP_SIGNAL)
        early = time.monotonic() - self._started_at < HEALTHY_AFTER_SECONDS
        self.failures = self.failures + 1 if crashed and early else 0
        if crashed:
            log.error("the %s ended with %s", self._role, code)
        self._loop.call_later(backoff(self.failures), self.reconcile)
