"""The archive: cleaning up tasks, finding them, and bringing them back."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from moorage.hub.archive.policy import expired
from moorage.protocol.archive import (
    ArchivedTask,
    ArchiveSettings,
    ArchiveTasks,
    PlanArchive,
    ShowArchived,
)
from tests.support.instance import wait_until
from tests.support.repo import Repo
from tests.support.workspace import button


@pytest.mark.parametrize(
    ("limits", "gone"),
    [
        ({}, []),
        ({"days": 1.5}, ["2"]),
        ({"megabytes": 2.5}, ["2"]),
        ({"megabytes": 0.5}, ["1", "2"]),
    ],
)
def test_the_oldest_entries_expire(limits, gone):
    entries = [
        ArchivedTask(id=str(n), title="", location="", archived_at=-n * 86_400, stored_bytes=10**6)
        for n in range(3)
    ]
    assert expired(entries, ArchiveSettings(**limits), now=0) == gone


def finished(moorage, repo, branch, prompt, *flags):
    flags = ("--prompt", prompt, "--worktrees", "1", "--branch", branch, "--wait", *flags)
    (run,) = moorage.json("run", "fake", *flags, cwd=repo.path)
    return run


def test_tasks_are_archived_found_and_restored(fake_agent):
    moorage, repo = fake_agent.instance, Repo.create(fake_agent.instance)
    moorage.set("terminal.reopen_hours", 0)
    landed = finished(moorage, repo, "landed", "write a.md first; tokens 70 7; say A rare word.")
    unlanded = finished(moorage, repo, "unlanded", "write b.md second")
    private = finished(moorage, repo, "private", "say A secret word.", "--ephemeral")
    session = fake_agent.session(landed["terminal"])
    moorage.run("worktree", "keep", "landed", cwd=repo.path)

    plan = moorage.call(PlanArchive())
    assert [(item.branch, item.freed_bytes > 0) for item in plan] == [("landed", True)]
    (later := Path(landed["worktree"], "later.md")).write_text("new")
    (refused,) = moorage.call(ArchiveTasks(tuple(plan)))
    assert "has not landed" in refused.error
    later.unlink()
    wait_until(lambda: moorage.call(PlanArchive()))

    (result,) = moorage.json("archive", "landed", "--delete-branches")
    assert result["entry"]["tokens"]["input"] == 70
    assert "has not landed" in moorage.refusal("archive", "unlanded")
    moorage.run("archive", "unlanded", private["id"], "--yes", "--delete-branches")
    assert (repo.worktrees(), moorage.json("top")) == ([str(repo.path)], [])
    assert repo.git("branch").split() == ["*", "main"]

    moorage.restart()
    assert [entry["branch"] for entry in moorage.json("archive")] == ["landed", "unlanded"]
    assert "+first" in moorage.run("archive", "show", "landed", "--diff").stdout
    hits = moorage.json("search", "rare word")
    assert {(hit["entry"], hit["kind"]) for hit in hits} >= {(result["entry"]["id"], "reply")}
    assert moorage.json("search", "secret word") == []

    assert moorage.run("archive", "restore", "landed").stdout.strip() == landed["terminal"]
    fake_agent.until(landed["terminal"], "idle")
    launch = fake_agent.launches()[-1]
    assert (session in launch["argv"], launch["cwd"]) == (True, landed["worktree"])
    assert "archive ls" in moorage.refusal("archive", "restore", "landed")
    moorage.run("archive", "restore", "unlanded")
    assert Path(unlanded["worktree"], "b.md").read_text() == "second\n"

    moorage.run("archive", "unlanded", "--yes")
    assert "--yes" in moorage.refusal("archive", "purge")
    moorage.run("archive", "purge", "--yes")
    assert list((moorage.home.data / "archive").iterdir()) == []
    assert "can be reopened" in moorage.refusal("reopen", unlanded["terminal"])


def test_landed_tasks_are_archived_and_restored_in_the_app(fake_agent, open_app):
    moorage, repo = fake_agent.instance, Repo.create(fake_agent.instance)
    run = finished(moorage, repo, "greeting", "write a.md hello; say A **rare** word.")
    moorage.run("worktree", "keep", "greeting", cwd=repo.path)
    app = open_app(moorage, "page=fleet")
    page = app.page
    button(app, "Archive landed…").click()
    expect(page.get_by_role("dialog")).to_contain_text("which frees")
    app.check_accessibility()
    app.press("Control+Enter")
    expect(page.locator(".toasts")).to_contain_text("Archived 1 task, and freed")
    expect(page.locator("[data-task]")).to_have_count(0)

    app.leader("/")
    app.type("rare")
    page.get_by_role("region", name="In the archive").get_by_role("button").click()
    expect(page.locator(".message strong")).to_have_text("rare")
    expect(page.locator(".archive-diff [data-scope=addition]")).to_have_text("+hello")
    app.check_accessibility()
    button(app, "Restore").click()
    app.wait_text(run["terminal"], "Resumed")


def test_all_that_was_said_is_archived_and_no_later_task_is_restored_over(fake_agent):
    moorage, repo = fake_agent.instance, Repo.create(fake_agent.instance)
    first = finished(moorage, repo, "fix", "write old.md 1; say Before the clear.")
    session = fake_agent.session(first["terminal"])
    fake_agent.turn(first["terminal"], "clear")
    moorage.until(first["terminal"], lambda t: t.agent_session not in (None, session))
    fake_agent.turn(first["terminal"], "say After it.")
    reviewer = fake_agent.idle(cwd=first["worktree"])
    fake_agent.turn(reviewer, "say Looks fine.")
    moorage.until(reviewer, lambda t: t.conversation)
    moorage.close(first["terminal"], purge=False)
    moorage.run("archive", first["id"], "--yes", "--delete-branches")
    work = moorage.call(ShowArchived("fix"))
    replies = [message.text for message in work.messages if message.kind == "reply"]
    assert {"Before the clear.", "After it.", "Looks fine."} <= set(replies)

    second = finished(moorage, repo, "fix", "write new.md 1")
    assert "another task now works" in moorage.refusal("archive", "restore", "fix")
    moorage.run("worktree", "remove", second["worktree"], "--yes")
    assert moorage.json("archive", "restore", "fix")["terminal"] == first["terminal"]
    assert Path(first["worktree"], "old.md").exists()


@pytest.mark.parametrize("how", ["--no-ff", "--squash"])
def test_a_task_that_is_merged_by_hand_has_landed(fake_agent, how):
    moorage, repo = fake_agent.instance, Repo.create(fake_agent.instance)
    run = finished(moorage, repo, "work", "write new.md 1")
    Repo(moorage, run["worktree"]).commit({})
    repo.git("merge", "--quiet", "--no-commit", how, "work")
    repo.commit({}, "Merged")  # With the same message, a squash could be the very same commit.
    moorage.watch("runs", lambda runs: runs[run["id"]].kept == "merged into main")
    assert [item.branch for item in moorage.call(PlanArchive())] == ["work"]
