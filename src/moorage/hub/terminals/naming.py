"""Finds a terminal by id, name or id prefix, and validates names and intents. Pure."""

from collections.abc import Iterable

from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Authored

MAX_NAME_CHARS = 100
MAX_INTENT_CHARS = 2000


def find(terminals: Iterable[Authored], wanted: str) -> Authored:
    """A whole id takes precedence over a name, and a name over an id prefix."""
    known = list(terminals)
    for matches in (
        [terminal for terminal in known if terminal.id == wanted],
        [terminal for terminal in known if terminal.name == wanted][:1],
        [terminal for terminal in known if wanted and terminal.id.startswith(wanted)],
    ):
        if len(matches) == 1:
            return matches[0]
        if matches:
            some = ", ".join(terminal.id[: len(wanted) + 7] for terminal in matches[:5])
            raise MoorageError(
                "ambiguous", f"{wanted!r} is ambiguous: it fits {some}; give more of the id"
            )
    raise MoorageError(
        "not_found", f"no terminal has the id or name {wanted[:80]!r}; `moorage ls` lists them"
    )


def check_name(name: str | None, taken: Iterable[str | None]) -> str | None:
    """Return the name without surrounding space, or None if it is blank."""
    if name is None or not (name := name.strip()):
        return None
    if len(name) > MAX_NAME_CHARS or any(c < " " or "\x7f" <= c < "\xa0" for c in name):
        raise MoorageError(
            "invalid", f"a name is one line of text, of {MAX_NAME_CHARS} characters at most"
        )
    if name in taken:
        raise MoorageError("conflict", f"a terminal is named {name!r} already; pick another name")
    return name


def check_intent(intent: str | None) -> str | None:
    if intent and len(intent) > MAX_INTENT_CHARS:
        raise MoorageError("limit", f"an intent may have {MAX_INTENT_CHARS} characters at most")
    return intent or None
