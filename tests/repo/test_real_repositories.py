"""Making and removing worktrees with remotes, submodules, hooks and unusual layouts."""

import os
import shutil
import socket
import subprocess

import pytest

from moorage.client import MoorageError
from moorage.protocol.runs import ListRuns, StartRuns
from tests.repo.test_worktrees import add, check, remove
from tests.support.instance import wait_until
from tests.support.repo import Repo


def clone_of(origin, suffix=".clone", *options):
    clone = Repo(origin.instance, origin.path.with_suffix(suffix))
    origin.git("clone", "--quiet", *options, origin.path, clone.path)
    return clone


def head(repo):
    return repo.git("rev-parse", "HEAD")


def hook(repo, script):
    repo.write({".git/hooks/post-checkout": f"#!/bin/sh\n{script}\n"})
    (repo.path / ".git/hooks/post-checkout").chmod(0o755)


def branches(repo):
    return repo.git("branch", "--format=%(refname:short)").split()


def test_a_fresh_worktree_starts_from_the_fetched_default_branch_or_from_local_commits(repo):
    moorage, clone = repo.instance, clone_of(repo)
    earlier = add(clone, "earlier")
    earlier.commit({"unrelated": ""})
    pushed = repo.commit({"pushed": ""})

    def new(*arguments):
        return moorage.json("worktree", "new", *arguments, cwd=earlier.path)

    assert new()["commit"] == head(earlier)
    made = new("--fresh")
    assert (made["commit"], made["worktree"]["base"], made["warnings"]) == (pushed, "main", [])
    name = clone.python_command("")
    runs = moorage.json("run", name, "--worktrees", 1, "--fresh", cwd=earlier.path)
    assert head(Repo(moorage, runs[0]["worktree"])) == pushed

    local = clone.commit({"unpushed": ""})
    made = new("--fresh")
    assert made["commit"] == local
    assert "lacks some of origin/main" in made["warnings"][0]


