"""Observes `foreground` and `cwd`.

No event says that the foreground process changed, or that it changed directory. But either comes
with input or output, so those cause a sample. A few more samples follow, for programs that start
slowly and silently.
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
from moorage.host.processes import command_line
from moorage.host.sensors.folder import ReportedFolder, is_this_machine, report_if_still_valid
from moorage.host.terminal.events import TerminalEvents
from moorage.host.terminal.launch_plan import shown_argv
from moorage.host.terminal.terminal import Terminal
from moorage.protocol.sensed import Foreground
from moorage.rpc.tasks import Tasks

# Time for a shell to fork and exec what was just entered.
SOON_SECONDS = 0.03
# While one program keeps printing, the gap between samples grows from the first to the second.
MIN_GAP_SECONDS, MAX_GAP_SECONDS = 0.1, 3.0
# How long after a command or a change sampling goes on with no further event.
FOLLOW_SECONDS = 4.0
# A job's folder counts only after this long in the foreground: `git` changes directory briefly.
SETTLED_SECONDS = 1.0
KNOWN_PROCESSES = 256

_REPORTED_NOTE = "reported_folder"
_STARTS_OR_ENDS_A_JOB = re.compile(rb"[\r\n\x03\x04\x1a\x1c]")


class _Sample(NamedTuple):
    foreground: Foreground | None
    # The process's real working directory.
    own: str | None
    # The same folder, spelt as the terminal already shows it, which may be through symlinks.
    named: str | None


class _ProcessSampler:
    def __init__(self, terminal: Terminal, tasks: Tasks) -> None:
        self._terminal = terminal
        self._reported = terminal.note(_REPORTED_NOTE, ReportedFolder)
        self._group = terminal.foreground_group()
        # The process whose folder is the terminal's.
        self._cwd_pid = self._group
        self._changed_at = self._group_since = time.monotonic()
        self._next_sample_at = 0.0
        self._foreground: Foreground | None = None
        self._reports = 0
        self.debouncer = Debouncer(self._sample, tasks)
        self.debouncer.run_within(0)

    def sample_soon(self) -> None:
        self._changed_at = time.monotonic()
        self.debouncer.run_within(SOON_SECONDS)

    def printed(self) -> None:
        if self._terminal.foreground_group() != self._group:
            self.debouncer.run_within(MIN_GAP_SECONDS)
        else:
            self.debouncer.run_within(
                max(SOON_SECONDS, self._next_sample_at - self._terminal.last_output_at)
            )

    def report(self, path: str | None) -> None:
        """Take a folder that the program reported. None withdraws the last report."""
        self._reports += 1
        self._reported = ReportedFolder(path) if path else None
        if path:
            self._move(path)
        self.sample_soon()

    async def _sample(self) -> None:
        terminal, now, reports = self._terminal, time.monotonic(), self._reports
        root, group = terminal.observed.pid, terminal.foreground_group()
        if group != self._group:
            self._group, self._group_since, self._changed_at = group, now, now
        if group == root or now - self._group_since >= SETTLED_SECONDS:
            self._cwd_pid = group
        # On a worker, because reading a process that hangs on a network mount hangs too.
        sample = await asyncio.to_thread(
            _take_sample, group, (self._cwd_pid, root), terminal.observed.cwd
        )
        if not terminal.running:
            return
        if sample.foreground != self._foreground:
            self._foreground, self._changed_at = sample.foreground, now
        if sample.foreground is not None:
            terminal.observe(foreground=sample.foreground)
        if sample.own and sample.named and reports == self._reports:
            self._reported = reported = report_if_still_valid(self._reported, sample.own)
            # Store a report only if the next host could not read the same path from the process.
            terminal.set_note(
                _REPORTED_NOTE, reported if reported and reported.path != sample.named else None
            )
            self._move(reported.path if reported else sample.named)
        quiet_for = now - self._changed_at
        gap = min(max(quiet_for, MIN_GAP_SECONDS), MAX_GAP_SECONDS)
        self._next_sample_at = now + gap
        if quiet_for < FOLLOW_SECONDS:
            self.debouncer.run_within(gap)

    def _move(self, path: str) -> None:
        if path != self._terminal.observed.cwd:
            self._terminal.observe(cwd=path)
            self._terminal.raise_fact("cwd", path=path)


def start(events: TerminalEvents, tasks: Tasks) -> None:
    samplers: dict[str, _ProcessSampler] = {}

    def started(terminal: Terminal) -> None:
        samplers[terminal.id] = _ProcessSampler(terminal, tasks)

    def ended(terminal: Terminal) -> None:
        if sampler := samplers.pop(terminal.id, None):
            sampler.debouncer.stop()
            terminal.set_note(_REPORTED_NOTE, None)

    def printed(terminal: Terminal, _: bytes) -> None:
        if sampler := samplers.get(terminal.id):
            sampler.printed()

    def typed(terminal: Terminal, data: bytes) -> None:
        if (sampler := samplers.get(terminal.id)) and _STARTS_OR_ENDS_A_JOB.search(data):
            sampler.sample_soon()

    def on_effect(terminal: Terminal, effect: screen.Effect) -> None:
        if sampler := samplers.get(terminal.id):
            match effect:
                case screen.Cwd(path, machine) if is_this_machine(machine, socket.gethostname()):
                    sampler.report(path)
                case screen.PromptMark("output"):
                    # `cd there && agent` reports nothing until the agent has ended.
                    sampler.report(None)
                case screen.PromptMark("done"):
                    sampler.sample_soon()

    events.started.connect(started)
    events.ended.connect(ended)
    events.output.connect(printed)
    events.typed.connect(typed)
    events.effect.connect(on_effect)


@functools.lru_cache(KNOWN_PROCESSES)
def _process(pid: int) -> psutil.Process:
    """Cached, because making a `Process` is slow. What we ask of it is still read afresh."""
    return psutil.Process(pid)


def _take_sample(group: int | None, cwd_pids: tuple[int | None, ...], known: str | None) -> _Sample:
    foreground = _leader(group) if group else None
    for pid in filter(None, cwd_pids):
        with contextlib.suppress(psutil.Error, OSError):
            if own := _process(pid).cwd():
                # Compare the strings first, since `realpath` hangs on a lost network drive.
                same = known is not None and (own == known or own == os.path.realpath(known))
                return _Sample(foreground, shown_name(own), known if same else shown_name(own))
    return _Sample(foreground, None, None)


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
            argv = command_line(process)
    except psutil.Error:
        return None
    return Foreground(pid=pid, name=shown_name(name), argv=shown_argv(tuple(map(shown_name, argv))))
