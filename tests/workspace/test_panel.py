"""The right panel, dropped files, and the search page."""

import os
import re
import shlex
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.repo import Repo
from tests.support.workspace import button

PROBE = """<h1>Served</h1><p id="seen"></p><input aria-label="Field"><script>
const tokenOf = (frame) => { try { return frame.localStorage.getItem("moorage.token") } catch {} };
const found = [tokenOf(parent), tokenOf(window), document.cookie, document.referrer];
seen.textContent = `found [${found.join("")}]`;
</script>"""
DROP = """(pane) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["picture"], "it's $(odd).png"));
    pane.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}"""


@pytest.fixture
def repo(workspace):
    return Repo.create(workspace)


def open_on(open_app, repo, terminal):
    repo.instance.until(terminal, lambda t: t.git)
    app = open_app(repo.instance, f"terminal={terminal}")
    app.focused(terminal)
    return app, app.page.locator(".right-panel")


def test_changes_show_live_and_as_text(repo, open_app):
    app, panel = open_on(open_app, repo, repo.instance.shell(cwd=repo.path))
    app.leader("d")
    expect(panel).to_contain_text("No changes")
    repo.write({"a.txt": "one\n<img src=x>\nthree\n", "<i>.bin": b"\0\1"})
    expect(panel.locator("[data-kind=added] .diff-text")).to_have_text(["<img src=x>"])
    expect(panel.locator("[data-kind=removed] .diff-text")).to_have_text(["two"])
    expect(panel.locator("[data-row=note]")).to_have_text("A binary file.")
    expect(panel.locator(".diff-path").first).to_have_text("<i>.bin")
    app.check_accessibility()


def test_a_printed_path_opens_at_its_line_and_nothing_outside_does(repo, open_app):
    repo.write({"src/long.py": "".join(f"line {n}\n" for n in range(1, 501))})
    (repo.path / "zlink").symlink_to(repo.instance.user_home / ".gitconfig")
    recorder = repo.instance.recorder("src/long.py:300", cwd=repo.path)
    app, panel = open_on(open_app, repo, recorder.id)
    app.wait_text(recorder.id, "long.py")
    box = app.pane(recorder.id).locator(".xterm-rows > *").first.bounding_box()
    app.page.mouse.move(box["x"] + 30, box["y"] + 8)
    app.pane(recorder.id).locator(".xterm-cursor-pointer").wait_for()
    app.page.keyboard.down("Control")
    app.page.mouse.click(box["x"] + 30, box["y"] + 8)
    app.page.keyboard.up("Control")
    expect(panel.locator("[data-wanted]")).to_have_text("300line 300")
    expect(panel.locator("[data-wanted]")).to_be_in_viewport()
    app.check_accessibility()

    button(app, "Up").click()
    expect(panel.get_by_role("option")).to_have_count(1)
    button(app, "Up").click()
    expect(button(app, "Up")).to_be_disabled()
    app.check_accessibility()
    panel.get_by_role("option", name="zlink").click()
    expect(panel.get_by_role("alert")).to_contain_text("outside")


def test_a_dropped_file_is_saved_and_its_quoted_path_typed(repo, open_app):
    recorder = repo.instance.recorder(cwd=repo.path)
    app, _ = open_on(open_app, repo, recorder.id)
    app.pane(recorder.id).locator(".xterm").evaluate(DROP)
    (path,) = shlex.split(recorder.received(b" ").decode())
    assert Path(path).read_text() == "picture"
    assert repo.git("status", "--porcelain") == ""


def test_the_preview_cannot_reach_the_token_and_one_click_leaves_it(repo, open_app):
    moorage = repo.instance
    repo.write({"index.html": PROBE})
    os.utime(repo.path / "index.html", (0, 1e9))  # A browser caches an old file for long.
    recorder = moorage.recorder(cwd=repo.path)
    app, panel = open_on(open_app, repo, recorder.id)
    app.leader("b")
    expect(panel).to_contain_text("Preview a local web page")
    _, port = moorage.web_server(cwd=repo.path)
    panel.get_by_role("button", name=str(port)).click()
    served = app.page.frame_locator("iframe")
    expect(served.locator("#seen")).to_have_text("found []")
    app.check_accessibility()

    served.get_by_label("Field").click()
    app.type("there")
    app.pane(recorder.id).click()
    app.type("here")
    assert recorder.received(b"here") == b"here"

    repo.write({"index.html": "<p id=seen>edited"})
    panel.get_by_role("button", name="Load").click()
    expect(served.locator("#seen")).to_have_text("edited")

    panel.get_by_label("Address").fill(str(app.page.evaluate("location.port")))
    app.press("Enter")
    expect(panel.get_by_role("alert")).to_contain_text("Moorage's own")


def test_a_search_result_opens_its_terminal_at_that_line(workspace, open_app):
    moorage = workspace
    shown = moorage.shell()
    old = moorage.new("sh", "-c", "seq 3000; echo 'the <b>needle</b>'; seq 3001; cat", name="old")
    moorage.wait_text(old, "^3001")
    moorage.sleep(old)
    app = open_app(moorage, f"terminal={shown}")
    app.focused(shown)
    app.leader("/")
    app.type("NEEDLE")
    expect(app.page.get_by_role("option")).to_have_text([re.compile("^old"), "the <b>needle</b>"])
    app.check_accessibility()
    app.press("Enter")
    app.wait_text(old, "3000\nthe <b>needle</b>\n1\n")
    assert moorage.show(old).state == "sleeping"

    app.leader("/")
    button(app, "Regular expression").click()
    app.page.get_by_role("combobox").fill("(")
    expect(app.page.get_by_role("alert")).to_contain_text("regex")
