"""Several worktrees land one after another, each checked on top of the last."""

import pytest

from moorage.client import Client, MoorageError
from moorage.protocol.runs import StartRuns
from tests.repo.test_keep import add, hook, review, state
from tests.support.checks import CHECK_FILES, HeldCheck
from tests.support.instance import alive, wait_until
from tests.support.repo import Repo


def with_files(repo, branch, files):
    worktree = add(repo, branch)
    worktree.write(files)
    return worktree


def outcomes(landing):
    return [item.cause or item.state for item in landing.items]


def test_those_that_conflict_or_fail_are_set_aside_and_the_rest_go_on(fake_agent):
    moorage = fake_agent.instance
    repo, log = Repo.create(moorage, CHECK_FILES), moorage.user_home / "checked"
    moorage.set("worktrees.check", f"echo $(ls) >> {log}; date > report; sh check.sh")
    with_files(repo, "cat", {"cat": "", "a.txt": "cat\n"})
    dog = with_files(repo, "dog", {"dog": ""})
    rival = with_files(repo, "rival", {"a.txt": "rival\n"})
    edited = with_files(repo, "edited", {"seen": ""})
    expect = ("--expect", "edited", review(edited).tree[:10])
    edited.write({"unseen": ""})
    add(repo, "empty")
    add(repo, "fish").commit({"fish": ""}, "Add a fish")
    (busy,) = moorage.call(StartRuns(("fake",), str(repo.path), "write x 1; ask On?", worktrees=1))
    fake_agent.until(busy.terminal, "waiting")
    untouched = rival.git("status", "--porcelain"), rival.git("rev-parse", "HEAD")

    names = ("cat", "dog", "rival", "edited", "empty", busy.branch, "fish")
    done = moorage.run("worktree", "land", *names, *expect, "--squash", cwd=repo.path, status=1)
    first, second = repo.git("rev-parse", "main~", "main").split()
    assert done.stdout.splitlines() == [
        f"cat: landed in main as {first[:8]}",
        "dog: set aside: its check failed on top of main: they fight",
        "rival: set aside: it conflicts with main in a.txt",
        "edited: set aside: edited has changed since it was shown, in unseen",
        "empty: nothing to land",
        f"{busy.branch}: set aside: its agent is still working or asking",
        f"fish: landed in main as {second[:8]}",
    ]
    assert log.read_text().splitlines() == [
        "a.txt cat check.sh",
        "a.txt cat check.sh dog",
        "a.txt cat check.sh fish",
    ]
    assert repo.git("ls-files").split() == ["a.txt", "cat", "check.sh", "fish"]
    assert repo.git("log", "-1", "--format=%s") == "Add a fish"
    assert (rival.git("status", "--porcelain"), rival.git("rev-parse", "HEAD")) == untouched
    assert dog.git("status", "--porcelain") == "?? dog\n?? report"
    assert (dog.path / "cat").exists()  # So its agent can see the failure for itself.
    for wrong, cause in [(("cat", "cat"), "named twice"), (("main",), "no base branch")]:
        assert cause in moorage.refusal("worktree", "land", *wrong, cwd=repo.path)


def test_a_stop_a_kill_and_a_target_that_moves(moorage):
    repo, hold = Repo.create(moorage, CHECK_FILES), HeldCheck(moorage)
    first, second = (with_files(repo, name, {name: name}) for name in ("first", "second"))
    before, paths = state(repo, first, second), [first.path, second.path]
    with Client(moorage.home) as client:
        landing, pid = client.land(paths, wait=False), hold.running(first)
        with pytest.raises(MoorageError, match="another landing is under way"):
            client.land([second.path])
        assert outcomes(client.stop_landing(landing.id)) == ["stopped", "stopped"]
        wait_until(lambda: not alive(pid))

        landing = client.land(paths, wait=False)
        hold.running(first)
        moorage.kill("hub")
        assert all("land it again" in item.reason for item in client.landing(landing.id).items)
        assert state(repo, first, second) == before

        # The hub dies as the first one's merge moves the branches, which the host completes.
        mark = repo.path.with_suffix(".mark")
        pause = f"touch {mark}; while [ -e {mark} ]; do sleep 0.05; done"
        hook(repo, "commit-msg", pause)
        landing = client.land(paths, wait=False, check=False)
        wait_until(mark.exists)
        moorage.kill("hub")
        (repo.path / ".git/hooks/commit-msg").unlink()
        mark.unlink()
        moorage.watch("landings", lambda all: outcomes(all[landing.id]) == ["landed", "stopped"])
        assert (repo.read("first"), (repo.path / "second").exists()) == ("first", False)

        landing = client.land(paths, wait=False)
        hold.running(second)
        repo.commit({"b.txt": "BUG"})
        moorage.kill("host")  # The check runs again, and the landing goes on.
        hold.release()
        landing = client.landing(landing.id, wait=True)
        assert outcomes(landing) == ["unchanged", "check_failed"]
        assert "b.txt:BUG" in landing.items[1].reason
        repo.commit({"b.txt": "fixed"})
        assert outcomes(client.land([second.path])) == ["landed"]
    assert repo.git("rev-parse", "main^{tree}") == client.last_check(second.path).check.tree
    assert [each.git("status", "--porcelain") for each in (repo, first, second)] == [""] * 3


def test_neither_a_report_of_the_check_nor_a_deleted_file_lands(moorage):
    repo = Repo.create(moorage)
    moorage.set("worktrees.check", "echo ran >> report.xml")
    worktree = add(repo)
    worktree.commit({"secret": "", "new": ""})
    (worktree.path / "secret").unlink()
    moorage.run("worktree", "check", worktree.path)
    moorage.run("worktree", "land", worktree.path)
    assert repo.git("log", "--format=", "--name-only", "main~..main") == "new"
    assert repo.git("log", "main", "--", "secret") == ""
    assert worktree.read("report.xml") == "ran\nran\n"
