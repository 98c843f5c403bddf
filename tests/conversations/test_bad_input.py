"""Files that are half written, rewritten, compressed, locked, huge or of another version."""

import contextlib
import json
import sqlite3
import tracemalloc

import pytest
import zstandard

from moorage.agents.conversations import changes, json_lines, numbered, pages, replies, tally
from moorage.agents.conversations.conversation import Address, Conversation, explain
from moorage.agents.conversations.source import SourceError
from moorage.agents.conversations.tally import MAIN, Tally
from moorage.protocol.spending import Tokens
from tests.conversations.test_samples import sample


def line(kind="reply", **fields):
    return json.dumps({"kind": kind} | fields).encode() + b"\n"


def used(count, at):
    return line("usage", at=at, tokens={"input": count, "output": 1})


def opened(path, reader="neutral"):
    return Conversation.at(Address(agent="a", reader=reader, session="s", pattern=f"{path}*"))


def texts(conversation):
    return [each.text for each in pages.page_before(conversation, None, 100, 1000).messages]


def counted(conversation, counts):
    while counts.read(MAIN, conversation, now=5000):
        pass
    return counts.total().tokens


A, B = line(text="a"), line(text="b")


@pytest.mark.parametrize("block_bytes", [5, 1 << 16])
@pytest.mark.parametrize(
    ("content", "shown", "problem"),
    [
        pytest.param(A + B[:-8], ["a"], None, id="half a line"),
        pytest.param(A + B[:-1], ["a", "b"], None, id="no last newline"),
        pytest.param(b"\xef\xbb\xbf" + A[:-1] + b"\r\n\r\n" + B, ["a", "b"], None, id="BOM, CRLF"),
        pytest.param(b"", [], None, id="empty"),
        pytest.param(A + b"\0\0{\n" + B, ["a", "b"], "1 record is left out, as damaged", id="junk"),
        pytest.param(A + line("later") + B, ["a", "b"], None, id="an unknown record"),
        pytest.param(line("later") * 2, [], "format that this version", id="only unknown records"),
        pytest.param(A + line(text=[1]) + b"7\n", ["a"], "2 records are left out", id="new shapes"),
        pytest.param(line(text="x\ud83d"), ["x?"], None, id="half an emoji"),
        pytest.param(A.replace(b'"a"', b'"\xff"'), ["\ufffd"], None, id="not UTF-8"),
        pytest.param(A + line(text="x" * 300) + B, ["a", "b"], "too large", id="a huge record"),
        pytest.param(A + b"[" * 190 + b"\n", ["a"], "damaged", id="deep nesting"),
    ],
)
def test_what_can_be_read_is_shown(tmp_path, monkeypatch, content, shown, problem, block_bytes):
    monkeypatch.setattr(json_lines, "BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(json_lines, "COMPRESSED_BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(json_lines, "MAX_RECORD_BYTES", 200)
    (tmp_path / "plain").write_bytes(content)
    (tmp_path / "packed.zst").write_bytes(zstandard.compress(content))
    for conversation in (opened(tmp_path / "plain"), opened(tmp_path / "packed")):
        assert texts(conversation) == shown
        assert problem in conversation.problem() if problem else conversation.problem() is None
        source = conversation.source
        assert list(source.forward(0)) == list(source.backward(None))[::-1]


def test_counts_go_on_through_half_lines_compression_and_a_rewrite(tmp_path, monkeypatch):
    monkeypatch.setattr(tally, "RECORDS_PER_READ", 2)
    monkeypatch.setattr(tally, "REMEMBERED_REQUESTS", 1)
    path, counts = tmp_path / "log", Tally()
    content = used(1, at=10) + used(2, at=20) + used(4, at=30) + used(8, at=40)
    path.write_bytes(content[:-9])
    assert counted(opened(path), counts) == Tokens(7, 3)
    path.unlink()
    path.with_suffix(".zst").write_bytes(zstandard.compress(content))
    assert counted(opened(path), counts) == Tokens(15, 4)
    # What was spent stays spent, and what is still in the file is not counted twice.
    path.with_suffix(".zst").unlink()
    path.write_bytes(used(2, at=20) + A + used(8, at=40) + B + used(16, at=50))
    assert counted(opened(path), counts) == Tokens(31, 5)


def test_a_watcher_starts_again_after_a_rewrite(tmp_path):
    (path := tmp_path / "log").write_bytes(A + line(text="b", id="b"))
    tail = changes.open_tail(pages.page_before(opened(path), None, 100, 1000).messages)
    path.write_bytes(A + line(text="c", id="c"))
    changed = changes.changes_since(opened(path), tail, 1000)
    assert ([each.text for each in changed.put], changed.drop) == (["c"], ["b"])
    path.write_bytes(line(text="z", id="z"))
    assert changes.changes_since(opened(path), changed.tail, 1000) is None


def test_a_store_that_cannot_be_read_says_why(tmp_path, monkeypatch):
    def why(read):
        with pytest.raises((OSError, SourceError)) as raised:
            read()
        return explain(raised.value)

    assert "is gone" in why(lambda: opened(tmp_path / "none"))
    (tmp_path / "bad.zst").write_bytes(b"not compressed")
    assert "compressed file is damaged" in why(lambda: texts(opened(tmp_path / "bad")))
    assert "no reader named '../x'" in why(lambda: opened(tmp_path / "bad", "../x"))
    assert "not a database" in why(lambda: opened(tmp_path / "bad", "opencode"))

    monkeypatch.setattr(numbered, "LOCK_SECONDS", 0)
    conversation, expected = sample("opencode", tmp_path)
    with contextlib.closing(sqlite3.connect(conversation.source.path)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert "locked" in why(lambda: texts(conversation))
        writer.execute("UPDATE message SET data = '{' WHERE rowid = 1")
        writer.commit()
        assert texts(conversation) == [text for _, text in expected["messages"][1:]]
        assert "damaged" in conversation.problem()
        writer.execute("DROP TABLE part")
        assert "format is not known" in why(lambda: texts(conversation))


def test_a_long_conversation_is_read_from_its_end_in_little_memory(tmp_path):
    turn = line("prompt", text="go") + line("tool", output="x" * 100_000) + used(1, at=1) + A
    with (path := tmp_path / "log").open("wb") as file:
        # Zeros take no room on the disk. They are one line of 500 MB.
        file.seek(500 << 20)
        file.write(b"\n" + turn * 100)
    tracemalloc.start()
    try:
        conversation = opened(path)
        assert replies.last_reply(conversation) == "a"
        page = pages.page_before(conversation, None, 100, 1000)
        assert conversation.problem() is None  # The start was never reached.
        assert counted(conversation, Tally()) == Tokens(100, 100)
        assert "too large" in conversation.problem()
        assert tracemalloc.get_traced_memory()[1] < 40 << 20
    finally:
        tracemalloc.stop()
    tool = page.messages[-2]
    assert (tool.cut, "99,000 characters left out" in tool.output) == (99_000, True)
