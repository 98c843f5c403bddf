"""The profiles in force: the shipped ones, with the user's keys laid over them."""

import functools
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

SHIPPED = Path(__file__).with_name("shipped")

Words = tuple[str, ...]


class Profile(Struct, frozen=True, kw_only=True):
    """A `ProfileSettings` with nothing left out. An empty regex matches nothing."""

    name: str
    commands: Words = ()
    app: str = ""
    title_working: str = ""
    title_waiting: str = ""
    title_idle: str = ""
    screen_working: str = ""
    screen_waiting: str = ""
    screen_idle: str = ""
    screen_error: str = ""
    side_panel: str = ""
    answers: dict[str, Words] = {}
    interrupt_keys: Words = ()
    cache_seconds: float = 0
    launch_args: Words = ()
    launch_env: dict[str, str] = {}
    unset_env: Words = ()
    keep_env: Words = ()
    not_interactive: Words = ()
    switches: Words = ()
    value_flags: Words = ()
    list_flags: Words = ()
    once_flags: Words = ()
    keep_operands: bool = False
    prompt_args: Words = ()
    new_args: Words = ()
    resume_args: Words = ()
    session_flags: Words = ()
    session_reports: Words = ()
    session_open_file: str = ""
    session_not_own: str = ""
    session_file: str = ""
    shared_server: str = ""
    helpers: str = ""


@functools.cache
def shipped() -> dict[str, dict[str, Any]]:
    tables: dict[str, dict[str, Any]] = {}
    for path in sorted(SHIPPED.glob("*.toml")):
        tables |= tomllib.loads(path.read_text(encoding="utf-8"))["agent"]
    return tables


def in_force(users: Mapping[str, Struct]) -> dict[str, Profile]:
    """The user's come first, so that one of theirs can claim a shipped profile's command."""
    profiles = {}
    for name in dict.fromkeys((*users, *shipped())):
        own = msgspec.structs.asdict(users[name]) if name in users else {}
        fields = {"name": name, "commands": (name,)} | shipped().get(name, {})
        fields |= {key: value for key, value in own.items() if value is not None}
        if fields.get("enabled", True):
            profiles[name] = msgspec.convert(fields, Profile)
    return profiles
