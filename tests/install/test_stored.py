"""What each released version of the formats stored opens whole.

To add a version, put it in LINES and run this file as a program, with the new folder's name.
"""

import contextlib
import json
import shutil
import sqlite3
import sys
import tempfile
import time
from pathlib import Path

import msgspec
import pytest

from moorage.host.agents.tracker import SavedTracker
from moorage.protocol.terminals import UpdateTerminal
from moorage.rpc.clock import booted_at
from tests.support import views
from tests.support.instance import Instance
from tests.support.workspace import stored_layout

STORED = Path(__file__).with_name("stored")
PRINTS = r"seq $0; printf '\033[31mred\033[m 世界\n\033]9;Look here\007'; exec cat"
# How many lines each version's terminals printed. Version 2 seals most of them into segments.
LINES = {"1": 200, "2": 6000}


def write(target):
    """Ends in a power cut, so that there is a log as well as a checkpoint."""
    with tempfile.TemporaryDirectory() as folder:
        moorage = Instance(folder).start()
        moorage.set("appearance.font_size", 15)
        moorage.set("commands.greet", {"argv": ["echo", "{prompt}"]})
        bare = {"cwd": "/", "inherit": {"PATH": "/usr/bin:/bin"}}
        names = "slept", "cut"
        argv = "sh", "-c", PRINTS, LINES[target.name]
        slept, cut = (moorage.new(*argv, name=n, **bare) for n in names)
        for terminal in (slept, cut):
            moorage.wait_fact(terminal, "notification")
        views.split(moorage, slept, cut)
        moorage.call(UpdateTerminal(slept, intent="Keep this"))
        moorage.sleep(slept)
        moorage.run(
            "run", "greet", "--prompt", "hello", "--wait", "--cwd", "/", env=bare["inherit"]
        )
        moorage.restart()
        moorage.send(cut, "logged\r")
        moorage.wait_text(cut, "logged\nlogged")
        moorage.destroy()
        shutil.copytree(moorage.home.data, target / "data")
        shutil.copy(moorage.home.config, target)
    with contextlib.closing(sqlite3.connect(target / "data/hub.sqlite")) as database:
        database.execute("VACUUM")  # Which folds in its write-ahead log.


@pytest.mark.parametrize("version", sorted(path.name for path in STORED.glob("*")))
def test_it_opens(stopped_moorage, version):
    moorage = stopped_moorage
    shutil.copytree(STORED / version, moorage.home.state)
    moorage.start().until(moorage.show("cut").id, lambda t: t.state == "sleeping")
    printed = "".join(f"{n}\n" for n in range(1, LINES[version] + 1)) + "red 世界"
    assert moorage.read("slept", history=True).rstrip() == printed
    assert moorage.read("cut", history=True).rstrip() == printed + "\nlogged\nlogged"
    assert b"31mred" in moorage.read_bytes("slept", format="vt").replace(b"38;5;1m", b"31m")
    assert moorage.show("slept").intent == "Keep this"
    assert stored_layout(moorage).tabs[0].root.second.terminal == moorage.show("cut").id
    assert [notice["text"] for notice in moorage.json("inbox")] == ["Look here"] * 2
    assert [(run["prompt"], run["outcome"]) for run in moorage.json("runs")] == [("hello", "done")]
    assert float(moorage.run("settings", "get", "appearance.font_size").stdout) == 15
    moorage.wake("slept", "again")
    moorage.wait_text("slept", "red 世界")
    assert moorage.json("status")["warnings"] == []


def test_an_agent_that_an_older_host_hands_over_keeps_its_times():
    asked_at, began_at = time.time() - 60, time.time() - 600
    memory = {"state": "waiting", "since": asked_at, "first_turn_at": began_at}
    handed = json.dumps({"run": "r", "name": "claude", "group": 7, "memory": memory})
    saved = msgspec.json.decode(handed, type=SavedTracker)
    assert msgspec.json.decode(msgspec.json.encode(saved), type=SavedTracker) == saved
    assert saved.since == asked_at
    times = (
        saved.machine_state.since + booted_at(),
        saved.machine_state.first_turn_at + booted_at(),
    )
    assert times == pytest.approx((asked_at, began_at), abs=1)


if __name__ == "__main__":
    write(STORED / sys.argv[1])
