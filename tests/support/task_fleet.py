"""Runs many tasks of heavy fake agents under a memory budget, for a test and for a benchmark."""

import contextlib
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import psutil

from moorage.protocol.runs import ListRuns
from tests.support.fake_agent import FakeAgent
from tests.support.repo import Repo

# What a fake agent takes beside its ballast is less than this.
OVERHEAD_MB = 12


class FleetResult(NamedTuple):
    runs: list
    launches: Counter  # How often an agent was started with each prompt.
    budget_bytes: int
    peak_bytes: int
    most_alive: int


def make_heavy(agent, megabytes):
    """Make every fake agent hold this much memory from its start."""
    shebang, _, program = agent.program.read_text().partition("\n")
    agent.program.write_text(f"{shebang}\nBALLAST = b'x' * {megabytes * 1_000_000}\n{program}")


def run_fleet(moorage, *, tasks, megabytes, fits, work_seconds=0):
    """Only memory limits the queue. Moorage is restarted while the task in the middle starts."""
    agent, repo = FakeAgent(moorage), Repo.create(moorage)
    make_heavy(agent, megabytes)
    budget_mb = fits * (megabytes + OVERHEAD_MB)
    moorage.set("fleet", {"max_working": tasks, "memory_budget_mb": budget_mb})
    moorage.set("eco.enabled", True)
    prompts = (f"write {n}.txt task {n}; work {work_seconds}\n" for n in range(tasks))
    (listing := moorage.folder / "tasks.txt").write_text("".join(prompts))
    stop = threading.Event()
    with ThreadPoolExecutor() as beside:
        watching = beside.submit(_peak_use, agent, stop)
        try:
            moorage.run("run", "fake", "--tasks", listing, cwd=repo.path)
            for count in range(1, tasks // 2 + 2):
                moorage.watch("runs", lambda runs, n=count: _count(runs, "worktree") >= n)
            moorage.restart()
            for count in range(1, tasks + 1):
                moorage.watch("runs", lambda runs, n=count: _count(runs, "ended_at") >= n)
        finally:
            stop.set()
    launches = Counter(launch["argv"][-1] for launch in agent.launches())
    return FleetResult(moorage.call(ListRuns()), launches, budget_mb * 10**6, *watching.result())


def _count(runs, field):
    return sum(getattr(run, field) is not None for run in runs.values())


def _peak_use(agent, stop):
    """The most memory that the agents held at once, and the most agents, without asking Moorage."""
    peak = most = 0
    ended = set()
    while not stop.wait(0.1):
        sizes = []
        for pid in {launch["pid"] for launch in agent.launches()} - ended:
            with contextlib.suppress(psutil.Error):
                memory = psutil.Process(pid).memory_info()
                if memory.rss:
                    sizes.append(memory.rss - getattr(memory, "shared", 0))
                    continue
            ended.add(pid)
        peak, most = max(peak, sum(sizes)), max(most, len(sizes))
    return peak, most
