"""Turns: an agent's work from a prompt until it stops, with the changes that it made."""

from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from moorage.protocol.calls import Call, Route, Stream
from moorage.protocol.changes import Changes, Comparison
from moorage.protocol.conversation_summary import ReplySource
from moorage.protocol.settings import Section
from moorage.protocol.spending import Tokens


class TurnSettings(Section, frozen=True):
    """The record of each agent's turns, which gives every turn a diff and an undo."""

    name: ClassVar[str] = "turns"
    sent_to_remote_hosts: ClassVar[bool] = True
    snapshots: Annotated[
        bool, Meta(description="Record the worktree's files before and after each turn.")
    ] = True
    kept: Annotated[
        int, Meta(ge=1, le=2000, description="Beyond this many, a terminal's oldest turns go.")
    ] = 200


class Turn(Struct, frozen=True, kw_only=True):
    """One turn of the agent in a terminal."""

    terminal: str
    number: int  # Counts from 1, and goes on across sleeps and restarts.
    agent: str
    prompt: str | None = None  # Null if it is not known. A long one is cut.
    started_at: float
    ended_at: float | None = None  # Null until the turn has ended and its changes are known.
    # `done`, `error` or `interrupted`, or `exited` if the agent ended or slept in the turn.
    outcome: str | None = None
    worktree: str | None = None
    # The worktree's trees before and after. Null while the turn runs, and with `changes_error`.
    comparison: Comparison | None = None
    changed_files: tuple[str, ...] = ()  # The first few of `changed_count`.
    changed_count: int = 0
    insertions: int = 0
    deletions: int = 0
    changes_error: str | None = None  # Why the changes are not known.
    # The files could not be recorded before the turn began, so its diff may not be exact.
    start_missed: bool = False
    end_missed: bool = False  # Likewise for its end, as when the machine went down in the turn.
    # The other terminals whose agents worked in the worktree meanwhile. The diff has their changes.
    shared_with: tuple[str, ...] = ()
    # It merged, pulled or rebased onto other commits. The diff has their changes.
    brought_in_commits: bool = False
    undone: Comparison | None = None  # What its undo changed, for as long as it is undone.
    reply: str | None = None  # This and the next two are its `Reply`, once it has ended.
    reply_source: ReplySource | None = None
    reply_cut: int = 0
    tokens: Tokens | None = None  # Null if its agent's files do not tell.
    session: str | None = None  # The conversation that it belongs to.
    message: str | None = None  # The id of its first message there, which is usually its prompt.


class ListTurns(Call[list[Turn]], tag="turn.list"):
    """List a terminal's turns, oldest first."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str


class WatchTurns(Stream[list[Turn]], tag="turn.watch"):
    """Stream the list of a terminal's turns: now, and again whenever it changes."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str


class ShowTurnChanges(Call[Changes], tag="turn.changes"):
    """The files that a turn changed, or has changed so far. `ReadDiff` gives the text."""

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    number: int


class UndoTurn(Call[Turn], tag="turn.undo"):
    """Take one turn's changes out of the worktree's files, and keep all later work.

    If that cannot be done exactly, it fails with `conflict`, names the files and changes nothing.
    With `redo`, it takes the undo back. Unless `force` is set, it fails with `confirm` while an
    agent works in the worktree, and for a turn whose diff may hold changes that are not its own.
    """

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    number: int
    redo: bool = False
    force: bool = False
