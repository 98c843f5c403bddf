"""Long histories on a real host: what is stored, what is read, and what survives."""

import sys
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from moorage.host.terminal.storage import formats
from moorage.protocol.records import Size
from moorage.protocol.search import LocateLine, ReadLines
from moorage.protocol.terminals import Resize, WaitText
from moorage.protocol.views import Costs
from moorage.screen import ENGINE
from moorage.screen.history.tail import Tail
from tests.screen.judge import new_screen
from tests.scripting.test_search import search
from tests.support.instance import wait_until

# It prints the range that is typed, or else whatever is.
COUNTER = """
import hashlib, sys, termios
modes = termios.tcgetattr(0)
modes[3] &= ~termios.ECHO
termios.tcsetattr(0, termios.TCSANOW, modes)
print("ready", end="\\r", flush=True)
for line in sys.stdin:
    if not line[0].isdigit():
        print(eval(line), end="", flush=True)
        continue
    numbers = range(*map(int, line.split()))
    print("\\n".join(f"{n} {hashlib.md5(b'%d' % n).hexdigest()}" for n in numbers), flush=True)
"""
# The host dies at its first write of each kind, as it does when it is killed there.
DIES_WHILE_STORING = """
import os, sys
if "moorage.host" in sys.orig_argv:
    from moorage.host.terminal.storage.blob_stores import DiskBlobStore as Store

    def dies_once(method, prefix, write):
        real = getattr(Store, method)
        def fatal(self, name, *rest):
            mark = f"{os.environ['HOME']}/died-in-{method}"
            due = name.startswith(prefix) and not os.path.lexists(mark)
            if due and write(real, self, name, *rest):
                os.symlink(str(os.getpid()), mark)
                os._exit(70)
            return real(self, name, *rest)
        setattr(Store, method, fatal)

    dies_once("write_at", "history", lambda real, s, n, at, b: at and not real(s, n, at, b[:99]))
    dies_once("sync", "history", lambda *_: True)
    dies_once("put", "checkpoint", lambda real, *rest: not real(*rest))
"""


def counter(moorage, lines=100_000, **fields):
    moorage.set("terminal.command_history_lines", lines)
    terminal = moorage.python(COUNTER, size=Size(80, 24), **fields)
    moorage.wait_text(terminal, "ready")
    return terminal


def count(moorage, terminal, first, end):
    moorage.send(terminal, f"{first} {end}\r")
    moorage.wait_text(terminal, rf"^{end - 1} \w{{32}}")


def numbers_in(moorage, terminal):
    lines = moorage.read(terminal, history=True, unwrap=True).splitlines()
    return [int(line.split()[0]) for line in lines]


def packs(moorage, terminal):
    folder = moorage.home.data / "terminals" / terminal
    return {path: path.read_bytes() for path in folder.glob("history.*")}


def stored_bytes(moorage, terminal):
    moorage.wait_paged_out(terminal)
    return moorage.call(Costs())[terminal].stored_bytes


