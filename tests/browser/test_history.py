"""History: fetched as the user reaches for it, searched, and copied by keyboard."""

import pytest
from playwright.sync_api import expect

from moorage.protocol.views import Costs
from tests.support import views
from tests.support.views import clipboard, copied, numbered, wheel


@pytest.fixture
def revealed(tidy_moorage, open_app):
    """Gives a function that opens a view on a terminal which has already printed some text."""

    def revealed(prints):
        recorder = tidy_moorage.recorder(prints + "end")
        tidy_moorage.wait_text(recorder.id, "end$")
        app = open_app(tidy_moorage)
        app.open(recorder.id)
        app.wait_text(recorder.id, "end$")
        return app, recorder

    return revealed


def top_line(app, terminal):
    return int(app.screen(terminal).split()[1])


def test_a_reveal_sends_the_screen_alone_and_the_wheel_reaches_the_rest(revealed):
    app, recorder = revealed(numbered(9000))
    assert app.instance.call(Costs())[recorder.id].bytes_sent < 2000
    views.drag(app, recorder.id, 39, 1, 9)
    assert copied(app) == "line 9000"
    top = top_line(app, recorder.id)
    row = app.pane(recorder.id).locator(".xterm-rows > *").first.bounding_box()["height"]
    # Each swap leaves the view where the wheel put it, with its selection.
    for rows in (10, 900, 3000):
        wheel(app, recorder.id, -rows * row)
        top -= rows
        app.wait_text(recorder.id, f"^line {top}$")
        assert top_line(app, recorder.id) == top
    assert copied(app) == "line 9000"
    app.leader("Home")
    app.wait_text(recorder.id, "^line 1$")
    app.page.get_by_role("button", name="Latest").click()
    app.wait_text(recorder.id, "end$")
    assert recorder.received() == b""


def test_what_the_user_reads_stays_put_when_the_view_skips_ahead(revealed):
    app, recorder = revealed(numbered(500))
    views.drag(app, recorder.id, 39, 1, 8)
    app.press("Shift+PageUp")
    reading = app.wait_text(recorder.id, "^line 430$")
    views.mark_xterm(app, recorder.id)
    # While the page is held up, megabytes go by.
    chromium = app.page.context.new_cdp_session(app.page)
    chromium.send("Debugger.enable")
    chromium.send("Debugger.pause")
    recorder.print("\r" + "\x1b[m" * 1_000_000 + numbered(300, 501) + "finished")
    app.instance.wait_text(recorder.id, "finished")
    chromium.send("Debugger.disable")
    expect(app.pane(recorder.id).locator(".xterm[data-marked]")).to_have_count(0)
    assert app.screen(recorder.id) == reading
    assert copied(app) == "line 500"
    app.type("x")
    app.wait_text(recorder.id, "finished")


def test_find_searches_all_history(revealed):
    app, recorder = revealed("a Needle\r\n" + numbered(3000) + "needle\r\n" + numbered(100))
    app.leader("f")
    field, count = app.page.get_by_label("Find", exact=True), app.page.locator("output")
    expect(field).to_be_focused()
    app.type("needle")
    expect(count).to_have_text("2 of 2")
    app.press("Enter")
    expect(count).to_have_text("1 of 2")
    app.wait_text(recorder.id, "^a Needle$")
    app.check_accessibility()
    app.page.get_by_label("Match case").click()
    expect(count).to_have_text("1 of 1")
    app.page.get_by_label("Regular expression").click()
    field.fill("(")
    expect(count).to_have_text("Bad pattern")
    app.press("Escape")
    app.type("!")
    assert recorder.received(b"!") == b"!"


def test_a_long_history_is_held_a_window_at_a_time(tidy_moorage, revealed):
    views.set_ladder(tidy_moorage, view_history_lines=1000)
    tidy_moorage.set("terminal.command_history_lines", 100_000)
    app, recorder = revealed(numbered(40_000))
    row = app.pane(recorder.id).locator(".xterm-rows > *").first.bounding_box()["height"]
    top = top_line(app, recorder.id)

    def scroll(*steps):
        nonlocal top
        for rows in steps:
            wheel(app, recorder.id, rows * row)
            top += rows
            app.wait_text(recorder.id, f"(?<![^])line {top}$")

    scroll(-10, -2000, -9000, -300, 7000)
    app.leader("Home")
    top = 1
    app.wait_text(recorder.id, "^line 1$")
    # What the user reads stays put while more is printed, and the window moves down from there.
    recorder.print(numbered(100, 40_001) + "finished")
    tidy_moorage.wait_text(recorder.id, "finished")
    scroll(20, 12_000, -50)
    assert tidy_moorage.call(Costs())[recorder.id].bytes_sent < 1_500_000

    app.leader("f")
    app.page.get_by_label("Find", exact=True).fill("line 2345")
    expect(app.page.locator("output")).to_have_text("11 of 11")
    app.wait_text(recorder.id, "^line 23459$")
    app.press("Shift+Enter")
    expect(app.page.locator("output")).to_have_text("1 of 11")
    app.wait_text(recorder.id, "^line 2345$")
    app.press("Escape")
    assert copied(app) == "line 2345"

    app.type("!")
    assert recorder.received(b"!") == b"!"
    app.wait_text(recorder.id, "finished")
    top = top_line(app, recorder.id)
    scroll(-500)


def test_copy_mode_and_prompt_jumps_work_by_keyboard_alone(revealed):
    commands = (f"\x1b]133;A\a$ command {n}\r\n" + numbered(100) for n in range(3))
    app, recorder = revealed("".join(commands))
    for key, number in [("PageUp", 2), ("PageUp", 1), ("PageDown", 2)]:
        app.leader(key)
        assert app.wait_text(recorder.id, f"command {number}").startswith(f"$ command {number}")

    app.reload().open(recorder.id)
    views.set_clipboard(app, "")
    app.leader("y")
    app.type("kVk")
    app.press("Enter")
    assert clipboard(app) == "line 99\nline 100"
    app.leader("y")
    app.type("gwveey")
    assert clipboard(app, "line 99\nline 100") == "command 0"
    app.type("!")
    assert recorder.received(b"!") == b"!"
