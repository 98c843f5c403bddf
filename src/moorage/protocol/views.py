"""The stream between a view and its terminal.

The host sends items and DATA in one order. DATA from the view is input. The view acknowledges
every byte of DATA, snapshots too, once it has parsed it. A view that falls a window behind is
sent nothing more until it has caught up, and then gets a `skip` snapshot.
"""

from typing import Any, ClassVar, Literal

from msgspec import Struct

from moorage.protocol.calls import Call, Route, Stream
from moorage.protocol.records import Size


class Position(Struct, frozen=True):
    """A place in a terminal's stream. Each live byte, and each resize, adds one to `offset`."""

    run: str
    offset: int


class Snapshot(Struct, frozen=True, tag_field="type", tag="snapshot"):
    """The next `length` bytes of DATA rebuild the terminal at `position` in a fresh emulator.

    They hold `history` of the `history_total` rows above the screen. `open` is the first one,
    `skip` replaces a backlog (or follows a wake), and `history` answers `want_history`.
    """

    reason: Literal["open", "skip", "history"]
    position: Position
    size: Size
    length: int
    history: int
    history_total: int
    history_limit: int


class Resumed(Struct, frozen=True, tag_field="type", tag="resumed"):
    """In place of the first snapshot: the stream goes on from where the view left off."""


class Resized(Struct, frozen=True, tag_field="type", tag="resized"):
    size: Size


class InputRefused(Struct, frozen=True, tag_field="type", tag="input_refused"):
    """Input was not queued, and will not be."""

    message: str


class Measured(Struct, frozen=True, tag_field="type", tag="measured"):
    """The size that fits the view, or null while it is hidden. It is used once the view has
    taken input or claimed the terminal. A cell's size is in pixels."""

    size: Size | None
    cell_width: int = 8
    cell_height: int = 16


class Claim(Struct, frozen=True, tag_field="type", tag="claim"):
    """The user turned to this view: the terminal's size follows it from now on."""


class Focus(Struct, frozen=True, tag_field="type", tag="focus"):
    """The view's real focus. The host reports it to a program that asked."""

    focused: bool


class WantHistory(Struct, frozen=True, tag_field="type", tag="want_history"):
    """Ask for a snapshot with this many rows of history; null means all."""

    rows: int | None = None


ViewItem = Snapshot | Resumed | Resized | InputRefused
ViewNote = Measured | Claim | Focus | WantHistory


class View(Stream[ViewItem], tag="terminal.view"):
    """Watch a terminal, running or not. The host acknowledges input as it queues it."""

    route: ClassVar[Route] = Route.TERMINAL
    notes: ClassVar[Any] = ViewNote
    terminal: str
    history: int | None = 0
    resume: Position | None = None


class Run(Struct, frozen=True, array_like=True):
    """Text in one style. A colour is a palette index or `#rrggbb`."""

    text: str
    fg: int | str | None
    bg: int | str | None
    bold: bool


class Picture(Struct, frozen=True):
    size: Size
    rows: list[list[Run]]


class Preview(Stream[Picture], tag="terminal.preview"):
    """The screen as styled text, now and after changes, at most once in `interval` seconds."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    interval: float = 1.0


class Cost(Struct, frozen=True, kw_only=True):
    """Where a terminal is on the host's part of the ladder, and what it costs there."""

    rung: Literal["resident", "compact", "sleeping"]
    why: str
    memory_bytes: int  # An estimate for the screen model; shared parts are left out.
    stored_bytes: int
    viewers: int
    bytes_read: int
    bytes_sent: int


class Costs(Call[dict[str, Cost]], tag="host.costs"):
    """By terminal id. The byte counts start when the host does."""

    route: ClassVar[Route] = Route.LOCATION
    location: str = "local"
