"""What a host sends to views, and what it takes from them."""

import contextlib
import hashlib
import os

import psutil
import pytest

from moorage.host.views.outbox import Outbox
from moorage.protocol import views
from moorage.protocol.records import Size
from moorage.protocol.terminals import Resize
from tests.support.view import View


@pytest.fixture
def moorage(shared_moorage):
    return shared_moorage


@pytest.mark.parametrize("count", [0, 1, 3])
def test_each_query_is_answered_once_in_order(moorage, count):
    program = moorage.recorder()
    with contextlib.ExitStack() as stack:
        watching = [stack.enter_context(View(moorage, program.id)) for _ in range(count)]
        program.print("ab\x1b]11;?\x1b\\\x1b[6n\x1b[5nasked")
        moorage.wait_text(program.id, "asked")
        for view in watching:
            view.until_text("asked")
        stack.enter_context(View(moorage, program.id))
    moorage.send(program.id, "end")
    colour, _, rest = program.received(b"end").partition(b"\x1b\\")
    assert colour.startswith(b"\x1b]11;rgb:")
    assert rest == b"\x1b[1;3R\x1b[0nend"


def test_a_query_is_not_answered_again_by_the_next_host(moorage):
    program = moorage.recorder("\x1b[5n")
    program.received(b"\x1b[0n")
    moorage.kill("host")
    moorage.read(program.id)
    moorage.send(program.id, "end")
    assert program.received(b"end") == b"\x1b[0nend"


def test_read_vt_is_the_snapshot_that_a_view_gets(moorage):
    program = moorage.recorder("line\r\n" * 60 + "\x1b[1mbold\x1b[38;5;")
    moorage.wait_text(program.id, "bold")
    with View(moorage, program.id) as view:
        assert view.received == len(moorage.read_bytes(program.id, format="vt"))
        program.print("208m!")
        view.until_text("bold!")
        assert view.screen.snapshot() == moorage.read_bytes(program.id, format="vt")


def test_size_follows_the_view_that_last_took_input(moorage):
    program = moorage.recorder()
    with View(moorage, program.id) as large, View(moorage, program.id) as small:
        large.measure(180, 50)
        large.type(b"a")
        program.received(b"a")
        small.measure(40, 10)
        small.note(views.WantHistory(0))  # Its answer shows that the measure has arrived.
        small.until(lambda: len(small.snapshots) == 2)
        large.note(views.ViewSize(None))
        large.type(b"b")
        program.received(b"b")
        assert (program.resizes(), small.screen.size) == (["180x50"], (180, 50))
        small.type(b"c")
        program.received(b"c")
        large.until(lambda: large.screen.size == (40, 10))
        assert program.resizes() == ["180x50", "40x10"]


def test_focus_is_reported_once_for_all_views(moorage):
    program = moorage.recorder("\x1b[?1004hready")
    moorage.wait_text(program.id, "ready")
    with View(moorage, program.id) as first, View(moorage, program.id) as second:
        for view, key in ((first, b"1"), (second, b"2")):
            view.note(views.Focus(True))
            view.type(key)
            program.received(key)
    assert program.received(b"\x1b[O") == b"\x1b[I12\x1b[O"


def test_a_view_that_never_reads_holds_nothing_up_and_then_skips_ahead(moorage):
    done = moorage.folder / "done"
    script = f"read x; yes {'x' * 100} | head -c 104857600; : >{done}; echo; echo finished; read x"
    terminal = moorage.new("sh", "-c", script)
    with View(moorage, terminal) as view:
        view.type(b"\r")
        moorage.wait_text(terminal, "^finished")
        assert done.exists()
        view.until_text("finished")
        assert view.snapshots == ["open", "skip"]
        assert view.received < 1 << 20
        assert view.screen.text() == moorage.read(terminal)
    moorage.close(terminal)


def test_endless_output_with_no_newline_stays_bounded(moorage):
    host = psutil.Process(moorage.pids()["host"])
    before = host.memory_info().rss
    terminal = moorage.new("sh", "-c", "head -c 150000000 /dev/zero | tr '\\0' x")
    moorage.wait_exit(terminal)
    assert moorage.read(terminal, tail=3) == "\n".join(["x" * 120] * 3)
    assert host.memory_info().rss - before < 100e6
    moorage.close(terminal)


