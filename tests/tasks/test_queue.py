"""The task queue, with real worktrees and fake agents."""

import asyncio
import signal
import sys

import pytest

from moorage.client import AsyncClient, Client
from moorage.mcp.tools import Tools
from moorage.protocol.projects import KeepWorktree
from moorage.protocol.runs import WaitRun
from moorage.protocol.system import PrepareStop
from moorage.protocol.tasks import AgentChoice, CancelTask, QueueTasks, Task
from tests.support.fake_agent import install_fake_agent
from tests.support.fake_gh import FakeGitHub
from tests.support.instance import wait_until
from tests.support.repo import Repo
from tests.support.task_fleet import run_fleet

LIST = """# Today
- write api.txt yes; hold
  branch: api
  model: small
- run cp api.txt ui.txt
  branch: ui
  after: api
- fail broken
  branch: bad
- hello
  branch: orphan
  after: bad
- hello
  branch: unwanted
- hold
  branch: urgent
- hello
  branch: api
- hello
  branch: loop
  after: loop
- hello
  branch: later
  agent: other
"""


def until(moorage, branch, holds):
    def found(runs):
        return next((run for run in runs.values() if run.branch == branch and holds(run)), None)

    return moorage.watch("runs", found)


def queue_of(moorage):
    return [(run["branch"], run["waiting"]["reason"]) for run in moorage.json("tasks")]


def test_a_list_goes_through_the_queue(moorage, fake_agent):
    repo = Repo.create(moorage)
    moorage.set("agent.fake-agent.model_args", ["--model", "{model}"])
    moorage.set("fleet.max_working", 1)
    repo.write({"build/todo.md": LIST, "build/empty.md": "# Nothing\n"})
    start = ("run", "fake", "--tasks", "build/todo.md")
    assert "it has no tasks" in moorage.refusal(*start[:3], "build/empty.md", cwd=repo.path)
    assert "no Command is named" in moorage.refusal("run", "x", "--queue", cwd=repo.path)
    planned = moorage.run(*start, "--dry-run", cwd=repo.path, status=1)
    assert "\nui\tapi\t" in planned.stdout
    assert moorage.json("runs") == []

    errors = moorage.run(*start, cwd=repo.path, status=1).stderr.splitlines()
    assert errors == planned.stderr.splitlines()
    causes = ("api: another task", "loop: its waits form a cycle", "later: no Command is named")
    assert [cause in line for cause, line in zip(causes, errors, strict=True)] == [True] * 3
    assert queue_of(moorage) == [
        *(("ui", "after"), ("bad", "slot"), ("orphan", "after")),
        *(("unwanted", "slot"), ("urgent", "slot")),
    ]
    assert len(repo.worktrees()) == 2

    moorage.run("tasks", "move", "urgent", "--first")
    moorage.run("tasks", "move", "ui", "--last")
    moorage.run("tasks", "cancel", "unwanted", "unwanted")
    assert "api has started" in moorage.refusal("tasks", "cancel", "api")
    assert [branch for branch, _ in queue_of(moorage)] == ["urgent", "bad", "orphan", "ui"]
    repo.git("branch", "bad")  # The name is taken while the task waits.
    moorage.run("tasks", "start", "bad")
    until(moorage, "bad-1", lambda run: run.outcome == "failed")
    assert "bad-1, which failed" in moorage.call(WaitRun("orphan")).waiting.text

    api = until(moorage, "api", lambda run: run.terminal)
    fake_agent.until(api.terminal, "working")
    moorage.send(api.terminal, ".")
    urgent = until(moorage, "urgent", lambda run: run.terminal)
    fake_agent.until(urgent.terminal, "working")
    moorage.send(urgent.terminal, ".")
    moorage.call(WaitRun("urgent"))
    assert queue_of(moorage) == [("orphan", "blocked"), ("ui", "after")]
    moorage.call(KeepWorktree(api.worktree))
    assert moorage.call(WaitRun("ui")).changed_files == ("ui.txt",)

    moorage.set("commands.other", {"argv": ["fake-agent", "{prompt}"]})
    moorage.run("tasks", "start", "later")
    assert moorage.call(WaitRun("later")).outcome == "done"
    launches = [launch["argv"] for launch in fake_agent.launches()]
    assert len(launches) == 5
    assert launches[0][-3:] == ["--model", "small", "write api.txt yes; hold"]


