"""Restarts, kills and stalls at random moments, under output, views and spawns.

CHAOS_ROUNDS and CHAOS_SEED choose a longer or another run.
"""

import collections
import contextlib
import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from moorage.client import MoorageError
from moorage.protocol.terminals import ListTerminals
from tests.support.view import View

ROUNDS = int(os.environ.get("CHAOS_ROUNDS", 14))
SEED = int(os.environ.get("CHAOS_SEED", 1))
TERMINALS = 30
MAX_READ_BYTES = 4096  # What a tty hands over at once.
ROLES = ("keeper", "host", "hub")
FAULTS = [("restart", None), *((how, role) for how in ("kill", "stall") for role in ROLES)]

# The pauses let the host checkpoint a screen and page it out. Every fifth program
# prints so much that its history is sealed into segments.
PRINTER = """
import itertools, os, random, select, sys, termios
modes = termios.tcgetattr(0)
modes[3] &= ~termios.ECHO
termios.tcsetattr(0, termios.TCSANOW, modes)
open(sys.argv[1], "a").write(os.environ["MOORAGE_TERMINAL"] + "\\n")
random.seed(sys.argv[2])
step = 1 if int(sys.argv[2]) % 5 else 100
for first in itertools.count(0, step):
    n = first + step - 1
    note = b"" if first % (100 * step) else b"\\x1b]9;note %d\\a" % n
    os.write(1, b"".join(b"<%d>\\n" % each for each in range(first, n + 1)) + note)
    if select.select([0], [], [], random.choice([0, 0, 0, 0.02, 0.3]))[0]:
        os.write(1, b"last %d\\n" % n)
        select.select([], [], [])
"""


def watch_on_and_off(moorage, terminals, ending, chance):
    """Keep one screen a terminal across many connections. Returns each as it was last seen."""
    last = {}
    while not ending.is_set():
        terminal = chance.choice(terminals)
        with contextlib.suppress(OSError), View(moorage, terminal, resume=last.get(terminal)) as v:
            last[terminal] = v
            for _ in range(chance.randrange(30)):
                if not ending.is_set():
                    v.socket.settimeout(1)
                    v.step()
        ending.wait(0.05)
    return last


def spawn_and_close(moorage, starts, ending):
    """Returns the terminals that were confirmed to it, and that it did not try to close."""
    kept = []
    while not ending.wait(0.1):
        with contextlib.suppress(MoorageError):
            kept.append(moorage.new("sh", "-c", f"echo $MOORAGE_TERMINAL >>{starts}; exec cat"))
            if len(kept) > 5:
                moorage.close(kept.pop(0))
    return kept


def strike(moorage, how, role, chance):
    if how == "restart":
        moorage.restart()
    elif how == "kill":
        moorage.kill(role)
    else:
        pid = moorage.pids()[role]
        os.kill(pid, signal.SIGSTOP)
        time.sleep(chance.random())
        os.kill(pid, signal.SIGCONT)


@pytest.mark.timeout(240 + 20 * ROUNDS)
def test_chaos(moorage):
    chance, starts = random.Random(SEED), moorage.folder / "starts"
    moorage.set("terminal.compact_after_seconds", 0.05)
    moorage.set("terminal.command_history_lines", 1_000_000)
    lifetimes = ["durable", "durable", "ephemeral"] * (TERMINALS // 3)
    terminals = [moorage.python(PRINTER, starts, n, lifetime=k) for n, k in enumerate(lifetimes)]
    pids = {terminal: moorage.show(terminal).pid for terminal in terminals}
    faults = [chance.choice(FAULTS) for _ in range(ROUNDS - len(FAULTS))] + FAULTS
    ending = threading.Event()
    with ThreadPoolExecutor() as pool:
        spawner = pool.submit(spawn_and_close, moorage, starts, ending)
        watchers = [
            pool.submit(watch_on_and_off, moorage, terminals[:9], ending, random.Random(SEED + n))
            for n in range(3)
        ]
        try:
            for how, role in faults:
                time.sleep(chance.random() ** 3 * 1.5)  # Mostly soon, while it is still recovering.
                strike(moorage, how, role, chance)
        finally:
            ending.set()

    lost_bytes = 0
    for terminal in terminals:
        assert moorage.show(terminal).pid == pids[terminal]
        moorage.send(terminal, "", "enter")
        last = int(moorage.wait_text(terminal, r"(?<=last )\d+$"))
        expected = [f"<{n}>" for n in range(last + 1)]
        lines = moorage.read(terminal, history=True).split("\n")[:-1]
        missing = set(expected) - set(lines)
        assert lines == [line for line in expected if line not in missing], "doubled or garbled"
        lost_bytes += sum(len(line) + 2 for line in missing)
        # The text of an ephemeral terminal's facts is not stored, so a new hub lacks it.
        notes = [fact.text for fact in moorage.facts(terminal, "notification") if fact.text]
        assert len(notes) == len(set(notes))
        assert notes or moorage.show(terminal).lifetime == "ephemeral"
    assert [*moorage.home.data.glob("terminals/*/history.*")], "nothing was sealed"
    host_kills = faults.count(("kill", "host"))
    print(f"{ROUNDS} rounds, {host_kills} kills of the host, {lost_bytes} bytes lost")
    assert lost_bytes <= host_kills * MAX_READ_BYTES

    for watcher in watchers:
        for terminal, earlier in watcher.result().items():
            with View(moorage, terminal, resume=earlier) as view:
                view.until_text("last ")
                assert view.screen.text() == moorage.read(terminal)

    assert set(collections.Counter(starts.read_text().split()).values()) == {1}
    listed = {half.id for half in moorage.call(ListTerminals()).authored}
    assert all(moorage.show(terminal).running for terminal in spawner.result())
    alive = {terminal for terminal, _ in moorage.terminal_processes()}
    assert alive == listed, "a program without a terminal, or the other way round"
