"""The interface of an agent's reader, and helpers for writing one.

A profile's `reader = "NAME"` means the `READER` in `shipped/NAME/conversation.py`.
"""

import json
from collections.abc import Callable, Iterable
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from moorage.agents.conversations.entries import Entry
from moorage.agents.conversations.json_lines import JsonLines
from moorage.agents.conversations.source import Source
from moorage.protocol.conversations import Message

# The arguments that say best what a tool call does, in the order in which they are tried.
_SUBJECT_KEYS = (
    *("command", "cmd", "pattern", "query", "url", "file_path", "filePath", "path", "dir_path"),
    *("commands", "queries", "question", "description", "prompt"),
)
_SUBJECT_CHARS = 200
_ERROR_DEPTH = 3
# A time above this is in milliseconds.
_LATEST_SECONDS = 1e11


class UnknownRecord(Exception):
    """Raise this for a kind of record that the reader has never heard of."""


class Reader(NamedTuple):
    # Gives the entries in one record. Records come in any order, so it must keep no state. It need
    # not check shapes: a `KeyError`, a `TypeError` or the like marks the record as unreadable.
    parse: Callable[[Any], Iterable[Entry]]
    # Gives the records of a session, from the newest file that matches `conversation_file`.
    open: Callable[[Path, str], Source] = JsonLines
    # Gives the sources of the session's subagents, by any stable name. Only their tokens count.
    subagents: Callable[[Path, str], dict[str, Source]] | None = None
    # Gives the entries in the JSON file that the profile's `usage_report` names.
    parse_report: Callable[[Any], Iterable[Entry]] | None = None


def timestamp(value: object) -> float | None:
    """Unix seconds, from ISO 8601 text or from a number of seconds or milliseconds."""
    if isinstance(value, int | float):
        return value / 1000 if value > _LATEST_SECONDS else float(value)
    try:
        return datetime.fromisoformat(value).timestamp() if isinstance(value, str) else None
    except ValueError:
        return None


def text_of(content: Any) -> str:
    """The text in a string, or in a list of blocks such as `{"type": "text", "text": …}`."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(text := content.get("text"), str):
        return text
    return "[image]" if "image" in content.get("type", "") or "inlineData" in content else ""


def tool_call(
    id: str,
    name: str,
    arguments: Any,
    at: float | None,
    *,
    output: str | None = None,
    failed: bool = False,
) -> Message:
    """The message for a tool call. `arguments` is an object, JSON text or plain text."""
    if isinstance(arguments, str) and arguments.startswith("{"):
        try:
            arguments = json.loads(arguments)
        except ValueError:
            arguments = str(arguments)
    if isinstance(arguments, dict):
        subject = next((arguments[key] for key in _SUBJECT_KEYS if arguments.get(key)), "")
        shown = json.dumps(arguments, ensure_ascii=False)
    else:
        subject = shown = str(arguments or "")
    words = " ".join(map(str, subject)) if isinstance(subject, list) else str(subject)
    line = one_line(words, _SUBJECT_CHARS)
    return Message(
        kind="tool", id=id, at=at, tool=name, text=line, input=shown, output=output, failed=failed
    )


def error_message(
    text: str,
    at: float | None,
    *,
    id: str = "",
    status: int | None = None,
    until: float | None = None,
    limited: bool = False,
    retrying: bool = False,
) -> Message:
    """The message for a failed request. The status 429 implies `limited`."""
    limited = limited or status == 429
    return Message(
        kind="error",
        id=id,
        at=at,
        text=text,
        error="retrying" if retrying else "rate_limit" if limited else "other",
        status=status,
        until=until,
    )


def plain_error(text: str) -> str:
    """The innermost `message` of a service's JSON answer within `text`, or else all of `text`."""
    for _ in range(_ERROR_DEPTH):
        try:
            answer = json.loads(text[text.index("{") : text.rindex("}") + 1])
            text = str(answer.get("error", answer)["message"])
        except (ValueError, LookupError, TypeError):
            break
    return text


def one_line(text: str, limit: int) -> str:
    line = " ".join(text[: 8 * limit].split())
    return line if len(line) <= limit and len(text) <= 8 * limit else f"{line[: limit - 1]}…"
