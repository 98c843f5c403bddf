"""`moorage attach`, inside a real tmux."""

import time

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.cli.attach import filters
from moorage.protocol.records import Size
from moorage.screen import Reply
from tests.screen.generated import generated_stream
from tests.screen.judge import new_screen
from tests.support.instance import wait_until


def test_vim_is_shown_edited_resized_and_left_running(tmux):
    moorage, path = tmux.moorage, tmux.moorage.user_home / "notes.txt"
    path.write_text("first line\n")
    terminal = moorage.shell(name="editor")
    moorage.send(terminal, f"vim -u NONE -N -c 'set mouse=a' {path.name}\r")
    moorage.wait_text(terminal, "first line")

    tmux.enter("moorage attach editor")
    tmux.wait_text("first line")
    tmux("send-keys", "o", "second 世界", "Escape")
    tmux.enter(":w")
    tmux.wait_text("written")
    assert path.read_text() == "first line\nsecond 世界\n"
    assert tmux.modes()[:3] == "111"

    tmux("resize-window", "-x", 70, "-y", 20)
    moorage.until(terminal, lambda t: t.size == Size(70, 20))
    wait_until(lambda: tmux.screen() == moorage.read(terminal).rstrip())

    tmux("send-keys", "C-\\")
    tmux.wait_text(r"\[editor: detached\]")
    tmux.check_restored()
    assert moorage.show(terminal).foreground.name == "vim"


def test_queries_are_answered_by_the_host_alone(tmux):
    recorder = tmux.moorage.recorder("ready")
    tmux.enter(f"moorage attach {recorder.id}")
    tmux.wait_text("^ready")
    recorder.print("\x1b[H\x1b[6n\x1b[c\x1b[>c\x1b[>q\x1b]11;?\x1b\\\x1b[5n\r\nasked")
    tmux.wait_text("^asked")
    tmux("send-keys", "!")
    received = recorder.received(b"!")
    assert received.startswith(b"\x1b[1;1R")
    assert received.endswith(b"\x1b[0n!")
    assert [received.count(mark) for mark in (b";1R", b"\x1b[?", b"\x1b[>", b"tmux")] == [
        1,
        1,
        1,
        0,
    ]


@pytest.mark.parametrize("how", ["terminated", "closed"])
def test_the_outer_terminal_is_restored_however_it_ends(tmux, how):
    moorage = tmux.moorage
    recorder = moorage.recorder("\x1b[?1049h\x1b[?1002h\x1b[?1h\x1b[?25lready")
    tmux.enter(f"moorage attach {recorder.id}; echo ended")
    tmux.wait_text("^ready")
    wait_until(lambda: tmux.modes() == "1110")
    if how == "closed":
        moorage.close(recorder.id)
    else:
        psutil.Process(int(tmux("display", "-p", "#{pane_pid}"))).children()[0].terminate()
    tmux.wait_text("^ended")
    tmux.check_restored()


def test_it_carries_on_across_a_restart(tmux):
    recorder = tmux.moorage.recorder("before\r\n")
    tmux.enter(f"moorage attach {recorder.id}")
    tmux.wait_text("^before")
    tmux.moorage.restart()
    recorder.print("after")
    tmux.wait_text("^before\nafter")
    tmux("send-keys", "x")
    assert recorder.received(b"x") == b"x"


def test_the_picker_puts_a_waiting_agent_first(tmux, agents):
    tmux.moorage.shell(name="plain")
    terminal = agents.new("ask May I?", name="asker")
    agents.until(terminal, "waiting")
    tmux.enter("moorage attach")
    tmux.wait_text(r"^> .*asker.*waiting")
    tmux("send-keys", "Enter")
    tmux.wait_text("enter to select")
    tmux("send-keys", "2")
    tmux.wait_text("Answered: No")


@given(st.integers(0, 10**9), st.integers(1, 40))
def test_nothing_that_goes_out_can_be_answered_however_it_is_cut(seed, step):
    data = b"".join(each for each in generated_stream(seed).steps if isinstance(each, bytes))
    output = filters.OutputFilter()
    shown = b"".join(output.filter(data[at : at + step]) for at in range(0, len(data), step))
    assert not [effect for effect in new_screen().feed(shown) if isinstance(effect, Reply)]


def test_keys_that_were_held_up_are_dropped_and_so_is_their_lines_enter(tmux):
    moorage = tmux.moorage
    recorder = moorage.recorder("ready")
    moorage.set("terminal.late_input_seconds", 1)
    tmux.enter(f"moorage attach {recorder.id}")
    tmux.wait_text("^ready")
    hub = moorage.freeze("hub")
    tmux("send-keys", "-l", "echo ")
    time.sleep(1.5)  # The stall's length is what is being tested.
    hub.resume()
    tmux.wait_text("Input not sent: it was held up")
    moorage.set("terminal.late_input_seconds", None)
    tmux("send-keys", "-l", "rm")
    recorder.received(b"rm")
    tmux("send-keys", "Enter")
    tmux.wait_text("Part of this line was lost")
    tmux.enter("!")
    assert recorder.received(b"\r") == b"rm!\r"
