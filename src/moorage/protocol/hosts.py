"""The calls that the hub makes to a host, and the state that it keeps about each host."""

from typing import Any, ClassVar, Literal

from msgspec import Struct

from moorage.protocol.calls import Call, Route, Stream
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.facts import Fact
from moorage.protocol.records import Lifetime, Observed, Size, WakeMode


class HostState(Struct, frozen=True, kw_only=True):
    location: str
    state: Literal["connecting", "connected", "unreachable"]
    detail: str | None = None  # Why the host is unreachable, or the current step of connecting.
    version: str | None = None
    pid: int | None = None
    home: str | None = None  # The user's home folder on that machine.
    warnings: tuple[str, ...] = ()
    # False while Moorage waits for the user to connect it, as after a refused key.
    retrying: bool = True


HOSTS = CollectionSpec("hosts", HostState)


class Launch(Struct, frozen=True, kw_only=True):
    """How a terminal's program is started. No `argv` means the login shell."""

    argv: tuple[str, ...] = ()
    cwd: str | None = None
    env: dict[str, str] = {}


class Spawn(Call[Observed], tag="host.spawn"):
    """Create a terminal and start its program. `inherit` is as in `NewTerminal`."""

    route: ClassVar[Route] = Route.HOST
    id: str
    launch: Launch
    size: Size
    lifetime: Lifetime
    inherit: dict[str, str] | None = None


class Suspend(Call[Observed], tag="host.suspend"):
    """The host's part of a sleep: save the screen and end the processes. Nothing is deleted."""

    route: ClassVar[Route] = Route.HOST
    id: str


class Respawn(Call[Observed], tag="host.respawn"):
    """The host's part of a wake: start a program again in an existing terminal."""

    route: ClassVar[Route] = Route.HOST
    id: str
    start: WakeMode


class Remove(Call[None], tag="host.remove"):
    """End a terminal's processes, and delete everything that is stored for it."""

    route: ClassVar[Route] = Route.HOST
    id: str


class Configure(Call[None], tag="host.configure"):
    """Give a host the settings, by section. It stores them for its next start."""

    route: ClassVar[Route] = Route.HOST
    settings: dict[str, Any]


class Palette(Struct, frozen=True, kw_only=True):
    """A terminal theme's colours, each `#rrggbb`."""

    foreground: str
    background: str
    cursor: str
    ansi: tuple[str, ...]


class SetPalettes(Call[None], tag="host.palettes"):
    """Set the colours that a host reports to programs. It stores them for its next start."""

    route: ClassVar[Route] = Route.HOST
    default: Palette
    by_terminal: dict[str, Palette] = {}


class Ping(Call[None], tag="host.ping"):
    route: ClassVar[Route] = Route.HOST


Ending = Literal["left", "exited", "suspended", "lost"]


class HostedTerminal(Struct, frozen=True):
    """A terminal as its host reports it.

    `ending` says why no program runs: the user `left` a plain shell, the program `exited`, the
    terminal was `suspended`, or the program was `lost`, as in a reboot.
    """

    observed: Observed
    lifetime: Lifetime
    ending: Ending | None


class HostUpdate(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What has changed on a host. The first update of a stream lists every terminal.

    `epoch` identifies one numbering of the host's facts.
    """

    epoch: str
    home: str | None = None
    terminals: list[HostedTerminal] = []
    removed: list[str] = []
    facts: list[Fact] = []
    warnings: tuple[str, ...] | None = None


class Mirror(Stream[HostUpdate], tag="host.mirror"):
    """Stream a host's terminals and facts. Facts up to number `after` in `epoch` are skipped."""

    route: ClassVar[Route] = Route.HOST
    epoch: str = ""
    after: int = 0


# An earlier name, kept for the programs that import it.
Hosted = HostedTerminal
