"""`git` and `pr` on real repositories, with a fake `gh`."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import psutil
import pytest

from moorage.client import MoorageError
from moorage.host.repos.pull_requests import gh
from moorage.protocol.projects import CheckRemoval, ShowProject
from tests.support.instance import wait_until

PULL = {
    "number": 7,
    "url": "https://github.com/acme/app/pull/7",
    "title": "Add it",
    "state": "OPEN",
    "isDraft": False,
    "statusCheckRollup": [{"__typename": "CheckRun", "name": "ci", "conclusion": ""}],
}
FAKE_GH = """#!/bin/sh
echo "$*" >> .git/asked
if [ -e .git/pull ]; then cat .git/pull; else cat .git/complaint >&2; exit "$(cat .git/status)"; fi
"""


@pytest.fixture
def m(shared_moorage):
    return shared_moorage


@pytest.fixture
def git(m):
    def run(folder, *arguments):
        subprocess.run(["git", "-C", folder, *arguments], env=m.env, check=True)

    return run


@pytest.fixture
def repo(git, tmp_path):
    root = tmp_path / "repo"
    (root / "src/deep").mkdir(parents=True)
    (root / "src/deep/file").write_text("one\n")
    (root / ".gitignore").write_text("ignored/\n")
    git(root, "init")
    git(root, "add", ".")
    git(root, "commit", "-m", "First")
    return root


def git_is(m, terminal, **fields):
    def holds(t):
        return t.git and all(getattr(t.git, name) == value for name, value in fields.items())

    return m.until(terminal, holds).git


def watched(m, folder):
    """How many of the host's inotify watches are on `folder` or inside it."""
    infos = Path(f"/proc/{m.pids()['host']}/fdinfo")
    text = ""
    for info in infos.iterdir():
        with contextlib.suppress(FileNotFoundError):  # It was closed meanwhile.
            text += "".join(
                line for line in info.read_text().splitlines(True) if line.startswith("inotify")
            )
    return sum(f" ino:{path.stat().st_ino:x} " in text for path in (folder, *folder.rglob("*")))


def test_it_follows_changes_made_outside_the_terminal(m, git, repo, tmp_path):
    terminal = m.new("cat", cwd=repo / "src")
    git_is(m, terminal, repo=str(repo), worktree=str(repo), branch="main", dirty=False)
    (repo / "src/deep/file").write_text("two\n")
    git_is(m, terminal, dirty=True)
    git(repo, "commit", "-am", "Second")
    git_is(m, terminal, dirty=False)
    (repo / "new/empty").mkdir(parents=True)
    wait_until(lambda: watched(m, repo / "new") == 2)
    (repo / "new/empty/file").touch()
    git_is(m, terminal, dirty=True)
    git(tmp_path, "clone", "--bare", repo, "origin")
    git(repo, "remote", "add", "origin", tmp_path / "origin")
    git(repo, "checkout", "-b", "topic/one")
    git(repo, "push", "-u", "origin", "topic/one")
    git(repo, "commit", "--allow-empty", "-m", "Third")
    git_is(m, terminal, branch="topic/one", ahead=1, behind=0)
    git(repo, "push")
    git_is(m, terminal, ahead=0)
    git(repo, "reset", "--hard", "HEAD~2")
    git_is(m, terminal, ahead=0, behind=2)
    git(repo, "checkout", "--detach")
    git_is(m, terminal, branch=None)


def test_it_follows_a_shell_between_worktrees_and_into_a_new_repo(m, git, repo, tmp_path):
    git(repo, "worktree", "add", "-b", "side", tmp_path / "side")
    terminal = m.shell(cwd=repo)
    m.send(terminal, "cd ../side\r")
    git_is(m, terminal, repo=str(repo), worktree=str(tmp_path / "side"), branch="side")
    m.send(terminal, "mkdir ../fresh; cd ../fresh\r")
    m.until(terminal, lambda t: t.git is None)
    m.send(terminal, "git init -b unborn\r")
    git_is(m, terminal, branch="unborn")
    m.send(terminal, "rm -rf .git\r")
    m.until(terminal, lambda t: t.git is None)


def test_a_path_that_is_not_utf8_is_the_same_on_a_terminal_and_in_the_list(m, git, repo, tmp_path):
    main = repo.rename(tmp_path / os.fsdecode(b"caf\xe9"))
    side = tmp_path / os.fsdecode(b"th\xe9")
    git(main, "worktree", "add", "-b", "side", side)
    link = tmp_path / "link"  # A call can name the folder only through a link.
    link.symlink_to(side)
    observed = git_is(m, m.new("cat", cwd=link), branch="side")
    listed = m.call(ShowProject(str(link))).worktrees
    assert [observed.repo, observed.worktree] == [worktree.path for worktree in listed]
    assert observed.worktree == f"{tmp_path}/th\\xe9"
    assert not any(worktree.missing for worktree in listed)
    # The shown path names no folder. Taken for a missing worktree, it would seem to lose nothing.
    (side / "unsaved").touch()
    assert m.call(CheckRemoval(str(link))).changed == ("unsaved",)
    with pytest.raises(MoorageError) as refusal:
        m.call(CheckRemoval(observed.worktree))
    assert refusal.value.code == "not_found"


