"""Commands, their runs, and what those changed."""

import json

import pytest

from moorage.client import MoorageError
from moorage.protocol.changes import ReadDiff, ReadPatch, WatchChanges
from moorage.protocol.runs import ForgetRun, ShowRun, ShowRunChanges, StartRuns, WaitRun
from tests.support.instance import PATIENCE, wait_until
from tests.support.repo import Repo

HOSTILE = "-n $(touch pwned) `touch pwned`; {prompt} 'a' \"b\" \\1\n* ünï 🚀"
SAVE = "import sys, os; open('got', 'w', newline='').write({})"


def start(repo, name, prompt="", **fields):
    return repo.instance.call(StartRuns((name,), str(repo.path), prompt, **fields))


def finished(repo, code):
    (run,) = start(repo, repo.python_command(f"import os, shutil, subprocess\n{code}"))
    return repo.instance.call(WaitRun(run.id))


def data_of(moorage, call):
    data = bytearray()
    moorage.call(call, receive=data.extend)
    return bytes(data)


@pytest.mark.parametrize(
    ("reads", "arguments", "fields"),
    [
        pytest.param("sys.argv[1]", ["{prompt}"], {}, id="argument"),
        pytest.param("sys.argv[1][4:]", ["--p={prompt}"], {}, id="part of an argument"),
        pytest.param("os.environ['P']", [], {"env": {"P": "{prompt}"}}, id="variable"),
        pytest.param("open(sys.argv[1]).read()", ["{prompt}"], {"deliver": "file"}, id="file"),
        pytest.param("sys.stdin.read()", [], {"deliver": "stdin"}, id="stdin"),
    ],
)
def test_a_prompt_arrives_as_the_text_that_it_is(repo, reads, arguments, fields):
    name = repo.python_command(SAVE.format(reads), *arguments, **fields)
    (run,) = start(repo, name, HOSTILE)
    run = repo.instance.call(WaitRun(run.id))
    assert repo.read("got") == run.prompt == HOSTILE
    assert (run.outcome, run.exit_code, run.changed_files) == ("done", 0, ("got",))


def test_the_command_line_runs_lists_shows_and_reviews(repo):
    moorage = repo.instance
    repo.commit({"sub/keep": ""})
    name = repo.python_command(SAVE.format("os.environ['MINE']"), "{prompt}", cwd="sub")
    options = {"cwd": repo.path, "env": {"MINE": "mine\n"}}
    terminal = moorage.run("run", name, "--prompt", "Do it", **options).stdout.strip()
    moorage.wait_exit(terminal)
    (run,) = [run for run in moorage.json("runs") if run["terminal"] == terminal]
    assert (run["command"], run["prompt"], run["outcome"]) == (name, "Do it", "done")
    assert run["changed_files"] == ["sub/got"]
    assert run["started_at"] < run["ended_at"]
    assert moorage.show(terminal).intent == "Do it"
    assert "+++ b/sub/got\n@@ -0,0 +1 @@\n+mine\n" in moorage.run("runs", "diff", terminal).stdout
    moorage.run("runs", "review", run["id"][:8])
    assert (
        "reviewed\nchanged   1 file +1 -0\n  sub/got"
        in moorage.run("runs", "show", terminal).stdout
    )
    failing = repo.python_command("raise SystemExit(3)")
    assert "exit status 3" in moorage.refusal("run", failing, "--wait", cwd=repo.path)


def test_changes_leave_out_earlier_work_and_leave_the_repo_as_it_was(repo):
    repo.commit({"staged": "0", "dirty": "0", "gone": "0", "old": "a line\n" * 20})
    repo.write({"a.txt": "stashed"})
    repo.git("stash")
    repo.write({"staged": "1", "dirty": "1", "untracked": "1", "redone": "1"})
    repo.git("add", "staged")
    git_folder = Repo(repo.instance, repo.path / ".git")
    before = git_folder.fingerprint()
    run = finished(
        repo,
        "open('redone', 'w').write('2'); open('dirty', 'w').write('0'); open('.env', 'w')\n"
        "os.remove('gone'); os.rename('old', 'new')",
    )
    assert run.changed_files == ("dirty", "gone", "new", "redone")
    assert git_folder.fingerprint() == before
    renamed = repo.instance.call(ShowRunChanges(run.id)).files[2]
    assert (renamed.status, renamed.old_path, renamed.notice) == ("renamed", "old", "same")


def test_what_a_run_commits_is_among_its_changes(repo):
    run = finished(repo, "os.system('echo x > a.txt && git commit -qam work')")
    assert (run.changed_files, run.insertions, run.deletions) == (("a.txt",), 1, 3)


