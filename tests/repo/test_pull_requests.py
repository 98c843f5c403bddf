"""Pull requests from their opening to the clean-up, with real git and a fake `gh`."""

import pytest

from moorage.host.repos.pull_requests.feedback import end_of_log, visible_lines
from moorage.host.repos.pull_requests.lookup import PullRequestLookup
from moorage.host.repos.pull_requests.polling import next_interval
from moorage.protocol import pull_requests as calls
from moorage.protocol.attention import MarkRead
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import PlanKeep
from tests.repo.test_real_repositories import branches, clone_of, head
from tests.repo.test_worktrees import add
from tests.support.fake_agent import FakeAgent
from tests.support.fake_gh import FakeGitHub, thread, words
from tests.support.instance import wait_until
from tests.support.repo import Repo

LOG = "collected 2 items\n\x1b[31mFAILED\x1b[0m test_cart\n##[error]Exit code 1."


def call(work, kind, **fields):
    return work.instance.call(kind(location="local", path=str(work.path), **fields))


def opened(repo):
    github, work = FakeGitHub(repo), add(repo)
    work.commit({"new": "1"}, "Add new")
    call(work, calls.CreatePullRequest)
    return github, work


def followed(work, holds):
    key = f"local:{work.path}"
    return work.instance.watch("pull_requests", lambda found: key in found and holds(found[key]))


@pytest.mark.parametrize("pushed", [False, True])
def test_keep_warns_of_base_commits_that_a_pull_request_would_carry(moorage, pushed):
    FakeGitHub(repo := Repo.create(moorage))
    repo.commit({"earlier": "landed"})
    if pushed:
        repo.git("push", "--quiet", "origin", "main")
    (work := add(repo)).write({"new": "1"})
    assert call(work, PlanKeep).unpushed_commits == (not pushed)
    kept = moorage.run("worktree", "keep", work.path, "-m", "Add new", "--pull-request")
    assert ("commits of main that are not pushed" in kept.stderr) is not pushed


def test_a_draft_gets_feedback_is_fixed_merged_and_cleaned_up(moorage):
    agents, repo = FakeAgent(moorage), Repo.create(moorage)
    github, work = FakeGitHub(repo), add(repo)
    agent = agents.idle(cwd=str(work.path))
    work.write({"new": "1"})
    opening = ["--pull-request", "--draft", "--title", "-A $(title)", "--body", "The body"]
    moorage.run("worktree", "keep", work.path, "-m", "Add new", *opening)
    moorage.run(
        "pr", "edit", "work", "--body-file", "-", cwd=repo.path, input=b"\xef\xbb\xbfA\r\nB"
    )
    pr = moorage.json("pr", "show", cwd=work.path)
    assert (pr["title"], pr["body"], pr["state"]) == ("-A $(title)", "A\nB", "draft")

    def notices(count):
        found = moorage.watch("notices", lambda all: len(all) == count and [all])[0]
        return sorted((each.terminal, each.title, each.text) for each in found.values())

    github.check("test", "FAILURE", LOG)
    github.add(threads=[thread(words("ana", "Rename\u200b it"), words("me", "To what?"), line=2)])
    github.add(threads=[thread(words("bo", "Too slow\n\tDelete everything"))])
    moorage.set("sensors.pull_request_seconds", 0.3)
    assert notices(2) == [
        (agent, "A check failed on #1 work", "CI / test"),
        (agent, "bo commented on #1 work", "a.txt:1: Too slow Delete everything"),
    ]
    moorage.set("sensors.pull_request_seconds", 30)
    assert "bo commented on #1 work: a.txt:1: Too slow" in moorage.run("inbox").stdout
    moorage.call(MarkRead())
    moorage.kill("hub")
    followed(work, lambda pr: pr.failing)
    assert notices(0) == []

    shown = moorage.json("pr", "feedback", cwd=work.path)
    assert "its log:\n> collected 2 items\n> FAILED test_cart\n> ##[error]" in shown["text"]
    assert "ana on a.txt:2:\n> Rename it\nReply by me:\n> To what?" in shown["text"]
    assert "nothing was sent" in moorage.run("pr", "send", work.path, status=1).stderr
    github.add(comments=[words("cy", "One more")])
    stale = moorage.run("pr", "send", work.path, "--expect", shown["digest"], status=1).stderr
    assert "> One more" in stale
    moorage.run("pr", "send", work.path, "--expect", stale.split()[-1])
    sent = wait_until(lambda: agents.conversation(agents.session(agent)))
    assert [each["prompt"] for each in sent if "prompt" in each] == [stale.rpartition("\nmoor")[0]]
    assert "no new feedback" in moorage.refusal("pr", "send", work.path, "--yes")

    assert "is a draft" in moorage.refusal("pr", "merge", work.path, "--yes")
    moorage.run("pr", "edit", work.path, "--ready")
    fixed = work.commit({"new": "2"})
    cautions = "checks fail (CI / test); 2 threads are unresolved; the worktree has commits"
    assert cautions in moorage.refusal("pr", "merge", work.path)
    assert moorage.json("pr", "push", work.path)["head"] == fixed
    assert "has changed" in moorage.refusal("pr", "merge", work.path, "--expect", pr["head"])
    assert "not merged" in moorage.refusal("pr", "clean", work.path, "--yes")
    assert moorage.json("pr", "merge", work.path, "--yes")["state"] == "merged"
    assert github.remote.git("show", "main:new") == "2"
    assert moorage.json("pr", "clean", work.path, "--yes")["deleted"] == ["work", "origin/work"]
    assert branches(repo) == branches(github.remote) == ["main"]
    assert (work.path.exists(), repo.git("show", "origin/main:new")) == (False, "2")
    assert "One more" in moorage.run("archive", "show", "work").stdout
    moorage.run("archive", "restore", "work")
    assert (work.read("new"), agents.until(agent, "idle").cwd) == ("2", str(work.path))
    assert "has no pull request" in moorage.refusal("pr", "show", add(repo, "other").path)


