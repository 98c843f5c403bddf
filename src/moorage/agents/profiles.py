"""The profiles in force: the shipped ones, overridden by the user's `[agent.NAME]` tables."""

import functools
import tomllib
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct

from moorage.agents.shipped import SHIPPED
from moorage.protocol.profile_schema import Profile


@functools.cache
def shipped() -> dict[str, dict[str, Any]]:
    """The `[agent.NAME]` table of each shipped agent, by name."""
    tables: dict[str, dict[str, Any]] = {}
    for path in sorted(SHIPPED.glob("*/profile.toml")):
        tables |= tomllib.loads(path.read_text(encoding="utf-8"))["agent"]
    return tables


def in_force(user_tables: Mapping[str, Struct]) -> dict[str, Profile]:
    """The enabled profiles, by name.

    The user's come first, so that one of theirs wins if it has a shipped profile's command.
    """
    profiles = {}
    for name in dict.fromkeys((*user_tables, *shipped())):
        overrides = msgspec.structs.asdict(user_tables[name]) if name in user_tables else {}
        fields = {"name": name, "commands": (name,)} | shipped().get(name, {})
        fields |= {key: value for key, value in overrides.items() if value is not None}
        if fields.get("enabled", True):
            profiles[name] = msgspec.convert(fields, Profile)
    return profiles
