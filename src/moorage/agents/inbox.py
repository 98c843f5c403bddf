"""The inbox's rules: which facts add a notice, and which remove one. Pure."""

from collections.abc import Sequence
from typing import get_args

from moorage.protocol.attention import Notice, NoticeKind
from moorage.protocol.facts import Fact
from moorage.protocol.sensed import Agent

MAX_PER_TERMINAL = 5

_KINDS: dict[str, NoticeKind] = {kind: kind for kind in get_args(NoticeKind)}
_TURN_KINDS = ("question", "done", "error", "check")


def notice_for(fact: Fact, *, has_agent: bool, goes_on: bool = False) -> Notice | None:
    """The notice that a fact calls for, if any.

    An agent's bells and notifications give none here. Its state machine raises an `attention`
    fact for those that say something new. With `goes_on` a queued prompt is about to start the
    next turn, so the agent has not finished.
    """
    kind = None
    if fact.kind == "attention":
        kind = _KINDS.get(fact.reason or "")
    elif fact.kind in ("bell", "notification") and not has_agent:
        kind = _KINDS[fact.kind]
    elif fact.kind == "exit" and fact.exit_code:
        kind = "exit"
    if kind is None or (kind == "done" and goes_on):
        return None
    text = f"Exited with {fact.exit_code}" if kind == "exit" else fact.text or ""
    title = fact.title or ""
    return Notice(
        id=str(fact.seq), terminal=fact.terminal, kind=kind, at=fact.at, title=title, text=text
    )


def is_about_limit(notice: Notice, agent: Agent | None) -> bool:
    """True if the agent's turn has stopped at a limit, which has one notice for all its agents."""
    limit = agent.limit if agent else None
    return notice.kind in _TURN_KINDS and limit is not None and limit.kind == "limited"


def outdated_by(fact: Fact, notices: Sequence[Notice]) -> list[Notice]:
    """The notices that a fact makes obsolete.

    Any change of state ends a question. A turn's result stays until the next turn starts.
    """
    if fact.kind not in ("agent", "exit"):
        return []
    kinds = _TURN_KINDS if fact.state in ("working", "waiting") else ("question",)
    return [notice for notice in notices if notice.kind in kinds]


def admit(new: Notice, notices: Sequence[Notice]) -> list[Notice] | None:
    """The notices to remove to make room for `new`, or None if `new` is only a repeat."""
    unread = [notice for notice in notices if not notice.read]
    repeats = any(
        (old.kind, old.title, old.text) == (new.kind, new.title, new.text) for old in unread
    )
    if repeats or (new.kind == "bell" and unread):
        return None
    # A failed check is the news about the turn that finished, so the two make one notice.
    if new.kind == "check" and (finished := [old for old in notices if old.kind == "done"]):
        return finished
    others = sorted((old for old in notices if old.kind != "question"), key=lambda old: old.at)
    return others[: max(0, len(notices) + 1 - MAX_PER_TERMINAL)]
