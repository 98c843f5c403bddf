"""The review of a worktree, and that Keep lands what the review showed."""

import re
import shutil
import subprocess

import pytest

from moorage.client import Client, MoorageError
from moorage.protocol import keeping
from moorage.protocol.keeping import FilePart, KeepChoice, ShowReview
from moorage.protocol.projects import KeepWorktree, NewWorktree, PlanKeep
from moorage.protocol.runs import ShowRun, StartRuns, WaitRun
from moorage.protocol.worktree_states import ListWorktrees
from tests.support.fake_agent import FakeAgent
from tests.support.instance import PATIENCE, wait_until
from tests.support.repo import Repo

LONG = "".join(f"line {number}\n" for number in range(1, 31))


def add(repo, branch="work"):
    created = repo.instance.call(NewWorktree(str(repo.path), branch))
    return Repo(repo.instance, created.worktree.path)


def review(worktree, **fields):
    return worktree.instance.call(ShowReview(str(worktree.path), **fields))


def listed(worktree, **fields):
    return [file.path for file in review(worktree, **fields).changes.files]


def standing(worktree):
    """What the sidebar says: how many files differ from the target, and which conflict."""
    states = worktree.instance.call(ListWorktrees(str(worktree.path)))
    return next((s.changed_count, s.conflicts) for s in states if s.path == str(worktree.path))


def plan(worktree, into=None, **choice):
    return worktree.instance.call(PlanKeep("local", str(worktree.path), into, KeepChoice(**choice)))


def keep(worktree, message="", how="merge", into=None, **choice):
    call = KeepWorktree(str(worktree.path), message, how, into, choice=KeepChoice(**choice))
    return worktree.instance.call(call)


def hook(repo, name, script):
    repo.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
    (repo.path / ".git/hooks" / name).chmod(0o755)


def state(*worktrees):
    """The branches, what is staged, and what is not."""
    listings = (("for-each-ref",), ("ls-files", "--stage"), ("status", "--porcelain"), ("diff",))
    return [each.git(*listing) for each in worktrees for listing in listings]


def run(repo, command, prompt="", **fields):
    (started,) = repo.instance.call(StartRuns((command,), str(repo.path), prompt, **fields))
    return repo.instance.call(WaitRun(started.id))


def label(moorage, started):
    return moorage.call(ShowRun(started.id)).kept


@pytest.fixture(scope="module")
def fake(shared_moorage):
    return FakeAgent(shared_moorage)


def test_keep_stops_and_shows_what_changed_since_the_diff(repo):
    moorage, worktree = repo.instance, add(repo)
    worktree.write({"src/seen": "seen\n"})
    shown = moorage.json("worktree", "diff", "work", cwd=repo.path)
    assert [file["path"] for file in shown["files"]] == ["src/seen"]
    worktree.write({"secret": "hunter2\n"})
    before = state(repo, worktree)
    keeping_shown = ("worktree", "keep", "work", "--expect", shown["tree"])
    refused = moorage.run(*keeping_shown, cwd=repo.path, status=1)
    assert "+hunter2" in refused.stderr
    assert "has changed since it was shown, in secret" in refused.stderr
    assert state(repo, worktree) == before
    for wrong, cause in [("--help", "not a tree's id"), ("0" * 40, "does not have the tree")]:
        assert cause in moorage.refusal("worktree", "keep", f"--expect={wrong}", cwd=worktree.path)
    assert "no change in 'typo'" in moorage.refusal(
        "worktree", "keep", "--only", "typo", cwd=worktree.path
    )

    printed = moorage.run("worktree", "keep", "--only", "seen", cwd=worktree.path / "src").stdout
    assert re.fullmatch(
        r"Merged \w+ into main\n  src/seen\nLeft in the worktree\n  secret\n", printed
    )
    assert repo.git("ls-files").split() == [".gitignore", "a.txt", "src/seen"]
    assert repo.git("log", "-1", "--format=%s") == "Update src/seen"
    assert worktree.git("status", "--porcelain") == "?? secret"
    moorage.run("worktree", "keep", cwd=worktree.path)
    tip = repo.git("rev-parse", "main")
    assert moorage.run("worktree", "keep", cwd=worktree.path).stdout == "Nothing is left to keep\n"
    assert repo.git("rev-parse", "main") == tip


