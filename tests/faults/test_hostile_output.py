"""Whatever one program prints, the host stays bounded and its other terminals answer."""

import psutil
import pytest

from moorage.host.fact_log import BURST, PER_SECOND

MAX_GROWTH_BYTES = 150e6
STORMS = {
    "random bytes": "random.Random(1).randbytes(3_000_000)",
    "an endless OSC": r"b'\x1b]2;' + b'x' * 50_000_000",
    "an endless DCS": r"b'\x1bP+q' + b'x' * 50_000_000",
    "huge repeat counts": r"b'x\x1b[999999999b\x1b[999999999L\x1b[999999999S' * 500",
    "long lists of modes": r"(b'\x1b[?' + b'47;' * 20_000 + b'n\x1b[m') * 100",
    "titles": r"b''.join(b'\x1b]2;%d\a' % n for n in range(50_000))",
    "bells": r"b'\a' * 1_000_000",
    "notifications": r"b''.join(b'\x1b]9;n%d\a' % n for n in range(50_000))",
    "links": r"b''.join(b'\x1b]8;;http://a/%d\ax\x1b]8;;\a' % n for n in range(50_000))",
    "queries that are never read": r"b'\x1b[6n\x1b[c\x1b]11;?\a' * 50_000",
}
PROGRAM = """
import random, sys, tty
tty.setraw(0)
sys.stdout.buffer.write({} + b"\\x18\\x1b\\\\\\x1bc\\x1b]2;over\\aover")
"""


@pytest.mark.parametrize("storm", STORMS)
def test_a_storm(shared_moorage, storm):
    moorage = shared_moorage
    pids, bystander = moorage.pids(), moorage.recorder()
    daemons = [psutil.Process(pids[role]) for role in ("host", "hub")]
    before = sum(daemon.memory_info().rss for daemon in daemons)
    terminal = moorage.python(PROGRAM.format(STORMS[storm]))
    bystander.print("\x1b[5n\a")
    assert bystander.received(b"n") == b"\x1b[0n"
    ended = moorage.wait_fact(terminal, "exit", exit_code=0)
    shown = moorage.show(terminal)
    assert (moorage.read(terminal), shown.title) == ("over", "over")
    assert sum(daemon.memory_info().rss for daemon in daemons) - before < MAX_GROWTH_BYTES
    for kind in ("title", "bell", "notification"):
        allowed = BURST + PER_SECOND * (ended.at - shown.created_at)
        assert len(moorage.facts(terminal, kind)) <= allowed
    assert len(moorage.facts(bystander.id, "bell")) == 1
    assert moorage.pids() == pids
    moorage.close(terminal)
