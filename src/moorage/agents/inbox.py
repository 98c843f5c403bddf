"""Which notices a terminal has after each of its facts. Pure."""

from collections.abc import Sequence
from typing import get_args

from moorage.protocol.attention import Notice, NoticeKind
from moorage.protocol.facts import Fact

MAX_PER_TERMINAL = 5

_KINDS: dict[str, NoticeKind] = {kind: kind for kind in get_args(NoticeKind)}
_ABOUT_A_TURN = ("question", "done", "error")


def notice_for(fact: Fact, *, has_agent: bool) -> Notice | None:
    """An agent's bells and notifications come back as `attention` if they say anything new."""
    kind = None
    if fact.kind == "attention":
        kind = _KINDS.get(fact.reason or "")
    elif fact.kind in ("bell", "notification") and not has_agent:
        kind = _KINDS[fact.kind]
    elif fact.kind == "exit" and fact.exit_code:
        kind = "exit"
    if kind is None:
        return None
    text = f"Exited with {fact.exit_code}" if kind == "exit" else fact.text or ""
    title = fact.title or ""
    return Notice(
        id=str(fact.seq), terminal=fact.terminal, kind=kind, at=fact.at, title=title, text=text
    )


def outdated_by(fact: Fact, notices: Sequence[Notice]) -> list[Notice]:
    """A question goes with its dialog, and the news of a turn when the next one starts."""
    if fact.kind not in ("agent", "exit"):
        return []
    kinds = _ABOUT_A_TURN if fact.state in ("working", "waiting") else ("question",)
    return [notice for notice in notices if notice.kind in kinds]


def admit(new: Notice, notices: Sequence[Notice]) -> list[Notice] | None:
    """The notices that must make room for it, or None if it tells nothing new."""
    unread = [notice for notice in notices if not notice.read]
    repeats = any(
        (old.kind, old.title, old.text) == (new.kind, new.title, new.text) for old in unread
    )
    if repeats or (new.kind == "bell" and unread):
        return None
    others = sorted((old for old in notices if old.kind != "question"), key=lambda old: old.at)
    return others[: max(0, len(notices) + 1 - MAX_PER_TERMINAL)]
