"""Work never dies by accident."""

import os
import signal

import psutil
import pytest

from moorage.protocol.records import Size
from moorage.protocol.terminals import ListTerminals, Resize, UpdateTerminal
from tests.support.instance import wait_until

FULL_SCREEN = "old line\r\n" * 100 + "shell$ \x1b[?1049h\x1b[H\x1b[31meditor\x1b]2;work\a\a"
COUNTER = """
import itertools, select, sys
for n in itertools.count():
    print(n, flush=True)
    if select.select([0], [], [], 0.002)[0]:
        print("last", n)
        sys.exit(3)
"""


def disturb(moorage, how):
    moorage.restart() if how == "restart" else moorage.kill(how)


@pytest.mark.parametrize("how", ["restart", "keeper", "host", "hub"])
def test_programs_screens_and_facts_survive(moorage, how):
    programs = [moorage.recorder(FULL_SCREEN, lifetime=kind) for kind in ("durable", "ephemeral")]
    before = []
    for program in programs:
        moorage.wait_fact(program.id, "bell")
        moorage.call(Resize(program.id, Size(90, 30)))
        moorage.call(UpdateTerminal(program.id, intent="keep me"))
        vt = moorage.read_bytes(program.id, format="vt", history=True)
        before.append((moorage.show(program.id).pid, vt))

    disturb(moorage, how)

    for program, (pid, vt) in zip(programs, before, strict=True):
        shown = moorage.show(program.id)
        assert (shown.pid, shown.running, shown.intent) == (pid, True, "keep me")
        assert moorage.read_bytes(program.id, format="vt", history=True) == vt
        moorage.until(program.id, lambda t: (t.title, t.size) == ("work", Size(90, 30)))
        moorage.send(program.id, "typed")
        assert program.received(b"typed") == b"typed"
        program.print("\x1b[?1049l!\x1b]2;after\a")
        moorage.wait_fact(program.id, "title", title="after")
        assert moorage.read(program.id, tail=1) == "shell$ !"
        assert len(moorage.facts(program.id, "bell")) == 1


def test_a_restart_loses_no_output_and_keeps_the_exit_code(moorage):
    terminal = moorage.python(COUNTER)
    moorage.wait_text(terminal, "^20$")
    moorage.set("terminal.command_history_lines", 1_000_000)
    for _ in range(2):
        moorage.restart()
    moorage.send(terminal, "", "enter")
    assert moorage.wait_exit(terminal) == 3
    *numbers, last = filter(None, moorage.read(terminal, history=True).split("\n"))
    assert numbers == [str(n) for n in range(int(last.split()[1]) + 1)]
    moorage.restart()
    assert (moorage.show(terminal).state, moorage.show(terminal).exit_code) == ("active", 3)


def test_queued_input_survives_a_restart(moorage):
    gate = moorage.folder / "gate"
    os.mkfifo(gate)
    terminal = moorage.new(
        "sh", "-c", f"stty raw -echo; echo go; cat {gate}; head -c 300000 | wc -c"
    )
    moorage.wait_text(terminal, "go")
    moorage.send(terminal, b"x" * 300_000)
    moorage.restart()
    gate.write_text("")
    moorage.wait_text(terminal, r"\b300000\b")


def test_an_exit_while_the_host_is_down_is_told_once(moorage):
    terminal = moorage.new("sh", "-c", "trap 'echo goodbye; exit 7' USR1; echo up; read x")
    moorage.wait_text(terminal, "up")
    program = psutil.Process(moorage.show(terminal).pid)
    moorage.freeze("host")
    program.send_signal(signal.SIGUSR1)
    program.wait()
    moorage.kill("host")
    assert moorage.wait_exit(terminal) == 7
    assert "goodbye" in moorage.read(terminal)
    moorage.restart()
    assert [fact.exit_code for fact in moorage.facts(terminal, "exit")] == [7]


def test_a_program_that_outlived_its_keeper_is_still_watched(moorage):
    terminal = moorage.new("sh", "-c", "read x; exec >&- 2>&- <&-; kill -STOP $$")
    moorage.kill("keeper")
    program = psutil.Process(moorage.show(terminal).pid)
    moorage.send(terminal, "", "enter")
    wait_until(lambda: program.status() == psutil.STATUS_STOPPED, "it did not stop")
    moorage.kill("host")
    assert moorage.show(terminal).running, "a closed tty is not an exit"
    program.kill()
    assert moorage.wait_exit(terminal) is None


