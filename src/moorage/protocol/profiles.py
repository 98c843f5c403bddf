"""The `[agent.NAME]` tables of the settings, and the list of agents that clients see."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, get_args

import msgspec
from msgspec import Meta, Struct

from moorage.protocol.collections import CollectionSpec
from moorage.protocol.profile_schema import Profile, Strings
from moorage.protocol.settings import Section

Words = Strings | None
"""The type of a key of `ProfileSettings` that holds a list."""

# The keys that hold a regex.
PATTERN_KEYS = (
    *("title_topic", "dialog_start", "dialog_cut", "text_choice", "escape_choice"),
    *("title_working", "title_waiting", "title_idle"),
    *("screen_working", "screen_waiting", "screen_idle", "screen_error", "side_panel"),
    *("session_open_file", "session_not_own", "shared_server", "helpers"),
    *("identity_env", "session_log_id"),
)


def _optional_keys() -> Iterator[tuple[str, Any, None]]:
    """The name, type and default of each key of a table. None means that it was left out."""
    enabled = Annotated[bool | None, Meta(description="`false` turns the profile off.")]
    yield "enabled", enabled, None
    for field in msgspec.structs.fields(Profile):
        if field.name != "name":  # The table's heading gives the name.
            kind, *limits, description = get_args(field.type)
            limited: Any = Annotated[kind, *limits] if limits else kind
            yield field.name, Annotated[limited | None, description], None


_OptionalKeys: Any = msgspec.defstruct("_OptionalKeys", _optional_keys(), frozen=True)


class ProfileSettings(Section, _OptionalKeys, frozen=True, forbid_unknown_fields=True):  # type: ignore[misc]
    """What Moorage knows of one agent. A key that is left out keeps its shipped value."""

    name: ClassVar[str] = "agent"
    keyed: ClassVar[bool] = True
    sent_to_remote_hosts: ClassVar[bool] = True

    def __post_init__(self) -> None:
        for key in PATTERN_KEYS:
            try:
                groups = re.compile(getattr(self, key) or "()").groups
            except (re.error, RecursionError, OverflowError) as error:
                raise ValueError(f"{key} is not a regex: {error}") from None
            if key in ("session_open_file", "session_log_id") and not groups:
                raise ValueError(f"{key} needs a group around the conversation's id")
        for key in ("new_args", "resume_args"):
            if (words := getattr(self, key)) and not any("{session}" in word for word in words):
                raise ValueError(f"{key} must hold {{session}}")
        for command in self.commands or ():
            if not re.fullmatch(r"[\w@][\w@./+-]*", command):
                raise ValueError(f"commands holds names of programs, and {command!r} is not one")


class KnownAgent(Struct, frozen=True, kw_only=True):
    resumable: bool
    cache_seconds: float = 0
    untried: bool = False


KNOWN_AGENTS = CollectionSpec("known_agents", KnownAgent)
"""The profiles in force, by name."""
