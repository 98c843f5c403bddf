"""What is kept of a terminal's agent so that it can be resumed, and what a wake does with it."""

import glob
import re
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from moorage.protocol.profile_schema import Profile, Strings

_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::-([^}]*))?\}|(\w+))")


class Conversation(Struct, frozen=True, kw_only=True):
    profile: str
    process: str = ""  # The run and the pid of the agent that last held it.
    argv: Strings  # As it was typed.
    cwd: str | None = None
    env: dict[str, str] = {}  # The profile's `keep_env`.
    session: str | None = None
    began: bool = False
    # A glob under which it was once found. Only then does not finding it mean that it is gone.
    stored: str | None = None
    # False once the user has left the agent for the shell that it ran in.
    current: bool = True


def obstacle(conversation: Conversation, profile: Profile, *, gone: bool) -> str | None:
    """Why it cannot be resumed."""
    name = conversation.profile
    if not profile.resume_args:
        return f"the profile of {name} has no resume_args"
    if not conversation.began:
        return f"its conversation with {name} never began"
    if conversation.session is None:
        return f"{name} never told the id of its conversation"
    return f"its conversation {conversation.session} is gone" if gone else None


def is_gone(conversation: Conversation) -> bool:
    """Reads the disk."""
    return conversation.stored is not None and not exists(conversation.stored)


def exists(pattern: str) -> bool:
    return any(glob.iglob(pattern))  # noqa: PTH207


def expand(template: str, env: Mapping[str, str], *, for_glob: bool = False) -> str:
    """`~`, `$NAME` and `${NAME:-DEFAULT}`, in the agent's own environment."""
    quote = glob.escape if for_glob else str
    path = _VARIABLE.sub(lambda m: quote(env.get(m[1] or m[3]) or m[2] or ""), template)
    return quote(env.get("HOME") or str(Path.home())) + path[1:] if path.startswith("~/") else path
