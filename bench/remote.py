"""Other machines, each a real sshd on loopback: many at once, and one over a slow link."""

import contextlib
import subprocess
import threading
import time

import psutil

from bench import peers, workloads
from bench.fleet import LAST_LINE, Fleet
from bench.latency import ECHOING
from bench.peers import timed
from bench.report import Row, Target
from tests.support.instance import Instance, sandbox
from tests.support.remote import Machine
from tests.support.view import View

ROUND_TRIP_SECONDS = 0.1


def measure(quick: bool) -> list[Row]:
    hosts, each, rounds = (1, 2, 1) if quick else (10, 50, 9)
    with sandbox() as moorage, contextlib.ExitStack() as stack:
        moorage.start().sign_in_url()
        machines = [Machine(moorage, f"far{n}") for n in range(hosts)]
        for machine in machines:
            stack.callback(machine.destroy)
        rows = slow_link(machines[0].add(), rounds)
        for machine in machines[1:]:
            machine.add()
        for machine in machines:
            terminals = [moorage.new("cat", location=machine.name) for _ in range(each)]
        hub = [psutil.Process(moorage.pids()["hub"])]
        cpu = [peers.cpu_percent(hub, 0.1 if quick else 5) for _ in range(3)]
        memory = [peers.megabytes(hub)]
        back = [
            timed(lambda: restart(moorage, hosts, terminals[0])) / 1e3 for _ in range(rounds)[::3]
        ]
    many = "10 hosts of 50 idle terminals"
    return [
        *rows,
        Row(measure=f"{many}: the hub's memory", unit="MB", ours=memory),
        Row(measure=f"{many}: the hub's CPU", unit="% of a core", ours=cpu),
        Row(measure=f"{many}: `restart`, until all are connected", unit="s", ours=back),
    ]


def restart(moorage: Instance, hosts: int, terminal: str) -> None:
    moorage.restart()
    moorage.watch("hosts", lambda all: sum(h.state == "connected" for h in all.values()) > hosts)
    moorage.read(terminal)


def slow_link(machine: Machine, rounds: int) -> list[Row]:
    moorage, there = machine.moorage, {"location": machine.name}
    log = moorage.folder / "log"
    log.write_bytes(workloads.filled(workloads.log_lines(), 5_000_000))
    echoing, full = moorage.new(*ECHOING, **there), moorage.new(*Fleet(moorage).command(), **there)
    moorage.wait_text(echoing, "ready")
    moorage.wait_text(full, LAST_LINE)
    machine.network.delay = ROUND_TRIP_SECONDS / 2
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    plain = [moorage.bin / "ssh", machine.name, "echo ready; exec cat"]

    with View(moorage, echoing) as view, subprocess.Popen(plain, bufsize=0, **pipes) as ssh:

        def echo() -> None:
            before = view.received
            view.type(b"x")
            view.until(lambda: view.received > before)

        def reveal() -> None:
            with View(moorage, full) as revealed:
                revealed.until_text(LAST_LINE)

        while ssh.stdout.readline() != b"ready\n":
            pass
        theirs = [timed(lambda: (ssh.stdin.write(b"x"), ssh.stdout.read(1))) for _ in range(rounds)]
        quiet, reveals = ([timed(work) for _ in range(rounds)] for work in (echo, reveal))
        flood = moorage.new("sh", "-c", f"while cat {log}; do :; done", **there)
        watcher = threading.Thread(target=watch, args=(moorage, flood))
        watcher.start()
        time.sleep(rounds / 10)
        flooded = [timed(echo) for _ in range(rounds)]
        for terminal in (flood, echoing, full):
            moorage.close(terminal)
        watcher.join()
    machine.network.delay = 0

    shared = {"unit": "ms", "peer": "an echo over plain ssh", "theirs": theirs}
    one_trip = Target("ratio", 1.5)
    return [
        Row(measure="Echo over a link of 100 ms", ours=quiet, target=one_trip, **shared),
        Row(measure="The same beside a watched flood", ours=flooded, target=one_trip, **shared),
        Row(measure="Reveal over that link", ours=reveals, target=one_trip, **shared),
    ]


def watch(moorage: Instance, terminal: str) -> None:
    with contextlib.suppress(ConnectionResetError), View(moorage, terminal) as view:
        view.until(lambda: False)
