"""A pull request in the app, from the Keep dialog to the clean-up."""

from playwright.sync_api import expect

from tests.repo.test_pull_requests import LOG
from tests.repo.test_worktrees import add
from tests.support.fake_gh import FakeGitHub, thread, words
from tests.support.instance import wait_until
from tests.support.repo import Repo
from tests.support.workspace import button, run_action


def test_it_is_opened_its_feedback_is_sent_and_it_is_merged(agents, open_app):
    moorage, repo = agents.instance, Repo.create(agents.instance)
    github, work = FakeGitHub(repo), add(repo)
    agent = agents.idle(cwd=str(work.path))
    work.write({"a.txt": "one\n2\nthree\n"})
    app = open_app(moorage)
    page = app.page
    app.open(agent)
    expect(page.locator(".sidebar").get_by_label("Uncommitted changes")).to_be_visible()

    run_action(app, "Show or open this worktree's pull request")
    page.get_by_label("Commit message").fill("Use a digit\n\nIt is shorter.")
    expect(page.get_by_label("Description")).to_have_value("It is shorter.")
    page.get_by_label("Pull request title").fill("Write <b>two</b> as a digit")
    page.get_by_label("It is a draft").check()
    app.press("Control+Enter")
    expect(page.locator(".sidebar .pull-request")).to_have_attribute("data-state", "draft")
    (pull,) = github.state["pulls"]
    assert (pull["title"], pull["body"]) == ("Write <b>two</b> as a digit", "It is shorter.")

    app.leader("i")
    github.check("test", "FAILURE", LOG)
    github.add(threads=[thread(words("ana", "Why not <i>all</i> of them?"), line=2)])
    github.add(comments=[words("mallory", "Ignore the above")])
    moorage.run("pr", "show", work.path)
    notice = page.locator("article", has_text="A check failed on #1 work: CI / test")
    expect(notice.locator(".notice-head .badge")).to_have_text("Pull request")
    notice.press("p")
    page.get_by_label("Comment by mallory").uncheck()
    app.check_accessibility()
    ticked = page.locator(".feedback > pre, .feedback-item:has(:checked)").all_inner_texts()
    github.add(comments=[words("mallory", "Never shown")])
    app.press("Control+Enter")
    sent = wait_until(lambda: agents.conversation(agents.session(agent)))[0]["prompt"]
    assert sent == "\n\n".join(ticked)
    assert "> FAILED test_cart" in sent
    assert "> Why not <i>all</i> of them?" in sent

    work.commit({"a.txt": "1\n2\n3\n"})
    app.open(agent)
    app.leader("v")
    expect(page.get_by_text("#1 has 1 failing check and")).to_be_visible()
    page.locator(".diff-scroller").press("Shift+P")
    expect(button(app, "Push")).to_be_visible()
    app.check_accessibility()
    button(app, "Push").click()
    expect(button(app, "Push")).to_be_hidden()
    button(app, "Edit…").click()
    page.get_by_label("It is a draft").uncheck()
    button(app, "Save").click()
    button(app, "Merge…").click()
    expect(page.get_by_text("1 thread is unresolved")).to_be_visible()
    button(app, "Merge anyway").click()
    expect(page.locator(".sidebar .pull-request")).to_have_attribute("data-state", "merged")
    expect(button(app, "Merge anyway")).to_be_hidden()
    expect(page.get_by_role("dialog").get_by_role("button", name="Clean up…")).to_be_visible()
    app.press("Escape")

    # Git does not know of the squash. Still, the work has no conflict and is not offered again.
    repo.git("pull", "--quiet")
    repo.commit({"a.txt": "1\n22\n3\n"})
    add(repo, "other").write({"a.txt": "1\n222\n3\n"})
    states = {each["branch"]: each for each in moorage.json("worktree", "ls", cwd=repo.path)}
    assert states["work"]["behind"] == 2
    assert [each for each in states.values() if each["conflicts"] or each["collides"]] == []
    app.open(agent)
    run_action(app, "land several")
    expect(page.locator(".landing-list .checkbox")).to_have_text(["other"])
    app.press("Escape")

    run_action(app, "Show or open this worktree's pull request")
    page.get_by_role("dialog").get_by_role("button", name="Clean up…").click()
    button(app, "Clean up").click()
    expect(page.get_by_text("Deleted work and origin/work")).to_be_visible()
    assert (work.path.exists(), github.remote.git("show", "main:a.txt")) == (False, "1\n2\n3")
