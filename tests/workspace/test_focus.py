"""The keyboard is never left on the page's body, and nothing takes it unasked."""

from playwright.sync_api import expect

from tests.support.remote import make_key
from tests.support.views import set_clipboard
from tests.support.workspace import button, drag_by, focused_other_than, frame

HAS_FOCUS = "(selector) => document.activeElement.closest(selector)"


def test_a_walk_through_the_app_never_loses_the_keyboard(workspace, open_app):
    app = open_app(workspace)
    expect(app.page.get_by_text("If your input method takes")).to_contain_text("Ctrl+'")
    app.until(HAS_FOCUS, ".card-screen")
    shell = workspace.shell()
    app.focused(shell)

    def ends_in(terminal):
        ends_in.count += 1
        app.focused(terminal)
        app.type(f"echo $((1000 + {ends_in.count}))\n")
        workspace.wait_text(terminal, f"^{1000 + ends_in.count}")

    ends_in.count = 0
    button(app, "Got it").click()  # A control that removes itself
    ends_in(shell)
    sidebar = app.page.locator(".side").bounding_box()
    app.page.mouse.click(sidebar["x"] + 2, sidebar["y"] + 2)  # A spot that takes no focus
    ends_in(shell)
    for key in ("m", "p", "r", "i", ","):  # A menu, dialogs and pages
        app.leader(key)
        app.until(HAS_FOCUS, ".menu, dialog, .page")
        app.press("Escape")
        ends_in(shell)

    app.leader(",")
    app.until(HAS_FOCUS, ".page")
    app.page.go_back()
    ends_in(shell)

    app.leader("\\")
    second = focused_other_than(app, shell)
    workspace.close(second)
    ends_in(shell)

    app.leader("`")
    floating = focused_other_than(app, shell, second)
    app.open(shell)
    drag_by(app, app.page.locator(".floating .grip[data-edges=nw]"), -30, -30)
    ends_in(floating)
    button(app, "Hide").click()
    ends_in(shell)

    workspace.sleep(shell)
    frame(app, shell).get_by_role("button", name="Wake").click()
    app.type("echo $((6 * 7))\n")
    workspace.wait_text(shell, "42$")
    ends_in(shell)

    # A key that comes in the same frame as the loss.
    app.type("echo $((7 * 7))")
    app.page.evaluate(
        """() => {
            document.activeElement.blur();
            const enter = { key: "Enter", code: "Enter", keyCode: 13, bubbles: true };
            document.body.dispatchEvent(new KeyboardEvent("keydown", enter));
        }"""
    )
    workspace.wait_text(shell, "^49")


def test_a_paste_right_after_new_terminal_goes_to_it(workspace, open_app):
    old = workspace.recorder()
    app = open_app(workspace)
    app.open(old.id)
    set_clipboard(app, "$((6 * 7))")
    host = workspace.freeze("host")
    try:
        app.leader("t")
        app.type("echo ")
        app.press("Control+Shift+V", "Enter")
    finally:
        host.resume()
    workspace.wait_text(focused_other_than(app, old.id), "42$")
    assert old.received() == b""


def test_a_reconnecting_host_asks_for_its_passphrase_without_taking_the_keyboard(
    workspace, machine, open_app
):
    recorder = workspace.recorder()
    app = open_app(workspace)
    app.open(recorder.id)
    app.type("half ")
    machine.allow(make_key(machine.key, "open sesame"))
    machine.network.cut()
    machine.network.restore()
    expect(app.page.get_by_text("SSH needs an answer")).to_be_visible()
    app.type("a line\n")
    assert recorder.received(b"\r") == b"half a line\r"
    app.check_accessibility()

    button(app, "Answer…").click()
    expect(app.page.get_by_role("dialog")).to_contain_text("Enter passphrase")
    app.type("open sesame\n")
    machine.until("connected")
    app.focused(recorder.id)
