"""Follows the end of a conversation for a watcher, who is told only what has changed."""

from typing import NamedTuple

from moorage.agents.conversations import pages
from moorage.agents.conversations.conversation import Conversation
from moorage.protocol.conversations import Message

# This many of the last messages are read again, since they may still change.
OPEN_MESSAGES = 8
# A tool that has not ended is followed for this many messages.
OPEN_TOOL_MESSAGES = 64
# More new messages than this are not sent as a change.
MAX_NEW_MESSAGES = 500


class Changes(NamedTuple):
    put: list[Message]
    drop: list[str]
    tail: list[Message]  # Give this to the next call.


def open_tail(messages: list[Message]) -> list[Message]:
    """The end of `messages` that may still change."""
    recent = messages[-OPEN_TOOL_MESSAGES:]
    running = (n for n, each in enumerate(recent) if each.kind == "tool" and each.output is None)
    return recent[min(next(running, len(recent)), max(0, len(recent) - OPEN_MESSAGES)) :]


def changes_since(
    conversation: Conversation, tail: list[Message], tool_chars: int
) -> Changes | None:
    """None if the watcher needs a new page, as after a rewrite or a long rewind."""
    if not tail:
        return None
    first, known = tail[0], {message.id: message for message in tail}
    now: list[Message] = []
    size = 0
    for message in pages.newest_first(conversation, tool_chars):
        size += 0 if known.get(message.id) == message else pages.size_of(message)
        if len(now) > MAX_NEW_MESSAGES or size > pages.PAGE_CHARS:
            return None
        now.append(message)
        if message.position <= first.position:
            break
    now.reverse()
    if not now or (now[0].id, now[0].position) != (first.id, first.position):
        return None
    present = {message.id for message in now}
    put = [message for message in now if known.get(message.id) != message]
    return Changes(put, [key for key in known if key not in present], open_tail(now))
