"""Reads Cline's messages, which are one JSON document that it writes again after each step."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from moorage.agents.conversations.entries import Entry, Spent, ToolResult
from moorage.agents.conversations.numbered import Document
from moorage.agents.conversations.reader import (
    Reader,
    UnknownRecord,
    error_message,
    text_of,
    timestamp,
    tool_call,
)
from moorage.agents.conversations.source import Source, decode_json
from moorage.protocol.conversations import Message
from moorage.protocol.spending import Tokens

# Cline puts this around what the user typed. Other text in the user's role is its own.
_TYPED = re.compile(r"<user_(input|command)\b[^>]*>(.*)</user_\1>", re.DOTALL)


def open_messages(path: Path, _session: str) -> Source:
    return Document(path, lambda text: decode_json(text)["messages"])


def parse(message: Any) -> Iterator[Entry]:
    if message["role"] not in ("user", "assistant"):
        raise UnknownRecord
    key, at, content = message["id"], timestamp(message.get("ts")), message["content"]
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            yield from _text(message, block["text"], f"{key}:{index}", at)
        elif block["type"] == "tool_use":
            yield tool_call(block["id"], block["name"], block["input"], at)
        elif block["type"] == "tool_result":
            yield _result(block)
    if used := message.get("metrics"):
        tokens = Tokens(used["inputTokens"], used["outputTokens"], used.get("cacheReadTokens", 0))
        model = message.get("modelInfo", {}).get("id")
        yield Spent(tokens=tokens, id=key, at=at, cost=used.get("cost") or None, model=model)


def _text(message: Any, text: str, key: str, at: float | None) -> Iterator[Message]:
    if message.get("metadata", {}).get("displayRole") == "error":
        yield error_message(text, at, id=key)
    elif message["role"] == "assistant" and text.strip():
        yield Message(kind="reply", id=key, at=at, text=text)
    elif typed := _TYPED.search(text):
        yield Message(kind="prompt", id=key, at=at, text=typed[2])


def _result(block: Any) -> ToolResult:
    """A tool that takes several commands or paths gives a result for each."""
    content = block["content"]
    parts = content if isinstance(content, list) else [{"result": content}]
    output = "\n".join(text_of(p.get("error") or p.get("result", p)) for p in parts)
    failed = bool(block.get("is_error")) or any(part.get("success") is False for part in parts)
    return ToolResult(block["tool_use_id"], output, failed)


READER = Reader(parse, open_messages)
