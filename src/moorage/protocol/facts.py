"""Facts: things that happened in a terminal, each numbered and told once."""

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
