"""The browser's memory once many full terminals have been visited, with the ladder on and off.

A visit scrolls to the top and back. Without that a view would fetch no history, ladder or not.
"""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
from playwright.sync_api import Browser

from bench import pages, peers, workloads
from bench.report import Row, Target
from moorage.protocol.ladder import LadderSettings
from moorage.protocol.views import Costs
from tests.support import views
from tests.support.browser import App
from tests.support.instance import Instance, sandbox

VISIBLE = 4
# To save time, most terminals past the first count hold one screen, and are only opened. Not so
# the last of them, from which the warm set comes.
READ_AT_THE_END = 50
LADDER_OFF = {"parking": False, "background_after_seconds": 0}
LEVEL = Target("ratio", 1.05)
# Chromium gives freed pages back to the system over several seconds.
SETTLE_SECONDS = 10

Readings = dict[str, list[float]]


def measure(quick: bool) -> list[Row]:
    some, many = (VISIBLE + 1, VISIBLE + 2) if quick else (200, 1000)
    at_once = {"park_after_seconds": 0.1, "warm_tabs": 0, "keep_last_left": False}
    (empty, few, more), sent = visit((some, many), at_once if quick else {}, quick)
    (unladdered,), _ = visit((some,), LADDER_OFF, quick)
    rows = []
    for part, title in (("tab", "The browser's tab"), ("whole", "All of Chromium")):
        rows += [
            Row(measure=f"{title} with no terminal", unit="MB", ours=empty[part]),
            Row(
                measure=f"{title} with {some} full terminals visited, {VISIBLE} visible",
                unit="MB",
                ours=few[part],
                peer="Moorage with the ladder off",
                theirs=unladdered[part],
                target=Target("ratio", 0.1),
            ),
            Row(
                measure=f"The same with {many:,}",
                unit="MB",
                ours=more[part],
                peer=f"Moorage with {some}",
                scaling=True,
                theirs=few[part],
                target=LEVEL,
            ),
        ]
    return [
        *rows,
        Row(
            measure="Terminal bytes sent while every parked terminal prints",
            unit="bytes",
            ours=[sent],
            target=Target("value", 0),
        ),
    ]


def visit(counts: Sequence[int], ladder: dict, quick: bool) -> tuple[list[Readings], int]:
    """The memory at each count, and the bytes then sent for parked terminals.

    With the ladder on, the memory with no terminal comes first.
    """
    with sandbox() as moorage, pages.chromium() as chromium:
        full, short = moorage.folder / "full", moorage.folder / "short"
        for log, lines in ((full, 100 if quick else peers.HISTORY), (short, peers.ROWS)):
            log.write_bytes(workloads.log(lines) + pages.LAST_LINE.encode())
        views.set_ladder(moorage.start(), **ladder)
        moorage.set("terminal.compact_after_seconds", 0)  # It takes time, and no page can tell.
        app = pages.moorage_page(chromium, moorage)
        terminals: list[str] = []
        memory = [] if ladder is LADDER_OFF else [readings(chromium, app, quick)]
        for count in counts:
            passing = range(counts[0], count - READ_AT_THE_END)
            logs = [short if n in passing else full for n in range(len(terminals), count)]
            for terminal, log in zip(printed(moorage, logs), logs, strict=True):
                terminals.append(terminal)
                if log == short:
                    app.open(terminal)
                else:
                    read_through(app, terminal)
            views.split(moorage, *terminals[-VISIBLE:])
            for terminal in terminals[-VISIBLE:]:
                read_through(app, terminal)
            time.sleep(0.5 if quick else LadderSettings().park_after_seconds + 2)
            memory.append(readings(chromium, app, quick))
        return memory, bytes_for_parked(moorage) if ladder is not LADDER_OFF else 0


def printed(moorage: Instance, logs: Sequence[Path]) -> Iterator[str]:
    """A terminal for each log. The next ones print while the caller visits this one."""

    def start(log: Path) -> str:
        terminal = moorage.new("sh", "-c", 'cat "$0"; exec cat', log, size=peers.SIZE)
        moorage.wait_text(terminal, pages.LAST_LINE)
        return terminal

    with ThreadPoolExecutor(1) as pool:
        yield from pool.map(start, logs)


def read_through(app: App, terminal: str) -> None:
    app.open(terminal)
    app.wait_text(terminal, pages.LAST_LINE)
    app.leader("Home")
    # It scrolls once all history has come. In a narrow pane, that may have lost its first lines.
    app.wait_text(terminal, rf"(?<![^])(?![^]*{pages.LAST_LINE})[^]")
    app.leader("End")
    app.wait_text(terminal, pages.LAST_LINE)


def readings(chromium: Browser, app: App, quick: bool) -> Readings:
    """After a garbage collection. The tab is the largest renderer, since Chromium keeps a spare."""
    found: Readings = {"tab": [], "whole": []}
    for _ in range(1 if quick else 3):
        app.page.context.new_cdp_session(app.page).send("HeapProfiler.collectGarbage")
        time.sleep(0 if quick else SETTLE_SECONDS)
        listed = chromium.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
        sizes = [(each["type"], peers.megabytes([psutil.Process(each["id"])])) for each in listed]
        found["tab"].append(max(size for kind, size in sizes if kind == "renderer"))
        found["whole"].append(sum(size for _, size in sizes))
    return found


def bytes_for_parked(moorage: Instance) -> int:
    before = moorage.call(Costs())
    parked = [terminal for terminal, cost in before.items() if not cost.viewers]
    assert parked
    for terminal in parked:
        moorage.send(terminal, " and more")
        moorage.wait_text(terminal, "and more")
    after = moorage.call(Costs())
    return sum(after[terminal].bytes_sent - before[terminal].bytes_sent for terminal in parked)