def test_history_is_written_once_and_goes_when_it_is_erased_or_too_large(moorage):
    moorage.set("terminal.compact_after_seconds", 0.1)
    terminal = counter(moorage)
    folder = moorage.home.data / "terminals" / terminal
    count(moorage, terminal, 1, 60_001)
    size, before = stored_bytes(moorage, terminal), packs(moorage, terminal)
    assert sum(map(len, before.values())) > 0.8 * size > 4 * (folder / "checkpoint").stat().st_size

    moorage.call(Resize(terminal, Size(30, 24)))
    count(moorage, terminal, 60_001, 63_001)
    moorage.wait_paged_out(terminal)
    after = packs(moorage, terminal)
    assert all(after[path].startswith(content) for path, content in before.items())
    assert numbers_in(moorage, terminal) == [*range(1, 63_001)]
    assert max(map(len, moorage.read(terminal, history=True).splitlines())) == 30

    moorage.set("terminal.history_max_bytes", size // 4)
    count(moorage, terminal, 63_001, 63_002)
    assert stored_bytes(moorage, terminal) < 0.7 * size
    kept = numbers_in(moorage, terminal)
    assert len(kept) > 5000
    assert kept == [*range(kept[0], 63_002)]

    moorage.send(terminal, "'\\x1b[H\\x1b[2J\\x1b[3J0 erased'\r")
    moorage.wait_text(terminal, "erased")
    moorage.wait_paged_out(terminal)
    assert (packs(moorage, terminal), numbers_in(moorage, terminal)) == ({}, [0])


@pytest.mark.parametrize("lifetime", ["durable", "ephemeral"])
def test_a_line_keeps_its_number_through_a_resize_a_kill_and_the_limit(moorage, lifetime):
    moorage.set("terminal.compact_after_seconds", 0.1)
    terminal = counter(moorage, 20_000, lifetime=lifetime)
    count(moorage, terminal, 1, 15_001)
    (found,) = search(moorage, r"^(7|9000|15000) ", [terminal], regex=True)
    assert [(hit.line, hit.number) for hit in found.lines] == [(n, n) for n in (7, 9000, 15_000)]
    assert [hit.rows_below for hit in found.lines] == [14_994, 6001, 1]
    moorage.wait_paged_out(terminal)
    moorage.call(Resize(terminal, Size(50, 10)))
    count(moorage, terminal, 15_001, 28_001)
    moorage.kill("host")

    places = [moorage.call(LocateLine(terminal, hit)) for hit in found.lines]
    assert [place and place.number for place in places] == [None, 9000, 15_000]
    page = moorage.call(ReadLines(terminal, 6000, around=15_000))
    assert [int(line.split()[0]) for line in page.lines] == [*range(12_000, 18_000)]
    assert numbers_in(moorage, terminal) == [*range(page.oldest, page.newest + 1)]
    ((hit,),) = (each.lines for each in search(moorage, "15000 ", [terminal]))
    assert (hit.line, hit.number, page.newest) == (15_001 - page.oldest, 15_000, 28_000)
    assert bool([*moorage.home.state.rglob("history.*")]) == (lifetime == "durable")


def test_a_lowered_cap_frees_the_disk_of_a_quiet_terminal(moorage):
    moorage.set("terminal.compact_after_seconds", 0.1)
    terminal = counter(moorage)
    count(moorage, terminal, 1, 60_001)
    moorage.wait_paged_out(terminal)
    before = moorage.call(Costs())[terminal].stored_bytes
    moorage.set("terminal.history_max_bytes", before // 4)
    wait_until(lambda: moorage.call(Costs())[terminal].stored_bytes < before // 2)
    assert numbers_in(moorage, terminal)[-1] == 60_000


def test_a_damaged_segment_costs_only_its_own_lines(moorage):
    moorage.set("terminal.compact_after_seconds", 0.1)
    terminal = counter(moorage)
    count(moorage, terminal, 1, 12_001)
    moorage.wait_paged_out(terminal)
    path, content = min(packs(moorage, terminal).items())
    path.write_bytes(content[:500] + bytes(20) + content[520:])
    first, *rest = moorage.read(terminal, history=True).split("\n")
    kept = [int(line.split()[0]) for line in rest if line]
    assert (first, len(rest)) == ("[This part of the history is damaged.]", 11_999)
    assert len(kept) > 7000
    assert kept == [*range(kept[0], 12_001)]
    assert "stored history is damaged" in str(moorage.json("status")["warnings"])
    (found,) = search(moorage, "11000 ", [terminal])
    assert (found.lines[0].number, "damaged" in found.error) == (11_000, True)
    assert b"\r\n1 c4ca" not in (vt := moorage.read_bytes(terminal, format="vt", history=True))
    assert b"\r\n2 c81e" in vt, "its cells are stored apart from its text"


def first_version_checkpoint(stored, output):
    """As the first release wrote it: with all history in the screen, and no index."""
    header = formats.decode_checkpoint_header(stored)[0]
    screen = new_screen(header.size.cols, header.size.rows, output, history=sys.maxsize)
    saved = screen.save()
    parts = [saved.head, saved.history, screen.snapshot(None), screen.unsealed_text().encode()]
    header = msgspec.structs.replace(header, engine=ENGINE, history_rows=screen.history_rows)
    return formats.encode_checkpoint(header, parts).replace(b"CHECKPOINT 2", b"CHECKPOINT 1", 1)


def test_a_kill_at_any_step_of_the_migration_loses_nothing(moorage, monkeypatch):
    terminal = counter(moorage)
    moorage.set("terminal.compact_after_seconds", 0.1)
    moorage.wait_paged_out(terminal)
    moorage.power_cut()
    monkeypatch.setattr(Tail, "can_seal", lambda *_: False)
    path = moorage.home.data / "terminals" / terminal / "checkpoint"
    output = (
        b"".join(b"\x1b[31m%d\x1b[m\r\n" % n for n in range(20_000)) + b"\x1b[?1049h\x1b[H20000"
    )
    path.write_bytes(first_version_checkpoint(path.read_bytes(), output))

    moorage.start_with(DIES_WHILE_STORING)
    wait_until(lambda: len([*moorage.user_home.glob("died-in-*")]) == 3)
    dead = [int(mark.readlink().name) for mark in moorage.user_home.glob("died-in-*")]
    moorage.watch("hosts", lambda hosts: hosts["local"].pid not in (None, *dead))
    assert path.read_bytes().startswith(formats.CHECKPOINT_MAGIC)
    assert numbers_in(moorage, terminal) == [*range(20_001)]
    assert moorage.read_bytes(terminal, format="vt", history=True).count(b"31m") == 20_000
    assert moorage.json("status")["warnings"] == []


def test_waiters_share_a_terminal_but_each_sees_only_its_own_time(shared_moorage):
    moorage, terminal = shared_moorage, counter(shared_moorage)
    patterns = [*(rf"^{n} \w+" for n in range(100, 4000, 200)), "^never$"]
    with ThreadPoolExecutor(len(patterns)) as pool:
        waits = [pool.submit(moorage.call, WaitText(terminal, each)) for each in patterns]
        # There is no telling when a wait has begun, so the lines are printed until all are seen.
        while not all(wait.done() for wait in waits[:-1]):
            count(moorage, terminal, 0, 5000)
            moorage.send(terminal, "'\\n' * 30\r")
        assert [int(wait.result().split()[0]) for wait in waits[:-1]] == [*range(100, 4000, 200)]
        count(moorage, terminal, 6000, 6100)
        assert moorage.wait_text(terminal, r"^(6000|6099) ") == "6099 ", "6000 had scrolled away"
        moorage.send(terminal, "", "ctrl-d")
        assert "ended without that text" in str(waits[-1].exception())
