"""Stored data that is cut short, corrupt, foreign or poisonous costs as little as it can."""

import contextlib
import re
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.host.terminal.storage import formats
from moorage.host.terminal.storage.formats import CheckpointHeader, Damaged, EffectsDelivered, Part
from moorage.protocol.records import Size
from moorage.protocol.views import Costs

HEADER = CheckpointHeader(engine="e", generation=1, offset=2, size=Size(80, 24), history_rows=3)
ENTRIES = st.lists(
    st.binary()
    | st.builds(Size, st.integers(2, 1000), st.integers(1, 500))
    | st.builds(EffectsDelivered, st.integers(0, 2**60))
)
# Stands in for a fault in the native library: no real output is known to crash it.
POISON = """
import os, sys
if "moorage.host" in sys.orig_argv:
    from moorage.screen import Screen
    feed = Screen.feed
    Screen.feed = lambda self, data: os._exit(70) if b"POISON" in data else feed(self, data)
"""


@given(ENTRIES, st.data())
def test_a_log_cut_anywhere_gives_its_whole_entries(entries, data):
    stored = formats.LOG_MAGIC + b"".join(map(formats.encode_entry, entries))
    assert list(formats.decode_log(stored)) == entries
    read = list(formats.decode_log(stored[: data.draw(st.integers(0, len(stored)))]))
    assert read == entries[: len(read)]


@given(ENTRIES, st.integers(1, 5000))
def test_zeros_after_a_log_are_no_damage(entries, count):
    stored = formats.LOG_MAGIC + b"".join(map(formats.encode_entry, entries))
    assert list(formats.decode_log(stored + bytes(count))) == entries
    assert list(formats.decode_log(bytes(count))) == []


@given(st.binary())
def test_any_bytes_are_read_or_called_damaged(data):
    with contextlib.suppress(Damaged):
        list(formats.decode_log(formats.LOG_MAGIC + data))
    with pytest.raises(Damaged):
        formats.decode_record(data)
    with pytest.raises(Damaged):
        formats.checkpoint_part(formats.CHECKPOINT_MAGIC + data, Part.PORTABLE)


@given(st.tuples(*[st.binary()] * len(Part)), st.data())
def test_a_checkpoint_with_a_wrong_byte_never_gives_wrong_content(parts, data):
    stored = bytearray(formats.encode_checkpoint(HEADER, parts))
    assert tuple(formats.checkpoint_part(bytes(stored), part) for part in Part) == parts
    stored[data.draw(st.integers(0, len(stored) - 1))] ^= data.draw(st.integers(1, 255))
    for part in Part:
        with contextlib.suppress(Damaged):
            assert formats.checkpoint_part(bytes(stored), part) == parts[part]


def paged_out(moorage, output):
    moorage.set("terminal.compact_after_seconds", 0.1)
    program = moorage.recorder(output + "shown")
    moorage.wait_text(program.id, "shown")
    moorage.wait_paged_out(program.id)
    return program, moorage.home.data / "terminals" / program.id


def warnings(moorage):
    return "\n".join(moorage.json("status")["warnings"])


def test_a_paged_out_screen_comes_back_unnoticed(moorage):
    program, _ = paged_out(moorage, "".join(f"\x1b[3{n % 8}m{n}\r\n" for n in range(3000)))
    lines = [*map(str, range(3000)), "shown"]
    assert moorage.read(program.id, history=True).split("\n") == lines
    assert moorage.call(Costs())[program.id].memory_bytes == 0, "reading pages nothing in"
    program.print("\r\nmore\x1b[6n")
    assert program.received(b"R") == b"\x1b[40;5R"
    assert moorage.read(program.id, history=True).split("\n") == [*lines, "more"]


def test_a_screen_stored_by_another_version_of_the_library_opens(moorage):
    program, folder = paged_out(moorage, "\x1b[1mold\x1b[m\r\n" * 100 + "\x1b[?2004h")
    before = moorage.read_bytes(program.id, format="vt", history=True)
    checkpoint = folder / "checkpoint"
    checkpoint.write_bytes(checkpoint.read_bytes().replace(b"pyghostty-", b"pyghostty-9", 1))
    moorage.restart()
    assert moorage.read_bytes(program.id, format="vt", history=True) == before
    assert not warnings(moorage)


