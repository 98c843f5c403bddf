"""Reads OpenCode's database. It holds credentials too, so only these few tables are queried.

Version 1 keeps a message's parts in a table of their own. Version 2 keeps them in the message, in
`session_message`, and may leave the old tables behind.
"""

import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from moorage.agents.conversations.entries import Entry, Spent
from moorage.agents.conversations.numbered import SqliteRows, connected
from moorage.agents.conversations.reader import (
    Reader,
    UnknownRecord,
    error_message,
    text_of,
    timestamp,
    tool_call,
)
from moorage.agents.conversations.source import MAX_RECORD_BYTES, Source, decode_json
from moorage.protocol.conversations import Message
from moorage.protocol.spending import Tokens

_VERSION_2 = "SELECT 1 FROM session_message WHERE session_id = ? AND type = 'user'"
# A part that is too large, such as a picture, is read as one of no known type.
_PARTS = f"""
    SELECT id, CASE WHEN length(data) < {MAX_RECORD_BYTES} THEN data ELSE '{{}}' END
    FROM part WHERE message_id = ? ORDER BY id
"""


def open_session(path: Path, session: str) -> Source:
    with connected(path) as database:
        has_table = database.execute("PRAGMA table_info(session_message)").fetchone()
        version_2 = has_table and database.execute(_VERSION_2, [session]).fetchone()
    table, load = ("session_message", _load_2) if version_2 else ("message", _load_1)
    numbers = f"SELECT rowid AS number FROM {table} WHERE session_id = :session"
    return SqliteRows(path, session, numbers, load)


def _load_1(database: sqlite3.Connection, number: int) -> Any:
    query = "SELECT id, data FROM message WHERE rowid = ?"
    key, data = database.execute(query, [number]).fetchone()
    parts = [decode_json(part) | {"id": id_} for id_, part in database.execute(_PARTS, [key])]
    return decode_json(data) | {"id": key, "content": parts}


def _load_2(database: sqlite3.Connection, number: int) -> Any:
    query = "SELECT id, type, data FROM session_message WHERE rowid = ?"
    key, role, data = database.execute(query, [number]).fetchone()
    return decode_json(data) | {"id": key, "role": role}


def parse(message: Any) -> Iterator[Entry]:
    key, at = message["id"], timestamp(message["time"]["created"])
    if message["role"] == "user":
        parts = (part for part in message.get("content", ()) if not part.get("synthetic"))
        if text := message.get("text") or text_of([p for p in parts if p.get("type") == "text"]):
            yield Message(kind="prompt", id=key, at=at, text=text)
    elif message["role"] == "assistant":
        yield from _assistant(message, key, at)
    else:
        raise UnknownRecord


def _assistant(message: Any, key: str, at: float | None) -> Iterator[Entry]:
    if message.get("summary"):
        yield Message(kind="note", id=key, at=at, text="The conversation was compacted.")
    for index, part in enumerate(() if message.get("summary") else message["content"]):
        if part.get("type") == "text" and part["text"].strip():
            yield Message(kind="reply", id=f"{key}:{index}", at=at, text=part["text"])
        elif part.get("type") == "tool":
            yield _tool(part, f"{key}:{index}", at)
    if error := message.get("error"):
        details = error.get("data", error)
        if error.get("name") == "MessageAbortedError":
            yield Message(kind="note", id=f"{key}:error", at=at, text="Interrupted.")
        else:
            text = details.get("message") or error["name"]
            yield error_message(text, at, id=f"{key}:error", status=details.get("statusCode"))
    if (used := message.get("tokens")) and (used["input"] or used["output"]):
        cache = used["cache"]
        read = used["input"] + cache["read"] + cache["write"]
        yield Spent(
            tokens=Tokens(read, used["output"] + used["reasoning"], cache["read"]),
            id=key,
            at=at,
            cost=message.get("cost") or None,  # It gives 0 for a model whose price it lacks.
            model=message.get("modelID") or message.get("model", {}).get("id"),
        )


def _tool(part: Any, key: str, at: float | None) -> Message:
    state, output = part["state"], None
    if failed := state["status"] == "error":
        output = state["error"] if isinstance(state["error"], str) else state["error"]["message"]
    elif state["status"] == "completed":
        output = text_of(state.get("output", state.get("content")))
    name = part.get("tool") or part["name"]
    return tool_call(key, name, state.get("input"), at, output=output, failed=failed)


def subagents(path: Path, session: str) -> dict[str, Source]:
    with connected(path) as database:
        if not database.execute("PRAGMA table_info(session)").fetchone():
            return {}
        children = database.execute("SELECT id FROM session WHERE parent_id = ?", [session])
        return {child: open_session(path, child) for (child,) in children}


READER = Reader(parse, open_session, subagents)
