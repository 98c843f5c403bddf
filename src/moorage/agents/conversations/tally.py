"""Counting what a conversation has used. Each read starts where the last one stopped."""

from collections import deque

from msgspec import Struct

from moorage.agents.conversations.conversation import Conversation
from moorage.agents.conversations.entries import Entry, Gauges, Spent
from moorage.agents.conversations.reader import one_line
from moorage.protocol.conversation_summary import AgentError
from moorage.protocol.conversations import Message
from moorage.protocol.spending import LimitWindow, Tokens

# Use is summed over periods of this length. The days of every time zone are made of whole ones.
PERIOD_SECONDS = 900
# An agent repeats or corrects the counts only of its last few requests.
REMEMBERED_REQUESTS = 16
# One read stops after this many records, so that a long conversation does not hold up the others.
RECORDS_PER_READ = 5000
ERROR_CHARS = 500
MAIN = ""


class Amount(Struct, frozen=True, array_like=True):
    tokens: Tokens = Tokens()
    cost: float | None = None

    def __add__(self, other: "Amount") -> "Amount":
        costs = [cost for cost in (self.cost, other.cost) if cost is not None]
        return Amount(self.tokens + other.tokens, sum(costs) if costs else None)

    def __neg__(self) -> "Amount":
        return Amount(Tokens() - self.tokens, self.cost and -self.cost)


class Cursor(Struct):
    """How far one source has been counted."""

    position: int = 0
    mark: str = ""
    version: str = ""  # Of the source, when it was last read to its end.
    last_at: float = 0
    rereading: bool = False  # It was rewritten, so what it held before must not count again.
    recent: dict[str, tuple[int, Amount]] = {}  # The period and amount of each request, by id.


class Tally(Struct):
    """The fields from `model` on are as in `ConversationSummary`."""

    periods: dict[int, Amount] = {}
    cursors: dict[str, Cursor] = {}  # For `MAIN`, and for each subagent.
    total_cost: float = 0  # The agent's running total, as last counted.
    limits_at: float = 0
    model: str | None = None
    context_tokens: int | None = None
    context_window: int | None = None
    error: AgentError | None = None
    limits: tuple[LimitWindow, ...] = ()

    def total(self) -> Amount | None:
        return sum(self.periods.values(), Amount()) if self.periods else None

    def read(self, name: str, conversation: Conversation, now: float) -> bool:
        """Count what was added to one source. Returns True if more is left to read."""
        source, cursor = conversation.source, self.cursors.setdefault(name, Cursor())
        if (version := repr(source.version())) == cursor.version:
            return False
        if cursor.position and source.mark(cursor.position) != cursor.mark:
            cursor.position, cursor.rereading = 0, True
        # The first of these is where the next read starts.
        ends = deque([cursor.position], maxlen=source.changing + 1)
        try:
            for count, record in enumerate(source.forward(cursor.position)):
                if count == RECORDS_PER_READ:
                    return True
                for entry in conversation.entries(record):
                    if isinstance(entry, Spent):
                        self._count(cursor, entry, now)
                    if name == MAIN:
                        # A total with no time belongs to the day of the request before it.
                        self.note(entry, min(cursor.last_at or now, now))
                ends.append(record.end)
        finally:
            cursor.position = ends[0]
            cursor.mark = source.mark(cursor.position)
        cursor.version, cursor.rereading = version, False
        return False

    def note(self, entry: Entry, now: float) -> None:
        """Take the present values from an entry."""
        if isinstance(entry, Message) and entry.kind == "error":
            self.error = AgentError(
                kind=entry.error or "other",
                text=one_line(entry.text, ERROR_CHARS),
                at=entry.at,
                status=entry.status,
                until=entry.until,
            )
        elif isinstance(entry, Message) and entry.kind != "note":
            self.error = None
        elif isinstance(entry, Spent):
            self.model = entry.model or self.model
            self.context_tokens = entry.tokens.input + entry.tokens.output or self.context_tokens
        elif isinstance(entry, Gauges):
            self.model = entry.model or self.model
            self.context_window = entry.context_window or self.context_window
            if entry.limits:
                self.limits, self.limits_at = entry.limits, entry.at or now
            if (total := entry.total_cost or 0) > self.total_cost:
                self._add(_period(entry.at, now), Amount(cost=total - self.total_cost))
                self.total_cost = total

    def note_report(self, entry: Entry, now: float) -> None:
        """Take an entry from the running agent, whose total cost may have started again lower."""
        self.note(entry, now)
        if isinstance(entry, Gauges) and entry.total_cost is not None:
            self.total_cost = entry.total_cost

    def _count(self, cursor: Cursor, spent: Spent, now: float) -> None:
        if earlier := cursor.recent.pop(spent.id, None):
            self._add(earlier[0], -earlier[1])
        elif cursor.rereading and (spent.at or 0) <= cursor.last_at:
            return
        counted = _period(spent.at, now), Amount(spent.tokens, spent.cost)
        self._add(*counted)
        cursor.recent[spent.id] = counted
        cursor.last_at = max(cursor.last_at, spent.at or 0)
        if len(cursor.recent) > REMEMBERED_REQUESTS:
            del cursor.recent[next(iter(cursor.recent))]

    def _add(self, period: int, amount: Amount) -> None:
        self.periods[period] = self.periods.get(period, Amount()) + amount


def _period(at: float | None, now: float) -> int:
    return int((at if at and 0 < at < now else now) // PERIOD_SECONDS)
