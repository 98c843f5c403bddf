"""Conflicts in the sidebar and the review, and what can be done about them there."""

from playwright.sync_api import expect

from moorage.client import Client
from tests.repo.test_worktree_states import LINES, edited
from tests.repo.test_worktrees import add
from tests.support.instance import wait_until
from tests.support.repo import Repo
from tests.support.workspace import button, focused_other_than


def test_a_worktree_falls_behind_is_updated_conflicts_and_its_agent_is_asked(agents, open_app):
    moorage, repo = agents.instance, Repo.create(agents.instance, {"f": LINES})
    earlier = add(repo, "earlier")
    earlier.commit({"f": edited(5, to="earlier")})
    shell = moorage.shell(cwd=earlier.path)
    app = open_app(moorage)
    page = app.page

    def heading(name):
        return page.locator(".tree-row[data-worktree]", has_text=name)

    expect(heading("earlier")).to_contain_text("↑1")
    heading("earlier").click(button="right")
    page.get_by_role("menuitem", name="New task…").click()
    app.type("Edit")
    page.get_by_label("New worktrees").fill("1")
    page.get_by_label("Command", exact=True).select_option("fake")
    moorage.set("worktrees.setup", f"until [ -e {repo.path}.go ]; do sleep .05; done")
    app.press("Control+Enter")
    setup = focused_other_than(app, shell)
    repo.path.with_suffix(".go").touch()
    (run,) = moorage.watch("runs", lambda runs: [r for r in runs.values() if r.outcome == "done"])
    moorage.set("worktrees.setup", "")
    assert focused_other_than(app, shell, setup) == run.terminal
    work = Repo(moorage, run.worktree)
    assert work.git("rev-parse", "HEAD") == repo.git("rev-parse", "main")

    work.write({"f": edited(5, to="work")})
    expect(heading("edit").get_by_label("Would conflict with earlier in f")).to_be_visible()
    repo.commit({"other": ""})
    expect(heading("edit")).to_contain_text("↓1")
    with Client(moorage.home) as client:
        client.prompt(run.terminal, "hold")
    assert "still at work" in moorage.refusal("worktree", "update", work.path)
    heading("edit").click(button="right")
    page.get_by_role("menuitem", name="Update from main").click()
    button(app, "Update anyway").click()
    expect(heading("edit")).not_to_contain_text("↓1")
    assert (work.read("other"), work.read("f")) == ("", edited(5, to="work"))

    moorage.send(run.terminal, ".")
    repo.commit({"f": edited(5, to="main")})
    expect(heading("edit").get_by_label("Conflicts with main in f")).to_be_visible()
    app.check_accessibility()
    app.leader("v")
    button(app, "Ask the agent to resolve").click()
    expect(page.get_by_text("Asked the agent in edit")).to_be_visible()
    asked = "run `git merge main` and resolve the conflicts in f."
    wait_until(lambda: asked in str(agents.conversation(agents.session(run.terminal))))
    agents.until(run.terminal, "idle")
    moorage.sleep(run.terminal)
    expect(heading("edit").get_by_label("Uncommitted changes")).to_be_visible()
