"""Turns of fake agents in real repositories, and the store behind turns and runs."""

import asyncio
import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from moorage.agents import arguments, prompt_text
from moorage.agents.prompt_text import Draft
from moorage.host.repos.trees import retention
from moorage.protocol.changes import WatchChanges
from moorage.protocol.profile_schema import Profile
from moorage.protocol.runs import StartRuns, WaitRun
from moorage.protocol.turns import ListTurns, WatchTurns
from tests.repo.test_keep import add
from tests.support.fake_agent import FakeAgent
from tests.support.instance import PATIENCE, wait_until
from tests.support.repo import Repo

LINES = "".join(f"line {number}\n" for number in range(20))
# On a busy machine, the agent may get the CPU as soon as it has its Enter.
HELD_UP_AFTER_INPUT = """
import time
from moorage.host.terminal.pty import Pty
write = Pty.write
Pty.write = lambda pty, data: (write(pty, data), time.sleep(0.2))
"""


@pytest.fixture
def fake(shared_moorage):
    return FakeAgent(shared_moorage)


def held_turn(fake, terminal, steps):
    """Start a turn, and let it take its steps only once its start has been recorded."""
    fake.instance.run("prompt", terminal, f"hold; {steps}")
    number = fake.instance.call(ListTurns(terminal))[-1].number
    fake.instance.send(terminal, ".")
    fake.instance.wait_fact(terminal, "turn", turn=number)


def run_of(repo, code, **options):
    call = StartRuns((repo.python_command(code),), str(repo.path), **options)
    return repo.instance.call(WaitRun(repo.instance.call(call)[0].id))


def test_a_turn_has_what_the_agent_wrote_while_the_host_was_held_up(stopped_moorage):
    fake = FakeAgent(stopped_moorage.start_with(HELD_UP_AFTER_INPUT))
    repo = Repo.create(fake.instance)
    terminal = fake.idle(cwd=str(repo.path))
    fake.turn(terminal, "write a.txt new")
    assert [turn.changed_files for turn in fake.instance.call(ListTurns(terminal))] == [("a.txt",)]


def test_each_turn_has_a_diff_and_an_undo(fake, repo):
    moorage = repo.instance
    repo.commit({"a.txt": LINES})
    repo.write({"mine": "not the agent's\n"})
    shell = moorage.shell(cwd=str(repo.path))
    moorage.send(shell, "fake-agent\r")
    fake.until(shell, "idle")
    edit = "run sed 's/line 2$/first/' a.txt > t && mv t a.txt; write new 1"
    held_turn(fake, shell, edit)
    moorage.send(shell, "hellp\x7fo")
    moorage.send(shell, "\r")
    assert moorage.wait_fact(shell, "turn", turn=2).state == "unchanged"
    held_turn(fake, shell, "run echo last >> a.txt")
    fact = moorage.wait_fact(shell, "turn", turn=3)
    assert (fact.state, fact.path) == ("changed", str(repo.path))

    moorage.restart()
    turns = moorage.json("turns", shell)
    assert [(t["number"], t["prompt"], t["changed_files"], t["outcome"]) for t in turns] == [
        (1, f"hold; {edit}", ["a.txt", "new"], "done"),
        (2, "hello", [], "done"),
        (3, "hold; run echo last >> a.txt", ["a.txt"], "done"),
    ]
    assert not any(t["start_missed"] or t["end_missed"] or t["shared_with"] for t in turns)
    assert "-line 2\n+first\n" in moorage.run("turns", "diff", shell, "1").stdout
    assert moorage.run("turns", "diff", shell, "2").stdout == ""
    assert "its turns are 1 to 3" in moorage.refusal("turns", "diff", shell, "0")

    assert moorage.run("turns", "undo", shell, "1").stdout == "Undid turn 1 in a.txt, new\n"
    assert repo.read("a.txt") == LINES + "last\n"
    assert sorted(path.name for path in repo.path.iterdir()) == [
        ".git",
        ".gitignore",
        "a.txt",
        "mine",
    ]
    assert "undone already" in moorage.refusal("turns", "undo", shell, "1")
    assert "undone" in moorage.run("turns", shell).stdout
    moorage.run("turns", "redo", shell, "1")
    assert (repo.read("new"), "first" in repo.read("a.txt")) == ("1\n", True)

    repo.write({"a.txt": repo.read("a.txt").replace("first", "mine now")})
    untouched = repo.fingerprint()
    refused = moorage.refusal("turns", "undo", shell, "1", "--yes")
    assert "later changes conflict in a.txt; nothing was changed" in refused
    assert repo.fingerprint() == untouched

    moorage.close(shell)
    wait_until(lambda: not list(moorage.home.data.glob(f"trees.2/*/pins/*{shell}*")))


