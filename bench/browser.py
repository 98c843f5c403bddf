"""What the user sees in Chromium: a flood, Ctrl-C, and a reveal."""

import sys
import time
from collections.abc import Callable
from functools import partial

from playwright.sync_api import Browser, Error, Page

from bench import pages, peers, workloads
from bench.pages import LAST_LINE, until_painted
from bench.peers import SIZE
from bench.report import Row, Target
from tests.support import views
from tests.support.instance import Instance, sandbox

# Ctrl-C drops output in mid-sequence, so the prompt may have anything before and after it.
PROMPT = "@@ready@@"
# "The same" allows for the noise between two medians.
SAME = Target("ratio", 1.1)


def measure(quick: bool) -> list[Row]:
    with pages.chromium() as chromium:
        return [*floods(chromium, quick), *reveals(chromium, quick)]


def floods(chromium: Browser, quick: bool) -> list[Row]:
    size, cats, interrupts = (200_000, 1, 1) if quick else (30_000_000, 5, 9)
    interrupt = partial(interrupt_ms, flood_seconds=0.1 if quick else 1)
    with sandbox() as moorage:
        log = moorage.user_home / "log"
        log.write_bytes(workloads.filled(workloads.log_lines(), size) + LAST_LINE.encode() + b"\n")
        ttyd = peers.ttyd(moorage, "bash", "-l")
        theirs = with_prompt(pages.ttyd_page(chromium, ttyd))
        terminal = moorage.start().shell(size=SIZE)
        app = pages.moorage_page(chromium, moorage)
        pages.fit_window(app, terminal)
        with_prompt(app.page)

        def on_both(sample: Callable[[Page, int], float], turns: int) -> list[list[float]]:
            nonlocal theirs
            times: list[list[float]] = [[], []]
            for turn in range(turns):
                times[0].append(sample(app.page, turn))
                try:
                    times[1].append(sample(theirs, turn))
                except Error as error:
                    print(f"ttyd stalled, and is tried again: {error!s:.120}", file=sys.stderr)
                    theirs.close()
                    theirs = with_prompt(pages.ttyd_page(chromium, ttyd))
                    times[1].append(sample(theirs, turn))
            return times

        ours, peer = ([size / 1e3 / ms for ms in times] for times in on_both(cat_ms, cats))
        our_interrupts, peer_interrupts = on_both(interrupt, interrupts)
        assert moorage.show(terminal).size == SIZE
        rows = [
            Row(
                measure="`cat` of 30 MB into a visible terminal, until painted",
                unit="MB/s",
                ours=ours,
                peer="ttyd",
                theirs=peer,
                better="higher",
                target=Target("ratio", 2),
            ),
            Row(
                measure="Ctrl-C to painted prompt in a flood",
                unit="ms",
                ours=our_interrupts,
                peer="ttyd",
                theirs=peer_interrupts,
                target=Target("ratio", 0.5),
            ),
        ]
        for page in (app.page, theirs):
            page.close()
    return rows


def with_prompt(page: Page) -> Page:
    page.keyboard.type(f"PS1={PROMPT[:3]}''{PROMPT[3:]}\n")  # Its echo is not yet the prompt.
    return page


def cat_ms(page: Page, _turn: int) -> float:
    type_afresh(page, "cat log")
    return until_painted(page, LAST_LINE, lambda: page.keyboard.press("Enter"))


def interrupt_ms(page: Page, turn: int, flood_seconds: float) -> float:
    # An interactive bash loops on if `cat` ends by itself just as Ctrl-C comes.
    type_afresh(page, "sh -c 'while cat log; do :; done'\n")
    # Not always at the same point of either's cycle of pauses.
    time.sleep(flood_seconds + turn * 0.037)
    page.keyboard.down("Control")
    taken = until_painted(page, PROMPT, lambda: page.keyboard.press("c"))
    page.keyboard.up("Control")
    return taken


def type_afresh(page: Page, command: str) -> None:
    """Each step waits for its echo, so that none is typed ahead of the prompt."""
    until_painted(page, PROMPT, lambda: page.keyboard.press("Control+u"))
    until_painted(page, f"{PROMPT}clear -x$", lambda: page.keyboard.type("clear -x"))
    until_painted(page, f"^{PROMPT}$", lambda: page.keyboard.press("Enter"))
    page.keyboard.type(command)


def reveals(chromium: Browser, quick: bool) -> list[Row]:
    counts, rounds = ((100, 200, 300), 1) if quick else ((1000, peers.HISTORY, 100_000), 15)
    with sandbox() as moorage:
        moorage.start().set("terminal.command_history_lines", max(counts))
        views.park_at_once(moorage)
        moorage.set("terminal.compact_after_seconds", 0.5)
        home = moorage.shell(size=SIZE)
        terminals = [printed(moorage, count) for count in counts]
        app = pages.moorage_page(chromium, moorage)
        pages.fit_window(app, home)
        theirs = pages.replay_page(chromium, log_of(counts[1]))
        ours, replayed = {terminal: [] for terminal in terminals}, []
        for _ in range(rounds):
            for terminal, times in ours.items():
                app.open(home)
                views.wait_watched(moorage, home)
                row = app.page.locator(f'[data-terminal-id="{terminal}"]')
                row.hover()
                time.sleep(0.2)
                pane = f'[data-terminal="{terminal}"]'
                times.append(until_painted(app.page, LAST_LINE, row.click, pane))
                assert app.screen(terminal) == moorage.read(terminal).rstrip()
            theirs.evaluate("park()")
            replayed.append(until_painted(theirs, LAST_LINE, theirs.get_by_role("button").click))
        for page in (app.page, theirs):
            page.close()
    short, usual, long = ours.values()
    return [
        Row(
            measure="Reveal of a parked terminal, click to paint",
            unit="ms",
            ours=usual,
            peer="serialize and replay",
            theirs=replayed,
            target=Target("ratio", 0.15),
        ),
        Row(
            measure="The same with 100,000 lines",
            unit="ms",
            ours=long,
            peer="Moorage with 1,000",
            scaling=True,
            theirs=short,
            target=SAME,
        ),
    ]


def log_of(lines: int) -> bytes:
    return workloads.log(lines) + LAST_LINE.encode()


def printed(moorage: Instance, lines: int) -> str:
    path = moorage.folder / f"log-{lines}"
    path.write_bytes(log_of(lines))
    terminal = moorage.new("sh", "-c", 'cat "$0"; exec cat', path, size=SIZE)
    moorage.wait_text(terminal, LAST_LINE)
    return terminal
