"""Tabs, splits, the floating terminal and the sub-panel."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from moorage.protocol.errors import MoorageError
from moorage.protocol.layout import Layout, LayoutPane, LayoutTab, SetLayout
from tests.support.views import has_marked_xterm, mark_xterm, split
from tests.support.workspace import (
    button,
    drag_by,
    drop_on,
    expect_panes,
    expect_tabs,
    focused_other_than,
    frame,
    row,
    run_action,
    stored_layout,
)


def test_splits_by_keyboard(workspace, open_app):
    first = workspace.recorder("ready")
    app = open_app(workspace, f"terminal={first.id}")
    app.focused(first.id)
    mark_xterm(app, first.id)

    app.leader("\\")
    app.type("echo $((6 * 7))\n")  # Typed before the new terminal is there.
    right = focused_other_than(app, first.id)
    app.wait_text(right, "^42$")
    app.leader("-")
    below = focused_other_than(app, first.id, right)
    expect_panes(app, first.id, right, below)
    app.check_accessibility()

    app.leader("ArrowLeft")
    app.focused(first.id)
    app.leader("Shift+ArrowRight")
    expect_panes(app, right, first.id, below)
    app.leader("z")
    expect_panes(app, first.id)
    workspace.until(first.id, lambda now: now.size.cols > 100)
    app.leader("z")
    expect_panes(app, right, first.id, below)
    workspace.until(first.id, lambda now: now.size.cols < 70)
    app.leader("!")
    expect_panes(app, first.id)

    app.focused(first.id)
    app.type("x")
    assert first.received(b"x") == b"x"
    assert has_marked_xterm(app, first.id)


def test_dragging_docks_swaps_and_reorders(workspace, open_app):
    a, b, _ = (workspace.shell(name=name) for name in "abc")
    app = open_app(workspace)
    for terminal in (b, a):
        app.open(terminal)
        mark_xterm(app, terminal)
    tabs = app.page.locator(".tab-strip [role=tab]")

    drop_on(app, tabs.nth(2), tabs.nth(0), 0.1, 0.5)
    expect_tabs(app, "c", "a", "b")
    drop_on(app, row(app, b), frame(app, a), 0.05, 0.5)
    expect_panes(app, b, a)
    drop_on(app, frame(app, b).locator(".pane-name"), frame(app, a), 0.5, 0.5)
    expect_panes(app, a, b)
    app.focused(b)
    assert has_marked_xterm(app, a)
    assert has_marked_xterm(app, b)

    width = frame(app, a).bounding_box()["width"]
    drag_by(app, app.page.get_by_role("separator", name="Pane size"), -200, 0)
    expect(frame(app, a)).to_have_css("width", f"{width - 200:.0f}px")
    drop_on(app, frame(app, b).locator(".pane-name"), tabs.nth(0), 0.1, 0.5)
    expect_tabs(app, "b", "c", "a")
    app.focused(b)
    assert has_marked_xterm(app, b)


def test_the_floating_terminal_stays_over_every_tab(workspace, open_app):
    a, b = workspace.shell(name="a"), workspace.shell(name="b")
    app = open_app(workspace, f"terminal={a}")
    app.focused(a)
    app.leader("`")
    floating = focused_other_than(app, a)
    mark_xterm(app, floating)
    app.check_accessibility()

    before = frame(app, floating).bounding_box()
    drag_by(app, frame(app, floating).locator(".pane-where"), -150, -100)
    app.leader("Alt+ArrowRight")
    stored_layout(workspace, lambda now: now.floating and now.floating.width > 0.6)
    moved = frame(app, floating).bounding_box()
    assert moved == pytest.approx(
        before | {"x": before["x"] - 150, "y": before["y"] - 100, "width": before["width"] + 40},
        abs=1,
    )

    app.leader("`")
    expect_panes(app, a)
    app.focused(a)
    app.leader("]")
    app.focused(b)
    app.leader("`")
    expect_panes(app, b, floating)
    app.focused(floating)
    app.leader("!")
    expect_tabs(app, "a", "b", Path(workspace.show(floating).cwd).name)
    app.focused(floating)
    assert has_marked_xterm(app, floating)


def test_children_live_under_their_parent(workspace, open_app):
    parent = workspace.shell(name="parent")
    app = open_app(workspace, f"terminal={parent}")
    app.focused(parent)
    app.leader("u")
    child = focused_other_than(app, parent)
    assert workspace.show(child).parent_id == parent
    expect_panes(app, parent, child)
    expect_tabs(app, "parent")
    app.check_accessibility()

    app.leader("u")
    expect_panes(app, parent)
    app.focused(parent)
    row(app, child).click()
    app.focused(child)
    app.type("exit\n")
    app.focused(parent)
    expect(app.page.locator(".sub-panel")).to_have_count(0)


def test_two_pages_agree_and_the_layout_survives(workspace, open_app):
    a, b, c = (workspace.shell(name=name) for name in "abc")
    one, two = (open_app(workspace, f"terminal={a}") for _ in range(2))
    one.focused(a)
    run_action(one, "split with")
    one.type("b\n")
    for app in (one, two):
        expect_panes(app, a, b)

    # Both edit the same revision, and neither edit may be lost.
    hub = workspace.freeze("hub")
    one.leader("Alt+ArrowLeft")
    two.leader("}")
    hub.resume()
    stored_layout(workspace, lambda now: now.tabs[0].root.share == 0.45 and now.revision >= 3)
    expect_tabs(one, "c", "b")
    expect_tabs(two, "c", "a")

    workspace.restart()
    expect_panes(one.reload(), a, b)
    expect_tabs(one, "c", "b")
    one.focused(b)
    assert frame(one, a).bounding_box()["width"] < frame(one, b).bounding_box()["width"]
    assert c not in str(stored_layout(workspace))


def test_closing_asks_only_over_live_work_and_can_be_undone(workspace, open_app):
    idle, busy = workspace.shell(name="idle"), workspace.shell(name="busy")
    workspace.send(idle, "echo kept\n")
    workspace.send(busy, "sleep 999\n")
    split(workspace, idle, busy)
    app = open_app(workspace, f"terminal={busy}")
    expect(row(app, busy)).to_have_attribute("data-status", "running")

    app.leader("x")
    expect(app.page.get_by_role("dialog")).to_contain_text("busy — Running sleep")
    app.check_accessibility()
    app.press("Escape")
    app.focused(busy)
    assert workspace.show(busy).running

    app.open(idle)
    app.leader("x")
    expect_panes(app, busy)
    app.focused(busy)
    button(app, "Reopen").click()
    expect_panes(app, idle, busy)
    app.wait_text(idle, "^kept$")
    app.focused(idle)
    app.press("Enter")
    workspace.until(idle, lambda now: now.running)

    app.open(busy)
    app.leader("x")
    app.press("Enter")
    expect_panes(app, idle)
    app.leader("Shift+T")
    expect(app.page.get_by_role("option")).to_contain_text(["busy"])
    app.press("Enter")
    expect_panes(app, idle, busy)


def test_closing_asks_over_a_job_in_the_background_but_not_a_prompts_worker(workspace, open_app):
    terminal = workspace.shell_of("zsh", name="dev")
    workspace.run("exec", terminal, "--", "zmodload zsh/zpty; zpty worker cat; sleep 999 &")
    workspace.until(terminal, lambda now: now.foreground.name == "zsh")
    app = open_app(workspace, f"terminal={terminal}")
    app.focused(terminal)
    app.leader("x")
    asked = app.page.get_by_role("dialog").get_by_role("listitem")
    expect(asked).to_have_text(["dev — sleep is running in the background"])


def test_a_terminal_starts_beside_one_whose_folder_is_gone(workspace, open_app):
    (folder := workspace.user_home / "doomed").mkdir()
    app = open_app(workspace, f"terminal={(stranded := workspace.shell(cwd=folder))}")
    app.focused(stranded)
    folder.rmdir()
    app.leader("t")
    assert workspace.show(focused_other_than(app, stranded)).cwd == str(workspace.user_home)
    expect(app.page.get_by_text("doomed cannot be entered")).to_be_visible()


def test_a_stale_or_impossible_layout_is_refused(workspace):
    before = stored_layout(workspace)
    twice = tuple(LayoutTab(id=tab, rank=0, root=LayoutPane("same")) for tab in "ab")
    with pytest.raises(MoorageError, match="the layout has changed"):
        workspace.call(SetLayout(Layout(revision=before.revision)))
    with pytest.raises(MoorageError, match="in two places"):
        workspace.call(SetLayout(Layout(revision=before.revision + 1, tabs=twice)))
    assert stored_layout(workspace) == before
