"""Finding a query in a conversation's messages."""

import re
import sys
from collections.abc import Iterator

import regex

from moorage.agents.conversations import pages
from moorage.agents.conversations.conversation import Conversation
from moorage.agents.conversations.json_lines import JsonLines
from moorage.protocol.conversations import FoundMessage, Message
from moorage.protocol.search import MAX_LINE_CHARS, Query

# When a long line is cut, this many characters before the match are kept.
LEAD_CHARS = 200


class RegexTooSlow(Exception):
    pass


class MessageMatcher:
    """Raises `regex.error` for a bad regex."""

    def __init__(self, query: Query, regex_seconds: float) -> None:
        source = query.text if query.regex else regex.escape(query.text)
        self._pattern = regex.compile(source, regex.IGNORECASE if query.ignore_case else 0)
        self._query = query
        self._seconds = regex_seconds
        # JSON spells these characters as they are, so a file without the word has no match.
        words = [] if query.regex else re.findall(r"[A-Za-z0-9_-]+", query.text)
        self._word = max(words, key=len, default="").encode()

    def newest_first(self, conversation: Conversation, session: str) -> Iterator[FoundMessage]:
        source = conversation.source
        if self._word and isinstance(source, JsonLines) and not source.holds(self._word):
            return
        for message in pages.newest_first(conversation, sys.maxsize):
            if found := self._find(message, session):
                yield found

    def _find(self, message: Message, session: str) -> FoundMessage | None:
        text = "\n".join(filter(None, (message.input or message.text, message.output)))
        if message.input and not self._query.regex and self._pattern.search(message.text):
            text = f"{message.text}\n{message.output or ''}"  # Plainer than the same in JSON.
        # Plain text can be ruled out in one pass. A regex could run on from line to line.
        if not self._query.regex and not self._pattern.search(text):
            return None
        try:
            searches = (self._pattern.search(x, timeout=self._seconds) for x in text.split("\n"))
            matches = ((number, match) for number, match in enumerate(searches, 1) if match)
            if (first_match := next(matches, None)) is None:
                return None
            lines = 1 + sum(1 for _ in matches)
        except TimeoutError:  # It is an `OSError`, which would pass for a fault of the file.
            raise RegexTooSlow from None
        number, match = first_match
        line = match.string
        first = max(0, min(match.start() - LEAD_CHARS, len(line) - MAX_LINE_CHARS))
        return FoundMessage(
            session=session,
            message=message.id,
            position=message.position,
            kind=message.kind,
            at=message.at,
            line=number,
            text=line[first : first + MAX_LINE_CHARS],
            start=match.start() - first,
            end=min(match.end() - first, MAX_LINE_CHARS),
            cut=len(line) > MAX_LINE_CHARS,
            lines=lines,
        )