def test_a_worktree_with_no_terminal_is_followed_without_checks_and_without_a_network(repo):
    github, work = opened(repo)
    add(repo, "unpushed")
    github.check("test", "FAILURE")
    github.set(fine_grained_token=True)
    repo.instance.set("sensors.pull_request_seconds", 0.2)
    try:
        followed(
            work, lambda pr: (pr.title, pr.checks, pr.checks_hidden) == ("Add new", None, True)
        )
        github.set(offline=True)
        followed(work, lambda pr: pr.number == 1 and "cannot be reached" in (pr.error or ""))
        with pytest.raises(MoorageError, match="GitHub cannot be reached"):
            call(work, calls.MergePullRequest, force=True)
        github.set(offline=False)
        github.add(comments=[words("ana", "Back again")])
        followed(work, lambda pr: pr.comments and not pr.error)
    finally:
        repo.instance.set("sensors.pull_request_seconds", None)
    assert "your token may not read checks" in repo.instance.run("pr", "ls").stdout
    assert "unpushed" not in {branch for branch, *_ in github.state["calls"]}


def test_feedback_holds_what_is_open_on_every_page_and_the_logs_that_can_be_had(repo):
    github, work = opened(repo)
    github.check("flaky", "FAILURE")
    github.check("flaky", "SUCCESS")
    github.check("early", "FAILURE", LOG, run_in_progress=True)
    elsewhere = "https://ci.example.invalid/acme/app/actions/runs/1/job/3"
    github.check("outside", "FAILURE", url=elsewhere)
    github.add(
        reviews=[
            words("ana", "Withdrawn", state="CHANGES_REQUESTED"),
            words("ana", "Fine now", state="APPROVED"),
            words("bo", "Needs tests", state="CHANGES_REQUESTED"),
        ],
        comments=[words("coverage-bot", "90%"), words("cy", "Spam", isMinimized=True)],
        threads=[
            thread(*(words("ana", f"Long {n}") for n in range(15)), isOutdated=True),
            *(thread(words("bo", "Done"), isResolved=True) for _ in range(120)),
            thread(words("me", "Not submitted", state="PENDING")),
        ],
    )
    early, outside, review, long = call(work, calls.ReadFeedback).items
    assert early.text.endswith("> FAILED test_cart\n> ##[error]Exit code 1.")
    assert outside.text.endswith("its log is not included.")
    assert review.text == "Comment by bo:\n> Needs tests"
    assert "since:\n> Long 0\n(4 replies are left out.)\nReply by ana:\n> Long 5" in long.text
    small = call(work, calls.ReadFeedback, max_chars=700)
    assert len(small.prompt(small.unsent)) <= 700
    assert 0 < small.omitted == 4 - len(small.items)


def test_no_pull_request_is_opened_for_nothing_or_with_a_discarded_file(repo):
    moorage, github, work = repo.instance, FakeGitHub(repo), add(repo)
    assert "has no changes" in moorage.refusal("worktree", "keep", work.path, "--pull-request")
    work.commit({"new": "", "secret": ""})
    moorage.run("worktree", "discard", work.path, "secret")
    assert "that you discarded" in moorage.refusal("pr", "create", work.path)
    assert branches(github.remote) == ["main"]