def test_a_view_that_reconnects_gets_only_what_it_missed(moorage):
    program = moorage.recorder("one ")
    with View(moorage, program.id) as view:
        view.until_text("one")
    program.print("two")
    moorage.wait_text(program.id, "two")
    with View(moorage, program.id, resume=view) as view:
        view.until_text("two")
        assert (view.items, view.received, view.screen.text()) == ([views.Resumed()], 3, "one two")
    moorage.restart()
    with View(moorage, program.id, resume=view) as view:
        assert view.items == [views.Resumed()]
    moorage.call(Resize(program.id, Size(50, 5)))
    with View(moorage, program.id, resume=view) as view:
        assert (view.snapshots, view.screen.size) == (["open"], (50, 5))


@pytest.mark.parametrize(("length", "snapshots"), [(700, ["open"]), (7000, ["open", "skip"])])
def test_a_resize_rebuilds_only_a_view_that_lacks_the_start_of_its_line(moorage, length, snapshots):
    program = moorage.recorder("x" * length + "end", size=Size(40, 5))
    moorage.wait_text(program.id, "end")
    with View(moorage, program.id) as view:
        moorage.call(Resize(program.id, Size(67, 5)))
        program.print("!")
        view.until_text("end!")
        assert (view.snapshots, view.screen.text()) == (snapshots, moorage.read(program.id))


def test_history_comes_when_it_is_wanted(moorage):
    terminal = moorage.new("seq", 5000)
    moorage.wait_exit(terminal)
    with View(moorage, terminal) as view:
        assert (view.items[0].history, view.items[0].history_total) == (0, 4961)
        view.note(views.WantHistory())
        view.until(lambda: view.snapshots == ["open", "history"])
        assert view.screen.text(history=True).split() == [str(n) for n in range(1, 5001)]


def test_input_for_a_sleeping_terminal_is_refused_and_never_replayed(moorage):
    terminal = moorage.shell()
    with View(moorage, terminal) as view:
        moorage.sleep(terminal)
        view.type(b"echo lost\r")
        view.until(lambda: isinstance(view.items[-1], views.InputRefused))
        moorage.wake(terminal)
        view.type(b"echo $((6*7))\r")
        view.until_text("42")
        assert view.snapshots == ["open", "skip"]
        assert "lost" not in view.screen.text()


def test_a_long_paste_arrives_whole_in_one_bracket(moorage):
    gate = moorage.folder / "paste-gate"
    os.mkfifo(gate)
    text = "".join(f"line {n}\n" for n in range(100_000)).encode()
    expected = b"\x1b[200~" + text.replace(b"\n", b"\r") + b"\x1b[201~"
    reader = f"""
import hashlib, os, tty
tty.setraw(0)
print("\\x1b[?2004hready", flush=True)
open("{gate}").read()
got = bytearray()
while not got.endswith(b"\\x1b[201~"):
    got += os.read(0, 256)
print(hashlib.md5(got).hexdigest())
"""
    terminal = moorage.python(reader)
    moorage.wait_text(terminal, "ready")
    moorage.run("send", terminal, "--stdin", "--paste", input=text)
    moorage.shell()  # Others go on while it waits.
    gate.write_text("")
    assert moorage.wait_text(terminal, "[0-9a-f]{32}") == hashlib.md5(expected).hexdigest()


def test_a_snapshot_that_was_announced_is_sent_whole_when_the_view_falls_behind():
    outbox = Outbox(window=100)
    item = views.Snapshot("open", views.Position("run", 0), Size(2, 1), 200_000, 0, 0, 0)
    outbox.add_snapshot(item, b"s" * 200_000)
    for _ in range(5):
        outbox.add_live(b"l" * 60)
    sent = []
    while not outbox.drained:
        sent += outbox.sendable()
        outbox.acknowledge(1 << 20)
    assert (sent[0], b"".join(sent[1:]), outbox.in_sync) == (item, b"s" * 200_000, False)