def test_odd_names_and_odd_files(repo):
    odd = ["-rf", ":(top)x", "*", "a b", 'q"\\', "new\nline", "tab\t1", "日本語", "<b>.html"]
    repo.commit({"folder/x": "x", "mode": "x", "kind": "x"})
    run = finished(
        repo,
        f"for name in {odd!r}: open(name, 'w').write(ascii(name) + '\\n')\n"
        "open(b'latin\\xe9', 'wb').write(b'caf\\xe9\\n'); open('binary', 'wb').write(b'\\0\\1')\n"
        "open('long', 'w').write('x\\n' * 600_000); open('vast', 'w').truncate(3 << 30)\n"
        "os.chmod('mode', 0o755); os.remove('kind'); os.symlink('/etc/passwd', 'kind')\n"
        "shutil.rmtree('folder'); os.symlink('.', 'folder'); os.system('git init -q inner')",
    )
    moorage = repo.instance
    changes = moorage.call(ShowRunChanges(run.id))
    files = {file.path: file for file in changes.files}
    for name in odd:
        patch = data_of(moorage, ReadPatch("local", changes.comparison, files[name].key))
        assert patch.decode() == f"@@ -0,0 +1 @@\n+{name!a}\n"
    notices = {path: file.notice for path, file in files.items() if path not in odd}
    assert notices == {
        "binary": "binary",
        "long": "huge",
        "vast": "huge",
        "mode": "same",
        "kind": "type",
        "latin\\xe9": None,
        "folder": None,
        "folder/x": None,
    }
    assert b"root:" not in data_of(moorage, ReadDiff("local", changes.comparison))
    (pin,) = moorage.home.data.glob(f"trees.2/*/pins/{run.id}")
    packs = pin.parent.parent / "objects" / "pack"
    assert 0 < json.loads(pin.read_text())["size"] < 1 << 20
    moorage.call(ForgetRun(run.id))
    wait_until(lambda: not pin.exists() and not list(packs.iterdir()))


def test_a_repo_without_commits_and_a_plain_folder(shared_moorage):
    folder = Repo(shared_moorage, shared_moorage.user_home / "fresh: one")
    folder.path.mkdir()
    run = finished(folder, "open('x', 'w')")
    assert (run.outcome, run.changed_files) == ("done", ())
    assert "not in a git repository" in run.changes_error
    folder.git("init")
    assert finished(folder, "open('y', 'w')").changed_files == ("y",)


def test_a_prompt_is_typed_or_the_run_says_that_it_was_not(fake_agent):
    moorage, repo = fake_agent.instance, Repo.create(fake_agent.instance)
    moorage.set("commands.typed", {"argv": ["fake-agent"], "deliver": "type"})
    (delivered,) = start(repo, "typed", "write made it")
    assert moorage.call(WaitRun(delivered.id)).changed_files == ("made",)

    (fake_agent.store / "slow").touch()
    (cut_short,) = start(repo, "typed", "write lost it")
    moorage.kill("hub")
    assert "not delivered" in moorage.call(WaitRun(cut_short.id)).error
    assert moorage.call(ShowRun(delivered.id)).outcome == "done"


def test_runs_that_share_a_worktree_say_so(repo):
    moorage = repo.instance
    earlier = finished(repo, "")
    (waiting,) = start(repo, repo.python_command("input()"))
    (apart,) = start(repo, repo.python_command(""), worktrees=1)
    beside = finished(repo, "")
    moorage.close(waiting.terminal)
    assert moorage.call(WaitRun(waiting.id)).outcome == "stopped"
    overlaps = [
        moorage.call(ShowRun(run.id)).overlapped for run in (earlier, waiting, apart, beside)
    ]
    assert overlaps == [(), (beside.id,), (), (waiting.id,)]


def test_a_fan_out_sets_each_worktree_up_and_then_runs_in_it(repo):
    moorage = repo.instance
    names = [
        repo.python_command(SAVE.format(f"open('ready').read() + '{n}'"), "{prompt}") for n in "ab"
    ]
    arguments = ("--prompt", "Mend the Café's door!", "--worktrees", 3, "--setup", "echo r > ready")
    runs = moorage.json("run", *names, *arguments, "--wait", cwd=repo.path)
    assert [run["branch"] for run in runs] == [f"mend-the-cafe-s-door-{n}" for n in (1, 2, 3)]
    assert [Repo(moorage, run["worktree"]).read("got") for run in runs] == ["r\na", "r\nb", "r\na"]
    assert [run["changed_files"] for run in runs] == [["got"]] * 3
    assert len({run["group"] for run in runs}) == 1
    assert repo.git("status", "--porcelain") == ""
    (failed,) = start(repo, names[0], "Mend the Café's door!", worktrees=1, setup="exit 1")
    assert (failed.branch, failed.outcome) == ("mend-the-cafe-s-door-4", "failed")
    assert failed.terminal is None
    assert failed.setup_terminal[:8] in failed.error


@pytest.mark.parametrize(
    ("command", "prompt", "cause"),
    [
        ({"argv": []}, "", "has no argv"),
        ({"argv": ["{prompt}"]}, "true", "as a program"),
        ({"argv": ["true"]}, "hello", "takes no prompt"),
        ({"argv": ["no-such-program"]}, "", "needs no-such-program on the PATH"),
        ({"argv": ["true", "{prompt}"]}, "a\0b", "cannot hold a NUL"),
        pytest.param({"argv": ["true", "{prompt}"]}, "x" * 140_000, 'deliver = "file"', id="long"),
    ],
)
def test_a_wrong_command_is_refused_before_any_worktree_is_made(repo, command, prompt, cause):
    repo.instance.set("commands.wrong", command)
    with pytest.raises(MoorageError, match=cause):
        start(repo, "wrong", prompt, worktrees=2)
    assert len(repo.worktrees()) == 1


