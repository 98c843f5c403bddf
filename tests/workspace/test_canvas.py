"""The canvas, and the app with very many terminals."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from moorage.hub.terminals.tiles import tiles_overlap
from moorage.protocol.records import Size
from moorage.protocol.terminals import NewTerminal
from tests.support.views import has_marked_xterm, mark_xterm, wait_watched
from tests.support.workspace import button, drag_by, focused_other_than, frame, row


def tile(app, terminal):
    return app.page.locator(f'[data-tile="{terminal}"]')


def test_tiles_pan_zoom_move_resize_and_tidy(workspace, open_app):
    a, b = workspace.recorder("one"), workspace.recorder("two")
    app = open_app(workspace, f"terminal={a.id}")
    app.focused(a.id)
    mark_xterm(app, a.id)
    app.leader("c")
    start = workspace.until(a.id, lambda now: now.canvas_layout).canvas_layout
    app.focused(a.id)
    app.wait_text(b.id, "two")
    assert has_marked_xterm(app, a.id)
    app.check_accessibility()

    canvas = app.page.get_by_role("group", name="Canvas")
    zoom = tile(app, a.id).bounding_box()["width"] / start.width
    assert zoom < 1
    drag_by(app, frame(app, a.id).locator(".pane-where"), 0, -100)
    moved = workspace.until(a.id, lambda now: now.canvas_layout != start).canvas_layout
    assert (moved.x, moved.y) == pytest.approx((start.x, start.y - 100 / zoom), abs=1)
    rows = workspace.until(a.id, lambda now: now.size.rows < 30).size.rows
    drag_by(app, tile(app, a.id).locator("[data-edges=s]"), 0, 150)
    workspace.until(a.id, lambda now: now.size.rows > rows + 5)

    before = tile(app, b.id).bounding_box()
    app.page.mouse.move(900, 760)
    app.page.mouse.wheel(30, 40)
    app.until(
        "([s, x]) => document.querySelector(s).getBoundingClientRect().x < x",
        [f'[data-tile="{b.id}"]', before["x"]],
    )
    panned = before | {"x": before["x"] - 30, "y": before["y"] - 40}
    assert tile(app, b.id).bounding_box() == pytest.approx(panned, abs=1)
    app.page.keyboard.down("Control")
    app.page.mouse.wheel(0, 100)
    app.page.keyboard.up("Control")
    expect(app.page.locator(".tile-preview")).to_have_count(2)

    # From far away the arrows choose a tile, and Enter goes into it.
    expect(canvas).to_be_focused()
    app.press("ArrowRight", "Enter")
    app.focused(b.id)
    app.type("x")
    assert b.received(b"x") == b"x"
    assert a.received() == b""

    app.leader("g")
    tidied = workspace.until(a.id, lambda now: now.canvas_layout.y == start.y).canvas_layout
    assert tidied.height > start.height
    button(app, "Undo").click()
    workspace.until(a.id, lambda now: now.canvas_layout.y == moved.y)
    before = tile(app, a.id).bounding_box()
    assert tile(app.reload(), a.id).bounding_box() == before


def test_a_reopened_tile_hides_no_other_and_a_pinch_zooms(workspace, open_app):
    def placed(terminal):
        return workspace.until(terminal, lambda now: now.canvas_layout).canvas_layout

    first, closed = workspace.new("cat"), workspace.new("cat")
    app = open_app(workspace, "view=canvas", has_touch=True)
    spot = placed(closed)
    workspace.close(closed, purge=False)
    assert placed(newer := workspace.new("cat")) == spot
    workspace.run("reopen", closed)
    assert not tiles_overlap(placed(closed), placed(newer))

    canvas, start = app.page.get_by_role("group", name="Canvas"), placed(first)
    zoom = float(canvas.get_attribute("data-zoom"))
    box = frame(app, first).locator(".pane-where").bounding_box()
    x, y = box["x"] + 5, box["y"] + 5
    chromium = app.page.context.new_cdp_session(app.page)
    for kind, xs in [
        ("Start", [0]),
        ("Move", [10]),
        ("Start", [10, 210]),
        ("Move", [60, 160]),
        ("End", []),
    ]:
        points = [{"x": x + dx, "y": y, "id": finger} for finger, dx in enumerate(xs)]
        chromium.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    app.until(
        "(zoom) => Math.abs(document.querySelector('.canvas').dataset.zoom - zoom) < 0.03", zoom / 2
    )
    assert placed(first) == start


def add_finished(moorage, numbers):
    """Programs that end at once keep their rows and screens, and cost the machine little."""
    calls = (
        NewTerminal(("echo", f"job {n}"), name=f"t{n}", size=Size(40, 10), lifetime="ephemeral")
        for n in numbers
    )
    # Several at once, so that an open page does not draw itself again for each.
    with ThreadPoolExecutor(16) as pool:
        return [made.authored.id for made in pool.map(moorage.call, calls)]


def test_two_hundred_tiles_and_a_thousand_rows(moorage, open_app):
    live = moorage.recorder("first")
    add_finished(moorage, range(1, 200))
    app = open_app(moorage, "view=canvas")
    expect(app.page.locator(".terminal-preview pre")).to_have_count(200)
    live.print(" and more")
    expect(tile(app, live.id)).to_contain_text("first and more")
    assert app.page.locator(".xterm").count() == 0
    wait_watched(moorage)
    assert live.resizes() == []

    app.leader("c")
    focused_other_than(app)
    add_finished(moorage, range(200, 999))
    (last,) = add_finished(moorage, [999])
    expect(app.page.locator(".sidebar-footer")).to_contain_text("1,000 terminals")
    app.leader("s")
    app.press("End", "Enter")
    app.wait_text(last, "job 999")
    expect(row(app, last)).to_be_in_viewport()
    app.leader("p")
    assert app.page.locator("body *").count() < 2500
    app.type("t567\n")
    expect(app.page.locator(".tree [aria-current]")).to_contain_text("t567")
    expect(app.page.locator(".tree [aria-current]")).to_be_in_viewport()
    assert app.page.locator(".xterm").count() == 1