def test_looking_runs_nothing_from_the_repo_and_writes_nothing(m, git, repo, tmp_path):
    (repo / ".git/info/attributes").write_text("* filter=own\n")
    for key in ("core.fsmonitor", "filter.own.clean"):
        git(repo, "config", key, f"touch {tmp_path}/ran; cat")
    (repo / "src/deep/file").write_text("two\n")
    before = [(repo / name).stat().st_mtime_ns for name in (".git", ".git/index")]
    terminal = m.new("cat", cwd=repo)
    git_is(m, terminal, dirty=True)
    (repo / "src/deep/file").write_text("one\n")
    git_is(m, terminal, dirty=False)
    assert not (tmp_path / "ran").exists()
    assert [(repo / name).stat().st_mtime_ns for name in (".git", ".git/index")] == before


def test_terminals_share_watches_that_skip_ignored_folders_and_end_with_them(m, repo):
    (repo / "ignored/inner").mkdir(parents=True)
    (repo / "ignored/inner/file").touch()
    terminals = [m.new("cat", cwd=repo) for _ in range(5)]
    wait_until(lambda: watched(m, repo / "src") == 2)
    assert watched(m, repo / "ignored") == 0
    host = psutil.Process(m.pids()["host"])
    wait_until(lambda: not any(child.name() == "git" for child in host.children()))
    m.sleep(terminals[0])
    for terminal in terminals[1:]:
        m.close(terminal)
    assert watched(m, repo) == 0
    assert m.show(terminals[0]).git.branch == "main"


def test_beyond_the_cap_a_change_is_seen_when_a_command_ends(m, repo):
    m.set("sensors.watched_folders", 2)
    try:
        terminal = m.shell(cwd=repo)
        wait_until(lambda: watched(m, repo / "src") == 1)
        m.send(terminal, "echo two > src/deep/file\r")
        git_is(m, terminal, dirty=True)
        assert watched(m, repo / "src/deep") == 0
    finally:
        m.set("sensors.watched_folders", None)


def test_the_pull_request_comes_from_gh_and_trouble_is_a_hint(moorage, git, repo):
    m = moorage
    m.set("sensors.pull_request_seconds", 0.1)
    (m.bin / "gh").write_text(FAKE_GH)
    (m.bin / "gh").chmod(0o700)

    def fail(status, complaint):
        (repo / ".git/status").write_text(str(status))
        (repo / ".git/complaint").write_text(complaint)
        (repo / ".git/pull").unlink(missing_ok=True)

    def asked():
        return len((repo / ".git/asked").read_text().splitlines())

    fail(4, "To get started with GitHub CLI, please run:  gh auth login")
    git(repo, "remote", "add", "origin", repo.parent / "github-stand-in")
    program = m.recorder(f"\x1b]7;file://{repo}\a")
    git_is(m, program.id, pr_hint=gh.SIGNED_OUT)
    (repo / ".git/pull").write_text(json.dumps(PULL))
    program.print(f"{PULL['url']}\r\n" * 2 + f"\x1b]8;;{PULL['url']}/files\aPR\x1b]8;;\a\a")
    seen = m.until(program.id, lambda t: t.pr)
    assert (seen.pr.number, seen.pr.checks, seen.git.pr_hint) == (7, "pending", None)
    m.wait_fact(program.id, "bell")
    assert [fact.url for fact in m.facts(program.id, "link")] == [PULL["url"]]
    fail(1, "error connecting to api.github.com")
    count = asked()
    wait_until(lambda: asked() >= count + 2)
    assert m.show(program.id).pr == seen.pr
    git(repo, "checkout", "-b", "other")
    assert m.until(program.id, lambda t: t.git.branch == "other").pr is None
    git(repo, "checkout", "main")
    assert m.until(program.id, lambda t: t.git.branch == "main").pr == seen.pr


def test_busy_lasts_while_output_comes_and_activity_is_stamped(m):
    m.set("sensors.busy_seconds", 0.5)
    terminal = m.new("sh", "-c", "read _; while sleep 0.05; do echo .; done & read _; kill $!; cat")
    assert (m.show(terminal).busy, m.show(terminal).last_activity_at) == (False, None)
    m.send(terminal, "\r")
    began = m.until(terminal, lambda t: t.busy).last_activity_at
    m.send(terminal, "\r")
    m.until(terminal, lambda t: not t.busy and t.last_activity_at > began)