def test_the_review_is_live(repo):
    worktree = add(repo)
    with repo.instance.connect() as hub:
        reviews = hub.stream(keeping.WatchReview(str(worktree.path)), timeout=PATIENCE)

        def until(files):
            assert any([file.path for file in r.changes.files] == files for r in reviews)

        until([])
        worktree.commit({"committed": ""})
        worktree.write({"later": "x"})
        until(["committed", "later"])
        keep(worktree, only=("committed",))
        until(["later"])


@pytest.mark.parametrize(
    ("hiding", "moved"), [("left out", False), ("renamed and left out", True), ("discarded", True)]
)
def test_a_committed_secret_does_not_land_through_history(repo, hiding, moved):
    worktree = add(repo)
    worktree.commit({"feature": "1\n", "secret": "hunter2\n"}, "Add the feature")
    old_tip = worktree.commit({"feature": "2\n"}, "Polish it")
    if moved:
        repo.commit({"theirs": ""})
    name = "key" if hiding.startswith("renamed") else "secret"
    (worktree.path / "secret").rename(worktree.path / name)
    if hiding == "discarded":
        repo.instance.run("worktree", "discard", "work", "secret", cwd=repo.path)
        kept = keep(worktree)
    else:
        kept = keep(worktree, leave_out=(FilePart(name),))
        assert (worktree.read(name), listed(worktree)) == ("hunter2\n", [name])
        (worktree.path / name).unlink()
    assert kept.replaced == old_tip
    assert (
        repo.git("log", "-1", "--format=%B")
        == "Add the feature\n\n- Add the feature\n- Polish it\n"
    )
    worktree.write({"feature": "3\n"})
    assert keep(worktree).files == ("feature",)
    assert (repo.read("feature"), listed(worktree)) == ("3\n", [])
    assert "hunter2" not in repo.git("log", "-p", "-m", "main")


def test_a_squash_is_one_commit_and_the_rest_follows_later(repo):
    repo.commit({"long": LONG})
    worktree = add(repo)
    worktree.commit({"long": LONG.replace("line 2\n", "two\n")})
    worktree.write({"long": worktree.read("long").replace("line 29", "twenty-nine")})
    start = repo.commit({"long": LONG.replace("line 15", "fifteen")})
    planned = plan(worktree, squash=True, leave_out=(FilePart("long", ("@@ -26,5 +26,5 @@",)),))
    hunk = ("--leave-out-hunk", "long", "@@ -26,5 +26,5 @@")
    repo.instance.run("worktree", "keep", "--squash", "-m", "Two", *hunk, cwd=worktree.path)
    assert repo.git("log", "--format=%s %T", f"{start}..") == f"Two {planned.result}"
    assert repo.read("long") == LONG.replace("line 2\n", "two\n").replace("line 15", "fifteen")
    left = repo.instance.run("worktree", "diff", cwd=worktree.path).stdout
    assert re.findall(r"^[+-]\w.*", left, re.M) == ["-line 29", "+twenty-nine"]
    worktree.write({"long": worktree.read("long").replace("two\n", "TWO\n")})
    assert standing(worktree) == (1, ())
    keep(worktree)
    assert standing(worktree) == (0, ())
    assert re.findall(r"^(?!line).+", repo.read("long"), re.M) == ["TWO", "fifteen", "twenty-nine"]
    assert listed(worktree) == []
    worktree.git("rebase", "--quiet", "-X", "ours", "main")
    assert listed(worktree) == []


def test_leaving_out_an_uncommitted_file_keeps_the_commits(repo):
    worktree = add(repo)
    commits = [worktree.commit({name: ""}) for name in "xy"]
    worktree.write({"junk": ""})
    assert keep(worktree, leave_out=(FilePart("junk"),)).left == ("junk",)
    assert repo.git("rev-list", "-2", "--reverse", "main").split() == commits


