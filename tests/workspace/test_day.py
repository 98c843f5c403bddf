"""A day's tasks go from a list to the archive, through a reboot, on a desk and on a phone."""

from playwright.sync_api import expect

from moorage.protocol.runs import ShowRun
from tests.repo.test_ports import SERVE, repo_file
from tests.support.instance import wait_until
from tests.support.repo import Repo
from tests.support.workspace import PHONE, button, run_action

FOLDER = "docs/guides/advanced/key-rotation/examples"
TASKS = f"""# Today
- ask Which way?; write {FOLDER}/rotate_keys.py x; write a.txt first
  branch: example
- write a.txt second; say I wrote **second** in `a.txt`
  branch: rival
- say Nothing to change
  branch: idle
"""


def test_a_day(moorage, fake_agent, open_app):
    repo, torn_down = Repo.create(moorage), moorage.folder / "torn-down"
    # As the welcome screen leaves it: not committed, so that no worktree has the file.
    repo.write(repo_file(dev=f"{SERVE} $PORT", teardown=f"touch {torn_down}"))
    moorage.run("commands", "--trust", cwd=repo.path)
    (listing := moorage.folder / "todo.md").write_text(TASKS)
    moorage.run("run", "fake", "--tasks", listing, cwd=repo.path)
    app = open_app(moorage, "page=fleet")
    page = app.page

    def task(words, on=page):
        return on.locator(".fleet-row[data-task]", has_text=words)

    def wait_for_prompt(branch, text):
        session = fake_agent.session(moorage.call(ShowRun(branch)).terminal)
        wait_until(lambda: text in str(fake_agent.conversation(session)))

    expect(task("example")).to_have_attribute("data-group", "answer")
    expect(task("rival").locator(".fleet-detail")).to_have_text("I wrote second in a.txt")
    expect(task("idle")).to_have_attribute("data-group", "review")
    fake_agent.notices(lambda found: len(found) == 3)
    task("rival").click()
    left = fake_agent.notices(lambda found: len(found) == 2)
    assert moorage.call(ShowRun("rival")).terminal not in dict(left)

    server = moorage.json("worktree", "dev", "idle", cwd=repo.path)
    moorage.until(server["terminal"], lambda t: t.ports == (server["port"],))
    moorage.run("worktree", "dev", "idle", "--stop", cwd=repo.path)

    # The phone answers, reviews and lands.
    phone = open_app(moorage, **PHONE)
    phone.page.get_by_role("button", name="Fleet").tap()
    task("example", phone.page).tap()
    phone.page.get_by_role("button", name="Yes").tap()
    fake_agent.until(moorage.call(ShowRun("example")).terminal, "idle")
    phone.page.get_by_role("button", name="Fleet").tap()
    expect(task("example", phone.page)).to_contain_text("+2")
    expect(task("example", phone.page)).to_have_attribute("data-group", "review")
    task("example", phone.page).tap()
    name = phone.page.locator(".diff-path").get_by_text("rotate_keys.py")
    assert name.evaluate("(span) => span.scrollWidth <= span.clientWidth")
    button(phone, "Keep…").tap()
    button(phone, "Keep").tap()
    expect(phone.page.get_by_role("log")).to_contain_text("Merged into main")
    assert repo.read(f"{FOLDER}/rotate_keys.py") == "x\n"

    # After a reboot, what is sent to a sleeping agent wakes it.
    for branch in ("example", "rival", "idle"):
        fake_agent.session(moorage.call(ShowRun(branch)).terminal)
    moorage.power_cut()
    moorage.start()
    page.goto(moorage.sign_in_url())
    app.online()
    run_action(app, "fleet")
    task("rival").click()
    button(app, "Ask the agent to resolve").click()
    wait_for_prompt("rival", "resolve the conflicts in a.txt")
    run_action(app, "fleet")
    task("idle").get_by_role("checkbox").check()
    app.press("p")
    page.get_by_role("textbox", name="Prompt").fill("say Good morning")
    app.press("Control+Enter")
    expect(task("idle")).to_contain_text("Good morning")

    button(app, "Archive landed…").click()
    button(app, "Archive 1 task").click()
    expect(task("example")).to_have_count(0)
    assert torn_down.exists()
    moorage.set("worktrees.setup", "true")
    moorage.run("archive", "restore", "example")
    expect(task("rotate_keys")).to_have_count(1)
    wait_until(lambda: len(moorage.json("ls")) == 3)  # Its set-up has closed.
