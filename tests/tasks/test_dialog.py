"""The New task dialog, the queue in the fleet view and the memory notice, in the browser."""

from playwright.sync_api import expect

from moorage.protocol.projects import OpenProject
from moorage.protocol.runs import ListRuns, WaitRun
from tests.support.fake_gh import FakeGitHub
from tests.support.repo import Repo
from tests.support.workspace import PHONE, button, run_action

LIST = (
    "# Today\r\n- hold\r\n- Fix the <b>login</b>\r\n  and test it\r\n- Write docs\r\n- Drop it\r\n"
)


def test_a_list_and_issues_are_started_queued_and_remembered(moorage, fake_agent, open_app):
    repo = Repo.create(moorage)
    issue = {"number": 7, "title": "Search is slow", "body": "Very.", "labels": [{"name": "bug"}]}
    FakeGitHub(repo).set(issues=[issue, issue | {"number": 8, "title": "Typo"}])
    moorage.call(OpenProject(str(repo.path)))
    moorage.set("agent.fake-agent.model_args", ["--model", "{model}"])
    moorage.set("agent.fake-agent.permission_modes", {"with-helper": ["--helper"]})
    moorage.set("commands.other", {"argv": ["echo", "{prompt}"]})
    moorage.set("fleet.max_working", 1)
    (listing := moorage.folder / "todo.md").write_text(LIST, "utf-16", newline="")
    app = open_app(moorage)
    page = app.page

    button(app, "New task").first.click()
    expect(page.get_by_label("New worktrees")).to_have_value("1")
    page.get_by_role("textbox", name="Prompt").fill("- One\n- Two")
    button(app, "Split into tasks").click()
    expect(page.get_by_label("Branch of task")).to_have_count(2)
    page.get_by_role("dialog").locator("textarea").fill("")
    page.locator("input[type=file]").set_input_files(listing)
    branches = page.get_by_label("Branch of task")
    expect(branches).to_have_count(4)
    expect(branches.nth(2)).to_have_value("write-docs")
    branches.nth(1).fill("main")
    expect(page.get_by_role("dialog")).to_contain_text("The branch name main is taken")
    branches.nth(1).fill("login")
    button(app, "Start task 3 once the one above has landed").click()
    expect(page.get_by_role("dialog")).to_contain_text("after login")
    page.get_by_label("Command", exact=True).select_option("fake")
    page.get_by_label("Model").fill("small")
    page.get_by_label("Permissions").select_option("with-helper")
    app.check_accessibility()
    button(app, "Start 4 tasks").click()

    button(app, "3 queued").click()
    rows = page.locator(".fleet-row[data-group=waiting]")

    def choose(row, action):
        row.get_by_label("More").click()
        page.get_by_role("menuitem", name=action).click()

    expect(rows).to_contain_text(["Fix the <b>login</b>", "Waiting for login to land", "free slot"])
    app.check_accessibility()
    choose(rows.last, "Move to the front")
    expect(rows.first).to_contain_text("Drop it")
    choose(rows.first, "Cancel")
    button(app, "Cancel them").click()
    expect(rows).to_have_count(2)
    choose(rows.first, "Start now")
    assert moorage.call(WaitRun("login")).prompt == "Fix the <b>login</b>\nand test it"
    assert {"--helper", "small"} < set(fake_agent.launches()[-1]["argv"])

    phone = open_app(moorage, **PHONE)
    phone.page.get_by_role("button", name="Workspace").tap()
    button(phone, "New task").tap()
    expect(phone.page.get_by_label("Model")).to_have_value("small")
    phone.page.get_by_role("tab", name="GitHub issues").tap()
    phone.page.get_by_label("Search open issues").fill("slow")
    expect(phone.page.get_by_label("#8")).to_have_count(0)
    phone.page.get_by_label("#7").check()
    button(phone, "Add an agent").tap()
    phone.page.get_by_label("Runs of each task").fill("2")
    button(phone, "Start 2 runs").tap()
    moorage.watch("runs", lambda runs: len(runs) == 6)
    rivals = [run for run in moorage.call(ListRuns()) if run.issue]
    assert [(run.branch, run.command, run.model) for run in rivals] == [
        ("7-search-slow-1", "fake", "small"),
        ("7-search-slow-2", "other", None),
    ]
    assert "Search is slow" in rivals[0].prompt
    assert "Very." in rivals[0].prompt

    moorage.set("fleet", {"reserve_mb": 10**9, "sample_seconds": 0.2})
    run_action(app, "inbox")
    button(app, "Turn on Eco").first.click()
    moorage.watch("settings", lambda found: found["current"].values["eco"]["enabled"])
    button(app, "Show memory").first.click()
    expect(page.locator(".diagnostics")).to_contain_text("Memory is short")
    holding = moorage.json("runs", "show", "hold")["terminal"]
    expect(page.locator(f'[data-diagnosed="{holding}"] td').first).to_contain_text("MB")
