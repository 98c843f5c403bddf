"""Facts: things that happened in a terminal, each numbered and told once."""

from collections import deque

from msgspec import Struct

from moorage.protocol.calls import Stream

# These come many times a second from a spinner, so logs keep them apart from the rest:
# they must never push out a bell or an exit.
CHATTY_KINDS = frozenset({"title", "cwd", "prompt", "progress", "status"})


class Fact(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """`kind` says which of the optional fields are set.

    bell: none. title: title. cwd: path. prompt: mark, exit_code, text (the command).
    notification: title, text. progress: state, percent. status: state, reason, text.
    link: url. agent: agent, state, reason, text. exit: exit_code.
    """

    seq: int
    terminal: str
    kind: str
    at: float
    title: str | None = None
    text: str | None = None
    path: str | None = None
    url: str | None = None
    mark: str | None = None
    agent: str | None = None
    state: str | None = None
    reason: str | None = None
    percent: int | None = None
    exit_code: int | None = None


class Events(Stream[Fact], tag="events"):
    """The facts numbered above `since`, oldest first; with `follow`, new ones as they come."""

    since: int = 0
    follow: bool = False


class FactRings:
    """The latest facts, bounded."""

    MAX_NOTABLE = 10_000
    MAX_CHATTY = 2_000

    def __init__(self) -> None:
        self._notable: deque[Fact] = deque(maxlen=self.MAX_NOTABLE)
        self._chatty: deque[Fact] = deque(maxlen=self.MAX_CHATTY)

    def add(self, fact: Fact) -> Fact | None:
        """Returns the fact that had to make room, if any."""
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
