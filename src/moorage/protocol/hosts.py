"""What the hub asks of a host, and what it knows about each one."""

from typing import Any, ClassVar, Literal

from msgspec import Struct

from moorage.protocol.calls import Call, Route, Stream
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.facts import Fact
from moorage.protocol.records import Lifetime, Observed, Size, Start


class HostState(Struct, frozen=True, kw_only=True):
    location: str
    state: Literal["connecting", "connected", "unreachable"]
    detail: str | None = None  # Why it is unreachable, or what connecting is doing.
    version: str | None = None
    pid: int | None = None
    home: str | None = None  # The user's home folder there.
    warnings: tuple[str, ...] = ()


HOSTS = CollectionSpec("hosts", HostState)


class Launch(Struct, frozen=True, kw_only=True):
    """How a terminal's program is started. No `argv` means the login shell."""

    argv: tuple[str, ...] = ()
    cwd: str | None = None
    env: dict[str, str] = {}


class Spawn(Call[Observed], tag="host.spawn"):
    route: ClassVar[Route] = Route.HOST
    id: str
    launch: Launch
    size: Size
    lifetime: Lifetime
    inherit: dict[str, str] | None = None


class Suspend(Call[Observed], tag="host.suspend"):
    """Freeze the screen and end the processes. Everything stored stays."""

    route: ClassVar[Route] = Route.HOST
    id: str


class Respawn(Call[Observed], tag="host.respawn"):
    route: ClassVar[Route] = Route.HOST
    id: str
    start: Start


class Remove(Call[None], tag="host.remove"):
    """End the processes and delete everything stored."""

    route: ClassVar[Route] = Route.HOST
    id: str


class Configure(Call[None], tag="host.configure"):
    """The settings, by section. A host keeps them for its next start."""

    route: ClassVar[Route] = Route.HOST
    settings: dict[str, Any]


class Palette(Struct, frozen=True, kw_only=True):
    """A terminal theme's colours, each `#rrggbb`."""

    foreground: str
    background: str
    cursor: str
    ansi: tuple[str, ...]


class SetPalettes(Call[None], tag="host.palettes"):
    """The colours with which a host answers programs. It keeps them for its next start."""

    route: ClassVar[Route] = Route.HOST
    default: Palette
    by_terminal: dict[str, Palette] = {}


class Ping(Call[None], tag="host.ping"):
    route: ClassVar[Route] = Route.HOST


Ending = Literal["left", "exited", "suspended", "lost"]


class Hosted(Struct, frozen=True):
    """A terminal as its host reports it.

    `ending` says why nothing runs: the user `left` a plain shell, the program `exited`, it was
    `suspended`, or it was `lost` with the machine.
    """

    observed: Observed
    lifetime: Lifetime
    ending: Ending | None


class HostUpdate(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The first update has every terminal. Facts are numbered within an `epoch`."""

    epoch: str
    home: str | None = None
    terminals: list[Hosted] = []
    removed: list[str] = []
    facts: list[Fact] = []
    warnings: tuple[str, ...] | None = None


class Mirror(Stream[HostUpdate], tag="host.mirror"):
    """A host's terminals and facts, leaving out the facts up to `after` in `epoch`."""

    route: ClassVar[Route] = Route.HOST
    epoch: str = ""
    after: int = 0
