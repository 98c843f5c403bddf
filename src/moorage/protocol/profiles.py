"""An agent's profile as it is written: the `[agent.NAME]` tables, shipped or the user's own."""

import re
from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from moorage.protocol.collections import CollectionSpec
from moorage.protocol.settings import Section

Words = tuple[str, ...] | None

PATTERN_KEYS = (
    *("title_working", "title_waiting", "title_idle"),
    *("screen_working", "screen_waiting", "screen_idle", "screen_error", "side_panel"),
    *("session_open_file", "session_not_own", "shared_server", "helpers"),
)


def _about(text: str) -> Meta:
    return Meta(description=text)


class ProfileSettings(Section, frozen=True):
    """What Moorage knows of one agent. A key that is left out keeps its shipped value."""

    name: ClassVar[str] = "agent"
    keyed: ClassVar[bool] = True
    sent_to_remote_hosts: ClassVar[bool] = True
    enabled: Annotated[bool | None, _about("`false` turns the profile off.")] = None
    commands: Annotated[Words, _about("Its program's names. The default is NAME.")] = None
    app: Annotated[str | None, _about("The `app` in its status reports.")] = None

    title_working: Annotated[str | None, _about("A regex for its title while it works.")] = None
    title_waiting: Annotated[str | None, _about("A regex for its title while it asks.")] = None
    title_idle: Annotated[str | None, _about("A regex for its title while it is free.")] = None
    screen_working: Annotated[str | None, _about("A regex for its screen while it works.")] = None
    screen_waiting: Annotated[str | None, _about("A regex for its dialogs.")] = None
    screen_idle: Annotated[str | None, _about("A regex for its input box.")] = None
    screen_error: Annotated[str | None, _about("A regex for an error that ended a turn.")] = None
    side_panel: Annotated[
        str | None, _about("A regex for the foot of a panel on the right, which no rule then sees.")
    ] = None
    answers: Annotated[
        dict[str, tuple[str, ...]] | None,
        _about("For dialogs without numbers: each choice's label, and the keys that pick it."),
    ] = None
    interrupt_keys: Annotated[Words, _about("Pressed before a sleep or a close in mid-turn.")] = (
        None
    )
    cache_seconds: Annotated[
        Annotated[float, Meta(ge=0, le=86_400)] | None,
        _about("How long its prompt cache lasts after a turn."),
    ] = None

    launch_args: Annotated[Words, _about("Added at each start, unless you give that flag.")] = None
    launch_env: Annotated[dict[str, str] | None, _about("Added to its environment.")] = None
    unset_env: Annotated[Words, _about("Variables that say that it runs inside itself.")] = None
    keep_env: Annotated[Words, _about("Variables that are stored, for a wake to have.")] = None
    not_interactive: Annotated[Words, _about("Flags and subcommands with no conversation.")] = None
    switches: Annotated[Words, _about("Flags that take no value.")] = None
    value_flags: Annotated[Words, _about("Flags that take one value.")] = None
    list_flags: Annotated[Words, _about("Flags that take every word up to the next flag.")] = None
    once_flags: Annotated[Words, _about("Flags left out at a wake, such as a prompt.")] = None
    keep_operands: Annotated[bool | None, _about("Its other words are not a prompt.")] = None

    prompt_args: Annotated[
        Words, _about("Arguments that start it on `{prompt}`. With these it is a Command too.")
    ] = None
    new_args: Annotated[Words, _about("Arguments that name a new conversation `{session}`.")] = None
    resume_args: Annotated[Words, _about("Arguments that resume `{session}`.")] = None
    session_flags: Annotated[Words, _about("Flags that choose a conversation.")] = None
    session_reports: Annotated[Words, _about("JSON files in which `{pid}` names its own.")] = None
    session_open_file: Annotated[
        str | None, _about("A regex for a file that it holds open; group 1 is the id.")
    ] = None
    session_not_own: Annotated[
        str | None, _about("A regex for the start of such a file if it is a subagent's.")
    ] = None
    session_file: Annotated[str | None, _about("A glob for where `{session}` is stored.")] = None
    shared_server: Annotated[
        str | None, _about("A regex for the command of a server that other terminals use too.")
    ] = None
    helpers: Annotated[str | None, _about("A regex for child commands that are not jobs.")] = None

    def __post_init__(self) -> None:
        for key in PATTERN_KEYS:
            try:
                groups = re.compile(getattr(self, key) or "()").groups
            except (re.error, RecursionError, OverflowError) as error:
                raise ValueError(f"{key} is not a regex: {error}") from None
            if key == "session_open_file" and not groups:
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


KNOWN_AGENTS = CollectionSpec("known_agents", KnownAgent)
"""The profiles in force, by name."""
