"""Terminals are real ones, and end, sleep, wake and reopen as the manual says."""

import json
import os
import resource
import shutil
import signal
import stat

import psutil
import pytest

from moorage.client import MoorageError
from moorage.host.terminal.batched_reads import Urgency
from moorage.host.terminal.flood_throttle import FloodThrottle
from moorage.protocol import terminals as calls
from moorage.protocol.records import Size

REPORT = """
import json, os, resource, signal, sys, termios
open_ones = [n for n in range(200) if os.path.exists(f"/dev/fd/{n}")]
json.dump({
    "descriptors": open_ones,
    "leads": os.getsid(0) == os.getpid() == os.tcgetpgrp(0),
    "blocked": list(signal.pthread_sigmask(signal.SIG_BLOCK, [])),
    "ignored": [s for s in signal.valid_signals() if signal.getsignal(s) == signal.SIG_IGN],
    "limit": resource.getrlimit(resource.RLIMIT_NOFILE),
    "size": os.get_terminal_size(),
    "utf8": bool(termios.tcgetattr(0)[0] & 0x4000),
    "cwd": os.getcwd(),
    "env": dict(os.environ),
}, open(sys.argv[1], "w"))
"""
DEAD_PROGRAM_MODES = "\x1b[?1049h\x1b[?1002h\x1b[?1006h\x1b[?1004h\x1b[>1u"


@pytest.fixture
def moorage(shared_moorage):
    return shared_moorage


