"""A terminal's two halves, and the one function that joins them. Times are Unix seconds."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from moorage.protocol import LOCAL
from moorage.protocol.errors import MoorageError
from moorage.protocol.sensed import Agent, Foreground, Git, LastCommand, Progress, PullRequest

Lifetime = Literal["durable", "ephemeral"]
State = Literal["active", "sleeping"]
SleptBy = Literal["user", "eco", "stop", "reboot"]
Start = Literal["auto", "again", "shell"]

MAX_TERMINALS = 4000  # Open on one host.
MAX_HOSTED = MAX_TERMINALS + 1000  # With the closed ones that it still keeps.
MIN_COLS, MIN_ROWS = 2, 1
MAX_COLS, MAX_ROWS = 1000, 500


class Size(Struct, frozen=True):
    cols: int
    rows: int

    def __str__(self) -> str:
        return f"{self.cols}x{self.rows}"

    def check(self) -> "Size":
        if not (MIN_COLS <= self.cols <= MAX_COLS and MIN_ROWS <= self.rows <= MAX_ROWS):
            raise MoorageError(
                "invalid",
                f"impossible size {self}: give {MIN_COLS} to {MAX_COLS} columns "
                f"and {MIN_ROWS} to {MAX_ROWS} rows",
            )
        return self

    def clamp(self) -> "Size":
        cols, rows = min(self.cols, MAX_COLS), min(self.rows, MAX_ROWS)
        return Size(max(cols, MIN_COLS), max(rows, MIN_ROWS))


DEFAULT_SIZE = Size(120, 40)


class Tile(Struct, frozen=True):
    """A terminal's place on the canvas, in canvas pixels."""

    x: float
    y: float
    width: float
    height: float


class SubPanel(Struct, frozen=True, kw_only=True):
    """The panel under a terminal that holds its children. `share` is of the pane's height."""

    open: bool = True
    share: float = 0.35
    active_id: str | None = None


class RightPanel(Struct, frozen=True, kw_only=True):
    open: bool = True
    tab: str = "changes"
    width: float = 480
    path: str | None = None
    url: str | None = None


class Observed(Struct, frozen=True, kw_only=True):
    """What the host's sensors see. Nothing else writes it."""

    id: str
    argv: tuple[str, ...] = ()  # What it was started with; empty for the login shell.
    running: bool = False
    pid: int | None = None
    exit_code: int | None = None  # 128 + N after signal N; null if it is not known.
    size: Size = DEFAULT_SIZE
    title: str = ""
    cwd: str | None = None
    git: Git | None = None
    pr: PullRequest | None = None
    agent: Agent | None = None
    foreground: Foreground | None = None
    last_command: LastCommand | None = None
    last_agent_command: tuple[str, ...] | None = None
    agent_session: str | None = None
    last_activity_at: float | None = None
    busy: bool = False  # It printed within the last few seconds.
    progress: Progress | None = None


class Authored(Struct, frozen=True, kw_only=True):
    """What the user decided. Only the hub writes it."""

    id: str
    location: str = LOCAL
    created_at: float = 0.0
    name: str | None = None
    lifetime: Lifetime = "durable"
    theme: str | None = None
    parent_id: str | None = None
    canvas_layout: Tile | None = None
    sub_panel: SubPanel | None = None
    right_panel: RightPanel | None = None
    intent: str | None = None
    muted: bool = False
    state: State = "active"
    slept_at: float | None = None
    slept_by: SleptBy | None = None
    pr: PullRequest | None = None  # Frozen at sleep.


class Terminal(Observed, frozen=True, kw_only=True):
    """Both halves as a reader sees them. Servers neither serve nor keep one."""

    location: str
    created_at: float
    name: str | None
    lifetime: Lifetime
    theme: str | None
    parent_id: str | None
    canvas_layout: Tile | None
    sub_panel: SubPanel | None
    right_panel: RightPanel | None
    intent: str | None
    muted: bool
    state: State
    slept_at: float | None
    slept_by: SleptBy | None


class Halves(Struct, frozen=True):
    authored: Authored
    observed: Observed | None


# True only while a process runs, so never shown for a sleeping terminal, and never saved.
_NOT_LIVE: dict[str, Any] = {
    "pr": None,
    "agent": None,
    "foreground": None,
    "pid": None,
    "running": False,
    "busy": False,
    "progress": None,
}


def without_live_fields(observed: Observed) -> Observed:
    return msgspec.structs.replace(observed, **_NOT_LIVE)


def join(authored: Authored, observed: Observed | None, *, saving: bool = False) -> Terminal:
    """Join the halves. Authored wins, and its frozen `pr` stands in for the live one."""
    observed = observed or Observed(id=authored.id)
    fields = msgspec.structs.asdict(observed) | msgspec.structs.asdict(authored)
    if saving or authored.state == "sleeping":
        fields |= _NOT_LIVE | {"pr": authored.pr}
    else:
        fields["pr"] = observed.pr
    return Terminal(**fields)
