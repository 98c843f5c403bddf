"""The browser's memory once many full terminals have been visited, with the ladder on and off.

A visit scrolls to the top and back. Without that a view would fetch no history, ladder or not.
"""

import contextlib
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
SECONDS_BEFORE_READINGS = (10, 3, 3)

Readings = dict[str, list[float]]


def measure(quick: bool) -> list[Row]:
    some, many = (VISIBLE + 1, 2 * VISIBLE + 1) if quick else (200, 1000)
    at_once = {"park_after_seconds": 0.1, "warm_tabs": 0, "keep_last_left": False}
    with visitor_with(at_once if quick else {}, quick) as visitor:
        empty = visitor.memory()
        visitor.visit(full=some)
        visitor.wait_until_parked()
        few = visitor.memory()
        # The peer runs during these visits to save time. Its Chromium must close before the next
        # reading: two Chromiums share memory pages, which makes each look smaller.
        with ThreadPoolExecutor(1) as pool:
            peer = pool.submit(without_ladder, some, quick)
            full = min(READ_AT_THE_END, many - some)
            visitor.visit(short=many - some - full, full=full)
            visitor.wait_until_parked()
        unladdered, more = peer.result(), visitor.memory()
        sent = bytes_for_parked(visitor.moorage)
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


class Visitor:
    """Opens an instance's terminals in Chromium, and reads the browser's memory."""

    def __init__(self, moorage: Instance, chromium: Browser, quick: bool) -> None:
        self.moorage = moorage
        self._chromium = chromium
        self._quick = quick
        self._full, self._short = moorage.folder / "full", moorage.folder / "short"
        for log, lines in (
            (self._full, 100 if quick else peers.HISTORY),
            (self._short, peers.ROWS),
        ):
            log.write_bytes(workloads.log(lines) + pages.LAST_LINE.encode())
        self._app = pages.moorage_page(chromium, moorage)

    def visit(self, *, full: int, short: int = 0) -> None:
        """Start so many more terminals and visit each. The last ones stay visible."""
        logs = [self._short] * short + [self._full] * full
        terminals = []
        for terminal, log in zip(printed(self.moorage, logs), logs, strict=True):
            terminals.append(terminal)
            if log == self._short:
                self._app.open(terminal)
            else:
                read_through(self._app, terminal)
        views.split(self.moorage, *terminals[-VISIBLE:])
        for terminal in terminals[-VISIBLE:]:
            read_through(self._app, terminal)

    def wait_until_parked(self) -> None:
        time.sleep(0.5 if self._quick else LadderSettings().park_after_seconds + 2)

    def memory(self) -> Readings:
        return readings(self._chromium, self._app, self._quick)


@contextlib.contextmanager
def visitor_with(ladder: dict, quick: bool) -> Iterator[Visitor]:
    with sandbox() as moorage, pages.chromium() as chromium:
        views.set_ladder(moorage.start(), **ladder)
        moorage.set("terminal.compact_after_seconds", 0)  # It takes time, and no page can tell.
        yield Visitor(moorage, chromium, quick)


def without_ladder(count: int, quick: bool) -> Readings:
    with visitor_with(LADDER_OFF, quick) as visitor:
        visitor.visit(full=count)
        return visitor.memory()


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
    for seconds in (0,) if quick else SECONDS_BEFORE_READINGS:
        app.page.context.new_cdp_session(app.page).send("HeapProfiler.collectGarbage")
        time.sleep(seconds)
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
