"""The machine lets Moorage down: its disk, its limits, its clock. These tests need Linux."""

import fcntl
import os
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from moorage.client import MoorageError
from moorage.keeper import MAX_MISSED_PINGS, PING_SECONDS
from moorage.protocol.agents import Answer, LiveWork, Prompt
from moorage.protocol.terminals import UpdateTerminal
from tests.support.fake_agent import FakeAgent
from tests.support.instance import wait_until

SHIFTED_CLOCK = """
import os, time
def shifted(real=time.time, path=os.path.join(os.path.dirname(__file__), "shift")):
    with open(path) as file:
        return real() + float(file.read())
time.time = shifted
"""
# Stands in for the kernel's limit, which is shared with everything else on the machine.
NO_PTYS = """
import errno, os
def openpty(real=os.openpty, mark=os.path.join(os.path.dirname(__file__), "none-left")):
    if os.path.exists(mark):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    return real()
os.openpty = openpty
"""


# Where macOS differs, by its kernel's source. No test runs on macOS itself.
AS_ON_MACOS = """
import ctypes, errno, mmap, os, socket
vars(os).pop("pidfd_open", None)
ctypes.CDLL.__getattr__ = lambda self, name, real=ctypes.CDLL.__getattr__: real(
    self, name.replace("memfd_create", "no_such_function"))
def mapping(descriptor, length, real=mmap.mmap):
    if not length:
        raise OSError(errno.EINVAL, "shared memory is no regular file")
    return real(descriptor, length)
def send_fds(*arguments, real=socket.send_fds, tries=iter(range(10**9))):
    if next(tries) % 3 == 0:
        raise OSError(errno.EMSGSIZE, "there is no room for a descriptor just now")
    return real(*arguments)
class Mapping(mmap.mmap):
    __new__ = lambda cls, *arguments: mapping(*arguments)
mmap.mmap, socket.send_fds = Mapping, send_fds
"""


def still_works(moorage, program, word):
    program.print(f"\r\n{word}")
    moorage.wait_text(program.id, word)
    moorage.send(program.id, word)
    program.received(word.encode())


def host_warnings(moorage, holds):
    moorage.watch("hosts", lambda hosts: holds("\n".join(hosts["local"].warnings)))


def limit_file_size(moorage, limit):
    limits = (limit, resource.RLIM_INFINITY)
    for role in ("host", "hub"):
        psutil.Process(moorage.pids()[role]).rlimit(resource.RLIMIT_FSIZE, limits)


def test_a_disk_that_takes_no_more(moorage):
    program = moorage.recorder("before")
    moorage.wait_text(program.id, "before")
    limit_file_size(moorage, 0)
    program.print("filling\r\n" * 1000)
    still_works(moorage, program, "while-full")
    host_warnings(moorage, lambda text: "not being stored: File too large" in text)
    moorage.call(UpdateTerminal(program.id, name="named-while-full"))
    moorage.watch("warnings", lambda warnings: "not being saved" in str(warnings))
    assert "File too large" in moorage.refusal("new", "--", "cat")

    limit_file_size(moorage, resource.RLIM_INFINITY)
    host_warnings(moorage, lambda text: not text)
    moorage.watch("warnings", lambda warnings: not warnings["hub"])
    moorage.kill("host")
    moorage.kill("hub")
    history = moorage.read("named-while-full", history=True)
    assert history.split() == ["beforefilling", *["filling"] * 999, "while-full"]


def test_a_home_that_turns_read_only(stopped_moorage):
    moorage = stopped_moorage
    bound_by_modes = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    subprocess.run([*bound_by_modes, "moorage", "ls"], env=moorage.env, check=True)
    program = moorage.recorder("before", name="kept")
    moorage.wait_text(program.id, "before")
    moorage.restart()
    subprocess.run(["chmod", "-R", "a-w", moorage.home.data], check=True)
    moorage.restart()
    still_works(moorage, program, "while-read-only")
    host_warnings(moorage, lambda text: "not being stored: Permission denied" in text)
    assert "Permission denied" in moorage.refusal("new", "--", "cat")
    assert moorage.wait_exit(moorage.new("true", lifetime="ephemeral")) == 0
    assert moorage.read("kept").split() == ["before", "while-read-only"]