def test_damaged_files_are_kept_and_their_programs_go_on(moorage):
    damage = [
        ("checkpoint", lambda stored: stored[:300]),
        ("checkpoint", lambda stored: b"\0" * len(stored)),
        ("record.json", lambda stored: stored[:20]),
        ("record.json", lambda stored: stored.replace(b'"version":1', b'"version":99')),
    ]
    victims = []
    for name, spoil in damage:
        program, folder = paged_out(moorage, "line\r\n" * 100)
        victims.append((program, folder / name, spoil((folder / name).read_bytes())))
    moorage.run("stop")
    host = moorage.freeze("host")
    for _, path, spoiled in victims:
        path.write_bytes(spoiled)
    host.kill()
    moorage.start()
    for program, path, spoiled in victims:
        program.print("alive")
        moorage.wait_text(program.id, "alive")
        assert [kept.read_bytes() for kept in path.parent.glob("damaged-*")] == [spoiled]
        assert re.search(f"terminal {program.id[:8]}: .* set aside", warnings(moorage))


def test_a_log_damaged_in_the_middle_is_kept_and_gives_what_came_before(moorage):
    program = moorage.recorder("first")
    moorage.wait_text(program.id, "first")
    program.print("second")
    moorage.wait_text(program.id, "second")
    host = moorage.freeze("host")
    (path,) = (moorage.home.data / "terminals" / program.id).glob("log.*")
    spoiled = path.read_bytes().replace(formats.encode_entry(b"second"), b"\xff" * 5 + b"second")
    path.write_bytes(spoiled)
    host.kill()
    moorage.watch(
        "hosts", lambda hosts: "its stored log is damaged" in str(hosts["local"].warnings)
    )
    program.print(" third")
    moorage.wait_text(program.id, "^first third$")
    assert [kept.read_bytes() for kept in path.parent.glob("damaged-*")] == [spoiled]


def test_a_checkpoint_that_cannot_be_read_is_kept_and_its_program_goes_on(moorage):
    program, folder = paged_out(moorage, "")
    (folder / "checkpoint").unlink()
    (folder / "checkpoint").mkdir()
    program.print("alive")
    moorage.wait_text(program.id, "alive")
    assert [kept.is_dir() for kept in folder.glob("damaged-*")] == [True]


def test_output_that_crashes_the_host_cannot_cause_a_crash_loop(stopped_moorage):
    moorage = stopped_moorage.start_with(POISON)
    innocent, guilty = moorage.recorder("kept"), moorage.recorder()
    moorage.wait_text(innocent.id, "kept")
    guilty.print("POISON")
    moorage.watch("hosts", lambda hosts: "crashes the host" in str(hosts["local"].warnings))
    guilty.print("goes on")
    moorage.wait_text(guilty.id, "goes on")
    assert moorage.read(innocent.id) == "kept"
    folder = moorage.home.data / "terminals" / guilty.id
    assert any(b"POISON" in kept.read_bytes() for kept in folder.glob("damaged-*"))


@pytest.mark.parametrize("spoil", [lambda b: b"junk" * 999, lambda b: b[:4096] + b"\xff" * 4096])
def test_a_damaged_database_is_kept_and_terminals_go_on(moorage, spoil):
    terminal, path = moorage.new("cat"), moorage.home.data / "hub.sqlite"
    pid = moorage.show(terminal).pid
    moorage.run("stop")
    path.write_bytes(spoiled := spoil(path.read_bytes()))
    assert [(t["id"], t["pid"]) for t in moorage.json("ls")] == [(terminal, pid)]
    assert "the database was damaged" in warnings(moorage)
    assert [kept.read_bytes() for kept in path.parent.glob("damaged-*sqlite")] == [spoiled]


def test_a_database_from_a_newer_version_is_left_alone(moorage):
    moorage.run("stop")
    path = moorage.home.data / "hub.sqlite"
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 99")
    before = path.read_bytes()
    assert "written by a newer Moorage" in moorage.refusal("ls")
    assert path.read_bytes() == before