def test_the_queue_outlives_kills_and_a_reboot_and_nothing_starts_twice(moorage):
    repo = Repo.create(moorage)
    log, gate = moorage.folder / "started", moorage.folder / "gate"
    code = f"import os, sys; print(sys.argv[1], os.getenv('SECRET'), file=open({str(log)!r}, 'a'))"
    name = repo.python_command(code, "{prompt}")
    moorage.set("fleet.max_working", 0)
    tasks, env = tuple(map(Task, "abcd")), moorage.env | {"SECRET": "s3cret"}
    call = QueueTasks(tasks, (AgentChoice(name),), str(repo.path), inherit=env, batch="once")
    assert moorage.call(call) == moorage.call(call)
    moorage.call(QueueTasks((Task("e"),), call.agents, call.cwd, lifetime="ephemeral"))

    # The hub dies while the worktree is being made, and then the host does.
    hook = repo.path / ".git/hooks/post-checkout"
    hook.write_text(f"#!/bin/sh\ntouch {gate}\nwhile [ -e {gate} ]; do sleep 0.05; done\n")
    for branch, role in (("task", "hub"), ("b", "host")):
        hook.chmod(0o755)
        moorage.run("tasks", "start", branch)
        wait_until(gate.exists)
        hook.chmod(0o644)
        moorage.kill(role)
        gate.unlink()
        if role == "host":
            until(moorage, branch, lambda run: run.waiting)
            moorage.run("tasks", "start", branch)
        assert moorage.call(WaitRun(branch)).outcome == "done"
    assert "ephemeral task's prompt is not stored" in moorage.call(WaitRun("e")).error

    # The hub dies after it has asked for the terminal, and before it hears that it started.
    keeper = moorage.freeze("keeper")
    try:
        moorage.run("tasks", "start", "c")
        terminals = moorage.home.data / "terminals"
        wait_until(lambda: len(list(terminals.iterdir())) == 3)
        hub = moorage.freeze("hub")
    finally:
        keeper.resume()
    wait_until(lambda: "c " in log.read_text())
    moorage.kill("hub", signal.SIGKILL)
    assert not hub.is_running()
    assert moorage.call(WaitRun("c")).outcome == "done"

    moorage.power_cut()
    stored = (path.read_bytes() for path in moorage.home.state.rglob("*") if path.is_file())
    assert not any(b"s3cret" in content for content in stored)
    moorage.start().set("fleet.max_working", 1)
    assert "login shell's environment" in moorage.call(WaitRun("d")).warnings[0]
    assert log.read_text().splitlines() == ["a s3cret", "b s3cret", "c s3cret", "d None"]
    assert len(repo.worktrees()) == 5


def test_many_heavy_tasks_stay_within_the_budget_through_a_restart(moorage):
    result = run_fleet(moorage, tasks=10, megabytes=100, fits=3)
    assert [(run.outcome, run.changed_count) for run in result.runs] == [("done", 1)] * 10
    assert result.launches == {run.prompt: 1 for run in result.runs}
    assert 100e6 < result.peak_bytes <= result.budget_bytes
    assert result.most_alive <= 3


def test_rivals_of_mixed_agents_run_on_a_remote_host(machine, monkeypatch):
    moorage, repo = machine.moorage, Repo.create(machine.far)
    install_fake_agent(machine.far.bin)
    moorage.set("commands.shell", {"argv": ["sh", "-c", 'echo "$0" > b.txt', "{prompt}"]})
    moorage.lend_environment(monkeypatch)
    with Client(moorage.home) as client:
        where = {"cwd": repo.path, "host": machine.name}
        runs = client.queue_tasks(["fake", "shell"], ["write b.txt x"], copies=2, **where)
        runs = [client.wait_run(run) for run in runs]
        (far,) = (host for host in client.resources() if host.location == machine.name)
    assert [(run.branch, run.command, run.changed_files) for run in runs] == [
        ("write-b-txt-x-1", "fake", ("b.txt",)),
        ("write-b-txt-x-2", "shell", ("b.txt",)),
    ]
    assert runs[0].group == runs[1].group is not None
    assert far.terminals[runs[0].terminal].memory_bytes > 1e6