def test_no_ptys_left(stopped_moorage):
    moorage = stopped_moorage.start_with(NO_PTYS)
    program = moorage.recorder()
    (moorage.bin / "none-left").touch()
    assert "cannot open a terminal" in moorage.refusal("new", "--", "cat")
    still_works(moorage, program, "alive")
    (moorage.bin / "none-left").unlink()
    moorage.shell()
    assert len(moorage.json("ls")) == 2


@pytest.mark.parametrize("role", ["keeper", "host"])
def test_no_descriptors_left(moorage, role):
    program = moorage.recorder()
    still_works(moorage, program, "before")
    process = psutil.Process(moorage.pids()[role])
    limits = process.rlimit(resource.RLIMIT_NOFILE)
    process.rlimit(resource.RLIMIT_NOFILE, (process.num_fds() + 6, limits[1]))
    with pytest.raises(MoorageError, match=r"open files|descriptors"):
        [moorage.new("cat") for _ in range(20)]
    still_works(moorage, program, "starved")
    assert not moorage.json("status")["warnings"], "the last ones are left to those that run"
    process.rlimit(resource.RLIMIT_NOFILE, limits)
    moorage.shell()
    assert moorage.pids()[role] == process.pid


def test_a_paged_out_screen_waits_for_a_descriptor_and_loses_nothing(moorage):
    moorage.set("terminal.compact_after_seconds", 0.1)
    program = moorage.recorder("before")
    moorage.wait_text(program.id, "before")
    moorage.wait_paged_out(program.id)
    host = psutil.Process(moorage.pids()["host"])
    limits = host.rlimit(resource.RLIMIT_NOFILE)
    host.rlimit(resource.RLIMIT_NOFILE, (0, limits[1]))
    program.print(" during")
    host_warnings(moorage, lambda text: "Too many open files" in text)
    host.rlimit(resource.RLIMIT_NOFILE, limits)
    moorage.wait_text(program.id, "^before during$")
    host_warnings(moorage, lambda text: not text)
    moorage.kill("host")
    assert moorage.read(program.id) == "before during"


def test_a_restart_needs_no_spare_descriptors_in_the_keeper(moorage):
    program = moorage.recorder()
    for _ in range(10):
        moorage.new("cat")
    keeper = psutil.Process(moorage.pids()["keeper"])
    hard = keeper.rlimit(resource.RLIMIT_NOFILE)[1]
    keeper.rlimit(resource.RLIMIT_NOFILE, (keeper.num_fds() + 8, hard))
    moorage.restart()
    still_works(moorage, program, "restarted")


def test_the_ways_of_macos_with_descriptors_and_shared_memory(stopped_moorage):
    moorage = stopped_moorage.start_with(AS_ON_MACOS)
    program, ending = moorage.recorder("kept", lifetime="ephemeral"), moorage.new("cat")
    moorage.wait_text(program.id, "kept")
    held = Path(f"/proc/{moorage.pids()['keeper']}/fd").iterdir()
    assert any(str(link.readlink()).startswith("/dev/shm/moorage") for link in held)
    for role in ("host", "keeper", "host"):
        moorage.kill(role)
    still_works(moorage, program, "after")
    assert moorage.read(program.id) == "kept\nafter"
    moorage.send(ending, "", "ctrl-d")
    assert moorage.wait_exit(ending) is None


def test_a_host_that_hangs_is_replaced(moorage):
    program = moorage.recorder("before")
    moorage.wait_text(program.id, "before")
    hung = moorage.freeze("host")
    program.print(" during")
    moorage.watch("hosts", lambda hosts: hosts["local"].pid not in (None, hung.pid))
    still_works(moorage, program, "after")
    assert moorage.read(program.id) == "before during\nafter"


def test_a_hub_that_hangs_is_replaced_and_tells_what_it_missed(moorage):
    program, pids = moorage.recorder(), moorage.pids()
    hung = moorage.freeze("hub")
    program.print("\x1b]9;meanwhile\a")
    wait_until(lambda: moorage.pids()["hub"] not in (None, hung.pid), "the hub stays")
    moorage.connect().close()
    moorage.wait_fact(program.id, "notification", text="meanwhile")
    assert moorage.pids() | {"hub": hung.pid} == pids