def test_stop_ends_ephemeral_terminals_and_the_hub_stays_stopped(moorage):
    durable, ephemeral = moorage.new("cat"), moorage.new("cat", lifetime="ephemeral")
    kept, ended = (psutil.Process(moorage.show(t).pid) for t in (durable, ephemeral))
    moorage.run("stop")
    assert (kept.is_running(), ended.is_running()) == (True, False)
    host = moorage.pids()["host"]
    os.kill(host, signal.SIGKILL)
    wait_until(lambda: moorage.pids()["host"] not in (None, host), "no new host")
    status = moorage.json("status")
    assert (status["hub"]["pid"], bool(status["keeper"]["pid"])) == (None, True)
    assert [(t["id"], t["pid"]) for t in moorage.json("ls")] == [(durable, kept.pid)]


def test_stop_all_leaves_no_process_and_sleeps_durable_terminals(moorage):
    terminal = moorage.shell()
    moorage.send(terminal, "sleep 1000 & echo $((6*7))", "enter")
    moorage.wait_text(terminal, "^42")
    moorage.run("stop", "--all")
    wait_until(lambda: not moorage.processes(), "processes are left")
    moorage.run("stop", "--all")
    assert moorage.json("status")["keeper"]["pid"] is None
    assert not moorage.processes(), "neither stop nor status starts anything"
    (listed,) = moorage.json("ls")
    assert (listed["state"], listed["slept_by"], listed["pid"]) == ("sleeping", "stop", None)
    assert "42" in moorage.read(terminal)


@pytest.mark.parametrize("line", ["moorage stop --yes", "moorage stop --yes --all"])
def test_a_stop_goes_on_though_it_ends_the_terminal_that_it_was_typed_in(moorage, line):
    everything, pids = "--all" in line, moorage.pids()
    own = moorage.shell(lifetime="durable" if everything else "ephemeral")
    moorage.send(own, line, "enter")
    left = dict.fromkeys(pids) if everything else pids | {"hub": None}
    wait_until(lambda: moorage.pids() == left, "it has not stopped")
    assert not moorage.home.hub_wanted.exists()
    assert [t["slept_by"] for t in moorage.json("ls")] == ["stop"] * everything


def test_after_a_power_cut_durable_terminals_are_asleep_with_their_screens(moorage):
    durable = moorage.recorder(FULL_SCREEN, name="kept", cwd=moorage.bin)
    secret = moorage.recorder("s3cret-\x1b]2;s3cret\a\x1b]9;s3cret\a\a", lifetime="ephemeral")
    for program in (durable, secret):
        moorage.wait_fact(program.id, "bell")
    moorage.restart()
    before = moorage.read(durable.id, history=True)
    moorage.power_cut()
    for path in moorage.home.state.rglob("*"):
        assert not path.is_file() or b"s3cret" not in path.read_bytes(), path
    moorage.start()
    assert [half.id for half in moorage.call(ListTerminals()).authored] == [durable.id]
    shown = moorage.show("kept")
    assert (shown.state, shown.slept_by, shown.pid) == ("sleeping", "reboot", None)
    assert moorage.read("kept", history=True) == before


def test_programs_that_fall_just_before_the_host_come_back_asleep(moorage):
    script = "trap 'exit 1' HUP; echo up; read x"
    terminals = [moorage.new("sh", "-c", script, cwd=moorage.bin) for _ in range(4)]
    for terminal in terminals:
        moorage.wait_text(terminal, "up")
    terminals += [moorage.shell_of(name, cwd=moorage.bin) for name in ("bash", "zsh", "fish")]
    for terminal in terminals:
        os.kill(moorage.show(terminal).pid, signal.SIGHUP)
        moorage.wait_exit(terminal)
    moorage.kill("host", signal.SIGTERM)
    for shown in map(moorage.show, terminals):
        assert (shown.state, shown.cwd) == ("sleeping", str(moorage.bin))


def test_the_hub_adopts_what_its_host_still_runs(moorage):
    terminal = moorage.new("cat")
    pid = moorage.show(terminal).pid
    moorage.run("stop")
    for path in moorage.home.data.glob("hub.sqlite*"):
        path.unlink()
    assert [(t["id"], t["pid"]) for t in moorage.json("ls")] == [(terminal, pid)]
