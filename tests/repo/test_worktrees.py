"""Making, removing and keeping worktrees."""

import codecs
import shutil

import pytest

from moorage.client import MoorageError
from moorage.protocol import projects as calls
from moorage.protocol.runs import StartRuns, WaitRun
from tests.support.instance import wait_until
from tests.support.repo import Repo


def add(repo, branch="work", **fields):
    created = repo.instance.call(calls.NewWorktree(str(repo.path), branch, **fields))
    return Repo(repo.instance, created.worktree.path)


def check(worktree):
    return worktree.instance.call(calls.CheckRemoval(str(worktree.path)))


def remove(worktree, confirmed=None):
    return worktree.instance.call(calls.RemoveWorktree(str(worktree.path), confirmed))


def keep(worktree, message="Keep it", **fields):
    return worktree.instance.call(calls.KeepWorktree(str(worktree.path), message, **fields))


def test_opening_a_repo_gives_it_one_terminal(repo):
    moorage = repo.instance
    opened = [moorage.json("open", "--no-open", "--port", 0, cwd=repo.path) for _ in range(2)]
    assert opened[0]["project"]["repo"] == moorage.show(opened[0]["terminal"]).cwd == str(repo.path)
    assert opened[1]["terminal"] == opened[0]["terminal"]
    assert "no folder" in moorage.refusal("open", "./nowhere")


def test_a_new_worktree_has_its_base_its_ignored_files_and_its_set_up(repo):
    moorage = repo.instance
    repo.commit({".worktreeinclude": ".env\nbuild/cache/\nnotes\n"})
    repo.git("branch", "stable")
    repo.commit({"later": ""})
    repo.write({".env": "A=1", "sub/.env": "B=2", "build/cache/x": "", "build/y": "", "notes": ""})
    setup = 'cat .env "$MOORAGE_PROJECT/sub/.env" > seen'
    arguments = ("worktree", "new", "me/fix", "--base", "stable", "--setup", setup)
    made = Repo(moorage, moorage.run(*arguments, cwd=repo.path).stdout.strip())
    assert made.path == repo.path.with_name(f"{repo.path.name}.worktrees") / "me-fix"
    assert made.git("ls-files", "--others").split() == [".env", "build/cache/x", "seen", "sub/.env"]
    assert made.read("seen") == "A=1B=2"
    assert made.git("rev-parse", "HEAD") == repo.git("rev-parse", "stable")
    listed = moorage.json("worktree", "ls", cwd=made.path)
    assert [(w["branch"], w["base"]) for w in listed] == [("main", None), ("me/fix", "stable")]
    failing = ("worktree", "new", "--setup", "false")
    assert "set-up failed" in moorage.refusal(*failing, cwd=repo.path)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(codecs.BOM_UTF8 + b".env\r\n", id="byte order mark and CRLF"),
        pytest.param(".env\r\n".encode("utf-16"), id="UTF-16"),
        pytest.param(b"# caf\xe9\n.env", id="Latin-1 comment"),
    ],
)
def test_the_include_file_as_editors_save_it(repo, content):
    repo.write({".worktreeinclude": content, ".env": "A=1"})
    assert add(repo).read(".env") == "A=1"


def test_nothing_is_copied_through_a_link_of_the_branch(repo):
    outside = repo.instance.folder / f"outside-{repo.path.name}"
    outside.mkdir()
    (repo.path / "conf").symlink_to(outside)
    repo.commit({".worktreeinclude": ".env\n"})
    repo.git("branch", "linked")
    repo.git("rm", "--quiet", "conf")
    repo.commit({"conf/.env": "secret"})
    add(repo, base="linked")
    assert not list(outside.iterdir())


@pytest.mark.parametrize(
    ("branch", "base", "cause"),
    [
        ("--force", None, "cannot be a branch's name"),
        ("../up", None, "cannot be a branch's name"),
        ("main", None, "is checked out in"),
        ("fine", "--help", "no branch or commit named"),
    ],
)
def test_a_wrong_name_makes_nothing(repo, branch, base, cause):
    with pytest.raises(MoorageError, match=cause):
        add(repo, branch, base=base)
    assert (len(repo.worktrees()), repo.git("branch", "--format=%(refname:short)")) == (1, "main")


