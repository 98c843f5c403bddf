"""Each reader, on a conversation that the real agent wrote against the mock.

`samples/NAME` holds `conversation.EXT`, with the vendor's prompts removed, and `expected.toml`:
`tokens` (in and out; leave it out if the agent stores none), `messages` (kind and text), and the
`session` if the reader needs it. A `conversation.sql` is run to make a database.
"""

import contextlib
import sqlite3
import tomllib
from pathlib import Path

import pytest

from moorage.agents.conversations import pages, replies
from moorage.agents.conversations.conversation import Conversation, reader_named
from moorage.agents.conversations.tally import MAIN, Tally
from moorage.agents.profiles import shipped

SAMPLES = Path(__file__).with_name("samples")
NAMES = sorted(folder.name for folder in SAMPLES.iterdir())


def sample(name, scratch):
    """The conversation, and what it should hold."""
    expected = tomllib.loads((SAMPLES / name / "expected.toml").read_text())
    (path,) = (SAMPLES / name).glob("conversation.*")
    if path.suffix == ".sql":
        script, path = path.read_text(), scratch / "sample.db"
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.executescript(script)
    reader = reader_named(shipped()[name]["reader"])
    return Conversation(reader, reader.open(path, expected.get("session", ""))), expected


@pytest.mark.parametrize("name", NAMES)
def test_its_messages_and_tokens_are_read(name, tmp_path):
    conversation, expected = sample(name, tmp_path)
    messages = pages.page_before(conversation, None, 100, 8000).messages
    assert [[each.kind, each.text] for each in messages] == expected["messages"]
    assert len({each.id for each in messages}) == len(messages)
    assert not [each for each in messages if each.kind == "tool" and each.output is None]
    last_reply = [text for kind, text in expected["messages"] if kind == "reply"][-1]
    assert replies.last_reply(conversation) == last_reply

    tally = Tally()
    tally.read(MAIN, conversation, now=0)
    total = tally.total()
    assert (total and [total.tokens.input, total.tokens.output]) == expected.get("tokens")
    assert conversation.problem() is None


@pytest.mark.parametrize("name", NAMES)
def test_pages_of_one_message_join_up_in_both_directions(name, tmp_path):
    conversation, _ = sample(name, tmp_path)
    whole = pages.page_before(conversation, None, 100, 8000).messages
    page = pages.page_before(conversation, None, 1, 8000)
    backward = page.messages
    while page.before is not None:
        page = pages.page_before(conversation, page.before, 1, 8000)
        backward = page.messages + backward
    forward = page.messages
    while page.after is not None:
        page = pages.page_after(conversation, page.after, 1, 8000)
        forward = forward + page.messages
    assert backward == forward == whole


def test_every_reader_has_a_sample():
    readers = {name: table.get("reader") for name, table in shipped().items()}
    assert {readers[name] for name in NAMES} == set(readers.values()) - {None}
