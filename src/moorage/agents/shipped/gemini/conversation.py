"""Reads Gemini CLI's chat log. A message is written again, under its id, each time it changes.

`$patch` records trim what the model is sent, as after a failed request. They are passed over, so
that the conversation shows what happened.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from moorage.agents.conversations.entries import Anchor, Entry, Rewind, Spent
from moorage.agents.conversations.json_lines import JsonLines
from moorage.agents.conversations.reader import (
    Reader,
    UnknownRecord,
    error_message,
    plain_error,
    text_of,
    timestamp,
    tool_call,
)
from moorage.agents.conversations.source import Source
from moorage.protocol.conversations import Message
from moorage.protocol.spending import Tokens

_INJECTED = ("<session_context>", "<hook_context>")
_ENDED = ("success", "error", "cancelled")
_STATUS = re.compile(r'"code\\?":\s*([45]\d\d)')
_LIMITED = re.compile(r"RESOURCE_EXHAUSTED|(?i:exhausted your .*(quota|capacity))")


def parse(record: Any) -> Iterator[Entry]:
    if "$rewindTo" in record:
        yield Rewind(record["$rewindTo"])
    elif "$set" in record:
        if (messages := record["$set"].get("messages")) is not None:
            yield Rewind()
            # Their tokens were counted where they were first written.
            yield from (entry for message in messages for entry in _said(message))
    elif "id" in record:
        yield from _said(record)
        if used := record.get("tokens"):
            output = used["output"] + used.get("thoughts", 0)
            tokens = Tokens(used["input"] + used.get("tool", 0), output, used.get("cached", 0))
            at = timestamp(record.get("timestamp"))
            yield Spent(tokens=tokens, id=record["id"], at=at, model=record.get("model"))
    elif not ("$patch" in record or "sessionId" in record):
        raise UnknownRecord


def _said(message: Any) -> Iterator[Entry]:
    key, at = message["id"], timestamp(message.get("timestamp"))
    yield Anchor(key)
    # `displayContent` is the prompt as it was typed, without the files that it names.
    content = message.get("displayContent") or message["content"]
    if isinstance(content, list):
        content = [part for part in content if not part.get("thought")]
    text = text_of(content)
    match message["type"]:
        case "user":
            if text.strip() and not text.startswith(_INJECTED):
                yield Message(kind="prompt", id=key, at=at, text=text)
        case "gemini":
            if text.strip():
                yield Message(kind="reply", id=key, at=at, text=text)
            yield from (_tool(call, at) for call in message.get("toolCalls", ()))
        case "error":
            status = int(found[1]) if (found := _STATUS.search(text)) else None
            limited = bool(_LIMITED.search(text))
            yield error_message(plain_error(text), at, id=key, status=status, limited=limited)
        case "info" | "warning":
            if text.strip():
                yield Message(kind="note", id=key, at=at, text=text)
        case _:
            raise UnknownRecord


def _tool(call: Any, at: float | None) -> Message:
    output = None
    if (status := call.get("status")) in _ENDED:
        parts = (part.get("functionResponse", {}) for part in call.get("result") or ())
        responses = (part.get("response", {}) for part in parts)
        output = "\n".join(str(each.get("output", each.get("error", ""))) for each in responses)
        output = output.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    failed = status in ("error", "cancelled")
    return tool_call(call["id"], call["name"], call.get("args"), at, output=output, failed=failed)


def subagents(path: Path, session: str) -> dict[str, Source]:
    return {log.stem: JsonLines(log) for log in (path.parent / session).glob("*.jsonl")}


READER = Reader(parse, subagents=subagents)
