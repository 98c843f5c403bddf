"""Search hits and links land on the very thing, and nothing covers a pane's controls."""

from playwright.sync_api import expect

from tests.support.views import cell_point
from tests.support.workspace import button, frame, run_action


def open_hit(app, text, index=0):
    app.leader("/")
    app.page.get_by_role("combobox").fill(text)
    app.page.locator(".found-line").nth(index).click()


def test_each_hit_of_a_repeated_line_is_its_own_even_after_more_output(workspace, open_app):
    def block(number):
        return f"same line\r\nafter {number}\r\n" + f"{'語' * 100}\r\n" * 40

    recorder = workspace.recorder("".join(map(block, range(4))))
    app = open_app(workspace)
    app.open(recorder.id)
    for number in range(4):
        app.leader("/")
        app.page.get_by_role("combobox").fill("same line")
        expect(app.page.locator(".found-line")).to_have_count(4 + number)
        recorder.print(block(4 + number))
        workspace.wait_text(recorder.id, "語")
        app.page.locator(".found-line").nth(3).click()  # The latest hit is listed first.
        app.wait_text(recorder.id, f"same line\nafter {number}$")


def test_history_behind_a_full_screen_program_is_read(workspace, open_app):
    recorder = workspace.recorder("TOKEN-42\r\n\x1b[?1049hthe pager")
    workspace.wait_text(recorder.id, "the pager")
    workspace.sleep(recorder.id)
    app = open_app(workspace)
    open_hit(app, "TOKEN-42")
    expect(app.page.locator(".history-reader mark")).to_have_text("TOKEN-42")
    app.check_accessibility()
    app.press("Escape")
    run_action(app, "read the history")
    expect(app.page.locator(".history-reader")).to_have_text("TOKEN-42\nthe pager")
    assert workspace.show(recorder.id).state == "sleeping"


def test_whole_paths_and_whole_urls_open(workspace, open_app):
    folder = workspace.user_home / "links"
    names = ["app/[id]/x.tsx", "app/(admin)/x.tsx", "my docs/a b.md", "cafe\u0301.txt"]
    names += ["a folder with spaces/c.js"]
    for number, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"content {number}")
    rows = [f"{names[0]}:1:1", names[1], f"'{names[2]}'", names[3], f"~/links/{names[4]}"]
    rows += ["│ http://127.0.0.1/login?a=1 │", "│ 2&b=/x/y.txt               │"]
    recorder = workspace.recorder("\r\n".join(rows), cwd=folder)
    app = open_app(workspace)
    app.open(recorder.id)
    app.page.evaluate("() => { window.opened = []; window.open = (url) => opened.push(`${url}`) }")

    def control_click(row, hint):
        app.page.mouse.move(*cell_point(app, recorder.id, 3, row))
        expect(app.pane(recorder.id).locator(".terminal-chips")).to_contain_text(hint)
        app.page.keyboard.down("Control")
        app.page.mouse.click(*cell_point(app, recorder.id, 3, row))
        app.page.keyboard.up("Control")

    url = "http://127.0.0.1/login?a=12&b=/x/y.txt"
    for row in (6, 7):
        control_click(row, url)
    assert app.page.evaluate("opened") == [url, url]
    for number, name in enumerate(names):
        control_click(number + 1, name.split()[0])
        expect(app.page.locator(".right-panel")).to_contain_text(f"content {number}")


def test_the_wake_box_leaves_the_latest_button_free(workspace, open_app):
    recorder = workspace.recorder("".join(f"line {n}\r\n" for n in range(200)))
    workspace.wait_text(recorder.id, "line 199")
    workspace.sleep(recorder.id)
    app = open_app(workspace)
    app.open(recorder.id)
    app.press("Shift+PageUp")
    latest = button(app, "Latest").bounding_box()
    assert (
        latest["y"] + latest["height"]
        <= frame(app, recorder.id).locator(".pane-mark").bounding_box()["y"]
    )
    button(app, "Latest").click()
    app.wait_text(recorder.id, "line 199")