def test_a_lost_network_stops_neither_a_fresh_worktree_nor_an_update(repo):
    moorage, clone = repo.instance, clone_of(repo)
    work = add(clone)
    fetched = repo.commit({"fetched": ""})
    clone.git("fetch", "--quiet")
    moorage.set("worktrees.fetch_seconds", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        clone.git("remote", "set-url", "origin", f"git://127.0.0.1:{silent.getsockname()[1]}/app")
        made = moorage.json("worktree", "new", "--fresh", cwd=clone.path)
        assert made["commit"] == fetched
        assert "origin/main was not fetched" in made["warnings"][0]
    moorage.set("worktrees.fetch_seconds", 5)
    updated = moorage.json("worktree", "update", "work", cwd=clone.path)
    assert (updated["target"], head(work), len(updated["warnings"])) == ("origin/main", fetched, 1)


def test_a_remote_branch_gives_its_commits_or_a_refusal(repo):
    fork, clone = clone_of(repo, ".fork"), clone_of(repo)
    clone.git("remote", "add", "fork", fork.path)
    for each in (repo, fork):
        each.git("switch", "--quiet", "-c", "x")
        each.commit({"whose": str(each.path)})
    clone.git("fetch", "--quiet", "--all")
    for name, cause in {"x": "fork/x and origin/x differ", "origin/y": "no remote branch"}.items():
        with pytest.raises(MoorageError, match=cause):
            add(clone, name)
    assert branches(clone) == ["main"]
    work = add(clone, "origin/x")
    assert head(work) == head(repo)
    assert work.git("rev-parse", "--abbrev-ref", "HEAD", "@{upstream}") == "x\norigin/x"
    with pytest.raises(MoorageError, match="lacks commits of fork/x"):
        add(clone, "fork/x")


def test_a_failed_hook_leaves_a_finished_worktree_and_a_failed_checkout_leaves_nothing(repo):
    repo.commit({".worktreeinclude": ".env", ".gitattributes": "a.txt filter=broken"})
    repo.write({".env": "A=1"})
    hook(repo, "exit 141")
    done = repo.instance.run("worktree", "new", "hooked", cwd=repo.path)
    assert "post-checkout hook failed" in done.stderr
    assert Repo(repo.instance, done.stdout.strip()).read(".env") == "A=1"
    repo.git("config", "filter.broken.smudge", "false")
    repo.git("config", "filter.broken.required", "true")
    with pytest.raises(MoorageError, match="smudge filter broken failed"):
        add(repo, "failed")
    assert (branches(repo), len(repo.worktrees())) == (["hooked", "main"], 2)


def test_in_a_bare_layout_worktrees_go_beside_the_others(repo):
    moorage, project = repo.instance, Repo(repo.instance, repo.path.with_suffix(".project"))
    repo.commit({".worktreeinclude": ".env"})
    repo.git("clone", "--quiet", "--bare", repo.path, project.path / ".bare")
    project.write({".git": "gitdir: ./.bare\n"})
    project.git("worktree", "add", "--quiet", "main")
    project.write({"main/.env": "A=1"})
    for name, cwd in {"one": project.path, "two": project.path / "main"}.items():
        made = moorage.json("worktree", "new", name, cwd=cwd)["worktree"]
        assert (made["path"], made["base"]) == (str(project.path / name), "main")
        assert project.read(f"{name}/.env") == "A=1"
    pushed = repo.commit({"pushed": ""})
    start = StartRuns((repo.python_command(""),), str(project.path), worktrees=1, fresh=True)
    assert head(Repo(moorage, moorage.call(start)[0].cwd)) == pushed
    listed = {w["branch"]: w for w in moorage.json("worktree", "ls", cwd=project.path)}
    assert (listed["main"]["base"], listed["one"]["behind"]) == (None, 1)


@pytest.fixture
def with_submodule(repo):
    library = Repo.create(repo.instance)
    repo.git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", library.path, "lib")
    repo.commit({})
    shutil.rmtree(library.path)  # As if offline.
    return repo


def test_a_submodule_is_filled_and_updated_and_none_of_its_commits_is_lost(with_submodule):
    repo, moorage = with_submodule, with_submodule.instance
    main_lib, work = Repo(moorage, repo.path / "lib"), add(repo)
    lib = Repo(moorage, work.path / "lib")
    assert lib.read("a.txt") == main_lib.read("a.txt")
    assert lib.git("remote", "get-url", "origin") == main_lib.git("remote", "get-url", "origin")
    assert check(work).beyond(None) == []
    main_lib.commit({"newer": "1"})
    repo.commit({})
    assert moorage.json("worktree", "update", work.path)["warnings"] == []
    assert lib.read("newer") == "1"

    abandoned = lib.commit({"abandoned": ""})
    lib.git("reset", "--quiet", "--hard", "HEAD~")
    kept = lib.commit({"mine": "committed"})
    moorage.run("worktree", "keep", work.path, "-m", "Use the new library")
    assert repo.git("rev-parse", "main:lib") == kept
    assert main_lib.git("cat-file", "-t", kept) == "commit"
    lib.write({"mine": "uncommitted"})
    assert "uncommitted files (lib)" in moorage.refusal("worktree", "remove", work.path)
    (removed,) = moorage.json("worktree", "remove", work.path, "--yes")
    main_lib.git("gc", "--quiet", "--prune=now")
    repo.git("submodule", "--quiet", "update")
    assert main_lib.read("mine") == "committed"
    assert main_lib.git("cat-file", "-t", abandoned) == "commit"
    moorage.run("worktree", "restore", removed["saved"], cwd=repo.path)
    assert lib.read("mine") == "uncommitted"


def test_the_commits_of_a_submodule_outlast_a_deleted_folder(with_submodule):
    repo, work = with_submodule, add(with_submodule)
    commit = Repo(repo.instance, work.path / "lib").commit({"mine": ""})
    shutil.rmtree(work.path)
    remove(work)
    assert repo.git("-C", "lib", "cat-file", "-t", commit) == "commit"


def test_the_files_of_a_sparse_worktree_are_named_saved_and_restored(repo):
    moorage = repo.instance
    repo.commit({"a/in": "", "a/gone": "", "b/out": ""})
    repo.git("sparse-checkout", "set", "a")
    work = add(repo)
    work.write({"a/in": "staged"})
    work.git("add", "a/in")
    work.write({"a/in": "edited", "c/new": "new", "big.bin": ""})
    (work.path / "a/gone").unlink()
    os.truncate(work.path / "big.bin", 12_000_000)
    status = work.git("status", "--porcelain")
    done = moorage.run("worktree", "remove", work.path, "--yes")
    assert "12 MB of uncommitted files (big.bin: 12 MB, a/gone, a/in, c/new)" in done.stderr

    (saved,) = moorage.json("worktree", "saved", cwd=repo.path)
    assert (saved["branch"], saved["changed_count"]) == ("work", 4)
    assert saved["expires_at"] - saved["saved_at"] == 30 * 86_400
    moorage.run("worktree", "restore", saved["name"], cwd=repo.path)
    assert work.git("branch", "--show-current") == "work"
    assert work.git("status", "--porcelain") == status
    assert (work.read("c/new"), work.git("show", ":a/in")) == ("new", "staged")
    assert not (work.path / "b").exists()


def test_a_file_outside_a_sparse_checkout_is_shown_updated_and_kept(repo):
    moorage = repo.instance
    repo.commit({"a/in": "", "b/out": ""})
    repo.git("sparse-checkout", "set", "a")
    work = add(repo)
    work.write({"c/new": "new\n"})
    repo.commit({"a/later": ""})
    assert moorage.json("worktree", "ls", cwd=repo.path)[1]["changed_count"] == 1
    moorage.run("worktree", "update", work.path)
    moorage.run("worktree", "keep", work.path, "-m", "Add c")
    assert repo.git("ls-tree", "-r", "--name-only", "main", "a", "b", "c").split() == [
        "a/in",
        "a/later",
        "b/out",
        "c/new",
    ]
    moorage.run("worktree", "remove", work.path)


def test_lfs_files_and_signatures_go_through_an_update_and_a_keep(repo):
    moorage, key = repo.instance, repo.path.with_suffix(".key")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    repo.git("lfs", "install", "--local")
    repo.commit({".gitattributes": "*.dat filter=lfs\n", "x.dat": "first\n", "y.dat": "first\n"})
    settings = {"gpg.format": "ssh", "user.signingKey": key, "commit.gpgSign": "true"}
    for setting in (settings | {"branch.main.mergeoptions": "--squash"}).items():
        repo.git("config", *setting)
    moorage.run("commands", "--trust", cwd=repo.path, status=None)  # Unless LFS is system-wide.
    work = add(repo)
    assert work.read("x.dat") == "first\n"
    assert not any(each["dirty"] for each in moorage.json("worktree", "ls", cwd=repo.path))

    work.commit({"committed": ""})
    work.write({"x.dat": "ours\n"})
    repo.commit({"y.dat": "theirs\n"})
    moorage.run("worktree", "update", work.path)
    assert (work.read("y.dat"), work.git("status", "--porcelain")) == ("theirs\n", " M x.dat")
    moorage.run("worktree", "keep", work.path, "-m", "Change x")
    assert (repo.read("x.dat"), repo.git("status", "--porcelain")) == ("ours\n", "")
    assert "oid sha256:" in repo.git("show", "main:x.dat")
    for commit in ("main", "main~"):
        assert "BEGIN SSH SIGNATURE" in repo.git("cat-file", "commit", commit)


def test_saved_work_expires_but_not_what_an_earlier_release_saved(repo):
    moorage, work = repo.instance, add(repo)
    work.write({"new": ""})
    remove(work, check(work))
    old = "refs/moorage/removed/old-20260101-120000"
    commit, tree = head(repo), "HEAD^{tree}"
    repo.commit({"old": "saved"})
    for what, files in (("What was staged", f"{commit}^{{tree}}"), ("The files", tree)):
        message = f"{what} in /old when it was removed"
        commit = repo.git("commit-tree", files, "-p", commit, "-m", message)
    repo.git("update-ref", old, commit)
    assert len(moorage.json("worktree", "saved", cwd=repo.path)) == 2
    moorage.set("worktrees.saved_days", 0)
    try:
        wait_until(lambda: len(moorage.json("worktree", "saved", cwd=repo.path)) == 1)
    finally:
        moorage.set("worktrees.saved_days", 30)
    assert repo.git("for-each-ref", "--format=%(refname)", "refs/moorage/removed") == old
    restored = Repo(moorage, moorage.run("worktree", "restore", old, cwd=repo.path).stdout.strip())
    assert restored.git("status", "--porcelain") == "?? old"
    moorage.run("worktree", "saved", "--drop", old, cwd=repo.path)
    assert moorage.json("worktree", "saved", cwd=repo.path) == []


def test_a_worktree_is_removed_while_its_terminal_keeps_creating_files(repo):
    work, last = add(repo), repo.path.with_suffix(".last")
    loop = (
        f"while n=$((n+1)); do : >$n; mkdir $n.d; : >$n.d/.env; echo $n >>{last}; sleep .02; done"
    )
    repo.instance.new("sh", "-c", loop, cwd=work.path)
    wait_until(last.exists)
    (removed,) = repo.instance.json("worktree", "remove", work.path, "--yes")
    assert not work.path.exists()
    saved = repo.git("ls-tree", "--name-only", removed["saved"]).split()
    assert set(last.read_text().split()) <= set(saved)


@pytest.mark.parametrize("role", ["host", "hub"])
def test_a_kill_during_the_second_checkout_of_a_fan_out_undoes_that_one(moorage, role):
    repo = Repo.create(moorage.start())
    name, reached, gate = repo.python_command(""), repo.path / "../reached", repo.path / "../gate"
    wait = f"touch {reached}; until [ -e {gate} ]; do sleep .05; done"
    hook(repo, f'case "$PWD" in *try-2) {wait};; esac')
    arguments = ["run", name, "--worktrees", "3", "--branch", "try"]
    running = moorage.popen(*arguments, cwd=repo.path)
    wait_until(reached.exists)
    moorage.kill(role)
    if role == "hub":
        gate.touch()
    assert "1 of 3 runs (try-1)" in running.communicate()[1].decode()
    wait_until(lambda: branches(repo) == ["main", "try-1"])
    assert [run.worktree for run in moorage.call(ListRuns())] == repo.worktrees()[1:]
    assert not (repo.path.with_suffix(".worktrees") / "try-2").exists()
