"""Each worktree's own ports, and its dev server. `path` is any folder of the worktree."""

from typing import ClassVar

from msgspec import Struct

from moorage.protocol.calls import Call, Route
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.files import Listener

PORT_VARIABLE = "MOORAGE_PORT"
PORTS_PER_WORKTREE = 10
# The cause of the refusal to start a dev server whose port another program has.
PORT_TAKEN = "port_taken"
# The cause of a removal that stopped because the teardown command failed.
TEARDOWN_FAILED = "teardown_failed"


class WorktreePorts(Struct, frozen=True, kw_only=True):
    worktree: str
    port: int  # The first of its ten ports.
    # Those of the ten that are in use. `program` is empty if it is another user's.
    taken: tuple[Listener, ...] = ()


class ShowPorts(Call[WorktreePorts], tag="worktree.ports"):
    """A worktree's ports. With `renew` it first gets ten other ones, all of them free.

    Programs that run already keep the old value of `MOORAGE_PORT`.
    """

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str
    renew: bool = False


class ListFirstPorts(Call[dict[str, int]], tag="host.first_ports"):
    """The first port of each of these worktrees, as far as there are free ones."""

    route: ClassVar[Route] = Route.HOST
    worktrees: tuple[str, ...]


class DevServer(Struct, frozen=True, kw_only=True):
    worktree: str
    terminal: str
    port: int  # The `MOORAGE_PORT` that it was given. Its terminal's `ports` are those it uses.
    started: bool = True  # False if it was running already.


DEV_SERVERS = CollectionSpec("dev_servers", DevServer)
"""The dev servers whose terminals are open, running or not, by `LOCATION:WORKTREE`."""


class StartDevServer(Call[DevServer], tag="worktree.dev"):
    """Run the worktree's dev command in a terminal of its own, unless it runs already.

    It fails with `confirm` if the command is not trusted, and with the cause `port_taken` if
    something listens on the worktree's first port.
    """

    path: str
    location: str | None = None
    inherit: dict[str, str] | None = None  # As in `NewTerminal`.


class StopDevServer(Call[bool], tag="worktree.dev_stop"):
    """Close the terminal of the worktree's dev server. False if it had none."""

    path: str
    location: str | None = None
