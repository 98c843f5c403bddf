"""Reads Pi's session file. A session is a tree, and its branches are given in the order written."""

import re
from collections.abc import Iterator
from typing import Any

from moorage.agents.conversations.entries import Entry, Spent, ToolResult
from moorage.agents.conversations.reader import (
    Reader,
    UnknownRecord,
    error_message,
    plain_error,
    text_of,
    timestamp,
    tool_call,
)
from moorage.protocol.conversations import Message
from moorage.protocol.spending import Tokens

_NOTES = {
    "compaction": "The conversation was compacted.",
    "branch_summary": "The conversation went back to an earlier point.",
}
_BOOKKEEPING = (
    *("session", "session_info", "model_change", "thinking_level_change", "label"),
    *("custom", "custom_message", "context_edit"),
)


def parse(record: Any) -> Iterator[Entry]:
    kind, key, at = record["type"], record["id"], timestamp(record.get("timestamp"))
    if kind == "message":
        yield from _message(record["message"], key, at)
    elif kind == "usage":
        yield from _spent(record, key, at)
    elif kind in _NOTES:
        yield Message(kind="note", id=key, at=at, text=_NOTES[kind])
    elif kind not in _BOOKKEEPING:
        raise UnknownRecord


def _message(message: Any, key: str, at: float | None) -> Iterator[Entry]:
    match message["role"]:
        case "user":
            yield Message(kind="prompt", id=key, at=at, text=text_of(message["content"]))
        case "assistant":
            yield from _assistant(message, key, at)
        case "toolResult":
            output = text_of(message["content"])
            yield ToolResult(message["toolCallId"], output, bool(message.get("isError")))
        case "bashExecution":  # A command that the user ran with `!`.
            failed = bool(message.get("exitCode"))
            yield tool_call(
                key, "bash", message["command"], at, output=message["output"], failed=failed
            )


def _assistant(message: Any, key: str, at: float | None) -> Iterator[Entry]:
    for index, block in enumerate(message["content"]):
        if block["type"] == "text" and block["text"].strip():
            yield Message(kind="reply", id=f"{key}:{index}", at=at, text=block["text"])
        elif block["type"] == "toolCall":
            yield tool_call(block["id"], block["name"], block["arguments"], at)
    if message.get("stopReason") == "error":
        text = message["errorMessage"]
        status = int(found[0]) if (found := re.match(r"[45]\d\d\b", text)) else None
        yield error_message(plain_error(text), at, id=key, status=status)
    elif message.get("stopReason") == "aborted":
        yield Message(kind="note", id=key, at=at, text="Interrupted.")
    yield from _spent(message, key, at)


def _spent(record: Any, key: str, at: float | None) -> Iterator[Spent]:
    used = record["usage"]
    read = used["input"] + used["cacheRead"] + used["cacheWrite"]
    if read or used["output"]:
        tokens = Tokens(read, used["output"], used["cacheRead"])
        cost = used["cost"]["total"] or None  # It gives 0 for a model whose price it lacks.
        yield Spent(tokens=tokens, id=key, at=at, cost=cost, model=record.get("model"))


READER = Reader(parse)