def gone(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def refusal(moorage, call):
    with pytest.raises(MoorageError) as caught:
        moorage.call(call)
    return caught.value


def test_a_program_starts_as_in_any_terminal(moorage):
    path = moorage.folder / "report.json"
    marks = {"TMUX": "x", "KITTY_WINDOW_ID": "1", "VSCODE_PID": "2", "TERM": "xterm-kitty"}
    inherit = moorage.env | marks | {"LANG": "C", "KEPT": "yes"}
    terminal = moorage.python(REPORT, path, size=Size(99, 33), cwd=moorage.bin, inherit=inherit)
    assert moorage.wait_exit(terminal) == 0
    report = json.loads(path.read_text())
    env = report.pop("env")
    assert report == {
        "descriptors": [0, 1, 2],
        "leads": True,
        "blocked": [],
        "ignored": [signal.SIGPIPE, signal.SIGXFSZ],  # By Python itself.
        "limit": list(resource.getrlimit(resource.RLIMIT_NOFILE)),
        "size": [99, 33],
        "utf8": True,
        "cwd": str(moorage.bin),
    }
    assert env.keys() & marks.keys() == {"TERM"}
    assert (env["TERM"], env["COLORTERM"], env["KEPT"]) == ("xterm-256color", "truecolor", "yes")
    assert (env["MOORAGE_TERMINAL"], env["LANG"][-5:]) == (terminal, "UTF-8")


def test_input_that_ends_the_program_has_been_sent(moorage):
    terminal = moorage.new("sh", "-c", "read code; exit $code")

    def line_and_then_a_late_end():
        yield b"7\n"
        assert moorage.wait_exit(terminal) == 7

    moorage.call(calls.Send(terminal, data=True), send=line_and_then_a_late_end())
    assert "has exited" in moorage.refusal("send", terminal, "more")


def test_a_broken_pipe_ends_a_writer(moorage):
    terminal = moorage.new("bash", "-c", "yes | true; exit ${PIPESTATUS[0]}")
    assert moorage.wait_exit(terminal) == 128 + signal.SIGPIPE


def test_close_ends_the_whole_tree_politely_and_then_by_force(moorage):
    moorage.set("terminal.close_grace_seconds", 1)
    note = moorage.folder / "goodbye"
    stubborn = "trap '' HUP TERM; echo stubborn; exec sleep 1000"
    detached = "import os, time; os.setsid(); print('detached', flush=True); time.sleep(1000)"
    script = f'(({stubborn}) &); python -c "{detached}" & trap "echo bye >{note}; exit" HUP; wait'
    terminal, bystander = moorage.new("sh", "-c", script), moorage.new("cat")
    moorage.wait_text(terminal, "stubborn")
    moorage.wait_text(terminal, "detached")
    tree = [p for p in moorage.processes() if p.environ().get("MOORAGE_TERMINAL") == terminal]
    assert len(tree) == 3
    moorage.close(terminal)
    assert all(map(gone, tree))
    assert note.read_text() == "bye\n"
    assert moorage.show(bystander).running


def test_close_lets_no_script_go_on_to_its_next_command(moorage):
    went_on = moorage.folder / "went-on"
    job = f"(sh -c 'printf x; exec sleep 1000'; : >{went_on}) &"
    terminal = moorage.new("sh", "-c", f"{job * 40} wait")
    moorage.wait_text(terminal, "x{40}")
    moorage.close(terminal)
    assert not went_on.exists()


def test_a_shell_that_the_user_exits_is_removed_and_its_nohup_jobs_stay(moorage):
    terminal = moorage.shell()
    moorage.send(terminal, "nohup sleep 1000 >/dev/null 2>&1 & echo job=$!.", "enter")
    job = psutil.Process(int(moorage.wait_text(terminal, r"(?<=job=)\d+(?=\.)")))
    moorage.send(terminal, "exit 3", "enter")
    assert moorage.wait_exit(terminal) == 3
    moorage.watch("authored", lambda authored: terminal not in authored)
    moorage.close(terminal, purge=True)
    assert not gone(job)


def test_a_command_keeps_its_screen_and_exit_code_until_closed(moorage):
    script = "trap '' HUP; sleep 1000 & echo job=$!; kill -TERM $$"
    terminal = moorage.new("sh", "-c", script)
    assert moorage.wait_exit(terminal) == 128 + signal.SIGTERM
    job = psutil.Process(int(moorage.read(terminal).removeprefix("job=")))
    assert "exited" in refusal(moorage, calls.Send(terminal, "x")).message
    assert not gone(job)
    moorage.close(terminal)
    assert gone(job)


def test_titles_and_bells_are_facts_but_the_end_of_a_title_is_no_bell(moorage):
    terminal = moorage.new("printf", r"\033]0;one\a\033]2;two\033\\\a\033]2;two\a")
    moorage.wait_fact(terminal, "exit", exit_code=0)
    told = [(f.kind, f.title) for f in moorage.facts(terminal) if f.kind != "cwd"]
    assert told == [("title", "one"), ("title", "two"), ("bell", None), ("exit", None)]


def test_wait_text_sees_a_line_that_scrolls_away_at_once(moorage):
    script = "echo ready; read x; seq 3000; printf 'nee\\033[1mdle\\n'; seq 3000; read x"
    terminal = moorage.new("sh", "-c", script)
    moorage.wait_text(terminal, "ready")
    with moorage.connect() as hub:
        # Input is sent with the call already on its way to the host, so it comes second.
        def then_type():
            moorage.send(terminal, "", "enter")
            yield b""

        assert hub.call(calls.WaitText(terminal, "^needle$"), send=then_type()) == "needle"


def test_sleep_freezes_the_screen_and_wake_starts_clean_below_it(moorage):
    terminal = moorage.shell()
    moorage.send(terminal, f"cd {moorage.bin}; echo before-$((1+1))", "enter")
    moorage.wait_text(terminal, "before-2")
    moorage.until(terminal, lambda t: t.cwd == str(moorage.bin))
    script = moorage.folder / "tui"
    goodbye = "trap 'printf \"\x1b[?1049lbye\"; exit' HUP"
    script.write_text(f"{goodbye}; printf '{DEAD_PROGRAM_MODES}\x1b[Htui'; read x")
    moorage.send(terminal, f"sh {script}", "enter")
    moorage.wait_text(terminal, "^tui")
    shell = psutil.Process(moorage.show(terminal).pid)
    moorage.sleep(terminal)
    assert gone(shell)
    assert moorage.read(terminal) == "tui"
    assert b"?1002h" in moorage.read_bytes(terminal, format="vt").replace(b";", b"h\x1b[?")
    moorage.restart()
    moorage.wake(terminal)
    moorage.send(terminal, "echo in-$PWD", "ctrl-m")
    moorage.wait_text(terminal, f"^in-{moorage.bin}$")
    text = moorage.read(terminal, history=True)
    assert text.index("before-2") < text.index("\ntui") < text.index("\nin-")
    vt = moorage.read_bytes(terminal, format="vt")
    assert not [mode for mode in (b"1049h", b"1002", b"1006", b"1004", b">1u") if mode in vt]


def test_a_command_does_not_run_again_without_a_yes(moorage):
    runs = moorage.folder / "runs"
    terminal = moorage.new("sh", "-c", f"echo x >>{runs}; wc -l <{runs}; read x")
    moorage.wait_text(terminal, "1")
    moorage.sleep(terminal)
    assert refusal(moorage, calls.WakeTerminal(terminal)).code == "confirm"
    assert moorage.show(terminal).state == "sleeping"
    moorage.wake(terminal, "again")
    moorage.wait_text(terminal, "2")
    moorage.sleep(terminal)
    moorage.wake(terminal, "shell")
    moorage.wait_text(terminal, r"^\$")
    assert runs.read_text() == "x\nx\n"


def test_wake_says_when_the_folder_is_gone(moorage):
    folder = moorage.folder / "soon-gone"
    folder.mkdir()
    terminal = moorage.shell(cwd=folder)
    moorage.sleep(terminal)
    shutil.rmtree(folder)
    assert f"{folder} is gone" in refusal(moorage, calls.WakeTerminal(terminal)).message
    moorage.wake(terminal, "shell")
    assert moorage.show(terminal).cwd == str(moorage.user_home)


def test_a_closed_terminal_can_be_reopened_until_it_is_purged(moorage):
    terminal = moorage.new(
        "sh", "-c", "printf 'pre%s\\033]9;pre%s\\a' cious cious; cat", name="oops"
    )
    moorage.wait_fact(terminal, "notification")
    moorage.close("oops", purge=False)
    moorage.restart()
    assert terminal not in [half.id for half in moorage.call(calls.ListTerminals()).authored]
    moorage.call(calls.ReopenTerminal("oops"))
    assert (moorage.show("oops").state, moorage.read("oops")) == ("sleeping", "precious")
    moorage.close("oops", purge=False)
    moorage.close("oops", purge=True)
    assert refusal(moorage, calls.ReopenTerminal("oops")).code == "not_found"
    for path in moorage.home.state.rglob("*"):
        assert terminal not in path.name
        assert not path.is_file() or b"precious" not in path.read_bytes(), path


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"argv": ("no-such-program",)}, "cannot run no-such-program: not found"),
        ({"argv": ("/etc/passwd",)}, "cannot run /etc/passwd: Permission denied"),
        ({"argv": ("a\0b",)}, "embedded null"),
        ({"cwd": "/no/such/folder"}, "cannot enter the folder /no/such/folder"),
        ({"size": Size(0, 10)}, "impossible size 0x10"),
        ({"size": Size(80, 70_000)}, "impossible size 80x70000"),
        ({"location": "nowhere"}, "no host is named 'nowhere'"),
        ({"name": "two\nlines"}, "a name is one line"),
        ({"parent_id": "nobody"}, "no terminal has the id or name 'nobody'"),
    ],
)
def test_a_bad_start_names_its_cause_and_leaves_nothing(moorage, fields, cause):
    def everything():
        listed = [half.id for half in moorage.call(calls.ListTerminals()).authored]
        return listed, sorted(os.listdir(moorage.home.data / "terminals"))  # noqa: PTH208

    before = everything()
    assert cause in refusal(moorage, calls.NewTerminal(**fields)).message
    assert everything() == before


