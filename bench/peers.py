"""Starting the peers in a sandbox of the tests', and reading what things cost."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import psutil

from moorage.protocol.records import Size
from tests.support.instance import Instance, wait_until

COLS, ROWS, HISTORY = 120, 40, 10_000
SIZE = Size(COLS, ROWS)
PEERS_FOLDER = Path(os.environ.get("BENCH_PEERS") or Path(__file__).parent.parent / ".peers")
INSTALL_PEERS = "`micromamba create -p .peers -c conda-forge tmux ttyd`"


class Missing(Exception):
    """A benchmark cannot run here. The text says what to install."""


def program(name: str) -> str:
    path = f"{PEERS_FOLDER / 'bin'}{os.pathsep}{os.environ['PATH']}"
    if found := shutil.which(name, path=path):
        return found
    raise Missing(f"{name} is missing; {INSTALL_PEERS}")


def timed(work: Callable[[], object]) -> float:
    """In milliseconds."""
    started = time.perf_counter()
    work()
    return (time.perf_counter() - started) * 1e3


def megabytes(processes: Iterable[psutil.Process]) -> float:
    """Proportional set size: a page that several processes share is counted once."""
    return sum(process.memory_full_info().pss for process in processes) / 1e6


def cpu_seconds(process: psutil.Process) -> float:
    """All that its threads have used. `cpu_times` counts only in steps of 10 ms."""
    if sys.platform != "linux":
        return sum(process.cpu_times()[:2])
    return time.clock_gettime(~process.pid << 3 | 2)  # As `clock_getcpuclockid` makes it.


def cpu_percent(processes: list[psutil.Process], seconds: float) -> float:
    """Over the coming `seconds`, with the children that they wait for, such as git."""

    def used() -> float:
        return sum(sum(process.cpu_times()[:4]) for process in processes)

    before = used()
    time.sleep(seconds)
    return 100 * (used() - before) / seconds


class Tmux:
    """A tmux server with the same size and history as Moorage's terminals."""

    def __init__(self, box: Instance) -> None:
        config = box.folder / "tmux.conf"
        config.write_text(
            f"set -g history-limit {HISTORY}\nset -g status off\nset -s exit-empty off"
        )
        self.command = [program("tmux"), "-u", "-S", str(box.folder / "tmux"), "-f", str(config)]
        self._box = box
        # An older tmux does not answer the query that ends a timed `cat`, which would hang.
        if re.match(r"tmux (2\.|3\.[0-5]\D)", self.run("-V") + " "):
            raise Missing(f"tmux 3.6 or later is needed; {INSTALL_PEERS}")
        self.run("start-server")
        self.server = psutil.Process(int(self.run("display", "-p", "#{pid}")))

    def run(self, *arguments: object) -> str:
        command = [*self.command, *map(str, arguments)]
        return subprocess.check_output(command, env=self._box.env, text=True).strip()

    def new(self, *argv: object, cwd: Path | None = None, size: Size = SIZE) -> str:
        """Returns the id of the new session."""
        where = ("-x", size.cols, "-y", size.rows, "-c", cwd or self._box.user_home)
        return self.run("new-session", "-d", "-P", "-F", "#{session_id}", *where, *argv)


def ttyd(box: Instance, *argv: object) -> str:
    """Serves `argv` on loopback, once for each connection. Returns the page's URL."""
    log = Path(tempfile.mkdtemp(dir=box.folder)) / "ttyd.log"
    options = ["-W", "-i", "127.0.0.1", "-p", "0", "-t", f"scrollback={HISTORY}"]
    with log.open("w") as output:
        command = [program("ttyd"), *options, *map(str, argv)]
        server = subprocess.Popen(
            command, env=box.env, cwd=box.user_home, stdout=output, stderr=output
        )
    server.returncode = 0  # The sandbox ends it.
    port = wait_until(lambda: re.search(r"Listening on port: (\d+)", log.read_text()))[1]
    return f"http://127.0.0.1:{port}"