def test_the_target_can_be_chosen_and_must_get_the_planned_tree(repo):
    earlier = add(repo, "earlier")
    earlier.commit({"first": ""})
    worktree = add(earlier)
    worktree.write({"second": ""})
    assert (listed(worktree), listed(worktree, into="main")) == (["second"], ["first", "second"])
    planned = plan(worktree, "main")
    assert set(planned.targets) == {"main", "earlier"}
    repo.commit({"third": ""})
    with pytest.raises(MoorageError) as refused:
        keep(worktree, into="main", expect_result=planned.result)
    assert refused.value.cause == keeping.TARGET_MOVED
    planned = plan(worktree, "main")
    keep(worktree, into="main", expect_result=planned.result)
    assert repo.git("rev-parse", "main^{tree}") == planned.result


@pytest.mark.parametrize(
    "update", ["rebase main", "rebase origin/main", "merge origin/main", "merge --no-commit main"]
)
def test_other_peoples_files_are_not_listed(repo, fake, update):
    started = run(repo, "fake", "write mine 1; run git add . && git commit -qm Mine", worktrees=1)
    worktree, first = Repo(repo.instance, started.worktree), repo.git("rev-parse", "HEAD")
    repo.commit({"theirs": "", "a.txt": "changed\n"})
    if "origin" in update:
        repo.git("update-ref", "refs/remotes/origin/main", "HEAD")
        repo.git("reset", "--quiet", "--hard", first)
    worktree.git(*update.split())
    fake.turn(started.terminal, "write more 2")
    wait_until(lambda: "more" in repo.instance.call(ShowRun(started.id)).changed_files)
    assert repo.instance.call(ShowRun(started.id)).changed_files == ("mine", "more")
    assert listed(worktree) == ["mine", "more"]
    assert plan(worktree).upstream_commits == ("origin" in update)


def test_a_run_does_not_list_another_branch_but_the_review_does_since_it_would_land(repo, fake):
    add(repo, "colleague").commit({"theirs": ""})
    started = run(repo, "fake", "run git merge -q colleague; write mine 1", worktrees=1)
    assert started.changed_files == ("mine",)
    assert listed(Repo(repo.instance, started.worktree)) == ["mine", "theirs"]


def test_a_run_in_the_main_checkout_gives_only_its_own_changes(repo):
    repo.commit({"long": LONG})
    repo.write({"untracked": "mine", "staged": "mine", "long": LONG.replace("line 1\n", "mine\n")})
    repo.git("add", "staged")
    code = "t = open('long').read(); open('long', 'w').write(t.replace('line 30', 'run'))"
    started = run(repo, repo.python_command(f"{code}; open('new', 'w')"))
    repo.write({"afterwards": "mine"})
    shown = review(repo, run=started.id)
    assert [file.path for file in shown.changes.files] == ["long", "new"]
    keep(repo, how="commit", run=started.id, expect=shown.tree)
    assert repo.git("show", "HEAD:long") + "\n" == LONG.replace("line 30", "run")
    assert repo.git("status", "--porcelain") == " M long\nA  staged\n?? afterwards\n?? untracked"
    assert (listed(repo, run=started.id), label(repo.instance, started)) == ([], "committed")


def test_a_discard_of_a_run_leaves_the_users_part_of_a_shared_file(repo):
    repo.write({"notes": "mine\n", "todo": "mine\n"})
    code = "for name in 'notes', 'todo': print('run', file=open(name, 'a'))"
    started = run(repo, repo.python_command(code))
    repo.instance.run("worktree", "discard", ".", "notes", "--run", started.id, cwd=repo.path)
    assert repo.read("notes") == "mine\n"
    kept = keep(repo, how="commit", run=started.id)
    assert kept.warnings == ("these files also hold your own uncommitted work: todo",)


