"""Shortening long texts, so that the text itself says what is left out. Pure."""

import re

from msgspec.structs import replace

from moorage.protocol.conversations import MAX_MESSAGE_CHARS, Message, Reply

_BLOCK_MARK = re.compile(r"^ *(```.*|#{1,6} +|> )", re.MULTILINE)
# Code, strong text or a link. Each has its words in a group.
_SPAN = re.compile(r"`([^`\n]+)`|\*\*(\w[^*\n]*)\*\*|\[([^][\n]+)\]\(https?://[^)\s]+\)")


def without_markdown(text: str) -> str:
    """The words of a reply, for a place that shows plain text."""
    return _SPAN.sub(lambda span: span[1] or span[2] or span[3], _BLOCK_MARK.sub("", text))


def without_middle(text: str, limit: int) -> tuple[str, int]:
    """The text, and how many characters it lost. The end stays, since a question may be there."""
    if (cut := len(text) - limit) <= 0:
        return text, 0
    start = limit * 2 // 3
    return f"{text[:start]}\n\n[… {cut:,} characters left out …]\n\n{text[start + cut :]}", cut


def shortened_reply(reply: Reply, limit: int) -> Reply:
    text, cut = without_middle(reply.text, limit)
    return replace(reply, text=text, cut=cut) if cut else reply


def shortened_message(message: Message, tool_chars: int) -> Message:
    changed: dict[str, str] = {}
    total = message.cut
    for name, limit in (("text", MAX_MESSAGE_CHARS), ("input", tool_chars), ("output", tool_chars)):
        if len(text := getattr(message, name) or "") > limit:
            changed[name], cut = without_middle(text, limit)
            total += cut
    return replace(message, **changed, cut=total) if changed else message
