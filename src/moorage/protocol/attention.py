"""Notices: the things that need the user, each told once."""

from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct

from moorage.protocol.calls import Call, Stream
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.settings import Section

NoticeKind = Literal["question", "done", "error", "bell", "notification", "exit"]


class Notice(Struct, frozen=True, kw_only=True):
    """Reading a notice removes it. Only a question stays, as `read`, until it is answered."""

    id: str
    terminal: str
    kind: NoticeKind
    at: float
    title: str = ""
    text: str = ""
    read: bool = False


NOTICES = CollectionSpec("notices", Notice)


class ListNotices(Call[list[Notice]], tag="notices.list"):
    """The inbox, longest wait first."""


class MarkRead(Call[None], tag="notices.read"):
    """Mark one terminal's notices as read, or all of them, on every device."""

    terminal: str | None = None


class Presence(Struct, frozen=True, kw_only=True):
    """What a client shows. The user is at `looking_at` for the next `seconds`."""

    visible: tuple[str, ...] = ()
    looking_at: str | None = None
    seconds: float = 0


class Attend(Stream[Notice], tag="notices.attend"):
    """Each new notice, for a client that tells the user. It sends its `Presence` as that changes.

    Without `tells`, the client does not count as an open page.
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
        Meta(description="Run it if no page is open, if you are at none, or for every notice."),
    ] = "no_page"
    command_seconds: Annotated[
        float, Meta(gt=0, le=3600, description="The command is ended after this long.")
    ] = 30
