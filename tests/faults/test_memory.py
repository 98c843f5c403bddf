"""A host that runs out of memory warns, waits and goes on, and loses no output."""

import resource
import sys

import psutil
import pytest

from tests.core.test_history import count, counter, numbers_in
from tests.support.instance import wait_until

# While a file of its name exists, each of these runs out of memory after doing half of its work.
FAILS_HALFWAY = """
import os, sys
if "moorage.host" in sys.orig_argv:
    from moorage.screen import Screen
    from moorage.screen.ghostty.records import EncodedTerminal

    def fails(kind, name):
        real, path = getattr(kind, name), f"{os.environ['HOME']}/{name}"
        def failing(self, data):
            if not os.path.exists(path):
                return real(self, data)
            real(self, data[: len(data) // 2])
            with open(path, "a") as tries:
                tries.write(".")
            raise MemoryError
        setattr(kind, name, failing)

    fails(Screen, "feed")
    fails(EncodedTerminal, "accept")
"""


def warned(moorage, expected):
    moorage.watch("hosts", lambda all: ("out of memory" in str(all["local"].warnings)) == expected)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a running process")
def test_output_waits_until_there_is_memory_again(moorage):
    terminal, closed = counter(moorage), counter(moorage)
    count(moorage, terminal, 0, 5000)
    host = psutil.Process(moorage.pids()["host"])
    limits = host.rlimit(resource.RLIMIT_AS)
    host.rlimit(resource.RLIMIT_AS, (host.memory_info().vms + (6 << 20), limits[1]))
    for each in (terminal, closed):
        moorage.send(each, "5000 60000\r")
    warned(moorage, True)
    moorage.close(closed)
    host.rlimit(resource.RLIMIT_AS, limits)
    warned(moorage, False)
    moorage.wait_text(terminal, "^59999 ")
    assert numbers_in(moorage, terminal) == [*range(60_000)]
    assert moorage.pids()["host"] == host.pid


def test_a_step_that_fails_halfway_is_done_again_on_a_rebuilt_screen(stopped_moorage):
    moorage = stopped_moorage.start_with(FAILS_HALFWAY)
    terminal = counter(moorage)
    count(moorage, terminal, 0, 5000)
    (parsing := moorage.user_home / "feed").touch()
    moorage.send(terminal, "5000 5003\r")
    warned(moorage, True)
    parsing.unlink()
    moorage.wait_text(terminal, "^5002 ")
    warned(moorage, False)

    (encoding := moorage.user_home / "accept").touch()
    moorage.set("terminal.compact_after_seconds", 0.01)
    warned(moorage, True)
    wait_until(lambda: encoding.stat().st_size > 0)
    encoding.unlink()
    moorage.wait_paged_out(terminal)
    warned(moorage, False)
    assert numbers_in(moorage, terminal) == [*range(5003)]
