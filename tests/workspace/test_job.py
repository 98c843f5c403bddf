"""The day's job, by keyboard: five agents on five worktrees, answered, reviewed, and one kept."""

from playwright.sync_api import expect

from tests.support.repo import Repo
from tests.support.workspace import focused_other_than, run_action

TASK = "Name the worktree; run basename $PWD > name.txt; ask May I edit a.txt?; write a.txt edited"


def focused(app, selector):
    expect(app.page.locator(f"{selector}:focus")).to_have_count(1)


def test_five_agents_are_started_answered_reviewed_and_one_is_kept(agents, open_app):
    moorage, repo = agents.instance, Repo.create(agents.instance)
    app = open_app(moorage)
    page = app.page
    app.leader("o")
    app.type(f"{repo.path}\n")
    shell = focused_other_than(app)
    moorage.until(shell, lambda t: t.git)
    expect(page.locator(".sidebar")).to_contain_text("main")

    app.leader("r")
    app.type(TASK)
    expect(page.get_by_label("New worktrees")).to_be_visible()
    app.press("Tab", "5")
    page.get_by_label("Command", exact=True).select_option("fake")
    app.check_accessibility()
    app.press("Control+Enter")
    agents.notices(lambda pairs: [kind for _, kind in pairs] == ["question"] * 5)
    expect(page.locator("[data-pane]")).to_have_count(5)
    runs = moorage.json("runs")

    app.leader("i")
    for left in range(5, 0, -1):
        questions = page.locator("[data-notice=question]")
        expect(questions).to_have_count(left)
        expect(questions.first).to_contain_text("May I edit a.txt?")
        expect(questions.first.locator("[data-choice]:not([data-held])")).to_have_count(2)
        if left == 5:
            app.check_accessibility()
        else:
            app.press("ArrowDown")
        focused(app, "[data-notice=question]")
        app.press("1")
    expect(page.locator("[data-notice=done]")).to_have_count(5)

    app.leader("v")
    columns = page.locator(".run")
    expect(columns.locator('[data-file="name.txt"]')).to_have_count(5)
    expect(columns.first.locator("[data-kind=added]").first).to_contain_text("edited")
    app.check_accessibility()
    app.press(*["ArrowLeft"] * 4, "ArrowRight")
    best = runs[1]
    focused(app, f'[data-run="{best["id"]}"] .diff-scroller')
    app.press("n", "ArrowDown", "Enter")
    app.type("Keep this line")
    app.press("Control+Enter")
    expect(columns.nth(1).locator(".diff-comment")).to_have_text("Keep this line")
    run_action(app, "send all line comments")
    expect(page.locator(".toasts")).to_contain_text("Sent 1 comment")
    moorage.wait_text(best["terminal"], "Keep this line")
    sent = agents.conversation(agents.session(best["terminal"]))[-1]["prompt"]
    assert "a.txt" in sent
    assert "Keep this line" in sent

    app.press("r")
    expect(columns.nth(1).get_by_label("Reviewed")).to_be_checked()
    app.press("k")
    expect(page.get_by_role("dialog")).to_contain_text("2 uncommitted files: a.txt, name.txt")
    app.check_accessibility()
    app.press("Control+Enter")
    expect(page.locator(".toasts")).to_contain_text("Merged into main. Removed 4 worktrees.")
    assert repo.read("name.txt").strip() == best["worktree"].rpartition("/")[2]
    assert repo.worktrees() == [str(repo.path), best["worktree"]]
    assert len(repo.git("branch").splitlines()) == 6
    assert [each["id"] for each in moorage.json("ls")] == [shell, best["terminal"]]


def test_a_worktree_is_made_after_trust_and_removed_after_naming_its_files(workspace, open_app):
    moorage = workspace
    repo = Repo.create(moorage)
    repo.commit({".moorage.toml": "[worktrees]\nsetup = \"echo '<b>ready</b>' > made.txt\""})
    shell = moorage.shell(cwd=repo.path)
    moorage.until(shell, lambda t: t.git)
    app = open_app(moorage, f"terminal={shell}")
    app.leader("w")
    app.type("topic\n")
    trust = app.page.get_by_role("dialog", name="Trust this repository?")
    expect(trust).to_contain_text("echo '<b>ready</b>' > made.txt")
    assert len(repo.worktrees()) == 1
    app.check_accessibility()
    app.press("Tab", "Enter")
    inside = focused_other_than(app, shell)
    moorage.until(inside, lambda t: t.git and t.git.branch == "topic" and t.git.dirty)

    run_action(app, "remove this worktree")
    expect(app.page.get_by_role("dialog")).to_contain_text("1 uncommitted file: made.txt")
    app.press("Enter")
    expect(app.page.locator(".toasts")).to_contain_text("Removed topic")
    assert len(repo.worktrees()) == 1
    assert "topic" in repo.git("branch")
