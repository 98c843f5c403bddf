"""What a long history costs beside a short one, and what waiting for text costs.

Times are the host's CPU time, which a busy machine distorts far less than elapsed time.
"""

import contextlib
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from bench import pages, peers, workloads
from bench.browser_memory import readings
from bench.peers import SIZE
from bench.report import Row, Target
from moorage.protocol.records import Size
from moorage.protocol.terminals import Resize, WaitText
from moorage.protocol.views import Costs
from tests.support.instance import Instance, sandbox, wait_until
from tests.support.view import View

# It prints the log each time that a line is typed.
PRINTER = 'while read -r _; do cat "$0"; done'
ATTACH_ROWS = 2000
PATIENCE_SECONDS = 600
LEVEL = Target("ratio", 1.5)
ECHO_WRITES = "The bytes written for that echo"
MEMORY = "The host's peak memory through all of those"
TAB = "The browser's tab, scrolled to the top"
ACTIONS = {
    "An echo after page-out, until paged out again": "ms of CPU",
    ECHO_WRITES: "kB",
    "A reveal": "ms of CPU",
    "`attach`": "ms of CPU",
    "A change of width": "ms of CPU",
    "`restart`, until typing echoes": "ms of CPU",
    MEMORY: "MB",
}

Figures = dict[str, list[float]]


def measure(quick: bool) -> list[Row]:
    few, some, many = (100, 200, 6000) if quick else (peers.HISTORY, 100_000, 1_000_000)
    rounds = 1 if quick else 5
    short: Figures = defaultdict(list)
    long: Figures = defaultdict(list)
    with printed(few) as small, printed(many) as large:
        both = ((short, small), (long, large))
        # In turn, since even CPU time drifts with the machine's load.
        for turn in range(rounds):
            for found, (moorage, terminal, _) in both:
                for name, figure in zip(ACTIONS, one_round(moorage, terminal, turn), strict=True):
                    found[name].append(figure)
        for found, (moorage, terminal, highest) in both:
            found[TAB], found["peak"] = tab_at_the_top(moorage, terminal, quick), [highest]
            found["disk"] = [moorage.call(Costs())[terminal].stored_bytes / 1e6]
    with printed(some) as (_, _, level_peak):
        pass
    scaling = {"peer": f"Moorage with {few:,}", "scaling": True}
    rows = [
        Row(
            measure=f"{name}, with {many:,} lines",
            unit=unit,
            ours=long[name],
            theirs=short[name],
            target=None if name == ECHO_WRITES else LEVEL,
            **scaling,
        )
        for name, unit in (ACTIONS | {TAB: "MB"}).items()
    ]
    peak = {"unit": "MB", "ours": long["peak"]}
    return [
        *rows,
        Row(measure=f"Disk for {many:,} lines", unit="MB", ours=long["disk"]),
        Row(
            measure=f"The host's peak memory while it prints {many:,} lines",
            peer="tmux",
            theirs=[tmux_peak(many)],
            target=Target("ratio", 1 / 4),
            **peak,
        ),
        Row(
            measure="The same, beside fewer lines",
            peer=f"Moorage with {some:,}",
            theirs=[level_peak],
            scaling=True,
            target=Target("ratio", 1.1),
            **peak,
        ),
        waiters_row(*((3, 500, 1) if quick else (200, 36_000, 5))),
    ]


def write_log(box: Instance, lines: int) -> Path:
    (log := box.folder / "log").write_bytes(workloads.log(lines) + f"{pages.LAST_LINE}\n".encode())
    return log


def at_the_end(screen: str) -> bool:
    """The log has the same words here and there, but never as a line."""
    return pages.LAST_LINE in screen.splitlines()


def host_of(moorage: Instance) -> psutil.Process:
    return psutil.Process(moorage.pids()["host"])


@contextlib.contextmanager
def peak_megabytes(process: psutil.Process) -> Iterator[list[float]]:
    """The list has the peak of the resident size, once the block has ended."""
    peak, ended = [0.0], threading.Event()

    def watch() -> None:
        while not ended.wait(0.005):
            peak[0] = max(peak[0], process.memory_info().rss / 1e6)

    (watcher := threading.Thread(target=watch)).start()
    try:
        yield peak
    finally:
        ended.set()
        watcher.join()


def cpu_ms(process: psutil.Process, work: Callable[[], object]) -> float:
    before = peers.cpu_seconds(process)
    work()
    return (peers.cpu_seconds(process) - before) * 1e3


