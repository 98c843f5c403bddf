"""A check runs after a turn, its result belongs to a tree, and a failure reaches the agent."""

import hashlib
import os

import pytest

from moorage.client import Client, MoorageError
from moorage.host.repos.checks.output import PlainOutput
from moorage.hub.checks.policy import failure_prompt, failure_summary
from moorage.hub.repos.policy import parse_repo_file
from moorage.protocol.checks import MAX_OUTPUT_CHARS, Check, SendCheckFailure, ShowCheck, StartCheck
from moorage.protocol.runs import StartRuns
from tests.repo.test_keep import add, run
from tests.support.checks import CHECK_FILES, HeldCheck, checked
from tests.support.fake_agent import FakeAgent
from tests.support.instance import alive, wait_until
from tests.support.repo import Repo


@pytest.fixture(scope="module")
def fake(shared_moorage):
    return FakeAgent(shared_moorage)


@pytest.fixture
def repo(shared_moorage):
    shared_moorage.set("worktrees", {"check": "sh check.sh"})
    return Repo.create(shared_moorage, CHECK_FILES)


def listed(worktree):
    with Client(worktree.instance.home) as client:
        return {w.path: w.check for w in client.worktree_states(worktree.path)}[str(worktree.path)]


def prompts(fake, terminal):
    return [
        entry["prompt"] for entry in fake.conversation(fake.session(terminal)) if "prompt" in entry
    ]


def failure_notices(moorage, terminal):
    with Client(moorage.home) as client:
        return [n.text for n in client.inbox() if (n.terminal, n.kind) == (terminal, "check")]


def test_a_turn_is_checked_and_its_failure_is_sent_once(repo, fake):
    moorage, worktree = repo.instance, add(repo)
    agent = fake.idle(cwd=worktree.path)
    fake.turn(agent, "change nothing")
    assert listed(worktree) is None
    fake.turn(agent, "write a.txt BUG")
    failed = checked(worktree, "failing")
    assert (failed.summary, failed.exit_code, listed(worktree)) == ("a.txt:BUG", 3, "failing")
    assert wait_until(lambda: failure_notices(moorage, agent)) == ["a.txt:BUG"]
    assert [kind for terminal, kind in fake.notices() if terminal == agent] == ["check"]
    assert len(prompts(fake, agent)) == 2

    with pytest.raises(MoorageError, match="has run again since"):
        moorage.call(SendCheckFailure(str(worktree.path), "an earlier id"))
    for again in (False, True):
        sent = moorage.run("worktree", "check", "work", "--send", cwd=repo.path)
        assert (sent.stdout, "sent already" in sent.stderr) == (f"{agent}\n", again)
    wait_until(lambda: len(prompts(fake, agent)) > 2)
    fake.turn(agent, "write a.txt fixed")
    passed = checked(worktree, "passing")
    _, _, failure, _ = prompts(fake, agent)
    assert "`sh check.sh` failed with status 3" in failure
    assert failure.endswith("Its output:\n> checking\n> a.txt:BUG")
    assert (listed(worktree), failure_notices(moorage, agent)) == ("passing", [])
    assert passed.tree == moorage.json("worktree", "diff", cwd=worktree.path)["tree"]

    worktree.write({"by-hand": ""})
    assert checked(worktree, "passing", stale=True).id == passed.id
    assert listed(worktree) == "stale"
    last = moorage.run("worktree", "check", "--last", cwd=worktree.path, status=1)
    assert "files have changed since" in last.stderr
    (worktree.path / "by-hand").unlink()
    assert listed(worktree) == "passing"


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("BUG", "Warning: its check failed: a.txt:BUG\n"),
        ("edited", "Warning: its check failed, and files have changed since: a.txt:BUG\n"),
    ],
)
def test_keep_warns_if_the_last_check_failed(repo, text, warning):
    worktree = add(repo)
    worktree.write({"a.txt": "BUG"})
    repo.instance.call(StartCheck(str(worktree.path)))
    checked(worktree, "failing")
    worktree.write({"a.txt": text})
    assert repo.instance.run("worktree", "keep", "work", cwd=repo.path).stderr == warning
    assert repo.read("a.txt") == text


def test_failures_are_sent_by_themselves_only_as_often_as_is_set(repo, fake):
    moorage = repo.instance
    moorage.set("worktrees.check_retries", 2)
    # The failure's text holds a step, so the agent changes a file each time, and fixes nothing.
    repo.commit({"check.sh": "echo 'try this; run echo again >> log'; exit 1"})
    (started,) = moorage.call(StartRuns(("fake",), str(repo.path), "write log 1", worktrees=1))
    (notice,) = wait_until(lambda: failure_notices(moorage, started.terminal))
    assert notice.startswith("After 2 retries: ")
    assert Repo(moorage, started.worktree).read("log").count("again") == 2
    assert len(prompts(fake, started.terminal)) == 3


