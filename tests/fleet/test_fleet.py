"""The fleet: its rows, its view in the app, and `moorage top` in a real tmux."""

import json
from pathlib import Path

import msgspec
import pytest
from playwright.sync_api import expect

from moorage.client import Client
from moorage.client.fleet_rows import FleetSources, fleet_rows
from moorage.protocol.pull_requests import PullRequestState
from moorage.protocol.records import Terminal
from moorage.protocol.runs import Invocation
from moorage.protocol.worktree_states import WorktreeState
from tests.support.instance import wait_until
from tests.support.repo import Repo
from tests.support.workspace import PHONE, row

VECTORS = json.loads(Path(__file__).with_name("row_vectors.json").read_text())
PROMPTS = {
    "first": "Add a greeting; write first.txt hello; say Added the greeting.",
    "second": "Add a farewell; write second.txt bye; say Added the farewell.",
    "asker": "Tidy up; ask May I delete it?; say Deleted.",
    "slow": "Think hard; hold",
}


@pytest.mark.parametrize("case", VECTORS["cases"])
def test_rows(case):
    given = VECTORS["cases"][case]

    def filled(kind, record):
        return [msgspec.convert(VECTORS["defaults"][kind] | f, record) for f in given.get(kind, ())]

    sources = FleetSources(
        terminals={each.id: each for each in filled("terminals", Terminal)},
        runs=filled("runs", Invocation),
        worktrees=dict(zip(["local:/w"], filled("worktrees", WorktreeState), strict=False)),
        pull_requests=dict(
            zip(["local:/w"], filled("pull_requests", PullRequestState), strict=False)
        ),
    )
    rows = fleet_rows(sources)
    assert [[r.id, r.group, r.state, r.title, r.detail] for r in rows] == given["rows"]


@pytest.fixture
def fleet(agents, monkeypatch):
    """Two finished tasks, one that asks, one at work and two in the queue, by their branches."""
    moorage, repo = agents.instance, Repo.create(agents.instance)
    moorage.set("fleet.max_working", 0)
    for branch, prompt in PROMPTS.items():
        flags = ("--prompt", prompt, "--worktrees", "1", "--branch", branch)
        moorage.run("run", "fake", *flags, cwd=repo.path)
    moorage.lend_environment(monkeypatch)
    with Client(moorage.home) as client:
        queued = client.queue_tasks("fake", ["Queued one", "Queued two"], cwd=repo.path)

        def settled():
            rows = client.fleet()
            groups = ["answer", "review", "review", "working", "waiting", "waiting"]
            return [each.group for each in rows] == groups and rows[2].detail and rows

        yield repo, {each.branch: each for each in wait_until(settled)}
        for run in client.queued_tasks():
            client.cancel_task(run)
    assert len(queued) == 2
    for run in moorage.json("runs"):
        moorage.run("runs", "forget", run["id"])


def test_the_view_groups_filters_sorts_and_acts_on_many(agents, fleet, open_app):
    moorage, (repo, rows) = agents.instance, fleet
    app = open_app(moorage, "page=fleet")
    page = app.page

    def task(branch):
        return page.locator(f'[data-task="{rows[branch].id}"]')

    def expect_order(group, *starts):
        titles = page.locator(f".fleet-row[data-group={group}] .fleet-task")
        expect(titles).to_contain_text(list(starts))
        expect(titles).to_have_count(len(starts))

    for text in ("Added the greeting.", "+1 −0", " MB"):
        expect(task("first")).to_contain_text(text)
    expect(task("asker").locator(".fleet-detail")).to_contain_text("May I delete it?")
    expect(page.locator(".xterm")).to_have_count(0)
    expect(row(app, rows["first"].id)).to_contain_text("Add a greeting")
    expect(page.locator(".tree-row[data-kind=worktree]")).to_have_text(["main"])
    app.check_accessibility()

    app.press("End", "Alt+ArrowUp")
    expect_order("waiting", "Queued two", "Queued one")
    page.get_by_role("columnheader", name="Age").get_by_role("button").click()
    expect_order("review", "Add a farewell", "Add a greeting")

    page.get_by_label("Filter tasks").fill("add a")
    app.press("ArrowDown", "Control+a", "p")
    app.type("say Checked again.")
    app.press("Control+Enter")
    for branch in ("first", "second"):
        expect(task(branch)).to_contain_text("Checked again.")
        agents.until(rows[branch].id, "idle")
    app.press("k")
    expect(page.get_by_role("dialog")).to_contain_text("second.txt")
    expect(page.get_by_role("dialog")).to_contain_text("first.txt")
    app.press("Control+Enter")
    expect_order("landed", "Add a farewell", "Add a greeting")
    assert (repo.read("first.txt"), repo.read("second.txt")) == ("hello\n", "bye\n")

    phone = open_app(moorage, "page=fleet", color_scheme="dark", **PHONE)
    expect(phone.page.locator(".fleet-row[data-task]")).to_have_count(6)
    phone.check_accessibility()


def test_top_answers_prompts_shows_a_diff_and_attaches(agents, fleet, tmux):
    moorage, (_, rows) = agents.instance, fleet
    listed = {each["id"]: each for each in moorage.json("top")}
    assert listed[rows["slow"].id]["memory_bytes"] > 1e6
    assert moorage.json("show", "slow")["id"] == rows["slow"].id

    tmux.enter("moorage top")
    tmux.wait_text(r"^Needs an answer \(1\)\n> asking +Tidy up")
    tmux.wait_text(r" MB +\w+ +May I delete")
    tmux("send-keys", "G", "n", "a")
    tmux.wait_text(r"1\. Yes\n(.*\n)*Answer")
    tmux.enter("1")
    tmux.wait_text(r"^> done +Tidy up.*Deleted\.")

    tmux("send-keys", "g", "d")
    tmux.wait_text(r"^\+hello")
    tmux("send-keys", "q")
    tmux.wait_text(r"^> done +Add a greeting")
    tmux("send-keys", "p")
    tmux.wait_text("^Prompt")
    tmux.enter("say Once more.")
    tmux.wait_text(r"^> done +Add a greeting.*Once more\.")

    moorage.restart()
    tmux("send-keys", "Enter")
    tmux.wait_text(r"^Once more\.")
    tmux("send-keys", "C-\\")
    tmux.wait_text(r"^> done +Add a greeting(.*\n)+.*detached")
    moorage.send(rows["slow"].id, ".")
    tmux.wait_text(r"^To review \(4\)")
    tmux("send-keys", "q")
    tmux.wait_text(r"^\$$")
    tmux.check_restored()