def test_a_keeper_that_hangs_is_told_of_with_a_remedy_that_works(moorage):
    program, hung = moorage.recorder(), moorage.freeze("keeper")
    (warning,) = moorage.watch("warnings", lambda warnings: warnings["hub"])
    still_works(moorage, program, "meanwhile")
    assert re.search(r"`kill -9 (\d+)`", warning)[1] == str(hung.pid)
    moorage.kill("keeper")
    moorage.watch("warnings", lambda warnings: not warnings["hub"])
    assert moorage.wait_exit(moorage.new("true")) == 0
    assert moorage.show(program.id).running


def test_a_start_that_hangs_is_given_up_and_holds_no_other_up_for_good(moorage):
    program, keeper = (
        shutil.copy("/bin/true", moorage.bin),
        psutil.Process(moorage.pids()["keeper"]),
    )
    before = keeper.children()
    # Whoever opens a leased file waits, as they would for a lost network drive.
    with Path(program).open() as leased:
        fcntl.fcntl(leased, fcntl.F_SETSIG, signal.SIGURG)  # It is ignored, unlike SIGIO.
        fcntl.fcntl(leased, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        with pytest.raises(MoorageError, match="did not start within"):
            moorage.new(program)
        wait_until(lambda: keeper.children() == before, "it was left waiting")
    assert moorage.wait_exit(moorage.new(program)) == 0


def shift_clock(moorage, seconds):
    (moorage.bin / "next").write_text(str(seconds))
    (moorage.bin / "next").replace(moorage.bin / "shift")


def test_a_suspend_and_a_jump_of_the_clock(stopped_moorage):
    moorage = stopped_moorage
    shift_clock(moorage, 0)
    program, pids = moorage.start_with(SHIFTED_CLOCK).recorder(), moorage.pids()
    frozen = [moorage.freeze(role) for role in pids]
    time.sleep(PING_SECONDS * (MAX_MISSED_PINGS + 1))  # Longer than any hang is allowed.
    for process in frozen:
        process.resume()
    for seconds in (400 * 86_400, -400 * 86_400):
        shift_clock(moorage, seconds)
        still_works(moorage, program, f"at{seconds}")
        program.print(f"\x1b]9;at {seconds}\a")
        moorage.wait_fact(program.id, "notification", text=f"at {seconds}")
    moorage.until(program.id, lambda terminal: not terminal.busy)
    assert moorage.pids() == pids


@pytest.mark.parametrize("seconds", [-86_400, 86_400])
def test_agents_are_followed_across_a_jump_of_the_clock(stopped_moorage, seconds):
    moorage = stopped_moorage
    shift_clock(moorage, 0)
    agents = FakeAgent(moorage.start_with(SHIFTED_CLOCK))
    asker, jobber = agents.idle("--signals", "screen"), agents.idle("--helper")
    moorage.call(Prompt(asker, "hold; ask Sure?; work 1"))
    agents.turn(jobber, "run tail -f /dev/null &")
    shift_clock(moorage, seconds)
    began = time.time() + seconds

    moorage.send(asker, ".")
    asked_at = agents.until(asker, "waiting").agent.since
    assert began <= asked_at <= time.time() + seconds
    moorage.kill("host")
    moorage.call(Answer(asker, "1", asked_at))
    assert agents.until(asker, "idle").agent.reason == "done"
    assert moorage.call(LiveWork(jobber)) == "tail is running beside fake-agent"


def test_programs_that_have_ended_leave_no_descriptor_or_zombie(moorage):
    def held():
        daemons = [psutil.Process(moorage.pids()[role]) for role in ("keeper", "host")]
        return [daemon.num_fds() for daemon in daemons], len(daemons[0].children())

    def cycle(lifetime):
        terminal = moorage.shell(lifetime=lifetime, inherit=dict(os.environ) | moorage.env)
        moorage.sleep(terminal)
        moorage.wake(terminal)
        moorage.close(terminal)

    # What is opened once, at its first use, such as the log of facts.
    ringer = moorage.new("printf", r"\a\a\a")
    moorage.wait_fact(ringer, "exit")
    moorage.close(ringer)
    cycle("durable")
    cycle("ephemeral")
    before = held()
    for lifetime in ["durable", "ephemeral"] * 4:
        cycle(lifetime)
    wait_until(lambda: held() <= before)
