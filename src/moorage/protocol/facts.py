"""Facts: numbered events that happened in a terminal. Each is delivered exactly once."""

from collections import deque
from typing import Literal, TypedDict

from msgspec import Struct

from moorage.protocol.calls import Stream
from moorage.protocol.privacy import AlwaysStored

# The comment on each kind names the optional fields of `Fact` that it sets.
FactKind = Literal[
    "bell",
    "title",  # title
    "cwd",  # path
    "prompt",  # mark, exit_code, text (the command)
    "notification",  # title, text
    "progress",  # state, percent
    "status",  # state, reason
    "link",  # url
    "agent",  # agent, state, reason, text
    "attention",  # agent, reason (the kind of notice), title, text
    "exit",  # exit_code
    "turn",  # A turn ended. agent, turn, state (changed or unchanged), path (its worktree), tree
]

# A spinner can cause these many times a second. Logs keep them apart from the other kinds, so
# that they never push out a bell or an exit.
CHATTY_KINDS: frozenset[FactKind] = frozenset({"title", "cwd", "prompt", "progress", "status"})


class Fact(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One event in a terminal. `kind` says which of the optional fields are set."""

    seq: AlwaysStored[int]
    terminal: AlwaysStored[str]
    kind: AlwaysStored[FactKind]
    at: AlwaysStored[float]
    title: str | None = None
    text: str | None = None
    path: str | None = None
    url: str | None = None
    mark: AlwaysStored[str | None] = None
    agent: AlwaysStored[str | None] = None
    state: AlwaysStored[str | None] = None
    reason: str | None = None
    percent: AlwaysStored[int | None] = None
    exit_code: AlwaysStored[int | None] = None
    turn: AlwaysStored[int | None] = None
    tree: AlwaysStored[str | None] = None


class FactFields(TypedDict, total=False):
    """The optional fields of `Fact`, as keyword arguments for code that raises one."""

    title: str | None
    text: str | None
    path: str | None
    url: str | None
    mark: str | None
    agent: str | None
    state: str | None
    reason: str | None
    percent: int | None
    exit_code: int | None
    turn: int | None
    tree: str | None


class Events(Stream[Fact], tag="events"):
    """The facts numbered above `since`, oldest first; with `follow`, new ones as they come."""

    since: int = 0
    follow: bool = False


class FactRings:
    """The latest facts, in two ring buffers: one for `CHATTY_KINDS` and one for the rest."""

    MAX_NOTABLE = 10_000
    MAX_CHATTY = 2_000

    def __init__(self) -> None:
        self._notable: deque[Fact] = deque(maxlen=self.MAX_NOTABLE)
        self._chatty: deque[Fact] = deque(maxlen=self.MAX_CHATTY)

    def add(self, fact: Fact) -> Fact | None:
        """Add a fact. Returns the old fact that was dropped to make room, if any."""
        ring = self._chatty if fact.kind in CHATTY_KINDS else self._notable
        oldest = ring[0] if len(ring) == ring.maxlen else None
        ring.append(fact)
        return oldest

    def since(self, seq: int) -> list[Fact]:
        newer = (fact for fact in (*self._notable, *self._chatty) if fact.seq > seq)
        return sorted(newer, key=lambda fact: fact.seq)

    def forget(self, terminal: str) -> list[Fact]:
        """Drop a terminal's facts, and return them."""
        dropped = []
        for ring in (self._notable, self._chatty):
            dropped += [fact for fact in ring if fact.terminal == terminal]
            kept = [fact for fact in ring if fact.terminal != terminal]
            ring.clear()
            ring.extend(kept)
        return dropped