def test_removing_a_clean_worktree_keeps_the_branch_with_its_only_commits(repo):
    repo.write({".env": "A=1", ".worktreeinclude": ".env"})
    worktree = add(repo)
    commit = worktree.commit({"b.txt": "b"})
    repo.instance.run("worktree", "remove", "work", cwd=repo.path)
    assert not worktree.path.parent.exists()
    assert repo.git("rev-parse", "work") == commit
    assert add(repo).read("b.txt") == "b"


@pytest.mark.parametrize("folder_gone", [False, True])
def test_the_commits_of_a_detached_head_are_named_and_get_a_branch(repo, folder_gone):
    worktree = add(repo)
    worktree.git("switch", "--quiet", "--detach")
    commit = worktree.commit({"b.txt": "b"}, "Only here")
    if folder_gone:
        shutil.rmtree(worktree.path)
    with pytest.raises(MoorageError, match=r"commits on no branch \(\w+ Only here\)"):
        remove(worktree)
    assert repo.git("rev-parse", remove(worktree, check(worktree)).rescued) == commit
    assert len(repo.worktrees()) == 1


def test_files_are_named_first_and_those_that_git_can_hold_are_saved(repo):
    moorage = repo.instance
    repo.commit({"hidden": "0", "skipped": "0"})
    repo.write({".env": "A=1", ".worktreeinclude": ".env"})
    repo.git("config", "status.showUntrackedFiles", "no")
    worktree = add(repo)
    worktree.git("update-index", "--assume-unchanged", "hidden")
    worktree.git("update-index", "--skip-worktree", "skipped")
    worktree.write({"a.txt": "staged"})
    worktree.git("add", "a.txt")
    files = {"a.txt": "edited", "new/file": "untracked", "hidden": "11", "skipped": "22"}
    worktree.write(files | {".env": "A=2", "build/out": ""})
    worktree.git("init", "--quiet", "inner")
    refusal = moorage.refusal("worktree", "remove", worktree.path)
    assert "uncommitted files (a.txt, hidden, new/file, skipped)" in refusal
    assert "ignored files (.env, build/); repositories inside it (inner/)" in refusal
    assert worktree.read(".env") == "A=2"
    (removed,) = moorage.json("worktree", "remove", worktree.path, "--yes")
    assert not worktree.path.exists()
    assert {name: repo.git("show", f"{removed['saved']}:{name}") for name in files} == files
    assert repo.git("show", f"{removed['saved']}^:a.txt") == "staged"
    assert repo.git("stash", "list") == ""


def test_a_yes_covers_only_what_was_named(repo):
    worktree = add(repo)
    worktree.write({"first": ""})
    terminal = repo.instance.new("cat", cwd=worktree.path)
    confirmed = check(worktree)
    assert confirmed.terminals == (terminal,)
    worktree.write({".env": "later"})
    with pytest.raises(MoorageError, match=r"has ignored files \(.env\)$"):
        remove(worktree, confirmed)
    assert repo.instance.show(terminal).running
    remove(worktree, check(worktree))
    with pytest.raises(MoorageError, match="no terminal"):
        repo.instance.show(terminal)


def test_a_removal_knows_a_terminal_that_came_in_through_a_link(repo):
    worktree, link = add(repo), repo.path.with_suffix(".link")
    link.symlink_to(worktree.path)
    terminal = repo.instance.shell(cwd=link)
    assert repo.instance.until(terminal, lambda t: t.git).cwd == str(link)
    assert check(worktree).terminals == (terminal,)


def test_all_are_removed_though_the_first_holds_the_terminal_that_asks(repo):
    own = repo.instance.shell(cwd=add(repo, "first").path)
    add(repo, "second")
    repo.instance.send(own, "moorage worktree remove first second --yes", "enter")
    wait_until(lambda: len(repo.worktrees()) == 1)


def test_what_is_never_removed(repo):
    locked, outer = add(repo, "locked"), add(repo, "outer")
    repo.git("worktree", "lock", locked.path)
    repo.git("worktree", "add", "--quiet", outer.path / "build" / "inner")
    inside = Repo(repo.instance, outer.path / "build")
    causes = {repo: "main worktree", locked: "locked", outer: "inside it", inside: "not the folder"}
    for worktree, cause in causes.items():
        with pytest.raises(MoorageError, match=cause):
            remove(worktree, calls.Removal(worktree=str(worktree.path), ignored=("build/",)))
    assert len(repo.worktrees()) == 4