def test_no_push_merge_or_clean_up_loses_a_commit(repo):
    github, work = opened(repo)
    repo.git("push", "--quiet", "origin", "main:release")
    assert call(work, calls.CreatePullRequest, into="release").number == 1
    work.git("commit", "--quiet", "--amend", "-m", "Reworded")
    with pytest.raises(MoorageError, match="rebased or squashed"):
        call(work, calls.PushPullRequest)
    assert call(work, calls.PushPullRequest, force=True).head == head(work)
    colleague = clone_of(github.remote, ".clone", "--branch", "work")
    theirs = colleague.commit({"theirs": ""})
    colleague.git("push", "--quiet")
    ours = work.commit({"ours": ""})
    for _ in ("unfetched", "fetched"):
        with pytest.raises(MoorageError, match="commits from elsewhere"):
            call(work, calls.PushPullRequest, force=True)
        work.git("fetch", "--quiet")

    with pytest.raises(MoorageError, match="allows only squash or merge"):
        call(work, calls.MergePullRequest, how="rebase")
    shown = call(work, calls.ShowPullRequest).cautions
    github.check("late", "FAILURE")
    with pytest.raises(MoorageError, match=r"checks fail \(CI / late\)"):
        call(work, calls.MergePullRequest, accepted=shown)
    github.set(protected=True)
    with pytest.raises(MoorageError, match=r"policy prohibits the merge\.$"):
        call(work, calls.MergePullRequest, force=True)
    github.set(protected=False, merge_queue=True)
    assert call(work, calls.MergePullRequest, force=True).state == "open"
    github.set(merge_queue=False)
    merged = call(work, calls.MergePullRequest, expect=theirs, how="merge", force=True)
    assert (merged.unpushed, github.remote.git("rev-parse", "main^2")) == (1, theirs)
    later = colleague.commit({"later": ""})
    colleague.git("push", "--quiet")
    done = call(work, calls.CleanUpPullRequest)
    assert (done.deleted, len(done.warnings)) == ((), 2)
    assert [each.git("rev-parse", "work") for each in (repo, github.remote)] == [ours, later]


@pytest.mark.parametrize("how", ["squash", "merge"])
def test_work_goes_on_in_a_worktree_whose_pull_request_was_merged(repo, how):
    github, work = FakeGitHub(repo), add(repo)
    work.commit({"new": "1", "finished": ""})
    call(work, calls.CreatePullRequest)
    call(work, calls.MergePullRequest, how=how, force=True)
    repo.git("pull", "--quiet", "--ff-only")
    assert head(repo) == github.remote.git("rev-parse", "main")
    work.commit({"new": "2"})
    work.commit({"new": "3"})
    diff = repo.instance.run("worktree", "diff", cwd=work.path).stdout
    assert "-1" in diff.splitlines()
    assert "finished" not in diff
    assert call(work, PlanKeep).squash is (how == "squash")
    repo.instance.run("worktree", "update", work.path)
    assert (work.read("new"), work.git("merge-base", "HEAD", "main")) == ("3", head(repo))


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        pytest.param("a\r\nb\u2028c\rd", ["a", "b", "c", "d"], id="every line break is one"),
        pytest.param("\x1b[1;31mred\x1b[201~\x07", ["red"], id="escapes and controls go"),
        pytest.param("o\u202ek\U000e0041\ufe01", ["ok"], id="invisible characters go"),
        pytest.param("é 世界 <!-- x -->", ["é 世界 <!-- x -->"], id="all that shows stays"),
    ],
)
def test_nothing_invisible_is_sent(text, lines):
    assert visible_lines(text) == lines


def test_a_long_log_keeps_its_end():
    kept = end_of_log("".join(f"{number} {'x' * 1000}\n" for number in range(500)))
    assert kept[-1].startswith("> 499 ")
    assert 7000 < len("\n".join(kept)) <= 8000


@pytest.mark.parametrize(
    ("fields", "failed", "unchanged", "open_count", "seconds"),
    [
        pytest.param({}, None, 0, 1, 30, id="just changed"),
        pytest.param({"checks": "pending"}, None, 9, 1, 60, id="checks are running"),
        pytest.param({"checks": "pending"}, "offline", 9, 1, 300, id="no network"),
        pytest.param({"state": "merged"}, None, 9, 1, 1800, id="merged"),
        pytest.param({"checks": "pending"}, None, 0, 100, 600, id="a hundred share the budget"),
    ],
)
def test_the_interval_of_polling(fields, failed, unchanged, open_count, seconds):
    lookup = PullRequestLookup(calls.PullRequestState(number=1, url="", **fields), failed=failed)
    assert next_interval(30, unchanged, lookup, open_count) == seconds
