"""The inbox answers only what was read, and keeps what was typed."""

import pytest
from playwright.sync_api import expect

from tests.support.workspace import PHONE, button, frame, row, run_action

STORAGE = "() => JSON.stringify([{ ...localStorage }, { ...sessionStorage }])"


def answers(agents, terminal):
    return [each["answer"] for each in agents.conversation(agents.session(terminal))[1:]]


@pytest.mark.parametrize("on_phone", [False, True], ids=["click", "tap"])
def test_a_double_click_answers_one_question(agents, open_app, on_phone):
    moorage, first, second = agents.instance, agents.idle(), agents.idle()
    agents.turn(first, "ask Read it?; hold")
    agents.turn(second, "ask Delete it?; ask Delete it?; pick red|blue")
    moorage.set("attention.click_guard_seconds", 2)  # So that a slow machine is still in time.
    app = open_app(moorage, **(PHONE if on_phone else {}))
    app.page.get_by_role("button", name="Inbox").click()
    yes = app.page.locator('[data-choice="1"]')
    expect(yes).to_have_count(2)
    press = app.page.touchscreen.tap if on_phone else app.page.mouse.click

    def double_click(wait_for_next):
        yes.first.hover()
        box = yes.first.bounding_box()
        point = box["x"] + 10, box["y"] + 10
        press(*point)
        wait_for_next()
        assert yes.first.bounding_box() == box
        press(*point)

    double_click(lambda: expect(yes).to_have_count(1))
    clicked = yes.element_handle()
    double_click(lambda: (clicked.wait_for_element_state("hidden"), yes.wait_for()))
    moorage.set("attention", None)
    button(app, "2 No").click()
    button(app, "2 blue").click()
    agents.until(second, "idle")
    assert [answers(agents, first), answers(agents, second)] == [["Yes"], ["Yes", "No", "blue"]]


def test_drafts_outlive_a_sleep_a_restart_and_a_closed_dialog(agents, open_app):
    moorage = agents.instance
    secret = agents.idle(name="secret", lifetime="ephemeral")
    terminal = agents.idle(name="worker")
    agents.turn(terminal, "fail Credit too low")
    agents.turn(secret)
    app = open_app(moorage, f"terminal={secret}")
    expect(row(app, terminal)).to_have_attribute("data-status", "failed")
    app.page.get_by_role("button", name="Inbox").click()
    agents.turn(secret)
    app.page.get_by_label("Reply to secret").fill("hush")
    reply = app.page.get_by_label("Reply to worker")
    reply.fill("try")

    moorage.set("eco", {"enabled": True, "after_minutes": 0.01})
    moorage.until(terminal, lambda t: t.slept_by == "eco")
    moorage.set("eco", None)
    app.type(" it")
    moorage.restart()
    app.online()
    app.type(" again")
    expect(reply).to_have_value("try it again")
    assert "hush" not in app.page.evaluate(STORAGE)
    app.reload()
    reply.press("Enter")
    moorage.until(terminal, lambda t: t.agent)
    moorage.wait_text(terminal, "You said: try it again")
    expect(row(app, terminal)).to_have_attribute("data-status", "idle")

    agents.turn(terminal, "fail Credit too low")
    row(app, terminal).click()
    expect(frame(app, terminal).locator(".pane-state")).to_have_text("Error")
    for typed in ("a long task", ""):
        run_action(app, "run a command")
        app.page.get_by_label("Prompt", exact=True).press_sequentially(typed)
        expect(app.page.get_by_label("Prompt", exact=True)).to_have_value("a long task")
        app.press("Escape")
