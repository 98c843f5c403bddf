"""Under churn, memory, descriptors, threads, zombies and disk stay level.

SOAK_MINUTES chooses a longer run. `-s` shows the readings.
"""

import itertools
import os
import random
import subprocess
import time
from typing import NamedTuple

import psutil
import pytest

from moorage.protocol.records import Size
from moorage.protocol.terminals import Resize
from tests.support.instance import wait_until
from tests.support.view import View

MINUTES = float(os.environ.get("SOAK_MINUTES", 0.15))
READINGS = 6 if MINUTES >= 1 else 2
STANDING = 8
BUSY = (
    r"seq 3000; printf '\033]2;title %s\007\007\033]9;note %s\007' $RANDOM $RANDOM;"
    r" printf '\033]7501;state=%s:app=a\007' working done; echo https://git.example/a/b/pull/$RANDOM;"
    " date >file; cd ..; cd - >/dev/null; echo done-$((1+{}))"
)


class Reading(NamedTuple):
    megabytes: float
    descriptors: int
    threads: int
    zombies: int
    disk_megabytes: float


def read(moorage):
    daemons = moorage.daemons()
    children = [child for daemon in daemons for child in daemon.children()]
    sizes = subprocess.run(["du", "-sk", moorage.home.state], capture_output=True).stdout
    return Reading(
        round(sum(daemon.memory_full_info().uss for daemon in daemons) / 1e6, 1),
        sum(daemon.num_fds() for daemon in daemons),
        sum(daemon.num_threads() for daemon in daemons),
        sum(is_zombie(child) for child in children),
        round(int(sizes.split()[0]) / 1e3, 1),
    )


def is_zombie(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def work_in(moorage, terminal, count, chance):
    with View(moorage, terminal) as view:
        moorage.call(Resize(terminal, Size(chance.randint(80, 140), chance.randint(20, 50))))
        view.type(f"{BUSY.format(count)}\r".encode())
        view.until_text(f"done-{count + 1}\n")
        view.screen.close()


def churn(moorage, standing, repository, count, chance):
    work_in(moorage, chance.choice(standing), count, chance)
    passing = moorage.shell(cwd=repository, lifetime=chance.choice(["durable", "ephemeral"]))
    work_in(moorage, passing, count, chance)
    moorage.sleep(passing)
    moorage.wake(passing)
    moorage.read(passing, history=True)
    if count % 10 == 0:
        moorage.run("search", "2999")
    moorage.close(passing, purge=chance.random() < 0.5)


@pytest.mark.timeout(240 + 90 * MINUTES)
def test_soak(moorage):
    chance, counts, repository = random.Random(1), itertools.count(), moorage.user_home / "repo"
    subprocess.run(["git", "init", "-q", repository], check=True)
    moorage.set("terminal.compact_after_seconds", 1)
    moorage.set("terminal.reopen_hours", 0)
    moorage.sign_in_url()
    pids, readings = moorage.pids(), []
    standing = [moorage.shell(cwd=repository) for _ in range(STANDING)]
    for _ in range(READINGS):
        end = time.monotonic() + MINUTES * 60 / READINGS
        while time.monotonic() < end:
            churn(moorage, standing, repository, count := next(counts), chance)
        for terminal in standing:
            moorage.wait_paged_out(terminal)
        wait_until(lambda: not read(moorage).zombies, "a zombie stays")
        wait_until(lambda: not psutil.Process(pids["host"]).children(), "a helper stays")
        readings.append(read(moorage))
        print(f"after {count + 1} rounds: {readings[-1]}")
    first, last = readings[0], readings[-1]
    assert moorage.pids() == pids
    # Pools start their threads as they are needed, and logs of facts fill up to their bounds.
    assert last.threads <= first.threads + 8
    # A git that happens to run holds some for a moment. A leak would stay.
    wait_until(lambda: read(moorage).descriptors <= first.descriptors + 4, "descriptors leak")
    assert last.megabytes <= first.megabytes * 1.25
    assert last.disk_megabytes <= first.disk_megabytes + 10
