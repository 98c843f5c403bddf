"""The memory guard, on real processes."""

import os
import signal
import sys
from pathlib import Path

import pytest

from moorage.protocol.attention import ListNotices
from moorage.protocol.records import OUT_OF_MEMORY
from moorage.protocol.resources import GetResources, WatchResources
from moorage.protocol.runs import StartRuns, WaitRun
from moorage.protocol.tasks import AgentChoice, QueueTasks, Task
from tests.support.instance import PATIENCE, alive, wait_until
from tests.support.repo import Repo

# It holds 80 MB, shares them with two children, and keeps one of those busy in its own session.
TREE = """
import os, time
held = b"x" * 80_000_000
if os.fork() and not os.fork():
    os.setsid()
    print("spinning", flush=True)
    while True: pass
time.sleep(3600)
"""
# The kernel's counter of kills is replaced by a file, since a real shortage would harm the machine.
OWN_COUNTER = """
import io, os
real = io.open
swapped = lambda path: os.environ["HOME"] + "/vmstat" if str(path) == "/proc/vmstat" else path
io.open = lambda path, *rest, **options: real(swapped(path), *rest, **options)
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")


@linux_only
def test_a_whole_tree_is_measured_and_is_killed_before_moorage(shared_moorage):
    moorage = shared_moorage
    busy, quiet = moorage.python(TREE), moorage.new("sleep", 3600)
    moorage.wait_text(busy, "spinning")
    (sample,) = moorage.call(GetResources())
    with moorage.connect() as hub:
        assert busy in next(hub.stream(WatchResources(), timeout=PATIENCE)).terminals
    use = sample.terminals[busy]
    assert (use.processes, sample.terminals[quiet].cpu_percent) == (3, 0)
    assert 80e6 < use.memory_bytes < 110e6
    assert use.cpu_percent > 0

    def score(pid):
        return int(Path(f"/proc/{pid}/oom_score").read_text())

    assert score(moorage.show(quiet).pid) > max(map(score, moorage.pids().values()))
    moorage.close(busy)


def test_a_shortage_holds_the_queue_tells_once_and_sleeps_only_idle_agents(moorage, fake_agent):
    moorage.set("fleet.sample_seconds", 0.1)
    repo = Repo.create(moorage)
    large = moorage.python("x = b'x' * 60_000_000; print('held'); input()", name="build")
    idle, working = fake_agent.idle(), fake_agent.new("hold")
    fake_agent.turn(idle)
    fake_agent.until(working, "working")
    moorage.wait_text(large, "held")

    def memory_notices():
        return [notice for notice in moorage.call(ListNotices()) if notice.kind == "memory"]

    moorage.set("fleet.reserve_mb", 10**9)
    (notice,) = wait_until(memory_notices)
    assert (notice.title, notice.offers_eco) == ("Memory is short", True)
    assert "Largest: build (6" in notice.text
    assert f"Memory is short: {notice.text}" in moorage.run("inbox").stdout
    (run,) = moorage.call(QueueTasks((Task("hello"),), (AgentChoice("fake"),), str(repo.path)))
    assert run.waiting.text.startswith("Memory is short")
    moorage.restart()
    assert moorage.show(idle).state == "active"

    moorage.set("eco.enabled", True)
    moorage.until(idle, lambda terminal: terminal.slept_by == "eco")
    assert memory_notices() == [notice]
    assert all(alive(moorage.show(terminal).pid) for terminal in (large, working))
    moorage.set("fleet.reserve_mb", None)
    assert moorage.call(WaitRun(run.id)).outcome == "done"
    wait_until(lambda: not memory_notices())


@linux_only
def test_a_terminal_that_was_killed_for_memory_says_so(stopped_moorage):
    (counter := stopped_moorage.user_home / "vmstat").write_text("oom_kill 7\n")
    moorage = stopped_moorage.start_with(OWN_COUNTER)
    moorage.set("commands.wait", {"argv": ["sleep", "3600"]})
    by_user, by_kernel = moorage.call(StartRuns(("wait", "wait"), "~"))

    os.kill(moorage.show(by_user.terminal).pid, signal.SIGKILL)
    assert moorage.call(WaitRun(by_user.id)).error is None
    counter.write_text("oom_kill 8\n")
    os.kill(moorage.show(by_kernel.terminal).pid, signal.SIGKILL)
    assert moorage.call(WaitRun(by_kernel.id)).error == OUT_OF_MEMORY
    assert "out of memory" in moorage.run("ls").stdout

    shell = moorage.shell_of("bash")
    moorage.send(shell, f"sh -c 'echo oom_kill 9 > {counter}; kill -9 $$'\r")
    moorage.until(shell, lambda terminal: terminal.out_of_memory)
    notices = moorage.watch("notices", lambda notices: len(notices) == 3 and notices)
    told = {notice.terminal: notice.title or notice.text for notice in notices.values()}
    assert told == {
        by_user.terminal: "Exited with 137",
        by_kernel.terminal: OUT_OF_MEMORY,
        shell: OUT_OF_MEMORY,
    }
    moorage.send(shell, "true\r")
    moorage.until(shell, lambda terminal: not terminal.out_of_memory)
