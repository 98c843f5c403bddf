"""The frame on a phone."""

from playwright.sync_api import expect

from moorage.protocol.records import DEFAULT_SIZE
from tests.support.views import split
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
