"""How much memory this host may use: the machine's, or less under a cgroup's limit."""

import contextlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import psutil

from moorage.protocol.resources import RECOVERY_FACTOR

MIN_RESERVE_BYTES = 256_000_000


class Memory(NamedTuple):
    total: int
    available: int


class _CgroupFiles(NamedTuple):
    mount: str
    limits: tuple[str, ...]
    usage: str
    # The keys of `memory.stat` for the page cache, which the kernel drops before it kills.
    cache: tuple[str, ...]


_VERSION_2 = _CgroupFiles(
    "sys/fs/cgroup",
    ("memory.max", "memory.high"),
    "memory.current",
    ("inactive_file", "active_file"),
)
_VERSION_1 = _CgroupFiles(
    "sys/fs/cgroup/memory",
    ("memory.limit_in_bytes",),
    "memory.usage_in_bytes",
    ("total_inactive_file", "total_active_file"),
)


def read_memory() -> Memory:
    machine = psutil.virtual_memory()
    return within_cgroups(Memory(machine.total, machine.available), Path("/"))


def within_cgroups(machine: Memory, root: Path) -> Memory:
    """Lower `machine` to the tightest limit of this process's cgroup and those above it."""
    total, available = machine
    for folder, files in _cgroups(root):
        for name in files.limits:
            with contextlib.suppress(OSError, ValueError):  # No limit is spelled `max`.
                if (limit := int((folder / name).read_text())) < machine.total:
                    stat = read_counters(folder / "memory.stat")
                    cache = sum(stat.get(key, 0) for key in files.cache)
                    used = int((folder / files.usage).read_text()) - cache
                    total, available = min(total, limit), min(available, max(0, limit - used))
    return Memory(total, available)


def reserve_of(total: int, reserve_mb: int) -> int:
    """The least memory that should stay available. A small cgroup keeps a quarter at most."""
    return reserve_mb * 1_000_000 or min(max(total // 20, MIN_RESERVE_BYTES), total // 4)


def is_short(available: int, reserve: int, *, was_short: bool) -> bool:
    return available < reserve * (RECOVERY_FACTOR if was_short else 1)


def read_counters(path: Path) -> dict[str, int]:
    """Read a kernel file in which each line is a name and a number."""
    return {name: int(value) for name, value in map(str.split, path.read_text().splitlines())}


def _cgroups(root: Path) -> Iterator[tuple[Path, _CgroupFiles]]:
    """The top folder is included, since a container sees its own cgroup there."""
    with contextlib.suppress(OSError, ValueError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "memory" in controllers.split(","):
                files = _VERSION_1 if controllers else _VERSION_2
                own = PurePosixPath(path.lstrip("/"))
                yield from ((root / files.mount / each, files) for each in (own, *own.parents))
