"""What a reader can find in one of an agent's records."""

from msgspec import Struct

from moorage.protocol.conversations import Message
from moorage.protocol.spending import LimitWindow, Tokens


class ToolResult(Struct, frozen=True):
    """The end of the tool call whose `Message` has the id `call`."""

    call: str
    output: str
    failed: bool = False


class Spent(Struct, frozen=True, kw_only=True):
    """What one request to the model used. A later entry with the same `id` replaces this one."""

    tokens: Tokens
    id: str = ""
    at: float | None = None
    cost: float | None = None  # In US dollars. Only if the agent itself gives it.
    model: str | None = None


class Gauges(Struct, frozen=True, kw_only=True):
    """Present values that the agent reports. Each replaces the last, unless it is left out."""

    at: float | None = None
    model: str | None = None
    context_window: int | None = None
    limits: tuple[LimitWindow, ...] = ()
    total_cost: float | None = None  # Of the whole conversation so far.


class Rewind(Struct, frozen=True):
    """Takes back the record with the message or anchor `to` and all after it, or else all."""

    to: str | None = None


class Anchor(Struct, frozen=True):
    """Gives a record an id that a `Rewind` can name, even if the record has no message."""

    id: str


# A `Message` replaces an earlier one with the same id. Leave out its position, and its id if the
# agent gives none.
Entry = Message | ToolResult | Spent | Gauges | Rewind | Anchor
