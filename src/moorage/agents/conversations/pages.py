"""Reading a conversation's messages from its end, so that the cost does not grow with its length.

Going backward also meets each amendment, such as a tool's result, before the message that it
amends.
"""

import itertools
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from moorage.agents.conversations.conversation import Conversation
from moorage.agents.conversations.entries import Anchor, Entry, Rewind, ToolResult
from moorage.agents.conversations.shortening import shortened_message
from moorage.protocol.conversations import Message

# A page ends early once it has this much text, so that it fits in a frame.
PAGE_CHARS = 1_000_000
# A message is held back until this many older ones are read, in case it only repeats one.
HELD_MESSAGES = 16
# This many records after a page are read too, for what they amend in it.
AMENDING_RECORDS = 100
MAX_WAITING_RESULTS = 256


class Page(NamedTuple):
    """The fields are as in `ConversationPage`."""

    messages: list[Message]
    before: int | None = None
    after: int | None = None


def newest_first(
    conversation: Conversation, tool_chars: int, before: int | None = None
) -> Iterator[Message]:
    """The messages below `before`, as they stand after their amendments."""
    end = None if before is None else _end_of_amendments(conversation, before)
    for message in _replay_backward(conversation, tool_chars, end):
        if before is None or message.position < before:
            yield message


def page_before(
    conversation: Conversation, before: int | None, limit: int, tool_chars: int
) -> Page:
    messages, more = _take(newest_first(conversation, tool_chars, before), limit)
    messages.reverse()
    later = before is not None and any(_messages_after(conversation, before - 1))
    after = before - 1 if before is not None and later else None
    return Page(messages, messages[0].position if more else None, after)


def page_after(conversation: Conversation, after: int, limit: int, tool_chars: int) -> Page:
    """A rewind that lies far beyond the page is not seen, so what it took back may be shown."""
    shortened = (shortened_message(m, tool_chars) for m in _messages_after(conversation, after))
    ahead, more = _take(shortened, limit)
    if not ahead:
        return Page([], after + 1)
    last = ahead[-1].position
    messages = between(conversation, after + 1, last + 1, tool_chars)
    return Page(messages, after + 1, last if more else None)


def between(conversation: Conversation, start: int, end: int, tool_chars: int) -> list[Message]:
    """The messages with positions from `start` to below `end`, oldest first."""
    found = newest_first(conversation, tool_chars, end)
    return list(itertools.takewhile(lambda message: message.position >= start, found))[::-1]


def page_ends(conversation: Conversation, limit: int, tool_chars: int) -> list[int]:
    """The value of `before` for each page of the whole conversation, oldest first."""
    ends = deque[int]()
    count = size = 0
    for message in newest_first(conversation, tool_chars):
        if not ends or count >= limit or size >= PAGE_CHARS:
            ends.appendleft(message.position + 1)
            count = size = 0
        count, size = count + 1, size + size_of(message)
    return list(ends)


def size_of(message: Message) -> int:
    return len(message.text) + len(message.input or "") + len(message.output or "")


def _take(messages: Iterable[Message], limit: int) -> tuple[list[Message], bool]:
    """The messages that fill a page, and whether there are more."""
    taken: list[Message] = []
    size = 0
    for message in messages:
        if len(taken) >= limit or size >= PAGE_CHARS:
            return taken, True
        taken.append(message)
        size += size_of(message)
    return taken, False


def _replay_backward(
    conversation: Conversation, tool_chars: int, before: int | None
) -> Iterator[Message]:
    held: dict[str, Message] = {}  # By id, newest first.
    results: dict[str, ToolResult] = {}  # Those whose calls have not been reached yet.
    for entry in _not_taken_back(conversation, before):
        if isinstance(entry, ToolResult):
            results.setdefault(entry.call, entry)
            if len(results) > MAX_WAITING_RESULTS:
                del results[next(iter(results))]
        elif isinstance(entry, Message):
            if later := held.pop(entry.id, None):
                entry = replace(later, position=entry.position)
            else:
                if result := results.pop(entry.id, None):
                    entry = replace(entry, output=result.output, failed=result.failed)
                entry = shortened_message(entry, tool_chars)
            held[entry.id] = entry
            if len(held) > HELD_MESSAGES:
                yield held.pop(next(iter(held)))
    yield from held.values()


def _not_taken_back(conversation: Conversation, before: int | None) -> Iterator[Entry]:
    """The entries that no rewind has removed, newest first."""
    target, reached = None, True
    for record in conversation.source.backward(before):
        entries = conversation.entries(record)
        if target is not None:
            # The target may have been written more than once, so this goes on once it is reached.
            ids = [entry.id if isinstance(entry, Message | Anchor) else None for entry in entries]
            if target in ids:
                entries, reached = entries[: ids.index(target)], True
            elif not reached:
                continue
        for entry in reversed(entries):
            if isinstance(entry, Rewind):
                if entry.to is None:
                    return
                target, reached = entry.to, False
                break
            yield entry


def _record_start(conversation: Conversation, position: int) -> int:
    """The position of the last record that starts at or before `position`."""
    return next((record.position for record in conversation.source.backward(position + 1)), 0)


def _end_of_amendments(conversation: Conversation, before: int) -> int:
    records = conversation.source.forward(_record_start(conversation, before))
    return max((each.end for each in itertools.islice(records, AMENDING_RECORDS)), default=before)


def _messages_after(conversation: Conversation, after: int) -> Iterator[Message]:
    """As they were first written, oldest first."""
    for record in conversation.source.forward(_record_start(conversation, after)):
        for entry in conversation.entries(record):
            if isinstance(entry, Message) and entry.position > after:
                yield entry