@pytest.mark.skipif(sys.platform != "linux", reason="/dev/full is Linux's")
def test_a_task_whose_worktree_cannot_be_made_fails_alone(shared_moorage, repo):
    name = repo.python_command("", "{prompt}")
    hook = repo.path / ".git/hooks/reference-transaction"
    hook.write_text("#!/bin/sh\n! grep -q heads/full || /bin/echo > /dev/full\n")
    hook.chmod(0o755)
    call = QueueTasks((Task("full"), Task("fine")), (AgentChoice(name),), str(repo.path))
    full, fine = (shared_moorage.call(WaitRun(run.id)) for run in shared_moorage.call(call))
    assert (full.outcome, fine.outcome) == ("failed", "done")
    assert "git worktree failed" in full.error
    assert repo.worktrees() == [str(repo.path), fine.worktree]

    # A task's branch wins over the start of a terminal's id.
    like_an_id = Task("later", fine.terminal[:6], after=("fine",))
    shared_moorage.call(QueueTasks((like_an_id,), call.agents, call.cwd))
    assert shared_moorage.call(CancelTask(like_an_id.branch)).prompt == "later"


def test_an_issue_lands_as_a_pull_request_and_a_task_from_mcp_follows(
    shared_moorage, repo, monkeypatch
):
    moorage, github = shared_moorage, FakeGitHub(repo)
    github.set(issues=[{"number": 7, "title": "It is slow", "body": "$(very)", "labels": []}])
    code = "import os, sys; open(f'{len(os.listdir())}.txt', 'w').write(sys.argv[1])"
    name = repo.python_command(code, "{prompt}")
    assert moorage.run("tasks", "issues", cwd=repo.path).stdout.startswith("7\tIt is slow")
    assert "number of 8" in moorage.refusal("run", name, "--issue", 8, cwd=repo.path)
    (first,) = moorage.json("run", name, "--issue", 7, "--wait", cwd=repo.path)
    assert (first["branch"], first["changed_files"]) == ("7-slow", ["3.txt"])
    assert Repo(moorage, first["worktree"]).read("3.txt").endswith("/issues/7\n\n$(very)")

    async def through_mcp():
        async with AsyncClient(moorage.home) as client:
            tools, where = Tools(client), {"cwd": str(repo.path), "after": ["7-slow"]}
            await tools.queue_tasks([name], "- Follow up\n- Not this", **where)
            await tools.change_task("not", "cancel")
            assert (await tools.memory())["hosts"][0]["available_bytes"] > 0
            return (await tools.list_tasks(queued_only=True))["runs"]

    moorage.lend_environment(monkeypatch)
    (waiting,) = asyncio.run(through_mcp())
    assert waiting["waiting"] == "Waiting for 7-slow to land"
    moorage.call(KeepWorktree(first["worktree"], how="pull_request"))
    assert queue_of(moorage) == [("follow-up", "after")]
    moorage.run("pr", "merge", cwd=first["worktree"])
    assert moorage.call(WaitRun("follow-up")).changed_files == ("4.txt",)


def test_a_usage_limit_holds_that_agents_tasks_and_a_stop_starts_none(moorage, fake_agent):
    repo = Repo.create(moorage)
    limited = moorage.json(
        *("run", "fake", "--queue", "--prompt", "fail Usage limit reached, try again in 2h"),
        cwd=repo.path,
    )[0]["terminal"]
    moorage.until(limited, lambda terminal: terminal.agent and terminal.agent.limit)
    moorage.set("fleet.max_working", 1)
    moorage.call(QueueTasks((Task("hold"), Task("next")), (AgentChoice("fake"),), str(repo.path)))
    assert queue_of(moorage) == [("hold", "limit"), ("next", "limit")]
    moorage.close(limited)
    fake_agent.until(until(moorage, "hold", lambda run: run.terminal).terminal, "working")

    # The stop puts the agent to sleep, which frees its slot.
    moorage.call(PrepareStop(all=True))
    until(moorage, "next", lambda run: run.waiting and run.waiting.reason == "host")
    assert len(fake_agent.launches()) == 2


def test_a_task_starts_though_the_branch_it_was_queued_from_is_gone(moorage, fake_agent):
    repo = Repo.create(moorage)
    moorage.set("fleet.max_working", 0)
    repo.git("switch", "--quiet", "-c", "feature")
    (run,) = moorage.json("run", "fake", "--queue", "--prompt", "Go", cwd=repo.path)
    repo.git("switch", "--quiet", "main")
    repo.git("branch", "-d", "feature")
    moorage.set("fleet.max_working", 1)
    ended = moorage.watch("runs", lambda runs: runs[run["id"]].ended_at and runs[run["id"]])
    assert (ended.outcome, "feature no longer exists" in ended.warnings[-1]) == ("done", True)
