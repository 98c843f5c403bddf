"""The user is told of each notice once, and of none for the pane that they are looking at."""

from playwright.sync_api import expect

from tests.support.workspace import PHONE, button, frame

# Headless Chromium has no desktop, so this stands for it.
DESKTOP = """
window.told = [];
window.Notification = class {
    static permission = "granted";
    constructor(title, { body }) { told.push(Object.assign(this, { title, body })); }
    close() { this.closed = true; }
};
"""


def with_desktop(page):
    page.context.add_init_script(DESKTOP)


def test_a_hidden_agent_is_told_of_once_and_a_key_goes_to_it(agents, open_app):
    moorage = agents.instance
    watched, hidden = agents.idle(name="watched"), agents.idle(name="hidden")
    app = open_app(moorage, f"terminal={watched}", before=with_desktop)
    other_device = open_app(moorage)
    app.focused(watched)
    app.type("hello\n")
    moorage.wait_fact(watched, "attention")
    expect(frame(app, watched).locator(".countdown")).to_contain_text("4:")

    agents.turn(hidden, "ask <b>May I?</b>")
    for each in (app, other_device):
        each.until("() => document.title.startsWith('(1) ')")
    app.until("() => document.querySelector('link[rel=icon]').href.startsWith('data:')")
    told = app.until("() => told.length && told.map(({ title, body }) => [title, body])")
    assert told == [["hidden: Needs you", "permission: <b>May I?</b>"]]

    app.leader("a")
    app.focused(hidden)
    other_device.until("() => !document.title.startsWith('(')")
    app.until("() => told[0].closed")
    app.type("1")
    agents.notices(lambda pairs: not pairs)
    assert app.page.evaluate("told.length") == 1


def test_a_page_that_nobody_has_touched_is_not_looking(agents, open_app):
    terminal = agents.idle()
    app = open_app(agents.instance, f"terminal={terminal}")
    app.focused(terminal)
    agents.turn(terminal)
    app.until("() => document.title.startsWith('(1) ')")
    app.press("Shift")
    agents.notices(lambda pairs: not pairs)


def test_a_phone_answers_in_words_and_replies_from_the_inbox(agents, open_app):
    terminal = agents.idle(name="asker")
    app = open_app(agents.instance, **PHONE)
    inbox = app.page.locator(".phone-tabs").get_by_role("button", name="Inbox")
    inbox.tap()
    expect(app.page.get_by_text("Nobody needs you")).to_be_visible()
    app.check_accessibility()
    agents.turn(terminal, "query Which colour?")
    app.page.get_by_label("Answer asker").fill("green")
    app.check_accessibility()
    button(app, "Send").tap()
    app.page.get_by_label("Reply to asker").fill("thanks")
    button(app, "Send").tap()
    agents.instance.wait_text(terminal, "You said: thanks")
    assert agents.conversation(agents.session(terminal))[1] == {"answer": "green"}
