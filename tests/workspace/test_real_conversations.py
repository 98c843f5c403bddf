"""Real agents' conversations in the app, against the mock. Opt in with -m real_agents."""

import pytest
from playwright.sync_api import expect

from tests.agents.test_real_agents import moorage, repo, service, typed_at_a_shell  # noqa: F401
from tests.conversations.test_real import LINES, REPORT
from tests.support.workspace import button

pytestmark = pytest.mark.real_agents

ITEMS = [line.partition(" ")[2].replace("`", "") for line in LINES]


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode"])
def test_a_long_reply_is_whole_and_its_turn_is_linked(moorage, repo, service, name, open_app):  # noqa: F811
    moorage.set("agents", {"ready_seconds": 90, "submit_seconds": 30})
    service.reply = REPORT.splitlines(keepends=True)
    terminal = typed_at_a_shell(moorage, repo, name)
    moorage.run("prompt", terminal, "MAKE a file", "--wait", "--timeout", 90)
    moorage.run("answer", terminal, moorage.json("answer", terminal)["choices"][0]["key"])
    moorage.run("wait", terminal, "--agent", "idle", "--timeout", 90)
    app = open_app(moorage, "page=inbox")
    page = app.page
    expect(page.locator(".notice li")).to_have_text(ITEMS)
    moorage.sleep(terminal)
    expect(page.locator(".notice li")).to_have_text(ITEMS)

    app.leader("/")
    app.type("number 60 is about `")
    expect(page.locator(".search-count")).to_contain_text("1 message")
    app.press("Enter")
    expect(page.locator(".message[aria-current=true] li")).to_have_text(ITEMS)
    expect(page.locator(".message[data-kind=tool]")).to_contain_text("touch hello.txt")
    assert moorage.show(terminal).state == "sleeping"

    page.get_by_label("Next prompt").fill("And again")
    button(app, "Send the prompt").click()
    expect(page.locator(".turn-end")).to_have_count(2, timeout=90_000)
    expect(page.locator(".turn-end").last).to_be_in_viewport()
    expect(page.locator(".message[data-kind=reply]").last.locator("li")).to_have_text(ITEMS)
    page.locator('.turn-end[data-turn="1"] button').click()
    expect(page.locator(".diff-path")).to_have_text(["hello.txt"])
    expect(page.get_by_label("Reply of turn 1").locator("li")).to_have_text(ITEMS)
    turns = [(turn["prompt"], turn["outcome"]) for turn in moorage.json("turns", terminal)]
    assert turns == [("MAKE a file", "done"), ("And again", "done")]