def test_keep_names_what_the_diff_does_not_make_plain(repo):
    worktree = add(repo)
    worktree.commit({"secret": "", "data": "<<<<<<< a\n=======\n>>>>>>> b\n"})
    (worktree.path / "secret").unlink()
    worktree.git("init", "--quiet", "app")
    worktree.write({"app/main.py": ""})
    assert review(worktree).nested == ("app/",)
    named = [warning.rpartition(": ")[2] for warning in keep(worktree).warnings]
    assert named == ["data", "secret", "app/"]


def test_work_is_still_shown_after_its_base_is_deleted(repo):
    repo.git("branch", "feature")
    created = repo.instance.call(NewWorktree(str(repo.path), "work", base="feature"))
    worktree = Repo(repo.instance, created.worktree.path)
    worktree.commit({"new": ""})
    repo.git("branch", "-d", "feature")
    assert listed(worktree) == ["new"]


def test_an_update_after_a_squash_finds_no_conflict_with_the_squash(repo):
    worktree = add(repo)
    worktree.commit({"a.txt": "first\n"})
    repo.commit({"other": ""})
    keep(worktree, squash=True)
    worktree.commit({"a.txt": "second\n"})
    repo.instance.run("worktree", "update", worktree.path)
    assert (worktree.read("other"), listed(worktree)) == ("", ["a.txt"])


def test_keep_warns_of_an_agent_at_work_and_the_label_stays_true(repo, fake):
    moorage, prompt = repo.instance, "write half 1; ask Go on?; write rest 2"
    (started,) = moorage.call(StartRuns(("fake",), str(repo.path), prompt, worktrees=1))
    worktree, first = Repo(moorage, started.worktree), repo.git("rev-parse", "HEAD")
    fake.until(started.terminal, "waiting")
    assert plan(worktree).working == (started.terminal,)
    assert "still working or asking" in moorage.run("worktree", "keep", cwd=worktree.path).stderr
    assert label(moorage, started) == "merged into main"
    with Client(moorage.home) as client:
        client.answer(started.terminal, "1")
    wait_until(lambda: label(moorage, started) == "partly merged into main")
    moorage.call(WaitRun(started.id))
    assert keep(worktree).working == ()
    assert label(moorage, started) == "merged into main"
    repo.git("reset", "--quiet", "--hard", first)
    wait_until(lambda: label(moorage, started) is None)


def test_the_default_message_comes_from_the_work_that_is_kept(repo, fake):
    started = run(repo, "fake", "write feature 1", worktrees=1)
    worktree = Repo(repo.instance, started.worktree)
    run(worktree, repo.python_command("open('coverage', 'w')"))
    run(worktree, "fake", "explain it")
    notes = run(worktree, "fake", "write notes 1")
    assert plan(worktree, only=("notes",)).message == "write notes 1"
    keep(worktree, leave_out=(FilePart("notes"),))
    assert repo.git("log", "-1", "--format=%s") == "write feature 1"
    assert [label(repo.instance, r) for r in (started, notes)] == ["partly merged into main", None]


def test_hooks_and_signing_apply_but_cannot_change_what_lands(repo):
    worktree, key = add(repo), repo.path.with_suffix(".key")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    repo.commit({"theirs": ""})
    settings = {"commit.gpgSign": "true", "gpg.format": "ssh", "user.signingKey": key}
    for name, value in (settings | {"branch.main.mergeoptions": "--squash"}).items():
        repo.git("config", name, value)
    log = repo.path.with_suffix(".log")
    staging = "echo changed > new; echo x > extra; git add ."
    hook(repo, "pre-commit", f"git diff --cached --name-only >> {log}; {staging}")
    hook(repo, "commit-msg", 'printf "\\nChange-Id: 1\\n" >> "$1"')
    for name in ("pre-merge-commit", "post-merge", "post-commit"):
        hook(repo, name, f"echo {name} >> {log}")
    worktree.write({"new": "shown\n"})
    kept = keep(worktree, "Add it")
    assert repo.git("rev-parse", "main", "main^2").split() == [kept.target_tip, kept.commit]
    assert (repo.read("new"), repo.git("status", "--porcelain")) == ("shown\n", "")
    assert worktree.git("status", "--porcelain") == " M new\n?? extra"
    assert worktree.git("log", "-1", "--format=%B") == "Add it\n\nChange-Id: 1\n"
    assert all("gpgsig" in repo.git("cat-file", "commit", name) for name in ("main", "work"))
    assert log.read_text().split() == ["new", "pre-merge-commit", "post-merge", "post-commit"]


