"""The records of a terminal, and the function that joins them. Times are Unix seconds.

A terminal has two halves: `Authored` is what the user decided, and `Observed` is what its host
sees. They are stored and served apart, and each reader joins them into a `Terminal`.
"""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from moorage.protocol import LOCAL
from moorage.protocol.conversation_summary import ConversationSummary
from moorage.protocol.errors import MoorageError
from moorage.protocol.sensed import (
    Agent,
    Foreground,
    Git,
    LastCommand,
    Progress,
    PullRequest,
    QueueSummary,
)

Lifetime = Literal["durable", "ephemeral"]
State = Literal["active", "sleeping"]
SleptBy = Literal["user", "eco", "stop", "reboot"]
# What a wake starts. `WakeTerminal` describes each.
WakeMode = Literal["auto", "again", "shell", "anyway"]

OUT_OF_MEMORY = "Killed because memory ran out"

MAX_TERMINALS = 4000  # The limit on open terminals on one host.
MAX_HOSTED = MAX_TERMINALS + 1000  # The same, with closed ones that can be reopened.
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
    """The panel under a terminal that holds its children. `share` is its part of the height."""

    open: bool = True
    share: float = 0.35
    active_id: str | None = None


class RightPanel(Struct, frozen=True, kw_only=True):
    """The state of the panel beside a terminal, which shows changes, files or a web page."""

    open: bool = True
    tab: str = "changes"
    width: float = 480
    path: str | None = None
    url: str | None = None


class Observed(Struct, frozen=True, kw_only=True):
    """The half of a terminal that its host observes. Only the host writes it."""

    id: str
    argv: tuple[str, ...] = ()  # The command that was started. Empty for the login shell.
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
    busy: bool = False  # The program printed within the last few seconds.
    progress: Progress | None = None
    topic: str = ""  # What the last agent's title said that its conversation is about.
    queue: QueueSummary | None = None  # The prompts that wait for its agent.
    conversation: ConversationSummary | None = None  # Of the last agent. It stays in a sleep.
    out_of_memory: bool = False  # The kernel killed its program, or its last command, for memory.
    ports: tuple[int, ...] = ()  # The TCP ports on which its programs listen.


class Authored(Struct, frozen=True, kw_only=True):
    """The half of a terminal that the user decides. Only the hub writes it."""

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
    pr: PullRequest | None = None  # The pull request when the terminal was put to sleep.


class Terminal(Observed, frozen=True, kw_only=True):
    """Both halves joined, as a reader sees them. Servers never send or store this form."""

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
    """One terminal as the hub serves it. `observed` is null if no host has reported it."""

    authored: Authored
    observed: Observed | None


# These fields mean something only while a process runs. They are reset to these values for a
# sleeping terminal, and before a record is saved.
_LIVE_FIELDS_CLEARED: dict[str, Any] = {
    "pr": None,
    "agent": None,
    "foreground": None,
    "pid": None,
    "running": False,
    "busy": False,
    "progress": None,
    "ports": (),
}


def without_live_fields(observed: Observed) -> Observed:
    return msgspec.structs.replace(observed, **_LIVE_FIELDS_CLEARED)


def join(authored: Authored, observed: Observed | None, *, saving: bool = False) -> Terminal:
    """Join the halves into a `Terminal`. Where both have a field, the authored value wins.

    The exception is `pr`, which is the observed one while the terminal is awake. For a sleeping
    terminal, or with `saving`, the fields that need a running process are cleared.
    """
    observed = observed or Observed(id=authored.id)
    fields = msgspec.structs.asdict(observed) | msgspec.structs.asdict(authored)
    if saving or authored.state == "sleeping":
        fields |= _LIVE_FIELDS_CLEARED | {"pr": authored.pr}
    else:
        fields["pr"] = observed.pr
    return Terminal(**fields)


# An earlier name, kept for the programs that import it.
Start = WakeMode
