"""The part of a conversation that is in its terminal's observed half, for lists of many agents."""

from typing import Literal

from msgspec import Struct

from moorage.protocol.spending import LimitWindow, Tokens

# Where a reply was read: in the agent's own files, or at the end of its screen.
ReplySource = Literal["conversation", "screen"]
# `retrying` means that the agent will try again by itself. The other two ended its turn.
ErrorKind = Literal["rate_limit", "retrying", "other"]

SHORT_REPLY_CHARS = 200


class AgentError(Struct, frozen=True, kw_only=True):
    kind: ErrorKind
    text: str
    at: float | None = None
    status: int | None = None  # The HTTP status, such as 429.
    until: float | None = None  # When the limit resets, or when the next try is due.


class ConversationSummary(Struct, frozen=True, kw_only=True):
    """The counts are for the present conversation, so a `/clear` starts them again."""

    agent: str
    readable: bool = False  # The agent's profile has a reader, so `ReadConversation` works.
    reply: str = ""  # The start of the last turn's reply, on one line. A cut one ends with `…`.
    reply_source: ReplySource | None = None
    tokens: Tokens | None = None
    cost: float | None = None  # In US dollars, if the agent reports it.
    model: str | None = None
    context_tokens: int | None = None  # The size of the last request and its answer.
    context_window: int | None = None  # The most that fits, if the agent reports it.
    error: AgentError | None = None  # The last error, unless a prompt or an answer followed it.
    limits: tuple[LimitWindow, ...] = ()
