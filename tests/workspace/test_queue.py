"""Queued prompts and limits, in the app."""

import re

from playwright.sync_api import expect

from moorage.protocol.agents import Prompt
from tests.agents.test_queue import drained, prompts_of
from tests.support.workspace import button, frame, row

# The label of what has the keyboard before the next frame, which is when a quick key may come.
FOCUSED_AFTER_CLICK = """async (button) => {
    button.click();
    await Promise.resolve();
    return document.activeElement.ariaLabel;
}"""


def test_a_queue_is_filled_and_edited_and_waits_at_a_limit(fake_agent, open_app):
    moorage, refusal = fake_agent.instance, "hold;fail Usage limit reached, try again in 2h"
    api, *others = [fake_agent.new(name=name) for name in ("api", "web", "docs")]
    for terminal in (api, *others):
        moorage.call(Prompt(terminal, refusal))
    app = open_app(moorage)
    app.open(api)
    app.leader("q")
    rows = app.page.locator(".queue-text")
    for count, text in enumerate(["Add <b>tests</b>", "Mistake", "Update the doc"], 1):
        app.type(f"{text}\n")
        expect(rows).to_have_count(count)
    assert button(app, "Edit").last.evaluate(FOCUSED_AFTER_CLICK) == "Queued prompt"
    app.press("End")
    app.type("s\n")
    expect(rows.last).to_have_text("Update the docs")
    button(app, "Remove").nth(1).click()
    expect(rows).to_have_count(2)
    button(app, "Move up").last.click()
    expect(rows).to_have_text(["Update the docs", "Add <b>tests</b>"])

    for terminal in (*others, api):
        moorage.send(terminal, ".")
        fake_agent.until(terminal, "idle")
    expect(app.page.locator(".queue-header")).to_contain_text("the agent has reached a limit")
    app.check_accessibility()
    app.press("Escape")
    for place in (row(app, api), frame(app, api)):
        expect(place).to_contain_text(re.compile(r"Limited until \d+:\d\d"))
        expect(place.locator(".queue-mark")).to_have_text("2")
    app.leader("i")
    card = app.page.locator("[data-notice]")
    expect(card).to_contain_text("3 fake-agent agents are limited until")
    card.get_by_label("Continue limited agents at the reset").click()
    expect(card.get_by_role("checkbox")).to_be_checked()

    app.open(api)
    frame(app, api).locator(".queue-mark").click()
    button(app, "Resume").click()
    drained(moorage, api)
    assert prompts_of(fake_agent, api)[1:] == ["Update the docs", "Add <b>tests</b>"]
