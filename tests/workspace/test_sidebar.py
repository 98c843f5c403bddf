"""The sidebar, the palette, and what is done to several terminals at once."""

from playwright.sync_api import expect

from tests.support.workspace import (
    expect_panes,
    expect_tabs,
    focused_other_than,
    make_repo,
    row,
    run_action,
)

MARKUP = "<img src=x onerror=alert(1)><b>x</b>"


def expect_rows(app, *names):
    expect(app.page.locator(".tree .tree-name")).to_have_text(list(names))


def test_groups_follow_the_terminals_and_work_by_keyboard(workspace, open_app):
    main, fix = make_repo(workspace, "shop", "fix")
    workspace.shell(name="server", cwd=main)
    cart = workspace.shell(name="cart", cwd=fix, intent="Round the total")
    loose = workspace.shell(name="loose")
    app = open_app(workspace, f"terminal={loose}")
    expect_rows(app, "shop", "main", "server", "cart", "Terminals", "loose")
    expect(row(app, cart)).to_contain_text("fix")
    app.check_accessibility()

    app.focused(loose)
    app.type(f"cd {fix}\n")
    expect_rows(app, "shop", "main", "server", "fix", "cart", "loose")
    expect_tabs(app, "cart", "loose")
    expect(row(app, cart)).to_contain_text("Round the total")

    app.leader("s")
    app.press("Home", "ArrowDown", "ArrowLeft")
    expect_rows(app, "shop", "main", "fix", "cart", "loose")
    expect_rows(open_app(workspace), "shop", "main", "fix", "cart", "loose")
    app.type("/round")
    expect_rows(app, "shop", "fix", "cart")
    app.press("Enter")
    app.focused(cart)
    app.leader("t")
    added = focused_other_than(app, cart)
    assert workspace.until(added, lambda now: now.cwd).cwd == str(fix)


def test_acting_on_several_terminals(workspace, open_app):
    a, b, c = (workspace.recorder("ready", name=name) for name in "abc")
    app = open_app(workspace, f"terminal={a.id}")
    app.focused(a.id)

    def choose(label):
        app.leader("s")
        app.press("m")
        app.page.get_by_role("menuitem", name=label).click()

    app.leader("s")
    app.press("Shift+ArrowDown")
    expect(app.page.get_by_role("group", name="Selection")).to_contain_text("2 selected")
    choose("Type a line")
    app.type("go $HOME\n")
    assert a.received(b"\r") == b.received(b"\r") == b"go $HOME\r"
    choose("Show side by side")
    expect_panes(app, a.id, b.id)
    choose("Sleep (2)")
    expect(app.page.get_by_role("dialog").get_by_role("listitem")).to_have_count(2)
    app.press("Enter")
    for one in (a, b):
        workspace.until(one.id, lambda now: now.state == "sleeping")
    assert workspace.show(c.id).running
    assert c.received() == b""


def test_a_line_is_typed_into_a_shell_whose_agent_has_left(agents, workspace, open_app):
    left, other = workspace.shell(name="left"), workspace.shell(name="other")
    workspace.send(left, "fake-agent 'exit 0'\r")
    agents.until(left, "exited")
    app = open_app(workspace, f"terminal={left}")
    app.focused(left)
    app.leader("s")
    app.press("Shift+ArrowDown", "m")
    app.page.get_by_role("menuitem", name="Type a line").click()
    app.type("echo $((6*7))\n")
    for terminal in (left, other):
        workspace.wait_text(terminal, "^42$")


def test_the_palette_finds_terminals_and_runs_actions(workspace, open_app):
    first = workspace.recorder("ready", name="first")
    logs = workspace.shell(name="logs", intent="Watch the deploy")
    app = open_app(workspace, f"terminal={first.id}")
    app.focused(first.id)

    app.leader("p")
    app.check_accessibility()
    app.type("zzzz")
    expect(app.page.get_by_role("dialog")).to_contain_text("Nothing matches")
    app.press("Escape")
    run_action(app, "deploy")
    app.focused(logs)
    run_action(app, "rename term")
    app.type("first\n")
    expect(app.page.get_by_role("dialog").get_by_role("alert")).to_contain_text("first")
    app.press("Control+a")
    app.type("tail\n")
    expect(app.page).to_have_title("tail — Moorage")
    app.focused(logs)  # The new name can arrive before the dialog closes.

    app.leader("p")
    app.press("Enter")  # Back to the one before.
    app.focused(first.id)
    app.type("x")
    assert first.received(b"x") == b"x"


def test_a_new_terminal_with_options(workspace, open_app):
    app = open_app(workspace)
    run_action(app, "new terminal with")
    app.type("no-such-program\n")
    expect(app.page.get_by_role("dialog").get_by_role("alert")).to_contain_text("no-such-program")
    app.check_accessibility()
    app.page.get_by_label("Lifetime").select_option("ephemeral")
    app.page.get_by_label("Program").fill("sh -c 'echo \"$0\"; exit 3' '$HOME x'")
    app.press("Enter")
    terminal = focused_other_than(app)
    app.wait_text(terminal, r"^\$HOME x$")
    expect(row(app, terminal)).to_have_attribute("data-lifetime", "ephemeral")
    expect(app.page.locator("[data-mark=exited]")).to_contain_text("Exited with 3")
    app.check_accessibility()


def test_what_programs_and_users_write_stays_text(workspace, open_app):
    _, folder = make_repo(workspace, "<i>repo", "<u>branch")
    script = 'printf "\\033]2;%s\\a%s" "$0" "$0"; exec cat'
    program = workspace.new("sh", "-c", script, MARKUP, cwd=folder, intent=MARKUP)
    app = open_app(workspace, f"terminal={program}")
    expect(app.page.locator(".tree")).to_contain_text("<u>branch")

    def check(*places):
        for place in places:
            expect(app.page.locator(place).first).to_contain_text(MARKUP)
        assert not app.page.locator("img[src=x], u, i:not(.xterm *), b:text-is('x')").count()

    check(".tree", ".tab-strip", ".pane-header")
    for key in "px":
        app.leader(key)
        check("dialog")
        app.press("Escape")
    app.leader("c")
    for _ in range(4):
        app.leader("-")
    check(".tile-label", ".terminal-preview")
