"""The memory and CPU that terminals take. They are measured only while something asks for them."""

from typing import ClassVar

from msgspec import Struct

from moorage.protocol import LOCAL
from moorage.protocol.calls import Call, Route, Stream

# A shortage ends only when this many times the reserve is available, so that it does not flicker.
RECOVERY_FACTOR = 1.25


class ResourceUse(Struct, frozen=True, kw_only=True):
    """What a terminal's whole process tree takes."""

    memory_bytes: int  # On Linux, memory that processes share is divided among them.
    cpu_percent: float = 0  # Since the sample before. 100 is one core.
    processes: int = 0


class HostResources(Struct, frozen=True, kw_only=True):
    """One sample of a host. A terminal in which nothing runs is not in `terminals`."""

    location: str = LOCAL
    total_bytes: int  # The machine's memory, or its cgroup's limit if that is lower.
    available_bytes: int
    reserve_bytes: int  # Memory is short when less than this is available.
    short: bool = False
    terminals: dict[str, ResourceUse] = {}


class GetResources(Call[list[HostResources]], tag="resources.get"):
    """Measure every connected host now."""


class WatchResources(Stream[HostResources], tag="resources.watch"):
    """Stream a sample of each connected host: at once, and then every `fleet.sample_seconds`."""


class SampleResources(Call[HostResources], tag="host.sample_resources"):
    """Measure a host. With `cpu`, a first sample takes a moment, to have something to compare."""

    route: ClassVar[Route] = Route.HOST
    cpu: bool = True


class WatchMemoryShortage(Stream[bool], tag="host.watch_memory"):
    """Stream whether the host's memory is short: at once, and then whenever that changes."""

    route: ClassVar[Route] = Route.HOST
