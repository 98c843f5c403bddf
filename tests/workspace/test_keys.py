"""Shortcuts: they take nothing from programs, and can be changed."""

import string

import pytest
from playwright.sync_api import expect

from moorage.protocol.errors import MoorageError
from tests.support.views import split
from tests.support.workspace import button, config_of, focused_other_than, stored_layout


def test_programs_get_every_key_but_the_leader(workspace, open_app):
    program = workspace.recorder("ready")
    app = open_app(workspace, f"terminal={program.id}")
    app.focused(program.id)
    letters = string.ascii_lowercase
    app.press(*(f"{held}+{letter}" for held in ("Control", "Alt") for letter in letters))
    app.press("Tab", "Shift+Tab", "Escape", "F2", "Control+ArrowLeft", "Alt+1", ";")
    expected = bytes(range(1, 27)) + b"".join(b"\x1b%c" % c for c in letters.encode())
    expected += b"\t\x1b[Z\x1b\x1bOQ\x1b[1;5D\x1b1;"
    assert program.received(b"1;") == expected

    app.press("Control+;")
    expect(app.page.get_by_role("region", name="Shortcuts")).to_contain_text("Split right")
    app.check_accessibility()
    app.press("Escape", "x")
    assert program.received(b"x") == expected + b"x"


def test_no_default_is_outside_the_leader_or_has_a_rival(workspace, open_app):
    split(workspace, first := workspace.shell(), workspace.shell())
    workspace.shell()
    app = open_app(workspace, f"terminal={first}")
    app.focused(first)
    for then in ("`", "c", "?"):  # In a split, in the floating terminal, and on the canvas.
        app.press("Control+;")
        expect(caps := app.page.locator(".leader-topics kbd")).not_to_have_count(0)
        keys = [key for cap in caps.all_inner_texts() for key in cap.split()]
        assert sorted(keys) == sorted(set(keys))
        app.press(then)
        if then == "`":
            focused_other_than(app, first)
    expect(leaders := app.page.locator("[data-action] kbd:first-child")).not_to_have_count(0)
    assert set(leaders.all_inner_texts()) == {"Ctrl+;"}


def test_a_held_key_repeats_its_action_and_never_leaks(workspace, open_app):
    program = workspace.recorder("ready")
    split(workspace, program.id, workspace.shell())
    app = open_app(workspace, f"terminal={program.id}")
    app.focused(program.id)
    app.press("Control+;")
    for key in ("Alt", "ArrowRight", "ArrowRight", "ArrowRight"):
        app.page.keyboard.down(key)
    for key in ("ArrowRight", "Alt"):
        app.page.keyboard.up(key)
    stored_layout(workspace, lambda now: now.tabs[0].root.share == pytest.approx(0.65))
    app.type("x")
    assert program.received(b"x") == b"x"


def test_changing_a_shortcut_and_the_leader(workspace, open_app):
    program = workspace.recorder("ready")
    app = open_app(workspace, f"terminal={program.id}")
    app.leader("?")
    app.page.get_by_role("button", name="Change shortcut of Rename terminal").click()
    app.press("q")
    expect(button(app, "Save")).to_be_disabled()
    app.press("Control+r")
    expect(app.page.get_by_role("dialog")).to_contain_text("takes the key from programs")
    app.check_accessibility()
    app.press("Control+Alt+r", "Enter")
    expect(app.page.locator('[data-action="terminal.rename"] kbd')).to_have_text(["Ctrl+Alt+R"])
    assert '"terminal.rename" = "Ctrl+Alt+R"' in config_of(workspace).read_text()

    config_of(workspace).write_text(
        '[shortcuts]\nleader = "Ctrl+B"\nkeys = { "terminal.rename" = "Ctrl+Alt+R", oops = "F9" }'
    )
    expect(app.page.get_by_text("no such action")).to_contain_text("oops")
    app.open(program.id)
    app.press("Control+b", "Control+b", "Control+b", "n", "Control+Alt+r")
    app.type("renamed\n")
    workspace.until(program.id, lambda now: now.name == "renamed")
    app.focused(program.id)
    app.type("x")
    assert program.received(b"x") == b"\x02x"


def test_giving_a_key_to_a_second_action_takes_it_from_the_first(workspace, open_app):
    app = open_app(workspace)
    app.leader("?")
    for action in ("terminal.rename", "terminal.new"):
        app.page.locator(f'[data-action="{action}"] .button').click()
        app.press("Control+Alt+r", "Enter")
        expect(app.page.locator(f'[data-action="{action}"] kbd')).to_have_text(["Ctrl+Alt+R"])
    expect(app.page.locator('[data-action="terminal.rename"]')).to_contain_text("None")
    assert config_of(workspace).read_text().count("Ctrl+Alt+R") == 1


@pytest.mark.parametrize("shortcut", ["N", "Shift+N", "Enter", "Leader", "ctrl-n"])
def test_a_shortcut_that_would_take_typing_is_refused(workspace, shortcut):
    with pytest.raises(MoorageError, match=r"terminal\.new cannot be"):
        workspace.set("shortcuts.keys", {"terminal.new": shortcut})
