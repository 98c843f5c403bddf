"""The first run, and the app when something is missing, away or new."""

import re

from playwright.sync_api import expect

from tests.support.workspace import button, focused_other_than, row


def test_the_first_run_says_that_output_is_stored(workspace, open_app):
    app = open_app(workspace, color_scheme="dark")
    expect(app.page.get_by_role("heading", name="Welcome to Moorage")).to_be_visible()
    expect(note := app.page.get_by_role("note")).to_contain_text("Output is stored on disk")
    app.check_accessibility()
    button(app, "Use ephemeral").click()
    expect(note).to_have_count(0)
    app.leader("t")
    assert workspace.show(focused_other_than(app)).lifetime == "ephemeral"

    workspace.set("terminal.lifetime", None)
    button(app, "Got it").click()
    expect(note).to_have_count(0)
    expect(app.reload().page.get_by_role("note")).to_have_count(0)


def test_before_sign_in_and_at_a_wrong_address(workspace, open_app):
    url = workspace.sign_in_url()
    app = open_app(workspace, url=url.partition("#")[0] + "#code=wrong")
    expect(app.page.get_by_role("alert")).to_contain_text("used or too old")
    app.check_accessibility()
    app.page.goto(f"{url}&terminal=nothing")
    expect(app.page.get_by_role("log")).to_contain_text("“nothing”")
    app.page.evaluate("location.hash = 'page=nothing'")
    expect(app.page.get_by_text("There is no such page")).to_be_visible()
    app.check_accessibility()


def test_an_address_can_name_a_terminal_that_the_page_has_yet_to_hear_of(workspace, open_app):
    held, holding = [], False

    def relay(page_side):
        hub = page_side.connect_to_server()
        hub.on_message(
            lambda sent: held.append((page_side, sent)) if holding else page_side.send(sent)
        )

    app = open_app(workspace, before=lambda page: page.route_web_socket("**/api/socket", relay))
    holding = True
    terminal = workspace.shell()
    app.page.evaluate(
        """(id) => new Promise((read) => {
            addEventListener("hashchange", () => read());
            location.hash = `terminal=${id}`;
        })""",
        terminal,
    )
    holding = False
    for page_side, sent in held:
        page_side.send(sent)
    app.focused(terminal)
    expect(app.page.get_by_text("No one terminal")).to_have_count(0)


def test_loading_and_then_unreachable(workspace, open_app):
    held = []
    app = open_app(
        workspace,
        url=workspace.sign_in_url(),
        before=lambda page: page.route("**/api/session", lambda route: held.append(route)),
    )
    expect(app.page.get_by_role("status")).to_have_text("Connecting…")
    app.check_accessibility()
    held[0].abort()
    expect(app.page.get_by_role("heading")).to_have_text("Moorage cannot be reached")
    app.check_accessibility()


def test_stopped_then_back_with_everything_asleep(moorage, open_app):
    shells = [moorage.shell() for _ in range(3)]
    job = moorage.new("sleep", "999", name="job")
    app = open_app(moorage, f"terminal={shells[0]}")
    app.wait_text(shells[0], r"^\$")
    port = re.search(r":(\d+)/", app.page.url)[1]

    moorage.run("stop", "--all")
    expect(app.page.get_by_text("Reconnecting to Moorage")).to_be_visible()
    assert app.screen(shells[0]).startswith("$")
    app.leader("t")
    expect(app.page.get_by_role("log")).to_contain_text("cannot be reached")
    app.check_accessibility()

    moorage.run("up", "--no-open", "--port", port)
    expect(app.page.get_by_text("4 terminals came back asleep")).to_be_visible()
    expect(app.page.locator("[data-mark=sleeping]")).to_contain_text("when Moorage stopped")
    app.check_accessibility()
    button(app, "Wake all").click()
    # A command never runs again unasked.
    expect(app.page.get_by_role("dialog")).to_contain_text("sleep 999")
    assert [moorage.show(one).running for one in (*shells, job)] == [True, True, True, False]
    button(app, "Run again").click()
    expect(row(app, job)).to_have_attribute("data-status", "running")

    moorage.run("stop", "--all")
    moorage.run("up", "--no-open", "--port", port)
    expect(app.page.get_by_text("4 terminals came back asleep")).to_be_visible()


def test_a_warning_shows_until_it_is_dismissed(stopped_moorage, open_app):
    moorage = stopped_moorage.start()
    moorage.run("stop", "--all")
    for database in moorage.home.data.glob("hub.sqlite*"):
        database.write_bytes(b"not a database" * 100)
    app = open_app(moorage.start())
    expect(warning := app.page.locator(".banner")).to_contain_text("database was damaged")
    app.check_accessibility()
    button(app, "Dismiss").click()
    expect(warning).to_have_count(0)


def test_a_page_left_open_across_an_upgrade(workspace, open_app):
    shell = workspace.shell()
    idle, typing = (open_app(workspace, f"terminal={shell}") for _ in range(2))
    typing.leader("n")
    typing.type("half a na")

    def another_build(route):
        if route.request.is_navigation_request():
            route.continue_()
        else:
            route.fulfill(body='<script type="module" src="/assets/newer.js"></script>')

    for app in (idle, typing):
        app.page.route(re.compile(r":\d+/$"), another_build)
    with idle.page.expect_event("load"):
        workspace.restart()
    idle.online().focused(shell)
    expect(typing.page.get_by_text("Moorage was upgraded")).to_be_visible()
    expect(typing.page.get_by_label("Name", exact=True)).to_have_value("half a na")
