"""Reads Copilot CLI's log of events. Its subagents write to the same log."""

from collections.abc import Iterator
from typing import Any

from moorage.agents.conversations.entries import Entry, Gauges, Spent, ToolResult
from moorage.agents.conversations.reader import (
    Reader,
    UnknownRecord,
    error_message,
    text_of,
    timestamp,
    tool_call,
)
from moorage.protocol.conversations import Message
from moorage.protocol.spending import Tokens

_NOTES = {"abort": "Interrupted.", "session.compaction_complete": "The conversation was compacted."}
# The first part of the type of events that say nothing of the conversation.
_BOOKKEEPING = ("assistant", "hook", "model", "permission", "session", "subagent", "system", "tool")


def parse(event: Any) -> Iterator[Entry]:
    kind, data, key, at = event["type"], event["data"], event["id"], timestamp(event["timestamp"])
    if kind == "session.usage_record":
        # Its `cost` counts premium requests, not dollars.
        used = data["usage"]
        tokens = Tokens(used["inputTokens"], used["outputTokens"], used.get("cacheReadTokens", 0))
        yield Spent(tokens=tokens, id=key, at=at, model=used.get("model"))
        yield Gauges(at=at, context_window=used.get("maxPromptTokens"))
    elif not (event.get("agentId") or data.get("parentToolCallId")):
        yield from _said(kind, data, key, at)


def _said(kind: str, data: Any, key: str, at: float | None) -> Iterator[Entry]:
    match kind:
        case "user.message":
            injected = data.get("source", "").startswith(("skill-", "agent-", "system"))
            if not (injected or data.get("isAutopilotContinuation")):
                yield Message(kind="prompt", id=key, at=at, text=data["content"])
        case "assistant.message":
            if data["content"].strip():
                yield Message(kind="reply", id=key, at=at, text=data["content"])
            for call in data.get("toolRequests", ()):
                yield tool_call(call["toolCallId"], call["name"], call.get("arguments"), at)
        case "tool.execution_complete":
            output = data.get("result", {}).get("content") or data.get("error", {}).get("message")
            yield ToolResult(data["toolCallId"], text_of(output), not data["success"])
        case "session.error":
            limited = data.get("errorType") in ("rate_limit", "quota")
            status = data.get("statusCode")
            yield error_message(data["message"], at, id=key, status=status, limited=limited)
        case _ if kind in _NOTES:
            yield Message(kind="note", id=key, at=at, text=_NOTES[kind])
        case _ if kind.partition(".")[0] not in _BOOKKEEPING:
            raise UnknownRecord


READER = Reader(parse)
