"""The stream between a terminal and a view of it, such as a pane in the browser.

The host sends items and DATA in a single order. DATA from the view is input. The view acknowledges
every byte of DATA, snapshots included, once it has parsed it. A view that falls a window behind is
sent nothing more until it has caught up, and then gets a `skip` snapshot.
"""

from typing import Any, ClassVar, Literal

from msgspec import Struct

from moorage.protocol.calls import Call, Route, Stream
from moorage.protocol.records import Size


class Position(Struct, frozen=True):
    """A place in a terminal's output. Each byte, and each resize, adds one to `offset`.

    Offsets can be compared only between positions that have the same `run`.
    """

    run: str
    offset: int


class HistoryMark(Struct, frozen=True):
    """Where a segment of history starts in a snapshot, and the number of its first line."""

    segment: int
    line: int
    rows_above_screen: int


class HistoryWindow(Struct, frozen=True):
    """Which history a snapshot has. `around` is what it was asked for with.

    With `gap`, the history from the last mark on is left out, except for a few rows that belong
    to the screen.
    """

    marks: tuple[HistoryMark, ...] = ()
    has_older: bool = False
    around: int | None = None
    gap: bool = False


class Snapshot(Struct, frozen=True, tag_field="type", tag="snapshot"):
    """The next `length` bytes of DATA rebuild the terminal at `position` in a fresh emulator.

    They include `history` of the `history_total` rows above the screen. The `reason` is `open` for
    a stream's first snapshot, `skip` for one that replaces a backlog or follows a wake, and
    `history` for the answer to `WantHistory`. After a change of width, the total is an estimate.
    """

    reason: Literal["open", "skip", "history"]
    position: Position
    size: Size
    length: int
    history: int
    history_total: int
    history_limit: int
    window: HistoryWindow = HistoryWindow()


class Resumed(Struct, frozen=True, tag_field="type", tag="resumed"):
    """Sent instead of the first snapshot when the stream can go on from `View.resume`."""


class Resized(Struct, frozen=True, tag_field="type", tag="resized"):
    size: Size


class InputRefused(Struct, frozen=True, tag_field="type", tag="input_refused"):
    """The view's input was dropped. `message` tells the user why."""

    message: str


class ViewSize(Struct, frozen=True, tag_field="type", tag="measured"):
    """The size that fits the view, or null while the view is hidden. Cells are in pixels.

    The terminal takes this size once the view sends input or a `ClaimSize`.
    """

    size: Size | None
    cell_width: int = 8
    cell_height: int = 16


class ClaimSize(Struct, frozen=True, tag_field="type", tag="claim"):
    """The user has switched to this view, so the terminal's size follows it from now on."""


class Focus(Struct, frozen=True, tag_field="type", tag="focus"):
    """Whether the view has keyboard focus. The host passes it to a program that asked for it."""

    focused: bool


class WantHistory(Struct, frozen=True, tag_field="type", tag="want_history"):
    """Ask for a snapshot with this many rows of history; null means all.

    With `around`, they are not the newest rows. There are at least that many on each side of the
    start of this segment, or of the nearest one that there is.
    """

    rows: int | None = None
    around: int | None = None


# What the host sends to a view, and what a view sends to the host.
ViewItem = Snapshot | Resumed | Resized | InputRefused
ViewNote = ViewSize | ClaimSize | Focus | WantHistory


class View(Stream[ViewItem], tag="terminal.view"):
    """Watch a terminal, running or not. The host acknowledges input once it is queued.

    `history` is how many rows of history the first snapshot has, and null means all of them.
    """

    route: ClassVar[Route] = Route.TERMINAL
    notes: ClassVar[Any] = ViewNote
    terminal: str
    history: int | None = 0
    resume: Position | None = None


class StyledText(Struct, frozen=True, array_like=True):
    """Text in one style. A colour is a palette index or `#rrggbb`."""

    text: str
    fg: int | str | None
    bg: int | str | None
    bold: bool


class ScreenPreview(Struct, frozen=True):
    """A screen as rows of styled text, which can be drawn without an emulator."""

    size: Size
    rows: list[list[StyledText]]


class Preview(Stream[ScreenPreview], tag="terminal.preview"):
    """Stream the screen, now and after changes, at most once in `interval` seconds."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    interval: float = 1.0


class Cost(Struct, frozen=True, kw_only=True):
    """What a terminal costs on its host. `rung` is how its screen is held, and `why` the reason."""

    rung: Literal["resident", "compact", "sleeping"]
    why: str
    memory_bytes: int  # An estimate for the screen model; shared parts are left out.
    stored_bytes: int
    viewers: int
    bytes_read: int
    bytes_sent: int


class Costs(Call[dict[str, Cost]], tag="host.costs"):
    """Each terminal's `Cost` on one host, by id. Byte counts are since the host started."""

    route: ClassVar[Route] = Route.LOCATION
    location: str = "local"


# Earlier names, kept for the programs that import them.
Run = StyledText
Picture = ScreenPreview
Measured = ViewSize
Claim = ClaimSize
