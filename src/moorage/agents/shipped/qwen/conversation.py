"""Reads Qwen Code's chat log."""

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

_NOTES = {
    "chat_compression": "The conversation was compacted.",
    "rewind": "The conversation went back to an earlier point.",
}
# This is in the id of a request for the user's prompt, and not of one for a title or a memory.
_MAIN_REQUEST = "########"


def parse(record: Any) -> Iterator[Entry]:
    key, at = record["uuid"], timestamp(record["timestamp"])
    match record["type"]:
        case "user":
            if record.get("provenance", "real_user") == "real_user":
                yield Message(kind="prompt", id=key, at=at, text=_words(record))
        case "assistant":
            yield from _assistant(record, key, at)
        case "tool_result":
            failed = record.get("toolCallResult", {}).get("status") in ("error", "cancelled")
            for result in _parts(record, "functionResponse"):
                output = result["response"].get("output", result["response"].get("error"))
                yield ToolResult(result["id"], text_of(output), failed)
        case "system":
            yield from _system(record, key, at)
        case _:
            raise UnknownRecord


def _assistant(record: Any, key: str, at: float | None) -> Iterator[Entry]:
    if (text := _words(record)).strip():
        yield Message(kind="reply", id=key, at=at, text=text)
    for call in _parts(record, "functionCall"):
        yield tool_call(call["id"], call["name"], call.get("args"), at)
    if used := record.get("usageMetadata"):
        read = used["promptTokenCount"]
        # Only with some providers does `candidatesTokenCount` include the reasoning.
        tokens = Tokens(
            read, used["totalTokenCount"] - read, used.get("cachedContentTokenCount", 0)
        )
        yield Spent(tokens=tokens, id=key, at=at, model=record.get("model"))
        yield Gauges(at=at, context_window=record.get("contextWindowSize"))


def _system(record: Any, key: str, at: float | None) -> Iterator[Entry]:
    event = record.get("systemPayload", {}).get("uiEvent", {})
    if note := _NOTES.get(record.get("subtype")):
        yield Message(kind="note", id=key, at=at, text=note)
    elif event.get("event.name") == "qwen-code.api_error" and _MAIN_REQUEST in event["prompt_id"]:
        yield error_message(event["error_message"], at, id=key, status=event.get("status_code"))


def _words(record: Any) -> str:
    return text_of([part for part in record["message"]["parts"] if not part.get("thought")])


def _parts(record: Any, kind: str) -> list[Any]:
    return [part[kind] for part in record["message"]["parts"] if kind in part]


READER = Reader(parse)
