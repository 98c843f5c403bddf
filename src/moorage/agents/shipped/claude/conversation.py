"""Reads Claude Code's transcript: one record for each block of a message, among bookkeeping."""

import re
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
from moorage.protocol.spending import LimitWindow, Tokens

_WINDOW_MINUTES = {"five_hour": 300, "seven_day": 10_080}
# Claude Code stores slash commands, their output and its own remarks as the user's messages.
_TAGGED = re.compile(r"<(command-name|command-args|bash-input|summary)>(.*?)</\1>", re.DOTALL)
_NOT_TYPED = re.compile(r"<(local-command-\w+|bash-std(out|err)|system-reminder)>")
_NOTHING_TO_SHOW = re.compile(
    r"user|attachment|system|summary|progress|last-prompt|tools-used|call-started|queue-operation"
    r"|(api-request|file-history|agent|atis)(-[\w-]+)?|(\w+-)?(mode|title)"
)


def parse(record: Any) -> Iterator[Entry]:
    at, key = timestamp(record.get("timestamp")), record.get("uuid", "")
    match record["type"], record.get("subtype"):
        case "assistant", _:
            yield from _assistant(record, key, at)
        case "user", _ if not (record.get("isMeta") or record.get("isCompactSummary")):
            yield from _user(record["message"]["content"], key, at)
        case "attachment", _ if record["attachment"].get("type") == "queued_command":
            yield from _user(record["attachment"]["prompt"], key, at)
        case "system", "api_error":
            yield _retry(record, key, at)
        case "system", "compact_boundary":
            yield Message(kind="note", id=key, at=at, text="The conversation was compacted.")
        case "cost-state", _:
            yield Gauges(total_cost=record["totalCostUSD"])
        case kind, _ if not _NOTHING_TO_SHOW.fullmatch(kind):
            raise UnknownRecord


def _assistant(record: Any, key: str, at: float | None) -> Iterator[Entry]:
    message = record["message"]
    if record.get("isApiErrorMessage"):
        yield error_message(
            text_of(message["content"]),
            at,
            id=key,
            status=record.get("apiErrorStatus"),
            until=timestamp((record.get("quotaLimits") or {}).get("resetsAt")),
            limited=record.get("error") == "rate_limit",
        )
        return
    if message.get("model") == "<synthetic>":  # Such as its filler after an interrupted prompt.
        return
    for index, block in enumerate(message["content"]):
        if block["type"] == "text" and block["text"].strip():
            yield Message(kind="reply", id=key and f"{key}:{index}", at=at, text=block["text"])
        elif block["type"] == "tool_use":
            yield tool_call(block["id"], block["name"], block["input"], at)
    if usage := message.get("usage"):
        cached = usage.get("cache_read_input_tokens") or 0
        read = usage["input_tokens"] + cached + (usage.get("cache_creation_input_tokens") or 0)
        # Each block's record repeats the message's id and usage.
        tokens = Tokens(read, usage["output_tokens"], cached)
        yield Spent(tokens=tokens, id=message.get("id", ""), at=at, model=message.get("model"))


def _user(content: Any, key: str, at: float | None) -> Iterator[Entry]:
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    texts = []
    for block in blocks:
        if block["type"] == "tool_result":
            output = text_of(block.get("content"))
            yield ToolResult(block["tool_use_id"], output, bool(block.get("is_error")))
        elif not _NOT_TYPED.match(text := text_of(block)):
            texts.append(text)
    if not (text := "\n".join(texts).strip()):
        return
    tags = dict(_TAGGED.findall(text)) if text.startswith("<") else {}
    if text.startswith("[Request interrupted by user"):
        yield Message(kind="note", id=key, at=at, text="Interrupted.")
    elif text.startswith("<task-notification>"):
        yield Message(kind="note", id=key, at=at, text=tags.get("summary", "A task has ended."))
    elif text.startswith("<bash-input>"):
        yield Message(kind="prompt", id=key, at=at, text=f"!{tags['bash-input']}")
    elif text.startswith("<command-"):
        command = f"{tags['command-name']} {tags.get('command-args', '')}".strip()
        yield Message(kind="prompt", id=key, at=at, text=command)
    else:
        yield Message(kind="prompt", id=key, at=at, text=text)


def _retry(record: Any, key: str, at: float | None) -> Message:
    status = (record.get("error") or {}).get("status")
    delay = record.get("retryInMs")
    until = at + delay / 1000 if at and delay else None
    attempt = f"attempt {record.get('retryAttempt')} of {record.get('maxRetries')}"
    text = f"The request failed{f' with status {status}' if status else ''}. Retrying, {attempt}."
    return error_message(text, at, id=key, status=status, until=until, retrying=True)


def subagents(path: Path, _session: str) -> dict[str, Source]:
    logs = (path.with_suffix("") / "subagents").glob("**/agent-*.jsonl")
    return {log.stem: JsonLines(log) for log in logs}


def parse_report(report: Any) -> Iterator[Entry]:
    """`report` is what `status_line.py` has kept of the status line's input."""
    windows = report.get("rate_limits") or {}
    yield Gauges(
        total_cost=report.get("total_cost_usd"),
        context_window=report.get("context_window_size"),
        limits=tuple(
            LimitWindow(
                minutes=minutes,
                used_percent=window["used_percentage"],
                resets_at=timestamp(window.get("resets_at")),
            )
            for name, minutes in _WINDOW_MINUTES.items()
            if (window := windows.get(name))
        ),
    )


READER = Reader(parse, subagents=subagents, parse_report=parse_report)