def test_a_keep_that_fails_leaves_everything_as_it_was(repo):
    worktree = add(repo)
    worktree.commit({"committed": ""})
    worktree.write({"a.txt": "staged"})
    worktree.git("add", "a.txt")
    worktree.write({"a.txt": "edited", "new": ""})
    before = state(repo, worktree)

    def refused(cause):
        with pytest.raises(MoorageError, match=f"{cause}.*nothing was changed"):
            keep(worktree, squash=True)

    for lock in (repo.path / ".git/index.lock", repo.path / ".git/worktrees/work/index.lock"):
        lock.touch()
        refused("the index is locked")
        lock.unlink()
    hook(repo, "commit-msg", "echo needs a ticket; exit 1")
    refused("the commit-msg hook refused: needs a ticket")
    # These come too late for the checks, so the branch and its index must be moved back.
    hook(repo, "commit-msg", f"touch {repo.path}/.git/index.lock")
    refused("main did not move")
    (repo.path / ".git/index.lock").unlink()
    assert state(repo, worktree) == before
    outside = "unset GIT_DIR GIT_INDEX_FILE"
    hook(repo, "commit-msg", f"{outside}; git -C {repo.path} commit -qn --allow-empty -m Meanwhile")
    refused("main moved meanwhile")
    repo.git("reset", "--quiet", "--hard", "HEAD~")
    assert state(repo, worktree) == before


def test_a_kill_in_the_middle_leaves_it_as_before_or_as_asked(moorage):
    repo = Repo.create(moorage)
    worktree, mark = add(repo), repo.path.with_suffix(".mark")
    worktree.write({"new": "new"})
    before = state(repo, worktree)

    def kill_during(name, condition="true"):
        pause = (
            f"touch {mark}; while [ -e {mark} ]; do sleep 0.05; done; echo output; echo more >&2"
        )
        hook(repo, name, f"if {condition}; then {pause}; fi")
        with moorage.popen("worktree", "keep", cwd=worktree.path):
            wait_until(mark.exists)
            moorage.kill("host")
        (repo.path / ".git/hooks" / name).unlink()
        mark.unlink()

    kill_during("pre-commit")
    assert state(repo, worktree) == before
    kill_during("reference-transaction", '[ "$1" = committed ] && grep -q refs/heads/work')
    wait_until(lambda: repo.git("log", "-1", "--format=%s", "main") == "Update new")
    assert (repo.read("new"), listed(worktree)) == ("new", [])
    assert [each.git("status", "--porcelain") for each in (repo, worktree)] == ["", ""]


def test_a_resolved_merge_is_concluded(repo):
    worktree = add(repo)
    worktree.commit({"a.txt": "ours\n"})
    repo.commit({"a.txt": "theirs\n", "other": ""})
    worktree.git("merge", "main", check=False)
    with pytest.raises(MoorageError, match=r"not resolved in a\.txt"):
        keep(worktree)
    worktree.git("add", "a.txt")
    with pytest.raises(MoorageError, match=r"left conflict markers in a\.txt"):
        keep(worktree)
    worktree.write({"a.txt": "both\n"})
    worktree.git("add", "a.txt")
    assert (listed(worktree), standing(worktree)) == (["a.txt"], (1, ()))
    keep(worktree)
    assert repo.read("a.txt") == "both\n"
    assert worktree.git("rev-parse", "-q", "--verify", "MERGE_HEAD", check=False) == ""


