"""The calls with which clients create, change, drive and end terminals."""

from typing import ClassVar, Literal

from msgspec import UNSET, Struct, UnsetType

from moorage.protocol.calls import Call, Route
from moorage.protocol.records import (
    Authored,
    Halves,
    Lifetime,
    Observed,
    RightPanel,
    Size,
    SubPanel,
    Terminal,
    Tile,
    WakeMode,
    join,
)


class NewTerminal(Call[Halves], tag="terminal.new"):
    """Start a terminal. Without `argv`, it runs the login shell.

    `env` is added to the environment, and is stored so that a wake has it too. `inherit` is the
    caller's whole environment, which replaces the host's as the base. It is never stored on disk.
    """

    argv: tuple[str, ...] = ()
    cwd: str | None = None
    size: Size | None = None
    location: str | None = None
    lifetime: Lifetime | None = None
    name: str | None = None
    intent: str | None = None
    parent_id: str | None = None
    env: dict[str, str] = {}
    inherit: dict[str, str] | None = None


class Listing(Struct, frozen=True):
    """Both halves of every terminal."""

    authored: list[Authored]
    observed: list[Observed]

    def joined(self) -> list[Terminal]:
        """Join each terminal's halves by id."""
        observed = {half.id: half for half in self.observed}
        return [join(half, observed.get(half.id)) for half in self.authored]


class ListTerminals(Call[Listing], tag="terminal.list"):
    """List every open terminal, oldest first."""


class ShowTerminal(Call[Halves], tag="terminal.show"):
    terminal: str


class UpdateTerminal(Call[Authored], tag="terminal.update"):
    """Change the authored fields that are given; null clears one."""

    terminal: str
    name: str | UnsetType | None = UNSET
    intent: str | UnsetType | None = UNSET
    theme: str | UnsetType | None = UNSET
    parent_id: str | UnsetType | None = UNSET
    canvas_layout: Tile | UnsetType | None = UNSET
    sub_panel: SubPanel | UnsetType | None = UNSET
    right_panel: RightPanel | UnsetType | None = UNSET
    muted: bool | UnsetType = UNSET


class CloseTerminal(Call[None], tag="terminal.close"):
    """End a terminal's processes and remove it. Without `purge`, a durable one can be reopened."""

    terminal: str
    purge: bool = False


class SleepTerminal(Call[Halves], tag="terminal.sleep"):
    """Save a terminal's screen, and then end its processes."""

    terminal: str


class WakeTerminal(Call[Halves], tag="terminal.wake"):
    """Start a program in a sleeping or exited terminal, below its old history.

    `auto` starts a shell or resumes an agent, and fails with `confirm` for any other command.
    `again` runs the original command again, an agent in a new conversation. `shell` starts the
    login shell instead. If an agent might not come back with the same provider, account or flags,
    `auto` fails with `confirm` and the cause `wake_differs`, and `anyway` resumes it regardless.
    """

    terminal: str
    start: WakeMode = "auto"


class ClosedTerminal(Struct, frozen=True):
    authored: Authored
    observed: Observed | None
    closed_at: float
    children: tuple[str, ...] = ()  # The terminals that were inside it, which a reopen puts back.


class ListClosed(Call[list[ClosedTerminal]], tag="terminal.closed"):
    """The closed terminals that can still be reopened, latest first."""


class ReopenTerminal(Call[Halves], tag="terminal.reopen"):
    """Bring a closed terminal back, asleep. `closed` is its id, a prefix or its name."""

    closed: str


class WaitExit(Call[int | None], tag="terminal.wait_exit"):
    """Return the exit code once the program has ended."""

    terminal: str


class WaitText(Call[str], tag="terminal.wait_text"):
    """Return the first match of a regex in what is on screen now or is printed from now on."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    pattern: str


class Send(Call[None], tag="terminal.send"):
    """Queue input: `text`, or with `data` the DATA that follows, and then the named `keys`."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    text: str = ""
    data: bool = False
    paste: bool = False
    keys: tuple[str, ...] = ()


class Read(Call[None], tag="terminal.read"):
    """Send the screen as DATA. The format `vt` is the snapshot that a view is sent."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    format: Literal["text", "vt"] = "text"
    history: bool = False
    tail: int | None = None
    unwrap: bool = False  # For `text`: join the rows that were soft-wrapped.


class Resize(Call[None], tag="terminal.resize"):
    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    size: Size
