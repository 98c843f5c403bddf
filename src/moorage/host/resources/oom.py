"""Makes Linux kill a terminal's program before a Moorage process, and notices when it has."""

import contextlib
import functools
import math
import signal
import time
from pathlib import Path

from moorage.host.resources.machine import read_counters, read_memory
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.records import OUT_OF_MEMORY, Observed

# The kernel treats a program as if it held a tenth of all memory more than it does, or on a small
# machine this much more. That is more than a Moorage process holds, and yet so little that a huge
# program outside Moorage is still killed before a shell is.
HANDICAP_BYTES = 500_000_000
MIN_SCORE_INCREASE = 100
MAX_SCORE = 1000
# A kill that the kernel has counted explains a SIGKILL for this long.
RECENT_SECONDS = 10.0

_KILLED = 128 + signal.SIGKILL


class OomKills:
    """The kernel tells a user how many processes it killed for memory, but not which ones."""

    def __init__(self, events: TerminalEvents, counters: Path = Path("/proc/vmstat")) -> None:
        self._counters = counters
        self._count = self._read()
        self._unexplained = 0
        self._rose_at = -math.inf
        # Done here, and not by the keeper, which may be that of an earlier release.
        events.started.connect(lambda terminal: raise_score(terminal.observed.pid))
        events.changed.connect(self._on_changed)

    def poll(self) -> None:
        """Call this every few seconds, so that an old kill explains no later SIGKILL."""
        count, now = self._read(), time.monotonic()
        if now - self._rose_at > RECENT_SECONDS:
            self._unexplained = 0
        if count > self._count:
            self._unexplained += count - self._count
            self._rose_at = now
        self._count = count

    def _read(self) -> int:
        with contextlib.suppress(OSError, ValueError):
            return read_counters(self._counters).get("oom_kill", 0)
        return 0

    def _explains_a_kill(self) -> bool:
        self.poll()
        if explains := self._unexplained > 0:
            self._unexplained -= 1
        return explains

    def _on_changed(self, terminal: Terminal, old: Observed) -> None:
        new = terminal.observed
        command = new.last_command if new.last_command != old.last_command else None
        if new.exit_code != old.exit_code:
            terminal.observe(out_of_memory=new.exit_code == _KILLED and self._explains_a_kill())
        elif command and command.finished_at is None:
            terminal.observe(out_of_memory=False)
        elif command and command.exit_code == _KILLED and self._explains_a_kill():
            terminal.observe(out_of_memory=True)
            terminal.raise_fact("attention", reason="error", title=OUT_OF_MEMORY, text=command.text)


@functools.cache
def _total_memory() -> int:
    return read_memory().total


def raise_score(pid: int | None) -> None:
    """Raise `oom_score_adj` for a process, and for the children that it has already forked."""
    try:
        own = int(Path("/proc/self/oom_score_adj").read_text())
    except OSError:
        return
    increase = max(MIN_SCORE_INCREASE, MAX_SCORE * HANDICAP_BYTES // _total_memory())
    wanted = min(max(own, 0) + increase, MAX_SCORE)
    pending = [str(pid)]
    for each in pending:
        with contextlib.suppress(OSError):
            score = Path("/proc", each, "oom_score_adj")
            if int(score.read_text()) < wanted:
                score.write_text(str(wanted))
                for children in Path("/proc", each, "task").glob("*/children"):
                    pending.extend(children.read_text().split())