@pytest.mark.parametrize("base", ["unmoved", "moved", "not checked out"])
def test_keeping_commits_and_merges(repo, base):
    worktree = add(repo)
    worktree.write({"a.txt": "ONE\ntwo\nthree\n", "new": "new"})
    if base != "unmoved":
        repo.commit({"a.txt": "one\ntwo\nTHREE\n"})
    if base == "not checked out":
        repo.git("switch", "--quiet", "-c", "other")
    repo.write({"mine": "staged, and no part of it"})
    repo.git("add", "mine")
    kept = keep(worktree, "#12: Keep it")
    assert (kept.merged_into, worktree.git("log", "-1", "--format=%s")) == ("main", "#12: Keep it")
    assert repo.git("show", "main:a.txt") == "ONE\ntwo\n" + (
        "three" if base == "unmoved" else "THREE"
    )
    assert (repo.git("rev-parse", "main") == kept.commit) == (base == "unmoved")
    assert (repo.path / "new").exists() == (base != "not checked out")
    assert repo.git("status", "--porcelain") == "A  mine"


@pytest.mark.parametrize(
    ("committed", "uncommitted", "cause"),
    [
        ({"a.txt": "theirs", "b c": "theirs"}, {}, "work conflicts with main in a.txt, b c;"),
        ({"x": ""}, {"a.txt": "unsaved", "b c": "new"}, "has uncommitted work in a.txt, b c;"),
        ({".gitignore": "b*"}, {"b c": "ignored"}, "has uncommitted work in b c;"),
    ],
)
def test_a_conflict_names_the_files_and_changes_nothing(repo, committed, uncommitted, cause):
    worktree, other = add(repo), add(repo, "other")
    worktree.write({"a.txt": "ours", "b c": "ours"})
    repo.commit(committed)
    repo.write(uncommitted)
    before = [each.fingerprint() for each in (repo, worktree, other)]
    with pytest.raises(MoorageError, match=cause):
        keep(worktree, remove=(check(other),))
    assert [each.fingerprint() for each in (repo, worktree, other)] == before


def test_a_hook_that_refuses_the_commit_leaves_the_index_as_it_was(repo):
    worktree = add(repo)
    worktree.write({"a.txt": "edited", "new": ""})
    repo.write({".git/hooks/pre-commit": "#!/bin/sh\necho 'lint says no' >&2; exit 1\n"})
    (repo.path / ".git/hooks/pre-commit").chmod(0o755)
    with pytest.raises(MoorageError, match="lint says no"):
        keep(worktree)
    assert worktree.git("status", "--porcelain") == " M a.txt\n?? new"


def test_a_pull_request_is_pushed_and_opened_with_gh(repo):
    moorage, remote = repo.instance, repo.path.with_suffix(".git")
    worktree = add(repo)
    worktree.write({"new": ""})
    with pytest.raises(MoorageError, match="needs a remote"):
        keep(worktree, how="pull_request")
    repo.git("init", "--quiet", "--bare", remote)
    repo.git("remote", "add", "origin", remote)
    url = "https://example.invalid/app/pull/7"
    (moorage.bin / "gh").write_text(
        f'#!/bin/sh\n[ "$2" = create ] || exit 1\nprintf "%s|" "$@" > {remote}/asked; echo {url}\n'
    )
    (moorage.bin / "gh").chmod(0o755)
    kept = keep(worktree, "-A $(title)\n\nThe body", how="pull_request")
    assert kept.pull_request == url
    asked = "pr|create|--base=main|--title=-A $(title)|--body=The body|"
    assert (remote / "asked").read_text() == asked
    assert Repo(moorage, remote).git("rev-parse", "work") == kept.commit
    assert not (repo.path / "new").exists()


def test_keeping_one_of_a_fan_out_clears_the_rest_away_and_their_diffs_stay(repo):
    moorage = repo.instance
    name = repo.python_command("import os; open('who', 'w').write(os.getcwd()[-1])")
    runs = moorage.call(StartRuns((name,), str(repo.path), worktrees=3, branch="try"))
    for run in runs:
        moorage.call(WaitRun(run.id))
    keeping = ("worktree", "keep", "try-2", "-m", "The best", "--remove-others")
    assert "uncommitted files (who)" in moorage.refusal(*keeping, cwd=repo.path)
    assert not (repo.path / "who").exists()
    moorage.run(*keeping, "--yes", cwd=repo.path)
    assert (repo.read("who"), repo.worktrees()[1:]) == ("2", [runs[1].worktree])
    assert moorage.call(WaitRun(runs[1].id)).kept == "merged into main"
    assert "\n+3\n" in moorage.run("runs", "diff", runs[2].id).stdout