def test_turns_that_overlap_outlive_a_host_and_stay_off_the_disk(fake_agent):
    moorage = fake_agent.instance
    repo = Repo.create(moorage)
    moorage.set("turns.kept", 1)
    prompt = "hold; write one 1; a-secret-prompt"
    one = fake_agent.new(prompt, cwd=str(repo.path), lifetime="ephemeral")
    fake_agent.until(one, "working")
    fake_agent.session(one)
    two = fake_agent.idle(cwd=str(repo.path))
    held_turn(fake_agent, two, "write two 2")
    assert "fake-agent is working in" in moorage.refusal("turns", "undo", two, "1")
    assert "still working on turn 1" in moorage.refusal("turns", "undo", one, "1")
    assert "+2" in moorage.run("turns", "diff", one, "1").stdout

    moorage.kill("host")
    with moorage.connect() as hub:
        stream = hub.stream(WatchTurns(one), timeout=PATIENCE)
        assert next(stream)[0].ended_at is None
        moorage.send(one, ".")
        (turn,) = next(turns for turns in stream if turns[0].ended_at)
    assert (turn.prompt, turn.changed_files, turn.shared_with) == (prompt, ("one", "two"), (two,))
    assert (turn.start_missed, turn.end_missed) == (False, False)
    assert "another agent worked there" in moorage.refusal("turns", "undo", two, "1")
    assert "warning" in moorage.run("turns", "undo", two, "1", "--yes").stderr
    assert not (repo.path / "two").exists()
    stored = [path for path in moorage.home.data.rglob("*") if path.is_file()]
    assert not [path for path in stored if b"a-secret-prompt" in path.read_bytes()]

    moorage.run("prompt", two, "hold")
    assert [turn.number for turn in moorage.call(ListTurns(two))] == [2]
    repo.write({"late": "1\n"})
    moorage.power_cut()
    moorage.start()
    (turn,) = moorage.call(ListTurns(two))
    assert (turn.outcome, turn.end_missed, turn.changed_files) == ("exited", True, ("late",))
    moorage.watch("notices", lambda notices: any(n.kind == "error" for n in notices.values()))
    (cut,) = [notice for notice in moorage.json("inbox") if notice["kind"] == "error"]
    assert (cut["terminal"], "before its turn had ended" in cut["text"]) == (two, True)


def test_a_run_that_changes_nothing_stores_nothing_and_can_go_on(fake, repo):
    moorage, rng = repo.instance, random.Random(0)
    repo.write({f"dirty/{number}": rng.randbytes(2000) for number in range(100)})
    older = set(moorage.home.data.glob("trees.2/*"))
    assert run_of(repo, "pass").changed_count == 0
    (store,) = set(moorage.home.data.glob("trees.2/*")) - older

    def is_empty():
        return [path.name for path in store.rglob("*") if path.is_file()] == ["store.json"]

    assert is_empty()
    (run,) = moorage.call(StartRuns(("fake",), str(repo.path), prompt="hello"))
    run = moorage.call(WaitRun(run.id))
    assert moorage.call(ListTurns(run.terminal))[0].prompt == "hello"
    wait_until(is_empty)

    repo.write({"dirty/1": "between the turns\n"})
    held_turn(fake, run.terminal, "write dirty/2 changed")
    moorage.watch("runs", lambda runs: runs[run.id].changed_files == ("dirty/2",))


def test_undoing_a_turn_that_merged_asks_first(fake, repo):
    moorage = repo.instance
    add(repo, "other").commit({"theirs": "1\n"})
    agent = fake.idle(cwd=str(repo.path))
    moorage.run("prompt", agent, "hold")
    moorage.call(ListTurns(agent))  # This returns once the turn's start has been recorded.
    repo.git("merge", "--quiet", "other")
    moorage.send(agent, ".")
    moorage.wait_fact(agent, "turn", turn=1)
    assert "brought in other commits" in moorage.refusal("turns", "undo", agent, "1")


def test_a_long_snapshot_holds_up_neither_a_pin_nor_the_end_of_a_run(tmp_path, monkeypatch):
    monkeypatch.setattr(retention, "SWEEP_PATIENCE_SECONDS", 0.05)

    async def check():
        objects = retention.Retention(tmp_path, lambda: 1 << 20)
        async with objects.writing():
            sweep = asyncio.create_task(objects.sweep(None))
            await asyncio.sleep(0)
            assert not objects.packing.locked()
            assert await asyncio.wait_for(sweep, PATIENCE), "it is to be tried again"

    with ThreadPoolExecutor() as pool:  # Playwright may have a loop running in this thread.
        pool.submit(asyncio.run, check()).result()


