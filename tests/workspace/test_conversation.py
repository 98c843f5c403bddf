"""What agents said, in the app: the conversation view, the inbox, the review and the search."""

import json

from playwright.sync_api import expect

from tests.support.fake_agent import install_fake_agent
from tests.support.repo import Repo
from tests.support.workspace import PHONE, button
from tests.workspace.test_attention import with_desktop

REPLY = """## Done
It is **fixed** in main.py & `a<b`. <img src=x onerror=alert(1)>

![chart](http://localhost:1/chart.png) [docs](http://localhost:1/docs) [run](javascript:alert(1))

| Test | Result |
| --- | --: |
| unit | 12 |

```python
answer = "yes"
```"""


def say(text):
    return "say " + text.replace("\n", r"\n")


def messages(app, kind):
    return app.page.locator(f".message[data-kind={kind}]")


def test_a_reply_is_read_in_the_inbox_the_conversation_and_the_review(agents, open_app):
    moorage, repo = agents.instance, Repo.create(agents.instance)
    agent, shell = agents.idle(cwd=repo.path, name="fixer"), moorage.shell()
    app = open_app(moorage, f"terminal={shell}", before=with_desktop)
    page, requests = app.page, []
    page.on("request", lambda request: requests.append(request.url))
    app.leader("i")
    agents.turn(agent, "write first.txt one; report 120")
    findings = [f"Finding {n} of 120." for n in range(1, 121)]
    assert app.until("() => told[0]?.body").splitlines() == findings
    button(app, "Show all 120 lines").click()
    assert page.locator(".notice .markdown").inner_text().splitlines() == findings
    button(app, "Open the conversation").click()
    expect(page.get_by_label("Next prompt")).to_be_focused()
    expect(messages(app, "reply")).to_contain_text("Finding 120 of 120.")

    app.type("hold\n")
    expect(page.locator(".prompt-box")).to_contain_text("Working")
    page.get_by_label("Next prompt").fill(f"{'run true; ' * 4}write second.txt two; {say(REPLY)}")
    app.press("Enter")
    expect(page.get_by_label("Queued prompts")).to_contain_text("1 prompt queued")
    moorage.run("send", agent, ".")
    reply = messages(app, "reply").last
    expect(reply).to_contain_text("It is fixed in main.py & a<b. <img src=x onerror=alert(1)>")
    expect(reply.locator("strong, td, [data-scope=string]")).to_have_text(
        ["fixed", "unit", "12", '"yes"']
    )
    expect(reply.locator("a")).to_have_text(["Image: chart", "docs"])
    expect(reply.locator("img")).to_have_count(0)
    expect(page.locator('.turn-end[data-turn="3"]')).to_be_in_viewport()
    expect(messages(app, "tool")).to_have_count(2)
    page.get_by_role("button", name="4 tool calls").click()
    expect(messages(app, "tool")).to_have_count(6)
    app.check_accessibility()

    page.locator('.turn-end[data-turn="1"] button').click()
    expect(page.locator(".diff-path")).to_have_text(["first.txt"])
    expect(page.get_by_label("Reply of turn 1")).to_contain_text("Finding 120 of 120.")
    app.press("t", "t")
    expect(page.locator(".diff-path")).to_have_text(["first.txt", "second.txt"])
    expect(page.get_by_label("Last reply")).to_contain_text("It is fixed")
    assert not [url for url in requests if "localhost:1/" in url]


def test_a_hit_opens_its_message_in_a_long_conversation_that_stays_asleep(agents, open_app):
    moorage, agent = agents.instance, agents.idle()
    agents.turn(agent)
    with (agents.store / "conversations" / f"{agents.session(agent)}.jsonl").open("a") as file:
        for n in range(2000):
            text = "filler\n" * 80 + "the needle" if n == 700 else f"Reply {n}"
            print(json.dumps({"kind": "reply", "text": text}), file=file)
    agents.turn(agent, "clear")
    agents.turn(agent, "say Afresh")
    moorage.run("sleep", agent)
    app = open_app(moorage, f"terminal={agent}")
    page, replies = app.page, messages(app, "reply")
    app.leader("/")
    app.type("needle")
    expect(page.locator(".search-count")).to_have_text("1 message in 1 terminal")
    app.press("Enter")
    expect(page.locator(".message[aria-current=true]")).to_contain_text("the needle")
    app.until(
        """() => [...CSS.highlights.get("conversation-hit") ?? []].some((range) => {
            const { x, y } = range.getBoundingClientRect();
            return `${range}` === "needle" && document.elementFromPoint(x + 2, y + 2)?.closest("p");
        })"""
    )

    for first in range(661, 161, -100):
        top = page.get_by_text(f"Reply {first}", exact=True)
        expect(top).to_be_attached()
        page.get_by_label("Prompts and replies").evaluate("(list) => { list.scrollTop = 0 }")
        expect(replies.first).to_have_text(f"Reply {first - 100}")
        expect(top).to_be_in_viewport()
    expect(replies).to_have_count(400)
    button(app, "Latest").click()
    expect(replies.last).to_have_text("Afresh")
    assert moorage.show(agent).state == "sleeping"


def test_a_phone_reads_wakes_and_answers_a_remote_agent(agents, machine, open_app):
    moorage = agents.instance
    install_fake_agent(machine.far.bin)
    agent = agents.idle(location=machine.name)
    agents.turn(agent, "say From **afar**")
    moorage.run("sleep", agent)
    app = open_app(moorage, f"terminal={agent}", **PHONE)
    expect(messages(app, "reply")).to_have_text("From afar")
    assert moorage.show(agent).state == "sleeping"

    app.page.get_by_label("Next prompt").fill("ask May I?; say Thanks")
    button(app, "Send the prompt").tap()
    expect(app.page.get_by_label("Question")).to_contain_text("May I?")
    app.check_accessibility()
    app.page.locator('[data-choice="1"]').tap()
    expect(messages(app, "reply").last).to_have_text("Thanks")
    agents.notices(lambda pairs: not pairs)
    button(app, "Show the terminal").tap()
    app.wait_text(agent, "Answered: ")


def test_a_reply_from_the_screen_is_marked_and_is_not_markdown(agents, open_app):
    moorage = agents.instance
    moorage.set("agent.fake-agent.reader", None)
    agent = agents.idle()
    agents.turn(agent, "say **stars**")
    app = open_app(moorage, "page=inbox")
    for place in (".notice", ".conversation"):
        reply = app.page.locator(f"{place} .screen-reply")
        expect(reply).to_contain_text("End of its screen")
        expect(reply).to_contain_text("**stars**")
        app.leader("Shift+C")
