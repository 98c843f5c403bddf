"""What idle terminals with a full history cost, and how long a restart over them takes."""

import statistics
import subprocess
import time
from pathlib import Path

import psutil

from bench import peers
from bench.fleet import Fleet
from bench.report import Row, Target
from moorage.protocol.views import Costs
from tests.support.instance import Instance, sandbox

HEADLESS = Path(__file__).parent.parent / "web" / "tools" / "hold.mjs"
SETTLE_SECONDS = 5


def measure(quick: bool) -> list[Row]:
    few, many, most = (1, 2, 3) if quick else (50, 200, 1000)
    rest = 0.2 if quick else SETTLE_SECONDS
    lines, rounds = (100, range(1)) if quick else (peers.HISTORY, range(5))
    memory, restarts = {}, {}
    # Each count has an instance of its own, since a restart gives memory back. The peers are
    # measured while Moorage's terminals go idle.
    with sandbox() as moorage:
        fleet = idle_fleet(moorage, lines, quick)
        terminals = fleet.in_moorage(most)
        headless = (held_by_xterm(fleet.log, few) - held_by_xterm(fleet.log, 0)) * 1e3 / few
        fleet.wait_until_idle()
        memory[most] = held(moorage.daemons(), rest)
        restarts[most] = [restart_seconds(moorage, terminals[n]) for n in rounds]
    with sandbox() as moorage:
        fleet = idle_fleet(moorage, lines, quick)
        memory[0] = held(moorage.daemons(), rest)
        terminals = fleet.in_moorage(many)
        tmux = peers.Tmux(moorage)
        tmux_empty = held([tmux.server], rest)
        fleet.in_tmux(tmux, many)
        tmux_full = held([tmux.server], rest)
        tmux.run("kill-server")
        fleet.wait_until_idle()
        memory[many] = held(moorage.daemons(), rest)
        cpu = [peers.cpu_percent(moorage.daemons(), 2 * rest) for _ in range(3)]
        stored = [cost.stored_bytes / 1e3 for cost in moorage.call(Costs()).values()]
        restarts[many] = [restart_seconds(moorage, terminals[n]) for n in rounds]

    further = {"unit": "kB", "ours": [(memory[most][0] - memory[0][0]) * 1e3 / most]}
    return [
        Row(
            measure="Memory with no terminal",
            unit="MB",
            ours=memory[0],
            peer="tmux",
            theirs=tmux_empty,
        ),
        Row(
            measure="Memory with 200 idle, full terminals",
            unit="MB",
            ours=memory[many],
            peer="tmux",
            theirs=tmux_full,
            target=Target("ratio", 1 / 5),
        ),
        Row(measure="Memory with 1,000 idle, full terminals", unit="MB", ours=memory[most]),
        Row(
            measure="Each further idle terminal",
            peer="tmux",
            theirs=[(tmux_full[0] - tmux_empty[0]) * 1e3 / many],
            target=Target("ratio", 1 / 20),
            **further,
        ),
        Row(
            measure="Each further idle terminal",
            peer="headless xterm.js",
            theirs=[headless],
            target=Target("ratio", 1 / 50),
            **further,
        ),
        Row(measure="Disk for each of them", unit="kB", ours=[statistics.median(stored)]),
        Row(
            measure="CPU with 200 idle terminals",
            unit="% of a core",
            ours=cpu,
            target=Target("value", 0.5),
        ),
        Row(
            measure="`restart` with 200 full terminals, until typing echoes",
            unit="s",
            ours=restarts[many],
            target=Target("value", 2),
        ),
        Row(
            measure="The same with 1,000",
            unit="s",
            ours=restarts[most],
            peer="Moorage with 200",
            scaling=True,
            theirs=restarts[many],
            target=Target("ratio", 5),
        ),
    ]


def idle_fleet(moorage: Instance, lines: int, quick: bool) -> Fleet:
    moorage.start().sign_in_url()  # The web server is part of the cost.
    if quick:
        moorage.set("terminal.compact_after_seconds", 0.1)
    return Fleet(moorage, lines)


def held(processes: list[psutil.Process], rest: float) -> list[float]:
    time.sleep(rest)
    return [peers.megabytes(processes)]


def restart_seconds(moorage: Instance, terminal: str) -> float:
    started = time.perf_counter()
    moorage.restart()
    moorage.send(terminal, word := f"typed{time.monotonic_ns()}")
    moorage.wait_text(terminal, word)
    return time.perf_counter() - started


def held_by_xterm(log: Path, count: int) -> float:
    sizes = map(str, (count, peers.COLS, peers.ROWS, peers.HISTORY))
    command = [peers.program("node"), "--expose-gc", HEADLESS, log, *sizes]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as node:
        assert node.stdout.readline() == b"ready\n"
        return peers.megabytes([psutil.Process(node.pid)])
