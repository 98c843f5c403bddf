"""The settings for agents that have reached a limit, and the words for such an agent."""

import time
from typing import Annotated, ClassVar

from msgspec import Meta

from moorage.protocol.sensed import Limit
from moorage.protocol.settings import Section

DAY_SECONDS = 86_400


class LimitSettings(Section, frozen=True):
    """What happens to agents that a rate or usage limit has stopped."""

    name: ClassVar[str] = "limits"
    sent_to_remote_hosts: ClassVar[bool] = True
    continue_at_reset: Annotated[
        bool, Meta(description="Tell limited agents to go on at the reset. This spends tokens.")
    ] = False
    continue_prompt: Annotated[
        str, Meta(min_length=1, max_length=4000, description="The prompt that they get.")
    ] = "The usage limit has been reset. Continue where you stopped."
    continue_at_once: Annotated[
        int, Meta(ge=1, le=100, description="How many agents are continued at a time.")
    ] = 3
    continue_gap_seconds: Annotated[
        float,
        Meta(
            ge=0.1,
            le=3600,
            description="The wait after a reset, and after each such group. Agents give the time "
            "of a reset only to the minute.",
        ),
    ] = 60
    max_continues: Annotated[
        int,
        Meta(ge=1, le=100, description="How often one agent is continued until it ends a turn."),
    ] = 3


def limit_phrase(limit: Limit, now: float) -> str:
    """Such as `limited until 13:03`, in the local time zone. The app has the same words."""
    if limit.kind == "retrying" or limit.until is None:
        return limit.kind
    clock = "%H:%M" if abs(limit.until - now) < DAY_SECONDS else "%a %H:%M"
    when = time.strftime(clock, time.localtime(limit.until))
    return f"limited until {when}" if limit.until > now else f"limit reset at {when}"
