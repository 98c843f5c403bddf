"""Chromium for the benchmarks: Moorage's page, its peers' pages, and the clock that times all."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from bench import peers
from tests.support import browser
from tests.support.browser import App
from tests.support.instance import Instance

MODULES = browser.ROOT / "web" / "node_modules" / "@xterm"
VIEWPORT = {"width": 1280, "height": 800}
LAST_LINE = "the last line"
TIMEOUT_MS = 300_000
PAINT_TIMEOUT_MS = 20_000

# From the next key or press of the mouse, as the browser stamped it, to the end of the first frame
# whose text matches. A resize observer runs after a frame's scripts and before its paint.
_STOPWATCH = """([rows, pattern, patience]) => {
    window.timed = new Promise((resolve, reject) => {
        let [startedAt, text] = [null, ""];
        setTimeout(() => reject(`${document.title} never showed ${pattern}:\\n${text}`), patience);
        const start = (event) => (startedAt ??= event.timeStamp);
        for (const type of ["keydown", "pointerdown"]) addEventListener(type, start, true);
        const probe = document.body.appendChild(document.createElement("div"));
        Object.assign(probe.style, { position: "fixed", height: "1px", contain: "strict" });
        let frames = 0;
        const nextFrame = () =>
            requestAnimationFrame(() => (probe.style.width = `${1 + (frames++ % 2)}px`));
        new ResizeObserver((_, observer) => {
            text = [...document.querySelectorAll(rows)]
                .map((row) => row.textContent.replaceAll("\\u00a0", " ").trimEnd())
                .join("\\n").trimEnd();
            if (startedAt === null || !new RegExp(pattern).test(text)) return nextFrame();
            observer.disconnect();
            probe.remove();
            const { port1, port2 } = new MessageChannel();
            port1.onmessage = () => resolve(performance.now() - startedAt);
            port2.postMessage(null);
        }).observe(probe);
    });
}"""

# A hidden terminal is kept unopened, and shown by replaying it into a new one.
_SERIALIZE_AND_REPLAY = """async ([options, output]) => {
    const kept = new Terminal({ ...options, allowProposedApi: true });
    const serializer = new SerializeAddon.SerializeAddon();
    kept.loadAddon(serializer);
    await new Promise((done) => kept.write(output, done));
    let shown = null;
    window.park = () => shown?.dispose();
    document.querySelector("button").onclick = () => {
        shown = new Terminal(options);
        shown.open(document.querySelector("main"));
        shown.write(serializer.serialize());
    };
}"""


@contextlib.contextmanager
def chromium() -> Iterator[Browser]:
    if not browser.BUILT_APP.exists():
        raise peers.Missing("the web app is not built; run scripts/build")
    with (
        sync_playwright() as playwright,
        contextlib.closing(browser.launch(playwright, ["chromium"])) as opened,
    ):
        yield opened


def new_page(opened: Browser) -> Page:
    page = opened.new_page(viewport=VIEWPORT)
    page.set_default_timeout(TIMEOUT_MS)
    return page


def moorage_page(opened: Browser, moorage: Instance) -> App:
    app = App(new_page(opened), moorage)
    app.page.goto(moorage.sign_in_url())
    return app.online()


def fit_window(app: App, terminal: str) -> None:
    """Make the window such that a terminal that fills it has the size of the peers'."""
    app.open(terminal)
    width, height = app.pane(terminal).evaluate(
        """(pane) => {
            const [screen, slot] = [".xterm-screen", ".terminal-slot"].map((part) =>
                pane.querySelector(part));
            // The scrollbar, and less than a cell to spare.
            return [innerWidth - slot.offsetWidth + screen.offsetWidth + 16,
                    innerHeight - slot.offsetHeight + screen.offsetHeight + 2];
        }"""
    )
    app.page.set_viewport_size({"width": width, "height": height})


def ttyd_page(opened: Browser, url: str) -> Page:
    """It draws with the DOM, as Moorage does without a GPU: WebGL in software is slower."""
    page = new_page(opened)
    page.goto(f"{url}/?rendererType=dom&fontSize=13&disableResizeOverlay=true")
    page.locator(".xterm-rows").get_by_text("$").wait_for()
    page.evaluate("([cols, rows]) => term.resize(cols, rows)", [peers.COLS, peers.ROWS])
    return page


def replay_page(opened: Browser, output: bytes) -> Page:
    """Its button reveals a terminal that has printed `output`, and `park()` hides it again."""
    page = new_page(opened)
    page.set_content("<button>Reveal</button><main></main>")
    page.add_style_tag(path=_module("xterm/css/xterm.css"))
    for script in ("xterm/lib/xterm.js", "addon-serialize/lib/addon-serialize.js"):
        page.add_script_tag(path=_module(script))
    options = {"cols": peers.COLS, "rows": peers.ROWS, "scrollback": peers.HISTORY, "fontSize": 13}
    page.evaluate(_SERIALIZE_AND_REPLAY, [options, output.decode().replace("\n", "\r\n")])
    return page


def until_painted(page: Page, pattern: str, act: Callable[[], object], within: str = "") -> float:
    """Milliseconds from the first input that `act` gives until the screen matches."""
    rows = f"{within} :not(.unready) > .xterm .xterm-rows > *"
    page.evaluate(_STOPWATCH, [rows, pattern, PAINT_TIMEOUT_MS])
    act()
    return page.evaluate("timed")


def _module(name: str) -> Path:
    if not (MODULES / name).exists():
        raise peers.Missing(f"@xterm/{name} is missing; run scripts/setup")
    return MODULES / name
