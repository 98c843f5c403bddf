"""What a script pays: the start of a command, and a search through every terminal."""

import shlex
import subprocess
import sys
from functools import partial

from bench import peers
from bench.fleet import Fleet
from bench.report import Row, Target
from tests.support.instance import Instance, sandbox


def measure(quick: bool) -> list[Row]:
    count, lines, rounds = (2, 100, 1) if quick else (200, peers.HISTORY, 5)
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
        grep = f"{shlex.join([*tmux.command, 'source-file', str(script)])} | grep -F {needle}"
        searches = [moorage, "search", needle], ["sh", "-c", grep]
        found = [subprocess.check_output(each, env=box.env).count(b"\n") for each in searches]
        assert found == [count, count], found
        searching = in_turn(box, rounds, *searches)
    return [
        Row(
            measure="`moorage ls` with 10 terminals",
            unit="ms",
            peer="`python -c pass`",
            target=Target("ratio", 8),
            **listing,
        ),
        Row(
            measure="Search of 200 idle, full terminals",
            unit="ms",
            peer="tmux and grep",
            target=Target("ratio", 1),
            **searching,
        ),
    ]


def in_turn(box: Instance, rounds: int, ours: list, theirs: list) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {"ours": [], "theirs": []}
    run = partial(subprocess.run, env=box.env, stdout=subprocess.DEVNULL, check=True)
    for _ in range(rounds):
        for samples, command in zip(times.values(), (ours, theirs), strict=True):
            samples.append(peers.timed(partial(run, command)))
    return times
