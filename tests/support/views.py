"""What the tests of views and of the ladder share."""

import io

import pytest
from PIL import Image, ImageChops

from moorage.keeper.control import until
from moorage.protocol import layout
from moorage.protocol.ladder import LadderSettings
from moorage.protocol.terminals import ListTerminals
from moorage.protocol.views import Costs
from tests.support.instance import PATIENCE

# Keeps the page's sockets and WebGL contexts where a test can reach them.
SPIES = """
    window.sockets = [];
    window.WebSocket = class extends WebSocket {
        constructor(...args) { super(...args); sockets.push(this); }
    };
    window.contexts = [];
    window.liveContexts = () =>
        contexts.map((ref) => ref.deref()).filter((gl) => gl && !gl.isContextLost());
    const getContext = HTMLCanvasElement.prototype.getContext;
    HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
        const context = getContext.call(this, kind, ...rest);
        if (kind === "webgl2" && context) contexts.push(new WeakRef(context));
        return context;
    };
"""


def spy(page):
    page.add_init_script(SPIES)


@pytest.fixture
def tidy_moorage(shared_moorage):
    """The module's instance, with no terminals and the default ladder again after each test."""
    yield shared_moorage
    for terminal in shared_moorage.call(ListTerminals()).authored:
        shared_moorage.close(terminal.id)
    if (config := shared_moorage.home.state / "config.toml").exists() and config.read_text():
        shared_moorage.set("ladder", None)
        shared_moorage.watch("settings", _has_default_ladder)


def _has_default_ladder(settings):
    return LadderSettings(**settings["current"].values["ladder"]) == LadderSettings()


def set_ladder(moorage, **values):
    for key, value in values.items():
        moorage.set(f"ladder.{key}", value)


def park_at_once(moorage, warm_tabs=0):
    set_ladder(moorage, park_after_seconds=0.001, warm_tabs=warm_tabs, keep_last_left=False)


def wait_watched(moorage, *terminals):
    """Wait until exactly these terminals have a view. One without is sent nothing."""

    def watched():
        return {terminal for terminal, cost in moorage.call(Costs()).items() if cost.viewers}

    try:
        until(lambda: watched() == set(terminals) or None, "", PATIENCE)
    except Exception:
        raise AssertionError(f"watched: {watched()}, not {terminals}") from None


def split(moorage, *terminals):
    """Put terminals side by side in one tab, halving it by turns."""

    def tree(ids, direction):
        if len(ids) == 1:
            return layout.LayoutPane(ids[0])
        half, other = len(ids) // 2, "column" if direction == "row" else "row"
        halves = tree(ids[:half], other), tree(ids[half:], other)
        return layout.LayoutSplit(direction, half / len(ids), *halves)

    (current,) = moorage.watch("layout", lambda found: [found.get("current") or layout.Layout()])
    tab = layout.LayoutTab(id="split", rank=0, root=tree(terminals, "row"))
    moorage.call(layout.SetLayout(layout.Layout(revision=current.revision + 1, tabs=(tab,))))


def numbered(count, start=1):
    return "".join(f"line {number}\r\n" for number in range(start, start + count))


def mark_xterm(app, terminal):
    """Mark the pane's xterm.js, so that `has_marked_xterm` can tell it from any later one."""
    app.pane(terminal).locator(".xterm").evaluate("(xterm) => { xterm.dataset.marked = 1 }")


def has_marked_xterm(app, terminal):
    return app.pane(terminal).locator(".xterm[data-marked]").count() == 1


def cell_point(app, terminal, column, row, across=0.5):
    """The page's coordinates of a cell, counted from 1."""
    size = app.instance.show(terminal).size
    box = app.pane(terminal).locator(".xterm-screen").bounding_box()
    x = box["x"] + (column - 1 + across) * box["width"] / size.cols
    return x, box["y"] + (row - 0.5) * box["height"] / size.rows


def drag(app, terminal, row, first, last):
    """Drag over these columns of a row, both included."""
    app.page.mouse.move(*cell_point(app, terminal, first, row, 0.2))
    app.page.mouse.down()
    app.page.mouse.move(*cell_point(app, terminal, last, row, 0.8), steps=2)
    app.page.mouse.up()


def wheel(app, terminal, pixels):
    app.pane(terminal).hover()
    app.page.mouse.wheel(0, pixels)


def set_clipboard(app, text):
    app.page.evaluate("(text) => navigator.clipboard.writeText(text)", text)


def clipboard(app, other_than=""):
    return app.until(
        """async (old) => {
            const text = await navigator.clipboard.readText();
            return text !== old && text;
        }""",
        other_than,
    )


def copied(app):
    """What the copy key puts on the clipboard."""
    set_clipboard(app, "")
    app.press("Control+Shift+C")
    return clipboard(app)


def take_size(app, terminal):
    """Click into a terminal's pane, and wait until both agree on a size that is not the first."""
    before = app.instance.show(terminal).size
    app.pane(terminal).click()
    size = app.instance.until(terminal, lambda now: now.size != before).size
    app.until(
        "([selector, rows]) => document.querySelectorAll(selector).length === rows",
        [f'[data-terminal="{terminal}"] .xterm-rows > *', size.rows],
    )
    return size


def picture(locator):
    return Image.open(io.BytesIO(locator.screenshot())).convert("RGB")


def assert_same_pixels(first, second):
    assert first.size == second.size
    assert len(first.getcolors(1 << 24)) > 10, "the picture is blank"
    assert ImageChops.difference(first, second).getbbox() is None