def test_a_repos_commands_run_only_as_they_were_trusted(repo):
    moorage, here = repo.instance, {"cwd": repo.path}
    repo.write({".moorage.toml": '[commands.mark]\nargv = ["touch", "one"]\n'})
    assert "--trust" in moorage.refusal("run", "mark", **here)
    assert "mark: touch one" in moorage.run("commands", "--trust", **here).stderr
    assert moorage.call(WaitRun(start(repo, "mark")[0].id)).changed_files == ("one",)
    other = Repo.create(moorage, {".moorage.toml": repo.read(".moorage.toml")})
    with pytest.raises(MoorageError, match="not trusted"):
        start(other, "mark")
    repo.write({".moorage.toml": '[commands.mark]\nargv = ["touch", "one"]\nenv = {A = "b"}\n'})
    with pytest.raises(MoorageError, match="not trusted"):
        start(repo, "mark")
    repo.write({".moorage.toml": '[worktrees]\nsetup = "touch ../two"\n'})
    assert "set-up command" in moorage.refusal("worktree", "new", **here)
    assert len(repo.worktrees()) == 1
    repo.write({".moorage.toml": "[commands.mark]\nargv = 1\n"})
    assert ".moorage.toml: line 2: commands.mark.argv" in moorage.refusal("commands", **here)


def test_looking_at_a_repo_runs_none_of_its_programs(repo):
    mark = repo.instance.folder / f"ran-{repo.path.name}"
    repo.commit({".gitattributes": "* filter=x diff=x\n"})
    for key in ("filter.x.clean", "diff.x.textconv", "diff.external", "core.fsmonitor"):
        repo.git("config", key, f"touch {mark}; cat")
    run = finished(repo, "open('a.txt', 'w').write('new')")
    changes = repo.instance.call(ShowRunChanges(run.id))
    assert b"+new" in data_of(
        repo.instance, ReadPatch("local", changes.comparison, changes.files[0].key)
    )
    assert not mark.exists()


def test_the_live_diff_follows_the_files(repo):
    moorage = repo.instance
    worktree = Repo(moorage, moorage.run("worktree", "new", cwd=repo.path).stdout.strip())
    worktree.commit({"done": "1\n"})
    repo.commit({"elsewhere": "1\n"})
    with moorage.connect() as hub:
        stream = hub.stream(WatchChanges("local", str(worktree.path)), timeout=PATIENCE)
        first = next(stream)
        assert (first.base, [file.path for file in first.files]) == ("main", ["done"])
        worktree.write({"a.txt": "one\n2\nthree\n"})
        later = next(changes for changes in stream if changes.deletions == 1)
    moorage.run("ls")  # By now the host has seen the watch end.
    patch = data_of(moorage, ReadPatch("local", later.comparison, later.files[0].key))
    assert patch == b"@@ -1,3 +1,3 @@\n one\n-two\n+2\n three\n"


def test_runs_go_on_across_a_new_hub_and_an_ephemeral_prompt_is_not_stored(moorage):
    repo = Repo.create(moorage)
    name = repo.python_command(SAVE.format("input() + sys.argv[1]"), "{prompt}")
    (running,) = start(repo, name, "a-secret-prompt", lifetime="ephemeral")
    (preparing,) = start(repo, name, "b", worktrees=1, setup="read line", wait=False)
    moorage.kill("hub")
    moorage.send(preparing.setup_terminal, "\n")
    started = moorage.watch("runs", lambda runs: runs[preparing.id].terminal)
    for run, terminal in ((running, running.terminal), (preparing, started)):
        moorage.send(terminal, "\n")
        assert moorage.call(WaitRun(run.id)).changed_files == ("got",)
    stored = (path for path in moorage.home.state.rglob("*") if path.is_file())
    assert not [path for path in stored if b"a-secret-prompt" in path.read_bytes()]


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("claude", ["--", "--help me"]),
        ("codex", ["--", "--help me"]),
        ("gemini", ["--prompt-interactive=--help me"]),
        ("opencode", ["--prompt=--help me"]),
    ],
)
def test_an_agent_on_the_path_is_a_command_whose_prompt_is_never_a_flag(repo, name, ending):
    moorage, folder = repo.instance, repo.instance.folder / f"with-{name}"
    folder.mkdir()
    (folder / name).write_text('#!/bin/sh\nprintf "%s\\n" "$@" > arguments\n')
    (folder / name).chmod(0o755)
    there = {"cwd": repo.path, "env": {"PATH": f"{folder}:/usr/bin:/bin"}}
    assert name in [c["name"] for c in moorage.json("commands", **there) if c["source"] == "agent"]
    moorage.run("run", name, "--prompt=--help me", "--wait", **there)
    assert repo.read("arguments").splitlines()[-len(ending) :] == ending
