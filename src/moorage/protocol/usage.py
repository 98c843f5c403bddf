"""What agents have used: tokens, and the cost and limits that they report."""

from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from moorage.protocol.calls import Call, Route
from moorage.protocol.spending import LimitWindow, Tokens

MAX_DAYS = 400


class UsageGroup(Struct, frozen=True, kw_only=True):
    """The use of one agent, terminal, task, project or day, or of all."""

    name: str  # For a day, `YYYY-MM-DD` in the hub's time zone.
    input_tokens: int = 0  # With the cached ones.
    output_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = None  # In US dollars. Null if none of its agents reports a cost.
    cost_is_partial: bool = False  # Some of its tokens were used by agents that report no cost.
    location: str | None = None  # Set for a terminal, a task and a project.
    path: str | None = None  # The worktree of a task, or the folder of a project.
    terminal: str | None = None  # The id of a terminal that is still open.
    agent: str | None = None  # The agent of a terminal.
    context_tokens: int | None = None  # Of an open terminal, as in `ConversationSummary`.
    context_window: int | None = None


class AgentLimits(Struct, frozen=True, kw_only=True):
    """The limit windows that an agent on one host reported last, at the time `at`."""

    agent: str
    location: str = ""
    at: float
    windows: tuple[LimitWindow, ...]


class Usage(Struct, frozen=True, kw_only=True):
    """Days are listed oldest first. The other lists have the most tokens first."""

    today: str  # The last day of the period, spelt like the name of a day.
    total: UsageGroup
    agents: list[UsageGroup]
    terminals: list[UsageGroup]
    tasks: list[UsageGroup]
    projects: list[UsageGroup]
    days: list[UsageGroup]
    limits: list[AgentLimits]
    # What is left out, such as a host that cannot be reached. Each is a sentence for the user.
    problems: list[str] = []


class GetUsage(Call[Usage], tag="usage"):
    """The use of today and the days before it, `days` in all, on every host."""

    days: Annotated[int, Meta(ge=1, le=MAX_DAYS)] = 30


class ConversationUsage(Struct, frozen=True, kw_only=True):
    """What one conversation used on one day. `day` is an index into `day_starts`."""

    day: int
    agent: str
    terminal: str
    title: str = ""  # Its topic, which names it once its terminal is closed.
    project: str | None = None
    worktree: str | None = None
    branch: str | None = None
    tokens: Tokens
    cost: float | None = None


class HostUsage(Struct, frozen=True, kw_only=True):
    rows: list[ConversationUsage]
    limits: list[AgentLimits]
    problems: list[str] = []


class GetHostUsage(Call[HostUsage], tag="host.usage"):
    """One host's part of `GetUsage`. Each day lasts until the next of `day_starts`."""

    route: ClassVar[Route] = Route.HOST
    day_starts: list[float]
