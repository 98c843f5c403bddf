"""Reads Aider's chat history, a Markdown file with no times, and with rounded counts of tokens."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from moorage.agents.conversations.entries import Entry, Spent
from moorage.agents.conversations.numbered import Document
from moorage.agents.conversations.reader import Reader, error_message
from moorage.agents.conversations.source import Source
from moorage.protocol.conversations import Message
from moorage.protocol.spending import Tokens

_START = "# aider chat started at "
# Aider ends the user's lines and its own with two spaces, which tells them from a reply's headings
# and quotations.
_MARKED_LINE = re.compile(r"(####|>)(?: (.*))?  ")
_TOKENS = re.compile(r"Tokens: ([\d.]+)(k?) sent,.* ([\d.]+)(k?) received")
_COST = re.compile(r"Cost: \$([\d.]+) message")
_NOTES = ("Applied edit to ", "Commit ", "Running ")

# Whose it is (`####` for the user, `>` for Aider, and nothing for the model), and its text.
Passage = tuple[str, str]


def open_history(path: Path, _session: str) -> Source:
    return Document(path, _passages)


def _passages(history: str) -> list[Passage]:
    lines = (_marked(line) for line in history.split("\n") if not line.startswith(_START))
    passages = (
        (mark, "\n".join(text for _, text in run).strip("\n"))
        for mark, run in itertools.groupby(lines, key=lambda line: line[0])
    )
    return [(mark, text) for mark, text in passages if text.strip()]


def _marked(line: str) -> Passage:
    found = _MARKED_LINE.fullmatch(line)
    return (found[1], found[2] or "") if found else ("", line)


def parse(passage: Passage) -> Iterator[Entry]:
    mark, text = passage
    if mark != ">":
        yield Message(kind="prompt" if mark else "reply", text=text)
        return
    for line in text.split("\n"):
        if used := _TOKENS.match(line):
            tokens = Tokens(_count(used[1], used[2]), _count(used[3], used[4]))
            yield Spent(
                tokens=tokens, cost=float(cost[1]) if (cost := _COST.search(text)) else None
            )
        elif line.startswith("litellm."):
            yield error_message(line.removeprefix("litellm."), None, limited="RateLimit" in line)
        elif line.startswith(_NOTES):
            yield Message(kind="note", text=line)


def _count(number: str, thousands: str) -> int:
    return round(float(number) * (1000 if thousands else 1))


READER = Reader(parse, open_history)
