"""The Keep dialog lands what it shows."""

from playwright.sync_api import expect

from moorage.protocol.runs import StartRuns
from tests.repo.test_keep import LONG, add
from tests.support.repo import Repo
from tests.support.workspace import PHONE, button, run_action


def test_a_part_is_kept_by_keyboard_after_the_difference_is_shown(workspace, open_app):
    repo = Repo.create(workspace, {"long": LONG})
    repo.git("branch", "stable")
    worktree, kept = add(repo), LONG.replace("line 1\n", "one\n")
    worktree.commit({"long": kept.replace("line 30", "debugging"), "key": "hunter2\n"}, "Say one")
    shell = workspace.shell(cwd=worktree.path)
    workspace.until(shell, lambda t: t.git)
    app = open_app(workspace, f"terminal={shell}")
    app.focused(shell)
    run_action(app, "keep this worktree")
    dialog = app.page.get_by_role("dialog", name="Keep work")
    message = dialog.get_by_label("Commit message")
    expect(message).to_have_value("Say one")
    expect(message).to_be_focused()
    app.press("End")
    app.type(" only")
    app.press(*["Shift+Tab"] * 4, "Space", "ArrowDown", "ArrowRight")
    expect(dialog.locator(".keep-hunk")).to_have_count(2)
    app.press("ArrowDown", "ArrowDown", "Space")
    expect(dialog.locator('[data-file="long"]')).to_contain_text("1 hunk left out")
    expect(dialog.get_by_label("Squash")).to_be_disabled()
    dialog.get_by_label("Base branch").select_option("stable")
    app.check_accessibility()

    worktree.write({"late": "<b>unseen</b>\n"})
    expect(dialog.get_by_role("group", name="Changes since")).to_contain_text("+<b>unseen</b>")
    expect(button(app, "Keep")).to_be_disabled()
    button(app, "Continue with this version").press("Enter")
    expect(button(app, "Keep")).to_be_enabled()
    app.press("Control+Enter")
    expect(app.page.locator(".toasts")).to_contain_text("Merged into stable. Left changes in 2")
    assert repo.git("log", "--format=%s", "main..stable") == "Say one only"
    assert repo.git("ls-tree", "--name-only", "stable").split() == ["late", "long"]
    assert repo.git("show", "stable:long") + "\n" == kept


def test_a_phone_is_warned_of_an_agent_and_keeps_only_its_changes(agents, open_app):
    moorage, repo = agents.instance, Repo.create(agents.instance)
    repo.write({"mine": "not the agent's"})
    (run,) = moorage.call(StartRuns(("fake",), str(repo.path), "write half 1; ask Go on?"))
    agents.until(run.terminal, "waiting")
    app = open_app(moorage, **PHONE)
    app.page.locator(".phone-tabs").get_by_role("button", name="Review").tap()
    button(app, "Keep…").tap()
    dialog = app.page.get_by_role("dialog")
    expect(dialog).to_contain_text("An agent is still working")
    expect(dialog.locator("[data-file]")).to_have_count(1)
    expect(button(app, "Keep")).to_be_disabled()
    assert dialog.evaluate("d => d.scrollWidth <= d.clientWidth && d.offsetWidth <= innerWidth")
    dialog.get_by_label("Keep it anyway").tap()
    button(app, "Keep").tap()
    expect(app.page.locator(".toasts")).to_contain_text("Committed")
    assert repo.git("status", "--porcelain") == "?? mine"
