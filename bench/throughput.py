"""`cat` into a terminal that nobody watches, until the terminal has parsed all of it."""

import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from bench import peers, workloads
from bench.report import Row, Target
from moorage.keeper.spawn import set_window
from moorage.protocol.records import Size
from tests.support.instance import sandbox

# A terminal answers this query only after all that came before it. No workload asks the same.
QUERY, ANSWER = b"\x1b[?2004$p", b"\x1b[?2004;"
TIMED_CAT = f"""
import os, subprocess, sys, termios, threading, time
modes = termios.tcgetattr(0)
modes[3] &= ~(termios.ECHO | termios.ICANON)
termios.tcsetattr(0, termios.TCSANOW, modes)

def run(*argv):
    def write():
        subprocess.run(argv)
        os.write(1, {QUERY!r})
    started, heard = time.perf_counter(), b""
    threading.Thread(target=write).start()
    while {ANSWER!r} not in heard:  # Meanwhile it takes the answers to the workload's own queries.
        heard = heard[-20:] + os.read(0, 1 << 16)
    return time.perf_counter() - started

run("true")
open(sys.argv[2], "w").write(str(run("cat", sys.argv[1])))
"""
Start = Callable[..., object]


def measure(quick: bool) -> list[Row]:
    total_bytes, rounds = (200_000, 1) if quick else (30_000_000, 3)
    kinds = {
        "coloured log": {peers.SIZE: workloads.log_lines()},
        "CJK and emoji": {peers.SIZE: workloads.cjk_lines()},
        "vim": workloads.recorded_screens("programs/vim*"),
        "agents": workloads.recorded_screens("agents/*"),
    }
    rows = []
    with sandbox() as moorage:
        moorage.start()
        tools = {"Moorage": moorage.new, "tmux": peers.Tmux(moorage).new, "bare": bare_read_loop}
        for kind, parts in kinds.items():
            files = write_workload(moorage.folder, parts, total_bytes)
            speeds: dict[str, list[float]] = {name: [] for name in tools}
            for _ in range(rounds):
                for name, start in tools.items():
                    speeds[name].append(speed(start, files))
                    for terminal in moorage.json("ls") if name == "Moorage" else ():
                        moorage.close(terminal["id"])
            shared = {"unit": "MB/s", "ours": speeds["Moorage"], "better": "higher"}
            title = f"`cat` of 30 MB, unwatched: {kind}"
            target = Target("ratio", 2.5)
            rows.append(
                Row(measure=title, peer="tmux", theirs=speeds["tmux"], target=target, **shared)
            )
            if kind == "coloured log":
                bare = {"peer": "a bare read loop", "theirs": speeds["bare"]}
                bare["target"] = Target("ratio", 0.75)
                rows.append(Row(measure="The same, beside no terminal at all", **bare, **shared))
    return rows


def write_workload(
    folder: Path, parts: dict[Size, Iterator[bytes]], total_bytes: int
) -> dict[Size, Path]:
    """One file for each size of terminal."""
    files = {size: folder / f"workload-{size.cols}x{size.rows}" for size in parts}
    for size, path in files.items():
        content = workloads.filled(parts[size], total_bytes // len(parts))
        path.write_bytes(content.replace(QUERY, b""))
    return files


def speed(start: Start, files: dict[Size, Path]) -> float:
    megabytes = sum(path.stat().st_size for path in files.values()) / 1e6
    return megabytes / sum(seconds(start, path, size) for size, path in files.items())


def seconds(start: Start, workload: Path, size: Size) -> float:
    result = workload.with_name("seconds")
    os.mkfifo(result)
    pipe = os.open(result, os.O_RDWR)  # So that the program need not wait for a reader.
    try:
        start(sys.executable, "-S", "-c", TIMED_CAT, workload, result, size=size)
        return float(os.read(pipe, 100))
    finally:
        os.close(pipe)
        result.unlink()


def bare_read_loop(*argv: object, size: Size) -> None:
    master, slave = os.openpty()
    set_window(master, size.cols, size.rows)
    with subprocess.Popen(list(map(str, argv)), stdin=slave, stdout=slave):
        for _ in range(2):
            tail = b""
            while not tail.endswith(QUERY):
                tail = tail[-len(QUERY) :] + os.read(master, 1 << 16)[-len(QUERY) :]
            os.write(master, ANSWER)
    os.close(master)
    os.close(slave)
