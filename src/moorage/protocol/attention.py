"""Notices: the events that need the user's attention. Each is delivered once."""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct

from moorage.protocol.calls import Call, Stream
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.conversation_summary import ReplySource
from moorage.protocol.privacy import AlwaysStored
from moorage.protocol.settings import Section

NoticeKind = Literal[
    "question", "done", "error", "bell", "notification", "exit", "limit", "memory", "check"
]


class Notice(Struct, frozen=True, kw_only=True):
    """An entry of the inbox.

    Reading a notice removes it, except that a question stays, marked `read`, until it is answered.
    """

    id: AlwaysStored[str]
    terminal: AlwaysStored[str]
    kind: AlwaysStored[NoticeKind]
    at: AlwaysStored[float]
    title: str = ""
    text: str = ""
    read: AlwaysStored[bool] = False
    offers_eco: AlwaysStored[bool] = False  # Turning Eco on would help.
    # For `done`, `error` and `check`, the turn's `Reply`. It is set before the user is alerted.
    reply: str | None = None
    reply_source: ReplySource | None = None
    reply_cut: int = 0
    pull_request: str | None = None  # Its key in `pull_requests`, if the notice is about one.
    # For `limit`, the other terminals whose agents have reached the same one.
    others: AlwaysStored[tuple[str, ...]] = ()


NOTICES = CollectionSpec("notices", Notice)


class ListNotices(Call[list[Notice]], tag="notices.list"):
    """List the inbox, oldest notice first."""


class MarkRead(Call[None], tag="notices.read"):
    """Mark one terminal's notices as read, or all of them, on every device."""

    terminal: str | None = None


class Presence(Struct, frozen=True, kw_only=True):
    """Which terminals a client shows, and which one the user is looking at.

    `looking_at` holds for the next `seconds`, unless a new `Presence` replaces it.
    """

    visible: tuple[str, ...] = ()
    looking_at: str | None = None
    seconds: float = 0


class WatchNotices(Stream[Notice], tag="notices.attend"):
    """Stream new notices. The client sends a `Presence` item whenever its presence changes.

    `tells` says that the client shows notices to the user. Only such a client counts as an open
    page for `attention.command_when`.
    """

    notes: ClassVar[Any] = Presence
    tells: bool = True


class AttentionSettings(Section, frozen=True):
    """How you are told that a terminal needs you."""

    name: ClassVar[str] = "attention"
    desktop: Annotated[bool, Meta(description="Show a desktop notification.")] = True
    sound: Annotated[bool, Meta(description="Play a sound.")] = False
    bells: Annotated[bool, Meta(description="A bell gives a notice.")] = True
    presence_seconds: Annotated[
        float,
        Meta(ge=0, le=3600, description="You count as looking for this long after any input."),
    ] = 60
    command: Annotated[
        str,
        Meta(description="A shell command to run for a notice, which is in `$MOORAGE_NOTICE_*`."),
    ] = ""
    command_when: Annotated[
        Literal["no_page", "away", "always"],
        Meta(description="When to run `command`: if no page is open, if you are away, or always."),
    ] = "no_page"
    command_seconds: Annotated[
        float, Meta(gt=0, le=3600, description="The command is ended after this long.")
    ] = 30
    click_guard_seconds: Annotated[
        float,
        Meta(
            ge=0,
            le=5,
            description="A button that approves, lands or destroys takes no click for this long "
            "after it appears or moves.",
        ),
    ] = 0.6


# An earlier name, kept for the programs that import it.
Attend = WatchNotices
