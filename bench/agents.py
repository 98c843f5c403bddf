"""Fifty unwatched agents at work: recordings replayed at their real pace, over a full history."""

import itertools
import pickle
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from bench import peers, workloads
from bench.fleet import Fleet
from bench.report import Row, Target
from tests.support import recordings
from tests.support.instance import Instance, sandbox

# It bears the agent's name, so that Moorage takes it for that agent and runs its rules on it.
PLAYER = f"""#!{sys.executable} -S
import itertools, os, pickle, random, select, sys, time, tty
tty.setraw(0)
events = pickle.load(open(__file__ + ".events", "rb"))
while not os.path.exists(os.path.dirname(__file__) + "/play"):
    time.sleep(0.5)
time.sleep(random.random() * min(5, events[-1][0]))
while True:
    started = time.monotonic()
    for at, output in events:
        while select.select([0], [], [], max(0, started + at - time.monotonic()))[0]:
            os.read(0, 65536)
        sys.stdout.buffer.write(output)
        sys.stdout.flush()
"""


def measure(quick: bool) -> list[Row]:
    count, lines, seconds = (2, 100, 0.5) if quick else (50, peers.HISTORY, 10)
    with sandbox() as moorage, sandbox() as box:
        fleet = Fleet(moorage, lines)
        moorage.start().sign_in_url()
        for player in players(moorage, count):
            fleet.in_moorage(1, player)
        fleet, tmux = Fleet(box, lines), peers.Tmux(box)
        for player in players(box, count):
            fleet.in_tmux(tmux, 1, player)
        # At the same time: the machine's speed drifts by more than the two differ.
        with ThreadPoolExecutor() as beside:
            peer = beside.submit(play, box, lambda: [tmux.server], seconds)
            cpu, memory = play(moorage, moorage.daemons, seconds)
            tmux_cpu, tmux_memory = peer.result()
    return [
        Row(
            measure="CPU with 50 unwatched agents at work",
            unit="% of a core",
            ours=cpu,
            peer="tmux",
            theirs=tmux_cpu,
            target=Target("ratio", 1),
        ),
        Row(
            measure="Memory with 50 unwatched agents at work",
            unit="MB",
            ours=memory,
            peer="tmux",
            theirs=tmux_memory,
            target=Target("ratio", 1),
        ),
    ]


def players(box: Instance, count: int) -> list[Path]:
    made = []
    for cast in recordings.find("agents/*.cast"):
        player = box.folder / "players" / cast.stem / cast.stem.partition("-")[0]
        player.parent.mkdir(parents=True)
        player.write_text(PLAYER)
        player.chmod(0o700)
        Path(f"{player}.events").write_bytes(pickle.dumps(workloads.recorded_output(cast)))
        made.append(player)
    return list(itertools.islice(itertools.cycle(made), count))


def play(
    box: Instance, own: Callable[[], list[psutil.Process]], seconds: float
) -> tuple[list[float], list[float]]:
    """CPU and memory in each of three periods, after one more in which the players start."""
    for folder in (box.folder / "players").iterdir():
        (folder / "play").touch()
    time.sleep(seconds)
    cpu, memory = [], []
    for _ in range(3):
        cpu.append(peers.cpu_percent(own(), seconds))
        memory.append(peers.megabytes(own()))
    return cpu, memory
