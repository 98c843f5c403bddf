"""Reads Codex's rollout file.

Most things are in it twice: as an event, and as an item of the model's history. Prompts come from
the events, because the history mixes them with injected context. The rest comes from the history,
whose form has changed least.
"""

import re
from collections.abc import Iterator
from typing import Any

from moorage.agents.conversations.entries import Entry, Gauges, Spent, ToolResult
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
from moorage.protocol.spending import LimitWindow, Tokens

_FAILED = re.compile(r"^(Process exited with code|Exit code:) [1-9]", re.MULTILINE)
_STATUS = re.compile(r"\bstatus(?:_code)?\W{1,3}([45]\d\d)\b")


def parse(record: Any) -> Iterator[Entry]:
    at, payload = timestamp(record.get("timestamp")), record.get("payload")
    match record["type"]:
        case "response_item":
            yield from _history_item(payload, at)
        case "event_msg":
            yield from _event(payload, at)
        case "turn_context":
            yield Gauges(model=payload.get("model"))
        case "compacted":
            yield Message(kind="note", at=at, text="The conversation was compacted.")
        case "session_meta" | "token_usage_record" | "world_state":
            pass
        case _:
            raise UnknownRecord


def _history_item(item: Any, at: float | None) -> Iterator[Entry]:
    match item["type"]:
        case "message":
            if item["role"] == "assistant" and (text := text_of(item["content"])).strip():
                yield Message(kind="reply", at=at, text=text)
        case "function_call" | "custom_tool_call":
            yield tool_call(
                item["call_id"], item["name"], item.get("arguments", item.get("input")), at
            )
        case "function_call_output" | "custom_tool_call_output":
            output = text_of(item["output"])
            yield ToolResult(item["call_id"], output, bool(_FAILED.search(output, 0, 200)))
        case "web_search_call":
            yield tool_call("", "web_search", item.get("action"), at, output="")
        case "reasoning":
            pass
        case _:
            raise UnknownRecord


def _event(event: Any, at: float | None) -> Iterator[Entry]:
    match event["type"]:
        case "user_message":  # Before version 0.147.
            yield Message(kind="prompt", at=at, text=event["message"])
        case "item_completed" if event["item"]["type"] == "UserMessage":
            yield Message(kind="prompt", at=at, text=text_of(event["item"]["content"]))
        case "token_count":
            yield from _counts(event, at)
        case "task_complete" if event.get("error"):
            yield _error(event["error"], at)
        case "error":
            yield _error(event, at)
        case "turn_aborted":
            yield Message(kind="note", at=at, text="Interrupted.")
        case "thread_rolled_back":
            yield Message(kind="note", at=at, text=f"Turns taken back: {event['num_turns']}.")


def _counts(event: Any, at: float | None) -> Iterator[Entry]:
    info, limits = event.get("info") or {}, event.get("rate_limits") or {}
    if last := info.get("last_token_usage"):
        cached = last.get("cached_input_tokens", 0)
        tokens = Tokens(last["input_tokens"], last["output_tokens"], cached)
        # The event is repeated when only the limits change. The running total tells requests apart.
        # After a compaction it has the new size of the context, and no tokens in or out.
        if tokens != Tokens():
            yield Spent(tokens=tokens, id=str(info["total_token_usage"]["total_tokens"]), at=at)
    windows = (limits.get("primary"), limits.get("secondary"))
    yield Gauges(
        at=at,
        context_window=info.get("model_context_window"),
        limits=tuple(
            LimitWindow(
                minutes=window["window_minutes"],
                used_percent=window["used_percent"],
                resets_at=timestamp(window.get("resets_at")),
            )
            for window in windows
            if window and window.get("window_minutes")
        ),
    )


def _error(error: Any, at: float | None) -> Message:
    kind = str(error.get("codex_error_info"))
    status = _STATUS.search(f"{kind} {error['message']}")
    limited = "usage_limit" in kind or "rate_limit" in kind
    text = plain_error(error["message"])
    return error_message(text, at, status=int(status[1]) if status else None, limited=limited)


READER = Reader(parse)
