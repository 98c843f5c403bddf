"""Tells from an agent's words and screen whether a limit holds it back. Pure."""

from msgspec.structs import replace

from moorage.agents.patterns import last_match
from moorage.agents.reset_times import reset_time
from moorage.protocol.conversation_summary import AgentError
from moorage.protocol.profile_schema import Profile
from moorage.protocol.sensed import AgentState, Limit

# Only these last lines are read. The same words further up are part of a reply.
BOTTOM_LINES = 16
MAX_TEXT_CHARS = 300
# Resets that are this close are the same one, read at different moments or rounded differently.
SAME_RESET_SECONDS = 120.0
# An agent that waits this long to retry is as good as stopped.
LONG_RETRY_SECONDS = 180.0


def bottom_of(screen: str) -> str:
    return "\n".join([line for line in screen.split("\n") if line.strip()][-BOTTOM_LINES:])


def find(profile: Profile, state: AgentState, error: str, bottom: str, now: float) -> Limit | None:
    """`error` is the message with which its last turn failed, and `now` is a Unix time."""
    if state == "idle":
        if not last_match(profile.limit_error, error):
            return None
        continues = bool(last_match(profile.screen_continues, bottom))
        return _limited(error, now, continues=continues)
    if text := _matched(profile.screen_limited, bottom):
        return _limited(text, now, continues=False)
    if state == "working" and (text := _matched(profile.screen_retrying, bottom)):
        limit = _limited(text, now, continues=True)
        is_long = limit.until is not None and limit.until - now >= LONG_RETRY_SECONDS
        return limit if is_long else replace(limit, kind="retrying", until=None)
    return None


def steadied(new: Limit | None, old: Limit | None) -> Limit | None:
    """Keep a limit's first time and text while the agent only counts down, or redraws them."""
    if new and old and (new.kind, new.continues) == (old.kind, old.continues):
        return old
    return replace(new, until=old.until) if new and old and new.kind == old.kind else new


def with_recorded(
    limit: Limit | None, state: AgentState, error: AgentError | None, turn_started: float
) -> Limit | None:
    """Add what the agent's own files say of this turn, where its screen says nothing."""
    if error is None or error.at is None or error.at < turn_started:
        return limit
    if (error.kind, state) == ("rate_limit", "idle"):
        limit = limit or Limit(kind="limited", text=error.text[:MAX_TEXT_CHARS])
        return limit if limit.until else replace(limit, until=error.until)
    return limit


def is_same_reset(one: float | None, other: float | None) -> bool:
    if one is None or other is None:
        return one is other
    return abs(one - other) <= SAME_RESET_SECONDS


def _limited(text: str, now: float, *, continues: bool) -> Limit:
    words = " ".join(text.replace("│", " ").split())
    until = reset_time(words, now)
    return Limit(kind="limited", until=until, continues=continues, text=words[:MAX_TEXT_CHARS])


def _matched(pattern: str, text: str) -> str:
    found = last_match(pattern, text)
    return (found[1 if found.re.groups else 0] or found[0]) if found else ""
