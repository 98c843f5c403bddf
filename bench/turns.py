"""What recording turns costs in a large repository: a snapshot's time, and the room on disk."""

import asyncio
import os
import subprocess
import time
from functools import partial
from unittest import mock

from bench import peers
from bench.report import Row, Target
from moorage.host.preferences import Preferences
from moorage.host.repos.git.locations import repo_folders
from moorage.host.repos.trees.store import TreeStores
from moorage.protocol.runs import StartRuns, WaitRun
from moorage.rpc.tasks import Tasks
from tests.support.instance import sandbox
from tests.support.repo import Repo


def measure(quick: bool) -> list[Row]:
    count, modified, rounds = (50, 10, 1) if quick else (100_000, 20_000, 9)
    names = [f"package{n // 2500}/module{n // 50}/file{n}.txt" for n in range(count)]
    with sandbox() as box:
        repo = Repo.create(box)
        repo.git("config", "gc.auto", "0")
        repo.commit({name: f"{name}\n" for name in names})
        with mock.patch.dict(os.environ, box.env):
            times = asyncio.run(snapshot_beside_status(repo, names[count // 2], rounds))

        repo.write({name: f"{name} was modified\n" for name in names[:modified]})
        box.start()
        (run,) = box.call(StartRuns((repo.python_command("pass"),), str(repo.path)), timeout=600)
        run = box.call(WaitRun(run.id), timeout=600)
        assert (run.changed_count, run.changes_error) == (0, None), run
        files = [path for path in box.home.data.glob("trees.*/**/*") if path.is_file()]
        stored = sum(path.stat().st_blocks * 512 for path in files)
    return [
        Row(
            measure="Snapshot of a one-file turn among 100,000 files",
            unit="ms",
            peer="`git status`",
            target=Target("ratio", 2),
            **times,
        ),
        Row(
            measure="Disk after a run that changes nothing, beside 20,000 modified files",
            unit="kB",
            ours=[stored / 1000],
        ),
    ]


async def snapshot_beside_status(repo: Repo, name: str, rounds: int) -> dict[str, list[float]]:
    folder, tasks = repo.instance.folder / "bench-stores", Tasks()
    stores = TreeStores(folder, folder, Preferences(folder / "no-settings"), tasks)
    store = stores.open(await repo_folders(repo.path))
    status = partial(subprocess.run, ["git", "status"], cwd=repo.path, stdout=subprocess.DEVNULL)
    times: dict[str, list[float]] = {"ours": [], "theirs": []}
    trees = set()
    status()
    for number in range(rounds):
        repo.write({name: f"turn {number}\n"})
        began = time.perf_counter()
        trees.add(await store.snapshot(hold="turn"))
        times["ours"].append((time.perf_counter() - began) * 1000)
        times["theirs"].append(peers.timed(status))
    assert len(trees) == rounds
    await tasks.cancel(within=5)
    return times