@contextlib.contextmanager
def printed(lines: int) -> Iterator[tuple[Instance, str, float]]:
    """A new instance with one paged-out terminal of so many lines, and its host's peak memory."""
    with sandbox() as moorage:
        moorage.start().set("terminal.command_history_lines", lines)
        moorage.set("terminal.compact_after_seconds", 0.1)
        terminal = moorage.new("sh", "-c", PRINTER, write_log(moorage, lines), size=SIZE)
        with peak_megabytes(host_of(moorage)) as peak:
            moorage.send(terminal, "\r")
            # Not a wait for text, whose copy of the output would count as memory.
            while not at_the_end(moorage.read(terminal)):
                time.sleep(0.2)
            moorage.wait_paged_out(terminal)
        yield moorage, terminal, peak[0]


def tab_at_the_top(moorage: Instance, terminal: str, quick: bool) -> list[float]:
    with pages.chromium() as chromium:
        app = pages.moorage_page(chromium, moorage)
        app.open(terminal)
        app.wait_text(terminal, pages.LAST_LINE)
        app.leader("Home")
        app.wait_text(terminal, r"^000000\d\d\d ")
        return readings(chromium, app, quick)["tab"]


def one_round(moorage: Instance, terminal: str, turn: int) -> list[float]:
    """A figure for each of ACTIONS."""

    def echo() -> None:
        moorage.send(terminal, word := f" typed{time.monotonic_ns()}")
        moorage.wait_text(terminal, word)

    def echo_and_page_out() -> None:
        echo()
        # Asking the host would cost it more than the echo does.
        folder = moorage.home.data / "terminals" / terminal
        wait_until(lambda: not any(folder.glob("log.*")))

    def view(rows: int) -> None:
        with View(moorage, terminal, rows) as opened:
            opened.until_text(pages.LAST_LINE)

    def resize() -> None:
        moorage.call(Resize(terminal, Size(SIZE.cols - 1 - turn, SIZE.rows)))
        moorage.read(terminal)

    moorage.restart()
    echo()
    host = host_of(moorage)
    restart = peers.cpu_seconds(host) * 1e3
    with peak_megabytes(host) as peak:
        moorage.wait_paged_out(terminal)
        written = host.io_counters().write_chars
        echoing = cpu_ms(host, echo_and_page_out)
        written = host.io_counters().write_chars - written
        moorage.wait_paged_out(terminal)
        others = [
            cpu_ms(host, work) for work in (lambda: view(0), lambda: view(ATTACH_ROWS), resize)
        ]
    return [echoing, written / 1e3, *others, restart, peak[0]]


def tmux_peak(lines: int) -> float:
    with sandbox() as box:
        tmux = peers.Tmux(box)
        tmux.run("set", "-g", "history-limit", lines)
        with peak_megabytes(tmux.server) as peak:
            session = tmux.new("sh", "-c", 'cat "$0"; exec cat', write_log(box, lines))
            while not at_the_end(tmux.run("capture-pane", "-p", "-t", session)):
                time.sleep(0.2)
        return peak[0]


def waiters_row(count: int, lines: int, rounds: int) -> Row:
    """Each waiter has a pattern of its own, which the output does not match until its end."""
    with sandbox() as moorage, ThreadPoolExecutor(count) as pool:
        log, host = write_log(moorage.start(), lines), host_of(moorage)
        ends = f'read -r _; cat "$0"; printf "\\a"; read -r _; seq -f "waiter %g ends" {count}'

        def cost(waiters: int) -> float:
            terminal = moorage.new("sh", "-c", ends, log, size=SIZE)
            calls = (WaitText(terminal, f"waiter {n + 1} ends") for n in range(waiters))
            waits = [pool.submit(moorage.call, call, PATIENCE_SECONDS) for call in calls]
            time.sleep(0.2 + waiters / 50)  # Until all have begun.

            def output() -> None:
                moorage.send(terminal, "\r")
                moorage.wait_fact(terminal, "bell")
                time.sleep(0.2 + waiters / 100)  # Until all of it has been searched.

            used = cpu_ms(host, output)
            moorage.send(terminal, "\r")
            assert all(wait.result() for wait in waits)
            moorage.close(terminal)
            return used

        without, with_them = zip(*((cost(0), cost(count)) for _ in range(rounds)), strict=True)
    return Row(
        measure=f"3 MB of output with {count} waiters on it",
        unit="ms of CPU",
        ours=with_them,
        peer="Moorage with none",
        theirs=without,
        scaling=True,
        target=Target("ratio", 5),
    )
