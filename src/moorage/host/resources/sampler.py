"""Measures the memory and CPU of every terminal's process tree, in one pass over the processes."""

import contextlib
import math
import os
import sys
import time
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import psutil

from moorage.protocol.resources import ResourceUse

# A process's proportional size takes milliseconds to read, and its resident size microseconds. So
# the first is read again only when the second has moved by this share, or after this long.
RESIZE_SHARE = 0.01
REMEASURE_SECONDS = 20.0


class _Size(NamedTuple):
    resident: int
    proportional: int
    at: float


class _Tree(NamedTuple):
    sizes: dict[int, _Size]  # By pid.
    cpu_seconds: float


class Sampler:
    """Remembers the last sample, since CPU use is a difference. For one thread at a time."""

    def __init__(self) -> None:
        self.sampled_at = -math.inf
        self._trees: dict[int, _Tree] = {}

    def sample(self, sessions: Mapping[str, int]) -> dict[str, ResourceUse]:
        """Measure the terminals whose programs lead these sessions."""
        now, members = time.monotonic(), _members(set(sessions.values()))
        before, elapsed = self._trees, now - self.sampled_at
        self._trees = {key: _measure(each, before.get(key), now) for key, each in members.items()}
        self.sampled_at = now
        found = {}
        for terminal, session in sessions.items():
            if (tree := self._trees.get(session)) and tree.sizes:
                spent = tree.cpu_seconds - (before[session].cpu_seconds if session in before else 0)
                found[terminal] = ResourceUse(
                    memory_bytes=sum(size.proportional for size in tree.sizes.values()),
                    cpu_percent=round(100 * max(spent, 0) / elapsed, 1),
                    processes=len(tree.sizes),
                )
        return found


def _members(sessions: set[int]) -> dict[int, list[psutil.Process]]:
    """Each session's processes and their descendants, which may have sessions of their own."""
    members, children = defaultdict(list), defaultdict(list)
    for pid in psutil.pids() if sessions else ():
        with contextlib.suppress(OSError, psutil.Error):
            process = psutil.Process(pid)
            if (session := os.getsid(pid)) in sessions:
                members[session].append(process)
            else:
                children[process.ppid()].append(process)
    for tree in members.values():
        for process in tree:
            tree.extend(children.pop(process.pid, ()))
    return members


def _measure(processes: list[psutil.Process], before: _Tree | None, now: float) -> _Tree:
    # A process that comes or goes changes the others' part of the memory that they share.
    same = before is not None and before.sizes.keys() == {process.pid for process in processes}
    known = before.sizes if before and same else {}
    sizes, cpu_seconds = {}, 0.0
    for process in processes:
        with contextlib.suppress(psutil.Error), process.oneshot():
            times = process.cpu_times()
            cpu_seconds += times.user + times.system + times.children_user + times.children_system
            sizes[process.pid] = _size_of(process, known.get(process.pid), now)
    return _Tree(sizes, cpu_seconds)


def _size_of(process: psutil.Process, known: _Size | None, now: float) -> _Size:
    resident = process.memory_info().rss
    recent = known is not None and now - known.at < REMEASURE_SECONDS
    if known and recent and abs(resident - known.resident) <= known.resident * RESIZE_SHARE:
        return known
    if sys.platform == "linux":
        with contextlib.suppress(psutil.AccessDenied):  # Such as a program under sudo.
            return _Size(resident, process.memory_full_info().pss, now)
    return _Size(resident, resident, now)
