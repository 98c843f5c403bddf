"""Reads Kimi Code's `wire.jsonl`. It has each message in several forms, of which one is read."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from moorage.agents.conversations.entries import Entry, Gauges, Spent, ToolResult
from moorage.agents.conversations.json_lines import JsonLines
from moorage.agents.conversations.reader import (
    Reader,
    UnknownRecord,
    error_message,
    text_of,
    timestamp,
    tool_call,
)
from moorage.agents.conversations.source import Source
from moorage.protocol.conversations import Message
from moorage.protocol.spending import Tokens

_NOTES = {
    "context.apply_compaction": "The conversation was compacted.",
    "context.undo": "The conversation went back to an earlier point.",
    "turn.cancel": "Interrupted.",
}
# The first part of the type of records that repeat others, or say nothing of the conversation.
_BOOKKEEPING = (
    *("agent", "config", "context", "interaction", "llm", "mcp", "metadata", "permission"),
    *("plugin", "profile", "prompt", "runtime", "token_counting", "tools", "turn"),
)


def parse(record: Any) -> Iterator[Entry]:
    kind, at = record["type"], timestamp(record.get("time"))
    match kind:
        case "turn.prompt" | "turn.steer":
            if record["origin"]["kind"] == "user":
                yield Message(kind="prompt", at=at, text=text_of(record["input"]))
        case "context.append_loop_event":
            yield from _step(record["event"], at)
        case "usage.record":
            used = record["usage"]
            read = used["inputOther"] + used["inputCacheRead"] + used["inputCacheCreation"]
            yield Spent(tokens=Tokens(read, used["output"], used["inputCacheRead"]), at=at)
        case "llm.request":  # The model in a `usage.record` is only its alias.
            yield Gauges(at=at, model=record["model"])
        case "turn.ended" if record["reason"] == "failed":
            error = record["error"]
            status = error.get("details", {}).get("statusCode")
            yield error_message(error["message"], at, status=status)
        case _ if kind in _NOTES:
            yield Message(kind="note", at=at, text=_NOTES[kind])
        case _ if kind.partition(".")[0] not in _BOOKKEEPING:
            raise UnknownRecord


def _step(event: Any, at: float | None) -> Iterator[Entry]:
    match event["type"]:
        case "content.part" if event["part"]["type"] == "text" and event["part"]["text"].strip():
            yield Message(kind="reply", id=event["uuid"], at=at, text=event["part"]["text"])
        case "tool.call":
            yield tool_call(event["toolCallId"], event["name"], event.get("args"), at)
        case "tool.result":
            result = event["result"]
            output, failed = text_of(result["output"]), bool(result.get("isError"))
            yield ToolResult(event["toolCallId"], output, failed)


def subagents(path: Path, _session: str) -> dict[str, Source]:
    logs = path.parent.parent.glob("*/wire.jsonl")
    return {log.parent.name: JsonLines(log) for log in logs if log != path}


READER = Reader(parse, subagents=subagents)
