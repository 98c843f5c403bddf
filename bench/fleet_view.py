"""What the fleet view's page costs with many tasks. A fifth have a worktree and an agent."""

import time

from bench import browser_memory, pages
from bench.report import Row, Target
from moorage.protocol.runs import WaitRun
from moorage.protocol.tasks import AgentChoice, QueueTasks, StartTask, Task
from tests.support.browser import App
from tests.support.fake_agent import FakeAgent
from tests.support.instance import sandbox
from tests.support.repo import Repo

AT_WORK = 5
AT_ONCE = 15


def measure(quick: bool) -> list[Row]:
    some, many = (5, 10) if quick else (50, 500)
    memory, work = {}, {}
    with sandbox() as moorage, pages.chromium() as chromium:
        FakeAgent(moorage.start())
        repo = Repo.create(moorage)
        moorage.set("fleet.max_working", 0)
        app = pages.moorage_page(chromium, moorage)
        app.leader("Shift+F")
        for first, count in ((0, some), (some, many)):
            steps = ("hold" if n < 5 * AT_WORK else "write a.txt new" for n in range(first, count))
            tasks = tuple(Task(f"Task {n}; {step}") for n, step in enumerate(steps, first))
            queue = QueueTasks(tasks=tasks, agents=(AgentChoice("fake"),), cwd=str(repo.path))
            started = moorage.call(queue)[::5]
            for at in range(0, len(started), AT_ONCE):
                for run in (batch := started[at : at + AT_ONCE]):
                    moorage.call(StartTask(run.id))
                for run in batch:
                    if not run.prompt.endswith("hold"):
                        moorage.call(WaitRun(run.id))
            app.page.wait_for_selector("[data-task]")
            memory[count] = browser_memory.readings(chromium, app, quick)["tab"]
            work[count] = [main_thread_share(app, 0.2 if quick else 8) for _ in range(3)]
    shared = {"peer": f"Moorage with {some}", "scaling": True, "target": Target("ratio", 1.2)}
    return [
        Row(
            measure=f"The fleet view's tab with {many} tasks",
            unit="MB",
            ours=memory[many],
            theirs=memory[some],
            **shared,
        ),
        Row(
            measure=f"Its main thread, while {AT_WORK} of them work",
            unit="% of a core",
            ours=work[many],
            theirs=work[some],
            **shared,
        ),
    ]


def main_thread_share(app: App, seconds: float) -> float:
    session = app.page.context.new_cdp_session(app.page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def spent() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    before = spent()
    time.sleep(seconds)
    share = 100 * (spent() - before) / seconds
    session.detach()
    return share
