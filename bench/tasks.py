"""A hundred tasks of agents that hold 150 MB each, under a memory budget that fits twenty."""

import time

from bench.report import Row, Target
from tests.support.instance import sandbox
from tests.support.task_fleet import run_fleet


def measure(quick: bool) -> list[Row]:
    tasks, megabytes, fits, seconds = (3, 20, 2, 0) if quick else (100, 150, 20, 5)
    with sandbox() as moorage:
        moorage.start()
        started = time.monotonic()
        result = run_fleet(
            moorage, tasks=tasks, megabytes=megabytes, fits=fits, work_seconds=seconds
        )
        elapsed = time.monotonic() - started
    done = [run for run in result.runs if run.outcome == "done" and run.changed_count == 1]
    once = sum(result.launches[run.prompt] == 1 for run in done)
    subject = "100 tasks of 150 MB, with room for 20 and a restart"
    return [
        Row(
            measure=f"{subject}: finished, and started once",
            unit="%",
            ours=[100 * once / tasks],
            better="higher",
            target=Target("value", 100),
        ),
        Row(
            measure=f"{subject}: most memory held",
            unit="MB",
            ours=[result.peak_bytes / 1e6],
            peer="the budget",
            theirs=[result.budget_bytes / 1e6],
            scaling=True,
            target=Target("ratio", 1),
        ),
        Row(measure=f"{subject}: time, with 5 s of work each", unit="s", ours=[elapsed]),
    ]