def test_ids_prefixes_and_names(moorage):
    made = [moorage.new("true") for _ in range(17)]  # Two of these begin with the same digit.
    initials = [terminal[0] for terminal in made]
    shared = next(initial for initial in initials if initials.count(initial) > 1)
    assert refusal(moorage, calls.ShowTerminal(shared)).code == "ambiguous"
    assert refusal(moorage, calls.ShowTerminal("")).code == "not_found"
    assert moorage.show(made[0][:12]).id == made[0]
    moorage.call(calls.UpdateTerminal(made[1], name=shared))
    assert moorage.show(shared).id == made[1]
    assert refusal(moorage, calls.UpdateTerminal(made[2], name=shared)).code == "conflict"
    moorage.call(calls.UpdateTerminal(made[3], parent_id=made[4]))
    assert refusal(moorage, calls.UpdateTerminal(made[4], parent_id=made[3])).code == "invalid"
    moorage.close(made[4])
    assert moorage.show(made[3]).parent_id is None


def test_state_and_sockets_are_for_their_owner_alone(moorage):
    moorage.shell()
    state = moorage.home.state
    assert stat.S_IMODE(state.stat().st_mode) == 0o700
    for path in state.rglob("*"):
        if not path.is_symlink():
            assert not path.stat().st_mode & 0o077, path


@pytest.mark.parametrize(
    ("count", "every", "urgent"),
    [
        pytest.param(200, 0.05, False, id="a spinner"),
        pytest.param(8000, 1, False, id="a repaint now and then"),
        pytest.param(1000, 0.03, True, id="a flood through the smallest tty, in rounds"),
        pytest.param(32_000, 0.001, True, id="a flood"),
    ],
)
def test_only_a_trickle_waits_for_a_round(count, every, urgent):
    urgency = Urgency()
    for turn in range(100):
        urgency.printed(count, now := turn * every)
    assert urgency.is_urgent(now) is urgent
    assert not urgency.is_urgent(now + 1.01)
    urgency.make_urgent(now)
    assert urgency.is_urgent(now + 0.99)


def test_floods_rest_in_turn_only_while_another_terminal_is_typed_in():
    turns = FloodThrottle(0.25)
    assert turns.delay_after("flood", 0, 0.001) == 0
    turns.typed("shell", 10)
    assert turns.delay_after("shell", 10, 10.001) == 0
    rests = [turns.delay_after(flood, 10, 10.002) for flood in range(20)]
    assert rests[:2] == pytest.approx([0.006, 0.014])
    assert rests[-1] == pytest.approx(0.1)
    assert turns.delay_after("flood", 12, 12.001) == 0
    turns.flood_share = 1
    turns.typed("shell", 20)
    assert turns.delay_after("flood", 20, 20.5) == 0


def test_a_reopened_parent_gets_its_children_back(shared_moorage):
    moorage = shared_moorage
    parent, other = moorage.new("cat"), moorage.new("cat")
    child, moved = (moorage.new("cat", parent_id=parent) for _ in range(2))
    moorage.close(parent, purge=False)
    moorage.call(calls.UpdateTerminal(moved, parent_id=other))
    moorage.run("reopen", parent)
    assert [moorage.show(each).parent_id for each in (child, moved)] == [parent, other]
