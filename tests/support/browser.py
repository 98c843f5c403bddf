"""The app in real Chromium.

`app = open_app(moorage)` is a signed-in page. An uncaught exception, a console error or a breach
of the content security policy on any page fails the test.
"""

import asyncio
import os
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import Error, expect, sync_playwright

from tests.support.instance import PATIENCE

ROOT = Path(__file__).parents[2]
BUILT_APP = ROOT / "src/moorage/hub/static/index.html"
AXE = ROOT / "web/node_modules/axe-core/axe.min.js"
FLAGS = [
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    # Headless, nobody sees the address bar, and each window would start renderers for it.
    "--disable-features=PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,PaintHolding,"
    "HttpsUpgrades,MediaRouter,OptimizationHints,NetworkTimeServiceQuerying,AimEnabled,"
    "PreconnectToSearch,LensOverlay",
    # Software WebGL, for the tests that ask for it.
    "--enable-unsafe-swiftshader",
]
# What Chromium itself logs when the hub is away or refuses, which the app expects.
NETWORK_NOISE = r"^WebSocket connection to |^Failed to load resource: (net::|.* status of 40[13])"

SCREEN = """(pane) => [...pane.querySelectorAll(".terminal-surface:not(.unready) .xterm-rows > *")]
    .map((row) => row.textContent.replaceAll("\\u00a0", " ").trimEnd()).join("\\n").trimEnd()"""


class App:
    """`page` is Playwright's. Add to `allowed_errors` a regex for an error that a test causes."""

    def __init__(self, page, instance):
        self.page = page
        self.instance = instance
        self.errors = []
        self.allowed_errors = [NETWORK_NOISE]
        page.on("pageerror", lambda error: self.errors.append(error.stack or error.message))
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))

    def unexpected_errors(self):
        return [e for e in self.errors if not any(re.search(p, e) for p in self.allowed_errors)]

    def online(self):
        self.page.locator(".app[data-ready][data-connection=online]").wait_for()
        return self

    def reload(self):
        self.page.reload()
        return self.online()

    def until(self, function, argument=None):
        """The first true value of a JavaScript function. The CSP forbids `wait_for_function`."""
        return self.page.evaluate(
            f"""async (argument) => {{
                const check = {function};
                for (const end = Date.now() + {PATIENCE * 1000}; Date.now() < end; ) {{
                    const value = await check(argument);
                    if (value) return value;
                    await new Promise((resolve) => setTimeout(resolve, 15));
                }}
                throw new Error("it never held: " + check);
            }}""",
            argument,
        )

    def pane(self, terminal):
        return self.page.locator(f'.terminal-pane[data-terminal="{terminal}"]')

    def open(self, terminal):
        """Show a terminal by its address, and wait until it has painted and has the keyboard.

        That is no click or key, so on a page that has had neither the terminal keeps its size.
        """
        self.page.evaluate("(id) => { location.hash = `terminal=${id}` }", terminal)
        return self.focused(terminal)

    def focused(self, terminal):
        self.until(
            "(selector) => document.querySelector(selector)",
            f'[data-terminal="{terminal}"][aria-busy=false] .xterm-helper-textarea:focus',
        )
        return self.pane(terminal)

    def screen(self, terminal):
        """The text that the pane has painted, without trailing blanks."""
        return self.pane(terminal).evaluate(SCREEN)

    def wait_text(self, terminal, pattern):
        """Wait until the pane paints a match of this regex, and return its whole text."""
        try:
            return self.until(
                f"""([id, pattern]) => [...document.querySelectorAll(`[data-terminal="${{id}}"]`)]
                    .map({SCREEN}).find((text) => new RegExp(pattern, "m").test(text))""",
                [terminal, pattern],
            )
        except Error:
            shown = self.screen(terminal) if self.pane(terminal).count() else "(no pane)"
            raise AssertionError(f"no {pattern!r}; the pane shows:\n{shown}") from None

    def type(self, text):
        """Press a key for each character; a newline is Enter."""
        self.page.keyboard.type(text)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def leader(self, key):
        self.press("Control+;", key)

    def check_accessibility(self):
        """Run axe. What programs print in terminals has the colours that they chose."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(f"() => {{ {AXE.read_text()} }}")
        violations = self.page.evaluate(
            """async () => {
                const exclude = [".xterm-rows", ".terminal-preview", "iframe"];
                const { violations } = await axe.run({ exclude }, { resultTypes: ["violations"] });
                return violations.flatMap(({ id, nodes }) =>
                    nodes.map((n) => `${id}: ${n.html.slice(0, 200)} ${n.failureSummary}`));
            }"""
        )
        assert not violations, "\n".join(violations)


def launch(playwright, names=("chromium-headless-shell", "chromium", "chromium-browser")):
    """The headless shell is the same engine without a browser's windows, which are slow to make."""
    found = os.environ.get("TEST_CHROMIUM") or next(filter(None, map(shutil.which, names)), None)
    return playwright.chromium.launch(executable_path=found, args=FLAGS)


@pytest.fixture(scope="session")
def _chromium():
    assert BUILT_APP.exists(), "the web app is not built: run scripts/build"
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        chromium = launch(playwright)
        loop = asyncio.get_running_loop()
        yield chromium, loop
        asyncio._set_running_loop(loop)
        chromium.close()


@pytest.fixture
def browser(_chromium):
    chromium, loop = _chromium
    # Playwright leaves its loop marked as running, which would break `asyncio.run` in other tests.
    asyncio._set_running_loop(loop)
    yield chromium
    asyncio._set_running_loop(None)


@pytest.fixture
def open_app(browser):
    """Open the app in a browser profile of its own.

    `fragment` is added to the sign-in URL, such as `terminal=ID`. With `url`, that is opened
    instead and nothing is waited for. `before(page)` runs before it loads. The other options
    are those of Playwright's `new_context`: `viewport`, `color_scheme`, `has_touch` and so on.
    """
    apps = []

    def open_app(instance, fragment="", *, url=None, before=None, **options):
        defaults = {
            "viewport": {"width": 1280, "height": 800},
            "permissions": ["clipboard-read", "clipboard-write"],
            "reduced_motion": "reduce",
        }
        context = browser.new_context(**defaults | options)
        context.set_default_timeout(PATIENCE * 1000)
        apps.append(app := App(context.new_page(), instance))
        if before:
            before(app.page)
        app.page.goto(url or instance.sign_in_url() + (fragment and f"&{fragment}"))
        return app if url else app.online()

    yield open_app
    for app in apps:
        app.page.context.close()
    errors = [error for app in apps for error in app.unexpected_errors()]
    assert not errors, "\n".join(errors)
