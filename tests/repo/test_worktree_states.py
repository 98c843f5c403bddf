"""The live state of worktrees, early conflicts, and bringing the target branch in."""

import shutil

import pytest

from moorage.client import MoorageError
from moorage.host.repos.trees.entries import FILE, Entry
from moorage.host.repos.worktrees.trial_merges import TouchedPaths
from moorage.protocol.projects import OpenProject
from moorage.protocol.runs import StartRuns, WaitRun
from moorage.protocol.worktree_states import UpdateWorktree
from tests.repo.test_worktrees import add
from tests.support.repo import Repo

LINES = "".join(f"{number}\n" for number in range(1, 10))


def edited(*numbers, to):
    return "".join(f"{to}\n" if n in numbers else f"{n}\n" for n in range(1, 10))


def listed(repo):
    return {w["branch"]: w for w in repo.instance.json("worktree", "ls", cwd=repo.path)}


def until(worktree, holds):
    key = f"local:{worktree.path}"
    return worktree.instance.watch(
        "worktree_states", lambda states: key in states and holds(states[key]) and states[key]
    )


def update(worktree, **fields):
    return worktree.instance.call(UpdateWorktree(str(worktree.path), **fields))


def test_a_worktree_with_no_terminal_is_followed_from_its_making_to_its_removal(repo):
    repo.commit({"f": LINES})
    repo.instance.call(OpenProject(str(repo.path)))
    until(repo, lambda state: state.tree)
    work = Repo(repo.instance, repo.path.with_suffix(".outside"))
    repo.git("worktree", "add", "--quiet", "-b", "outside", work.path)
    clean = until(work, lambda state: state.tree)
    assert (clean.tree, clean.dirty) == (repo.git("rev-parse", "HEAD^{tree}"), False)
    project = repo.instance.watch("projects", lambda found: found.get(f"local:{repo.path}"))
    assert [each.branch for each in project.worktrees] == ["main", "outside"]

    work.write({"f": edited(1, to="ours"), "new/file": "a\nb\n"})
    state = until(work, lambda state: state.changed_count == 2)
    assert (state.dirty, state.insertions, state.deletions, state.conflicts) == (True, 3, 1, ())
    repo.commit({"f": edited(1, to="theirs")})
    state = until(work, lambda state: state.behind)
    assert (state.behind, state.target, state.conflicts) == (1, "main", ("f",))
    assert (state.changed_count, state.collides) == (2, ())

    shutil.rmtree(work.path)
    until(work, lambda state: state.missing)
    repo.git("worktree", "prune")
    repo.instance.watch("worktree_states", lambda states: f"local:{work.path}" not in states)


def test_only_worktrees_that_would_really_conflict_collide(repo):
    repo.git("config", "merge.default", "spy")
    repo.git("config", "merge.spy.driver", f"touch {repo.path}.ran")
    repo.commit({"f": LINES})
    first, same_line, far_line = (add(repo, name) for name in ("first", "same", "far"))
    first.commit({"f": edited(1, to="first")})
    same_line.write({"f": edited(1, to="same")})
    far_line.write({"f": edited(9, to="far")})
    # This one has a commit of main with which `far` conflicts. That is not its own doing.
    repo.commit({"f": edited(9, to="main")})
    add(repo, "later").write({"f": edited(5, to="later").replace("9", "main")})

    found = listed(repo)
    collides = {b: [(c["branch"], c["paths"]) for c in w["collides"]] for b, w in found.items()}
    expected = {"first": [("same", ["f"])], "same": [("first", ["f"])]}
    assert collides == {"main": [], "far": [], "later": []} | expected
    assert [branch for branch, w in found.items() if w["conflicts"]] == ["far"]
    assert not repo.path.with_suffix(".ran").exists()
    assert "collides with same" in repo.instance.run("worktree", "ls", cwd=repo.path).stdout
    same_line.write({"f": edited(3, to="same")})
    until(first, lambda state: state.tree and not state.collides)


def test_the_rivals_of_a_fan_out_are_listed_as_such(repo):
    name = repo.python_command("import os; open('who', 'w').write(os.getcwd()[-1])")
    for run in repo.instance.call(StartRuns((name,), str(repo.path), worktrees=2, branch="try")):
        repo.instance.call(WaitRun(run.id))
    add(repo, "other").write({"who": "me"})
    rivals = {c["branch"]: c["rival"] for c in listed(repo)["try-1"]["collides"]}
    assert rivals == {"try-2": True, "other": False}


@pytest.mark.parametrize(
    ("ours", "theirs", "expected"),
    [
        pytest.param("~a/x", "~a/y", False, id="two files of one folder"),
        pytest.param("~a/x", "-a/x", True, id="the same file"),
        pytest.param("+a", "+a/x", True, id="a file against a folder"),
        pytest.param("-a/x", "+a/y", True, id="a new file in a folder that may have moved"),
    ],
)
def test_which_pairs_need_a_trial_merge(ours, theirs, expected):
    file = Entry(FILE, "1")
    kinds = {"~": (file, file), "+": (None, file), "-": (file, None)}
    one, two = (TouchedPaths.of({each[1:].encode(): kinds[each[0]]}) for each in (ours, theirs))
    assert one.may_conflict(two) == two.may_conflict(one) == expected


def test_an_update_brings_the_target_in_and_uncommitted_work_stays_as_it_was(repo):
    repo.commit({"f": LINES, "staged": LINES, "old": LINES + "old\n"})
    work = add(repo)
    work.commit({"committed": ""})
    work.write({"f": edited(1, to="ours"), "staged": edited(1, to="ours"), "untracked": "u"})
    work.write({"old": edited(1, to="ours") + "old\n"})
    work.git("add", "staged")
    repo.git("mv", "old", "renamed")
    tip = repo.commit({"f": edited(9, to="main"), "staged": edited(9, to="main"), "added": ""})

    said = repo.instance.run("worktree", "update", "work", cwd=repo.path).stdout
    assert said == f"Merged 1 commit of main into {work.path}\n"
    assert work.git("rev-parse", "HEAD^2") == tip
    assert work.git("status", "--porcelain") == " M f\n M renamed\nM  staged\n?? untracked"
    assert work.read("f") == work.read("staged") == edited(1, to="ours").replace("9", "main")
    assert work.read("renamed").startswith("ours\n")
    assert (update(work).commits, work.git("stash", "list")) == (0, "")


@pytest.mark.parametrize(
    ("ours", "cause"),
    [
        ({"f": edited(9, to="ours")}, "work conflicts with main in f; nothing was changed"),
        ({"f": edited(1, to="ours"), ".env": "secret"}, r"\.env.*nothing was changed"),
    ],
)
def test_an_update_that_cannot_be_done_changes_nothing(repo, ours, cause):
    repo.commit({"f": LINES})
    work = add(repo)
    work.write(ours)
    repo.write({".env": "tracked"})
    repo.git("add", "--force", ".env")
    repo.commit({"f": edited(9, to="main")})

    def everything():
        return work.fingerprint(), work.git("status", "--porcelain=v2", "--branch")

    before = everything()
    with pytest.raises(MoorageError, match=cause):
        update(work)
    assert everything() == before