def test_a_repos_check_needs_trust_and_any_run_is_checked(repo):
    moorage = repo.instance
    repo.write({".moorage.toml": '[worktrees]\ncheck = "nice > $MOORAGE_PROJECT/niceness"\n'})
    started = run(repo, repo.python_command("open('new', 'w')"), worktrees=1)
    worktree = Repo(moorage, started.worktree)
    assert "not trusted" in checked(worktree, "untrusted").summary
    assert "commands --trust" in moorage.refusal("worktree", "check", cwd=worktree.path)
    assert (listed(worktree), (repo.path / "niceness").exists()) == (None, False)
    assert "check: nice >" in moorage.run("commands", "--trust", cwd=repo.path).stderr
    checked(worktree, "passing")  # The check that was refused runs by itself now.
    assert moorage.json("worktree", "check", cwd=worktree.path)["check"]["state"] == "passing"
    assert int(repo.read("niceness")) == min(19, os.nice(0) + 10)
    worktree.write({".moorage.toml": '[worktrees]\ncheck = "true"\n'})
    assert "not trusted" in moorage.refusal("worktree", "check", cwd=worktree.path)
    moorage.set("worktrees.check", "")
    assert "set worktrees.check" in moorage.refusal(
        "worktree", "check", cwd=Repo.create(moorage).path
    )


def test_a_check_that_hangs_or_floods_is_ended_with_all_that_it_started(repo):
    moorage, pids = repo.instance, repo.path.with_suffix(".pids")
    moorage.set("worktrees.check_seconds", 1.5)
    stubborn = f"trap '' HUP TERM; sleep 600 & echo $! $$ > {pids}"
    repo.write({"check.sh": f"{stubborn}; read line; seq 50000; printf '\\033[31mred'; wait"})
    done = moorage.run("worktree", "check", cwd=repo.path, status=1)
    assert done.stdout.endswith("50000\nred")
    assert "characters of output are left out" in done.stderr
    assert "ended after 1.5 s" in done.stderr
    assert not any(alive(int(pid)) for pid in pids.read_text().split())
    assert len(moorage.call(ShowCheck(str(repo.path))).output) <= MAX_OUTPUT_CHARS


def test_checks_take_turns_and_run_again_after_a_kill(moorage):
    repo = Repo.create(moorage, CHECK_FILES)
    hold = HeldCheck(moorage, checks_at_once=1)
    first, second = add(repo, "first"), add(repo, "second")
    started = [moorage.call(StartCheck(str(each.path))) for each in (first, first, second)]
    assert started[0].id == started[1].id
    pid = hold.running(first)
    assert (listed(first), listed(second), checked(second, "running").tree) == (
        "running",
        "running",
        None,
    )
    moorage.run("worktree", "check", "second", "--stop", cwd=repo.path)
    for role in ("host", "hub"):
        moorage.kill(role)
        wait_until(lambda: not alive(pid))  # noqa: B023
        pid = hold.running(first)
    first.write({"meanwhile": ""})
    hold.release()
    assert checked(first, "passing", stale=True).changed == ("meanwhile",)
    assert (listed(first), listed(second)) == ("stale", None)
    moorage.kill("hub")
    assert moorage.call(ShowCheck(str(first.path))).output == "checking\n"
    moorage.run("worktree", "remove", "first", "--yes", cwd=repo.path)
    moorage.watch("checks", lambda checks: len(checks) == 1)


@pytest.mark.parametrize("size", [1, 3, 1000])
def test_output_is_plain_wherever_it_is_cut(size):
    data = "\x1b[1;31mé\x1b(B\x1b[m\r\n\x1b]8;;http://x\x1b\\link\x1b]8;;\x07\0\t1%\r2%\n".encode()
    output, text = PlainOutput(), ""
    for start in range(0, len(data), size):
        output.feed(data[start : start + size])
        text += printed.text if (printed := output.take()) else ""
    assert text == "é\nlink\t1%\n2%\n"


@pytest.mark.parametrize(
    ("output", "summary"),
    [
        ("a\n=== 1 failed in 2s ===\n\n", "1 failed in 2s"),
        (
            "  Tests  2 failed | 5 passed\n Duration 1s\nnpm error code 1\n",
            "Tests 2 failed | 5 passed",
        ),
        ("a.c:3: error: no x\nmake: *** [all] Error 1\n", "a.c:3: error: no x"),
        ("FAIL\tapp/db\t0.1s\nFAIL\n", "FAIL app/db 0.1s"),
        ("one\ntwo\n", "two"),
        ("\n", "It exited with 1"),
    ],
)
def test_the_summary(output, summary):
    assert failure_summary(output, 1, 600) == summary


def test_an_agent_gets_the_end_of_a_long_output():
    check = Check(id="", location="", worktree="", command="make", state="failing", stale=True)
    text = failure_prompt(check, "".join(f"line {n}\n" for n in range(1000)))
    assert "ran out of time in this worktree. Files have changed since" in text
    assert "The end of its output:\n> line 880\n" in text


def test_a_file_without_a_check_stays_trusted_after_an_upgrade():
    file = parse_repo_file("", b'[worktrees]\nsetup = "make"')
    assert file.digest == hashlib.sha256(b'[{},"make"]').hexdigest()
