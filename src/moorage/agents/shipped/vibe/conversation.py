"""Reads Mistral Vibe's store: a snapshot of the history in chunks, and a journal of changes since.

The file `CURRENT` names the snapshot's generation, whose manifest names the rest.
"""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from moorage.agents.conversations.entries import Entry, Spent
from moorage.agents.conversations.json_lines import JsonLines
from moorage.agents.conversations.numbered import MAX_DOCUMENT_BYTES, Document
from moorage.agents.conversations.reader import (
    Reader,
    UnknownRecord,
    error_message,
    text_of,
    timestamp,
    tool_call,
)
from moorage.agents.conversations.source import SourceError, decode_json, file_version
from moorage.protocol.conversations import Message
from moorage.protocol.spending import Tokens

_TOOL_ENDINGS = ("completed", "failed", "cancelled", "skipped")


class Store(Document):
    """Its records are the history's entries, and last the state of the session."""

    def __init__(self, path: Path, _session: str) -> None:
        super().__init__(path, self._history)

    def version(self) -> object:
        journals = None
        with contextlib.suppress(FileNotFoundError):  # Vibe deletes an old one at any time.
            journals = sorted(map(file_version, self.path.parent.glob("journal/*.jsonl")))
        return super().version(), journals

    def _history(self, current: str) -> list[Any]:
        folder = self.path.parent
        generation = folder / "generations" / decode_json(current)["generation"]
        manifest = decode_json((generation / "manifest.json").read_bytes())
        stored = manifest["projection_state"]
        files = [generation / stored["path"]]
        files += [folder / f"chunks/{chunk}.json" for chunk in stored.get("chunks") or ()]
        if sum(file.stat().st_size for file in files) > MAX_DOCUMENT_BYTES:
            raise SourceError(f"its history is over {MAX_DOCUMENT_BYTES >> 20} MB")
        snapshot, *chunks = (decode_json(file.read_bytes()) for file in files)
        state = snapshot["snapshot"]
        chunks.append(state["history"]["entries"])
        entries = {entry["id"]: entry for chunk in chunks for entry in chunk}
        for change in _changes(folder / manifest["recovery_journal_segment"]["path"]):
            match change["op"]:
                case "append_entry" | "replace_entry":
                    entries[change["entry"]["id"]] = change["entry"]
                case "remove_entry":
                    entries.pop(change["id"], None)
                case "set_history_entries":
                    entries = {entry["id"]: entry for entry in change["entries"]}
                case "set_envelope":
                    state = change["state"]
        return [*entries.values(), state | {"type": "state"}]


def _changes(journal: Path) -> Iterator[Any]:
    for record in JsonLines(journal).forward(0) if journal.exists() else ():
        if isinstance(record.data, dict) and record.data["type"] == "projection_delta":
            yield from record.data["payload"]["delta"]


def parse(entry: Any) -> Iterator[Entry]:
    at = timestamp(entry.get("createdAt"))
    match entry["type"]:
        case "message":
            text = text_of(entry["content"])
            if entry["role"] == "user" and entry.get("source") != "harness":
                yield Message(kind="prompt", id=entry["id"], at=at, text=text)
            elif entry["role"] == "assistant" and text.strip():
                yield Message(kind="reply", id=entry["id"], at=at, text=text)
        case "effect":
            status, detail = entry["state"]["status"], entry["detail"]
            output = entry["state"].get("outputText") or "" if status in _TOOL_ENDINGS else None
            name, failed = detail["toolName"], status in _TOOL_ENDINGS[1:]
            yield tool_call(entry["id"], name, detail["input"], at, output=output, failed=failed)
        case "state":
            yield from _state(entry["session"], entry.get("latestTurn") or {})
        case "reasoning" | "callback" | "checkpoint" | "notice":
            pass
        case _:
            raise UnknownRecord


def _state(session: Any, turn: Any) -> Iterator[Entry]:
    """Vibe keeps only its last error, and of its tokens only the total and the last request's."""
    at = timestamp(session["updatedAt"])
    if turn.get("status") == "failed":
        yield error_message(turn["error"]["message"], at, id=f"{turn['id']}:error")
    if (total := _tokens(session.get("tokenUsage"))) != Tokens():
        last = _tokens(session.get("contextUsage"))
        yield Spent(tokens=total - last, id="earlier", at=at)
        yield Spent(tokens=last, id="last", at=at)


def _tokens(used: Any) -> Tokens:
    if not used:
        return Tokens()
    return Tokens(used["inputTokens"], used["outputTokens"], used.get("cachedInputTokens", 0))


READER = Reader(parse, Store)
