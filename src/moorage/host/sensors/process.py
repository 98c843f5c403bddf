"""`foreground` and `cwd`.

No event says that a tty changed hands or that a process moved. But either comes with input or
output, so those cause a look, and a few more follow for programs that start slowly and silently.
"""

import asyncio
import contextlib
import functools
import os
import re
import socket
import time
from typing import NamedTuple

import psutil

from moorage import screen
from moorage.host.debouncer import Debouncer
from moorage.host.file_names import shown_name
from moorage.host.sensors.folder import Claim, claim_after_look, is_this_machine
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.launch_plan import shown_argv
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.sensed import Foreground
from moorage.rpc.tasks import Tasks

# Time for a shell to fork and exec what was just entered.
SOON_SECONDS = 0.03
# While one program prints on and on, looks thin out from the first of these to the second.
MIN_GAP_SECONDS, MAX_GAP_SECONDS = 0.1, 3.0
# How long after a command or a change the looks go on with no further event.
FOLLOW_SECONDS = 4.0
# A job's folder counts once it has had the tty this long: `git status` moves, but only briefly.
SETTLED_SECONDS = 1.0
KNOWN_PROCESSES = 256

_CLAIM = "reported_folder"
_STARTS_OR_ENDS_A_JOB = re.compile(rb"[\r\n\x03\x04\x1a\x1c]")


class _Sight(NamedTuple):
    foreground: Foreground | None
    own: str | None
    # `own` under the name by which it is known already, which may go through symlinks.
    named: str | None


class _Tracker:
    def __init__(self, terminal: Terminal, tasks: Tasks) -> None:
        self._terminal = terminal
        self._claim = terminal.note(_CLAIM, Claim)
        self._group = terminal.foreground_group()
        # The process whose folder is the terminal's.
        self._anchor = self._group
        self._stirred_at = self._group_since = time.monotonic()
        self._next_look = 0.0
        self._foreground: Foreground | None = None
        self._reports = 0
        self.debouncer = Debouncer(self._look, tasks)
        self.debouncer.run_within(0)

    def stir(self) -> None:
        self._stirred_at = time.monotonic()
        self.debouncer.run_within(SOON_SECONDS)

    def printed(self) -> None:
        if self._terminal.foreground_group() != self._group:
            self.debouncer.run_within(MIN_GAP_SECONDS)
        else:
            self.debouncer.run_within(
                max(SOON_SECONDS, self._next_look - self._terminal.last_output_at)
            )

    def report(self, path: str | None) -> None:
        """None withdraws the last report."""
        self._reports += 1
        self._claim = Claim(path) if path else None
        if path:
            self._move(path)
        self.stir()

    async def _look(self) -> None:
        terminal, now, reports = self._terminal, time.monotonic(), self._reports
        root, group = terminal.observed.pid, terminal.foreground_group()
        if group != self._group:
            self._group, self._group_since, self._stirred_at = group, now, now
        if group == root or now - self._group_since >= SETTLED_SECONDS:
            self._anchor = group
        # On a worker, because reading a process that hangs on a network mount hangs too.
        sight = await asyncio.to_thread(_see, group, (self._anchor, root), terminal.observed.cwd)
        if not terminal.running:
            return
        if sight.foreground != self._foreground:
            self._foreground, self._stirred_at = sight.foreground, now
        if sight.foreground is not None:
            terminal.observe(foreground=sight.foreground)
        if sight.own and sight.named and reports == self._reports:
            self._claim = claim = claim_after_look(self._claim, sight.own)
            # The next host could work out any other case by itself.
            terminal.set_note(_CLAIM, claim if claim and claim.path != sight.named else None)
            self._move(claim.path if claim else sight.named)
        calm = now - self._stirred_at
        gap = min(max(calm, MIN_GAP_SECONDS), MAX_GAP_SECONDS)
        self._next_look = now + gap
        if calm < FOLLOW_SECONDS:
            self.debouncer.run_within(gap)

    def _move(self, path: str) -> None:
        if path != self._terminal.observed.cwd:
            self._terminal.observe(cwd=path)
            self._terminal.raise_fact("cwd", path=path)


def start(events: TerminalEvents, tasks: Tasks) -> None:
    trackers: dict[str, _Tracker] = {}

    def started(terminal: Terminal) -> None:
        trackers[terminal.id] = _Tracker(terminal, tasks)

    def ended(terminal: Terminal) -> None:
        if tracker := trackers.pop(terminal.id, None):
            tracker.debouncer.stop()
            terminal.set_note(_CLAIM, None)

    def printed(terminal: Terminal, _: bytes) -> None:
        if tracker := trackers.get(terminal.id):
            tracker.printed()

    def typed(terminal: Terminal, data: bytes) -> None:
        if (tracker := trackers.get(terminal.id)) and _STARTS_OR_ENDS_A_JOB.search(data):
            tracker.stir()

    def told(terminal: Terminal, effect: screen.Effect) -> None:
        if tracker := trackers.get(terminal.id):
            match effect:
                case screen.Cwd(path, machine) if is_this_machine(machine, socket.gethostname()):
                    tracker.report(path)
                case screen.PromptMark("output"):
                    # `cd there && agent` reports nothing until the agent has ended.
                    tracker.report(None)
                case screen.PromptMark("done"):
                    tracker.stir()

    events.started.connect(started)
    events.ended.connect(ended)
    events.output.connect(printed)
    events.typed.connect(typed)
    events.effect.connect(told)


@functools.lru_cache(KNOWN_PROCESSES)
def _process(pid: int) -> psutil.Process:
    """Making one costs as much as asking it. All that is asked here is read afresh, by pid."""
    return psutil.Process(pid)


def _see(group: int | None, anchors: tuple[int | None, ...], known: str | None) -> _Sight:
    foreground = _leader(group) if group else None
    for pid in filter(None, anchors):
        with contextlib.suppress(psutil.Error, OSError):
            if own := _process(pid).cwd():
                # Resolving asks the drive, which may be lost, so it comes second.
                same = known is not None and (own == known or own == os.path.realpath(known))
                return _Sight(foreground, shown_name(own), known if same else shown_name(own))
    return _Sight(foreground, None, None)


def _leader(group: int) -> Foreground | None:
    if found := _describe(group):
        return found
    # The head of a pipeline often ends first, as in `cat log | less`.
    for pid in psutil.pids():
        with contextlib.suppress(OSError):
            if os.getpgid(pid) == group and (found := _describe(pid)):
                return found
    return None


def _describe(pid: int) -> Foreground | None:
    try:
        process = _process(pid)
        name, argv = process.name(), list[str]()
        with contextlib.suppress(psutil.AccessDenied):
            argv = process.cmdline()
    except psutil.Error:
        return None
    return Foreground(pid=pid, name=shown_name(name), argv=shown_argv(tuple(map(shown_name, argv))))
