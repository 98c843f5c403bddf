"""The frame on a phone."""

import re

from playwright.sync_api import expect

from moorage.protocol.records import DEFAULT_SIZE
from tests.support.views import set_clipboard, split
from tests.support.workspace import PHONE, button, expect_panes, row


def test_one_terminal_at_a_time_with_a_key_bar(workspace, open_app):
    other, program = workspace.shell(), workspace.recorder("\x1b[?1hready")
    split(workspace, other, program.id)
    app = open_app(workspace, f"terminal={other}", color_scheme="dark", **PHONE)
    expect_panes(app, other)
    button(app, "Workspace").tap()
    app.check_accessibility()
    row(app, program.id).tap()
    expect_panes(app, program.id)
    app.wait_text(program.id, "ready")
    app.check_accessibility()
    assert workspace.show(other).size == DEFAULT_SIZE, "only a terminal that was tapped is resized"

    for key in ("Esc", "Tab", "Shift+Tab", "Up", "Ctrl", "Ctrl+C", "Ctrl", "Left", "Enter"):
        button(app, key).tap()
    sent = b"\x1b\t\x1b[Z\x1bOA\x03\x1b[1;5D\r"
    assert program.received(b"\r") == sent

    app.pane(program.id).tap()
    button(app, "Ctrl").tap()
    app.focused(program.id)  # Or the phone's own keyboard would have closed.
    app.type("k")
    assert program.received(b"\x0b") == sent + b"\x0b"
    app.type("k")
    assert program.received(b"k") == sent + b"\x0bk"
    workspace.until(program.id, lambda now: now.size.cols < 50)

    button(app, "Workspace").tap()
    button(app, "Settings").tap()
    expect(app.page.get_by_label("Font size", exact=True)).to_be_visible()
    app.check_accessibility()
    body = app.page.locator(".settings-body")
    assert body.evaluate("(body) => body.scrollWidth <= body.clientWidth")


def test_the_app_can_be_installed(workspace, open_app):
    app = open_app(workspace, **PHONE)
    browser = app.page.context.new_cdp_session(app.page)
    assert browser.send("Page.getAppManifest")["errors"] == []
    errors = browser.send("Page.getInstallabilityErrors")["installabilityErrors"]
    # A test's browser profile is a private one.
    assert {error["errorId"] for error in errors} <= {"in-incognito"}


def test_its_menu_edits_and_back_a_reload_and_landscape_keep_its_tabs(workspace, open_app):
    program = workspace.recorder("some words")
    app = open_app(workspace, f"terminal={program.id}", **PHONE)
    page = app.page
    app.wait_text(program.id, "some words")
    set_clipboard(app, "pasted")
    button(app, "Terminal menu").tap()
    expect(page.get_by_role("menuitem", name="Find")).to_be_visible()
    expect(page.locator(".menu-hint:visible")).to_have_count(0)
    page.get_by_role("menuitem", name="Paste").tap()
    assert program.received(b"pasted") == b"pasted"

    page.set_viewport_size({"width": 780, "height": 360})
    app.pane(program.id).tap()
    app.focused(program.id)
    expect(button(app, "Inbox")).to_be_visible()
    button(app, "Terminal menu").tap()
    page.get_by_role("menuitem", name="Copy…").tap()
    expect(page.locator(".history-reader")).to_contain_text("some words")
    app.press("Escape")

    current = page.locator(".phone-tabs [aria-current=true]")
    button(app, "Workspace").tap()
    button(app, "Inbox").tap()
    expect(page).to_have_url(re.compile("#tab=inbox$"))
    app.reload()
    button(app, "Fleet").tap()
    button(app, "New task").first.tap()
    expect(page.get_by_role("dialog")).to_be_visible()
    page.go_back()
    expect(page.get_by_role("dialog")).to_have_count(0)
    for name in ("Fleet", "Inbox", "Workspace"):
        expect(current).to_have_text(name)
        page.go_back()
    expect_panes(app, program.id)
