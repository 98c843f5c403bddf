"""Finds a terminal by id, name, id prefix or branch, and validates names and intents. Pure."""

from collections.abc import Iterable, Mapping

from moorage.protocol.errors import MoorageError
from moorage.protocol.records import Authored, Observed

MAX_NAME_CHARS = 100
MAX_INTENT_CHARS = 2000


def find(
    terminals: Iterable[Authored], wanted: str, observed: Mapping[str, Observed] | None = None
) -> Authored:
    """A whole id takes precedence over a name, a name over an id prefix, and that over a branch."""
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
    if on_branch := _find_on_branch(known, wanted, observed or {}):
        return on_branch
    raise MoorageError(
        "not_found", f"no terminal has the id or name {wanted[:80]!r}; `moorage ls` lists them"
    )


def _find_on_branch(
    terminals: list[Authored], branch: str, observed: Mapping[str, Observed]
) -> Authored | None:
    """The branch's only terminal, or else its only agent."""
    halves = ((terminal, observed.get(terminal.id)) for terminal in terminals)
    there = [
        (each, seen) for each, seen in halves if seen and seen.git and seen.git.branch == branch
    ]
    agents = [(each, seen) for each, seen in there if seen.agent or seen.last_agent_command]
    if len(matches := agents or there) > 1:
        some = ", ".join(terminal.id[:8] for terminal, _ in matches[:5])
        raise MoorageError("ambiguous", f"several terminals are on {branch!r}: {some}; give an id")
    return matches[0][0] if matches else None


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