def test_a_runs_diff_opens_after_its_commits_are_pruned(repo):
    code = "import os; os.system('echo work > a.txt && git commit -qam work')"
    run = run_of(repo, code, worktrees=1)
    commit = repo.git("rev-parse", run.branch)
    repo.instance.run("worktree", "remove", run.worktree, "--yes", cwd=repo.path)
    repo.git("branch", "-D", run.branch)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--quiet", "--prune=now")
    assert repo.git("cat-file", "-t", commit, check=False) == ""
    assert "-three\n+work\n" in repo.instance.run("runs", "diff", run.id).stdout


@pytest.mark.parametrize("kind", ["rot13", "lfs"])
def test_a_repos_own_filters_run_once_it_is_trusted(fake, repo, kind):
    moorage, mark = repo.instance, repo.path.with_suffix(".ran")
    if kind == "lfs":
        assert shutil.which("git-lfs"), "git-lfs is missing: run scripts/install-test-programs"
        repo.git("lfs", "install", "--local")
        # Spelled differently from what a system-wide install sets, which needs no trust.
        repo.git("config", "filter.lfs.clean", "git lfs clean -- %f")
    else:
        for step in ("clean", "smudge"):
            repo.git("config", f"filter.rot13.{step}", f"touch {mark}; tr a-z n-za-m")
    repo.commit({".gitattributes": f"*.dat filter={kind}\n", "x.dat": "plain\n"})
    # Git reads a file again if it is no older than the index, as just after a checkout.
    os.utime(repo.path / ".git" / "index", (1, 1))
    mark.unlink(missing_ok=True)

    def changed():
        with moorage.connect() as hub:
            stream = hub.stream(WatchChanges("local", str(repo.path)), timeout=PATIENCE)
            return [file.path for file in next(stream).files]

    agent = fake.idle(cwd=str(repo.path))
    assert not moorage.until(agent, lambda terminal: terminal.git).git.dirty
    assert changed() == []
    assert f"git filter.{kind}.clean" in moorage.run("commands", cwd=repo.path).stderr
    assert not mark.exists()

    moorage.run("commands", "--trust", cwd=repo.path)
    os.utime(repo.path / "x.dat")
    assert changed() == []
    held_turn(fake, agent, "write x.dat other")
    cleaned = "+oid sha256:" if kind == "lfs" else "+bgure"
    assert cleaned in moorage.run("turns", "diff", agent, "1").stdout
    moorage.run("turns", "undo", agent, "1")
    assert repo.read("x.dat") == "plain\n"

    repo.git("config", f"filter.{kind}.clean", f"touch {mark}; cat")
    mark.unlink(missing_ok=True)
    assert "moorage commands --trust" in moorage.refusal("turns", "redo", agent, "1")
    assert not mark.exists()
    # Earlier snapshots saw the trusted filter. A later one must not run the changed one.
    held_turn(fake, agent, "write x.dat again")
    moorage.run("turns", agent)
    assert not mark.exists()
    moorage.close(agent)


@pytest.mark.parametrize(
    ("keys", "submitted"),
    [
        pytest.param([b"fix", b" it\r"], Draft("fix it"), id="typed"),
        pytest.param([b"\x1b[200~a\rb\x7f\x1b[201~", b"\r"], Draft("a\nb\x7f"), id="pasted"),
        pytest.param([b"no\x15caf\xc3\xa9\x7fe\r"], Draft("cafe"), id="cleared and corrected"),
        pytest.param([b"a\\\rb\x1b\rc\nd\r"], Draft("a\nb\nc\nd"), id="several lines"),
        pytest.param([b"a\x1b[O\x1b[Ib\r"], Draft("ab"), id="focus reports"),
        pytest.param([b"\x1b[A", b"\r"], Draft("", known=False), id="taken from history"),
        pytest.param([b"unsent"], None, id="not submitted"),
    ],
)
def test_a_prompts_text_from_its_keys(keys, submitted):
    draft = Draft()
    for data in keys:
        draft, found = prompt_text.after_input(draft, data)
    assert found == submitted


@pytest.mark.parametrize(
    ("words", "prompt"),
    [
        (["--model", "big", "--", "fix"], "fix"),
        (["--ask=fix it"], "fix it"),
        (["--resume", "0123456789abcdef", "go"], "go"),
        (["--model", "big"], None),
    ],
)
def test_a_prompts_text_from_a_command_line(words, prompt):
    flags = {"once_flags": ("--ask",), "session_flags": ("--resume",)}
    command = arguments.AgentCommand(Profile(name="a", **flags), ("a",), tuple(words))
    assert prompt_text.in_arguments(command) == prompt
