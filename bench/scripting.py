"""What a script pays: the start of a command, and a search through every terminal."""

import shlex
import subprocess
import sys
import time
from collections.abc import Sequence
from functools import partial

import psutil

from bench import peers
from bench.fleet import Fleet
from bench.report import Row, Target
from tests.support.instance import Instance, sandbox

PEER = "tmux and grep"


def measure(quick: bool) -> list[Row]:
    count, lines, rounds = (2, 100, 1) if quick else (200, peers.HISTORY, 3)
    needle = f"{lines // 2:09}"  # From the middle: at its limit, tmux drops a tenth of a history.
    with sandbox() as box:
        fleet, tmux, moorage = Fleet(box.start(), lines), peers.Tmux(box), box.scripts / "moorage"
        if quick:
            box.set("terminal.compact_after_seconds", 0.1)
        fleet.in_moorage(min(count, 10))
        listing = in_turn(box, 6 * rounds, [moorage, "ls"], [sys.executable, "-c", "pass"])

        fleet.in_moorage(count - min(count, 10))
        sessions = fleet.in_tmux(tmux, count)
        fleet.wait_until_idle()
        # All in one tmux command, which is quicker than one for each terminal.
        script = box.folder / "captures"
        script.write_text("".join(f"capture-pane -pJ -S- -t '{each}'\n" for each in sessions))
        searching = []
        for case, flags in (("with", []), ("without", ["-i"])):
            capture = shlex.join([*tmux.command, "source-file", str(script)])
            grep = f"{capture} | {shlex.join(['grep', '-F', *flags, needle])}"
            searches = [moorage, "search", *flags, needle], ["sh", "-c", grep]
            found = [subprocess.check_output(each, env=box.env).count(b"\n") for each in searches]
            assert found == [count, count], found
            title = f"Search of 200 idle, full terminals, {case} case"
            target = Target("ratio", 1 / 5)
            times = in_turn(box, rounds, *searches)
            searching.append(Row(measure=title, unit="ms", peer=PEER, target=target, **times))
        times = in_turn(box, rounds, *searches, servers=[*box.daemons(), tmux.server])
        title = "The same, in all processes"
        searching.append(Row(measure=title, unit="ms of CPU", peer=PEER, **times))
    return [
        Row(
            measure="`moorage ls` with 10 terminals",
            unit="ms",
            peer="`python -c pass`",
            target=Target("ratio", 8),
            **listing,
        ),
        *searching,
    ]


def in_turn(
    box: Instance, rounds: int, ours: list, theirs: list, servers: Sequence[psutil.Process] = ()
) -> dict[str, list[float]]:
    """Elapsed time. With `servers`, it is their CPU time and the command's."""
    times: dict[str, list[float]] = {"ours": [], "theirs": []}
    run = partial(subprocess.run, env=box.env, stdout=subprocess.DEVNULL, check=True)

    def used() -> float:
        return 1e3 * sum(sum(each.cpu_times()[:4]) for each in (psutil.Process(), *servers))

    for _ in range(rounds):
        for samples, command in zip(times.values(), (ours, theirs), strict=True):
            before, elapsed = used(), peers.timed(partial(run, command))
            time.sleep(0.1 if servers else 0)  # Until the host has waited for its search processes.
            samples.append(used() - before if servers else elapsed)
    return times
