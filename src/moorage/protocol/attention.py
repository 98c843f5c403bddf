"""Notices: the things that need the user, each told once."""

from typing import Literal

from msgspec import Struct

from moorage.protocol.calls import Call
from moorage.protocol.collections import CollectionSpec


class Notice(Struct, frozen=True, kw_only=True):
    """A terminal with an unread notice has an unread mark."""

    id: str
    terminal: str
    kind: Literal["question", "done", "error", "bell", "notification", "exit"]
    at: float
    title: str = ""
    text: str = ""
    read: bool = False


NOTICES = CollectionSpec("notices", Notice)


class MarkRead(Call[None], tag="notices.read"):
    """Mark one terminal's notices as read, or all of them, on every device."""

    terminal: str | None = None