@pytest.mark.parametrize("filled", [True, False])
def test_a_commit_in_a_submodule_outlives_the_worktree(repo, filled):
    library, local = Repo.create(repo.instance), ("-c", "protocol.file.allow=always")
    holder = repo if filled else add(repo)
    holder.git(*local, "submodule", "--quiet", "add", library.path, "lib")
    holder.commit({})
    worktree = add(repo) if filled else holder
    worktree.git(*local, "submodule", "--quiet", "update", "--init")
    inner = Repo(repo.instance, worktree.path / "lib")
    inner.write({"a.txt": "fixed\n"})
    with pytest.raises(MoorageError, match="submodule lib has uncommitted files"):
        keep(worktree)
    commit = inner.commit({})
    assert "lib has commits on no remote" in keep(worktree).warnings[0]
    repo.git("worktree", "remove", "--force", worktree.path)
    repo.git(*local, "submodule", "--quiet", "update", "--init")
    assert repo.git("-C", "lib", "rev-parse", "HEAD") == commit
    assert repo.read("lib/a.txt") == "fixed\n"


def test_filters_large_files_and_sparse_checkouts(repo):
    for name in ("clean", "smudge"):
        repo.git("config", f"filter.rot.{name}", "tr a-z n-za-m")
    files = {"a/x.rot": "abc\n", "a/same.rot": "abc\n", "b/outside": "b"}
    repo.commit({".gitattributes": "*.rot filter=rot\n"} | files)
    worktree = add(repo)
    worktree.git("sparse-checkout", "set", "a")
    repo.commit({"theirs": ""})
    worktree.write({"a/x.rot": "abcd\n", "c/new": "new", "large": bytes(9 << 20)})
    assert listed(worktree) == ["a/x.rot", "c/new", "large"]
    keep(worktree, expect=review(worktree).tree)
    assert (repo.git("show", "main:a/x.rot"), repo.read("a/x.rot")) == ("nopq", "abcd\n")
    assert (repo.read("b/outside"), repo.read("c/new")) == ("b", "new")
    assert (repo.path / "large").read_bytes() == bytes(9 << 20)
    assert [each.git("status", "--porcelain") for each in (repo, worktree)] == ["", ""]
    assert (listed(worktree), (worktree.path / "b").exists()) == ([], False)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_a_file_in_lfs_lands_as_a_pointer(repo):
    repo.git("lfs", "install", "--local")
    repo.commit(
        {".gitattributes": "*.bin filter=lfs -text\n", "old.bin": "old", "same.bin": "same"}
    )
    worktree = add(repo)
    worktree.write({"old.bin": "changed", "new.bin": "new"})
    assert keep(worktree, expect=review(worktree).tree).files == ("new.bin", "old.bin")
    assert repo.git("show", "main:new.bin").startswith("version https://git-lfs")
    assert (repo.read("old.bin"), repo.read("new.bin")) == ("changed", "new")
    assert [each.git("status", "--porcelain") for each in (repo, worktree)] == ["", ""]


def test_a_discard_names_its_tree_and_can_be_undone_after_later_work(repo):
    moorage = repo.instance
    repo.commit({"long": LONG})
    worktree, edited = add(repo), LONG.replace("line 1\n", "one\n").replace("line 30", "thirty")
    worktree.write({"long": edited})
    stale = review(worktree).tree
    worktree.write({"new": "new"})

    def discard(*arguments, status=0):
        return moorage.run("worktree", "discard", ".", *arguments, cwd=worktree.path, status=status)

    assert "has changed since" in discard("long", "--expect", stale, status=1).stderr
    assert "not the header" in discard("long", "--hunk", "@@ -2,4 +1,4 @@", status=1).stderr
    discard("long", "--hunk", "@@ -1,4 +1,4 @@")
    discard("new")
    assert (worktree.read("long"), listed(worktree)) == (
        LONG.replace("line 30", "thirty"),
        ["long"],
    )
    worktree.write({"new": "another", "long": worktree.read("long") + "later\n"})
    assert "new" in discard("--undo", status=1).stderr
    (worktree.path / "new").unlink()
    discard("--undo")
    discard("--undo")
    assert (worktree.read("new"), worktree.read("long")) == ("new", edited + "later\n")
    assert "no such discard" in discard("--undo", status=1).stderr
