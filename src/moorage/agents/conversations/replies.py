"""Finding one turn's reply and tokens, or the last reply, from the end of a conversation."""

import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple

from moorage.agents.conversations import pages
from moorage.agents.conversations.conversation import Conversation
from moorage.agents.conversations.entries import Entry, Rewind, Spent
from moorage.protocol.conversations import MAX_MESSAGE_CHARS, Message
from moorage.protocol.spending import Tokens

# An agent has written a turn's own prompt within this time. A later one was added in mid-turn.
PROMPT_SECONDS = 2.0
SCREEN_LINES = 40


class TurnTimes(NamedTuple):
    not_before: float  # Older records belong to an earlier turn.
    started_at: float
    ended_at: float = math.inf


class TurnContent(NamedTuple):
    reply: str = ""
    tokens: Tokens | None = None
    first: Message | None = None
    last: Message | None = None

    @property
    def is_whole(self) -> bool:
        """False if the agent has yet to write how the turn ended."""
        return self.last is not None and self.last.kind in ("reply", "error")


def turn_content(newest_first: Iterable[Entry], times: TurnTimes) -> TurnContent:
    """The reply is the last run of the agent's texts, with no tool call or prompt in between."""
    spent: dict[str, Tokens] = {}
    texts: dict[str, str] = {}
    first = last = None
    reply_is_whole = False
    for entry in newest_first:
        if isinstance(entry, Rewind) and entry.to is not None:
            break
        if not isinstance(entry, Message | Spent) or (entry.at or 0) > times.ended_at:
            continue
        if entry.at is not None and entry.at < times.not_before:
            break
        if isinstance(entry, Spent):
            spent.setdefault(entry.id, entry.tokens)
        elif entry.kind != "note":
            first, last = entry, last or entry
            if entry.kind == "reply" and not reply_is_whole:
                texts.setdefault(entry.id, entry.text)
            elif texts:
                reply_is_whole = True
            if entry.kind == "prompt" and (entry.at or 0) <= times.started_at + PROMPT_SECONDS:
                break
    tokens = sum(spent.values(), Tokens()) if spent else None
    return TurnContent("\n\n".join(reversed(texts.values())), tokens, first, last)


def last_reply(conversation: Conversation) -> str:
    messages = pages.newest_first(conversation, MAX_MESSAGE_CHARS)
    from_reply = itertools.dropwhile(lambda message: message.kind != "reply", messages)
    texts = [each.text for each in itertools.takewhile(lambda m: m.kind == "reply", from_reply)]
    return "\n\n".join(reversed(texts))


def end_of_screen(text: str) -> str:
    """The last lines that hold text, with each run of empty lines made one."""
    lines = [line.rstrip() for line in text.strip("\n").split("\n")]
    kept = [line for before, line in itertools.pairwise(["", *lines]) if line or before]
    return "\n".join(kept[-SCREEN_LINES:]).strip("\n")
