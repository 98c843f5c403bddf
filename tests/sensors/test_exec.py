"""`moorage exec` in real shells, and the decoder behind it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.client import MoorageError
from moorage.host.shell.lines import MAX_LINE_BYTES, CommandOutput, command_line
from moorage.protocol.sensors import Exec
from tests.support.instance import wait_until

AWKWARD = [
    "a b",
    "it's",
    '"',
    "\\",
    "\\'",
    "$HOME",
    "!!",
    "*",
    "\n\t\x1b[A\x03",
    "",
    "é😀",
    "=a",
    "~",
]
PRINT_ARGUMENTS = "import json, sys; print(json.dumps(sys.argv[1:]))"


@pytest.fixture(scope="module")
def m(shared_moorage):
    (shared_moorage.user_home / ".zshrc").write_text("PS1='%~\n%# '\n")
    return shared_moorage


@pytest.fixture(params=["bash", "zsh", "fish"])
def shell(m, request):
    terminal = m.starting_shell(request.param)
    yield terminal
    m.close(terminal)


def run(m, terminal, *command):
    output = bytearray()
    done = m.call(Exec(terminal, command), receive=output.extend)
    return output.decode(), done.exit_code


def wait_for_prompt(m, terminal):
    wait_until(lambda: m.facts(terminal, "prompt")[-1].mark in ("prompt", "input"))


def test_output_and_status_are_the_commands_own(m, shell, tmp_path):
    assert run(m, shell, "echo one | tr a-z A-Z; false") == ("ONE\n", 1)
    assert run(m, shell, "printf", r"\033[31mno\tend \033[m") == ("no\tend ", 0)
    assert run(m, shell, "printf", r"10%%\r100%%\n\n") == ("100%\n\n", 0)
    assert run(m, shell, "cd", str(tmp_path)) == ("", 0)
    assert run(m, shell, "pwd\nsh -c 'echo no >&2; exit 42'") == (f"{tmp_path}\nno\n", 42)
    assert run(m, shell, "seq 30000") == ("".join(f"{n + 1}\n" for n in range(30_000)), 0)
    assert json.loads(run(m, shell, "python3", "-c", PRINT_ARGUMENTS, *AWKWARD)[0]) == AWKWARD
    for unfinished in ("echo 'open", "if true", "echo ("):
        output, status = run(m, shell, unfinished)
        assert output
        assert status != 0
    assert run(m, shell, "echo last") == ("last\n", 0)
    assert m.facts(shell, "bell") == []


def test_it_never_types_into_a_line_that_is_begun(m, shell):
    run(m, shell, "true")
    wait_for_prompt(m, shell)
    m.send(shell, "echo mine")
    with pytest.raises(MoorageError, match="something is typed at the prompt"):
        run(m, shell, "echo ours")
    m.send(shell, "", "ctrl-c")
    assert run(m, shell, "echo ours") == ("ours\n", 0)
    m.send(shell, "sleep 0.2\recho ahead\recho half")
    assert run(m, shell, "echo ours") == ("ours\n", 0)


@pytest.mark.parametrize(
    ("shell", "deafen"),
    [("bash", "trap '' INT"), ("zsh", "trap '' INT"), ("fish", r"bind \cc true")],
    indirect=["shell"],
)
def test_a_line_that_outlives_ctrl_c_is_cleared(m, shell, deafen):
    """Fish also misses a ctrl-c by itself, when it is busy with the keys before it."""
    run(m, shell, deafen)
    wait_for_prompt(m, shell)
    m.send(shell, "echo mine")
    m.wait_text(shell, "echo mine")
    m.send(shell, "", "ctrl-c")
    assert run(m, shell, "echo ours") == ("ours\n", 0)


@pytest.mark.parametrize(
    ("shell", "fill"),
    [("zsh", "print -rz -- $LINE"), ("fish", "commandline $LINE")],
    indirect=["shell"],
)
def test_a_line_that_the_shell_begins_is_left_alone(m, shell, fill):
    run(m, shell, "export", "LINE= printf '%s' 'é  \\n' |\n sed s/n/mine/")
    run(m, shell, fill)
    with pytest.raises(MoorageError, match="something is typed at the prompt"):
        run(m, shell, "echo ours")
    m.send(shell, "\r")
    m.wait_text(shell, r"^é  \\mine")
    assert run(m, shell, "echo ours") == ("ours\n", 0)


@pytest.mark.parametrize("shell", ["bash"], indirect=True)
def test_the_mouse_is_no_typing_and_ctrl_c_is_known_in_the_kitty_protocol(m, shell):
    """As under fish 4, which asks for that protocol."""
    run(m, shell, "bind", r'"\e[99;5u": unix-line-discard', r'"\e[<0;1;1M": end-of-line')
    run(m, shell, "printf", r"\e[=1u")
    wait_for_prompt(m, shell)
    m.send(shell, "\x1b[<0;1;1M")
    assert run(m, shell, "echo ours") == ("ours\n", 0)
    wait_for_prompt(m, shell)
    m.send(shell, "echo mine")
    m.send(shell, "", "ctrl-c")
    assert run(m, shell, "echo ours") == ("ours\n", 0)


def test_the_command_line_queues_refuses_and_times_out(m):
    terminal = m.new()
    both = [m.popen("exec", terminal, "--", f"sleep 0.3; echo {n}; (exit {n})") for n in (3, 4)]
    assert [(p.communicate()[0], p.returncode) for p in both] == [(b"3\n", 3), (b"4\n", 4)]
    said = json.loads(m.run("exec", terminal, "--json", "--", "echo", "a  b").stdout)
    assert said == {"output": "a  b\n", "exit_code": 0, "cut": False}
    m.run("exec", terminal, "--timeout", 2, "--", "cat", status=124)
    assert "running `cat`" in m.refusal("exec", terminal, "--", "true")
    m.send(terminal, "", "ctrl-d")
    assert m.run("exec", terminal, "--", "echo bye; exit 5", status=5).stdout.startswith("bye\n")
    assert "needs bash 4.4 or later (macOS comes with 3.2)" in m.refusal(
        "exec", m.new("cat"), "--", "true"
    )


def test_a_new_host_knows_the_prompt(m):
    terminal = m.new()
    run(m, terminal, "KEPT=yes")
    m.restart()
    assert run(m, terminal, "echo $KEPT") == ("yes\n", 0)


@pytest.mark.parametrize(
    ("command", "typed"),
    [
        (("make test 2>&1 | tail -5",), "make test 2>&1 | tail -5"),
        (("git", "commit", "-m", "a b"), "git commit -m 'a b'"),
        (("make &&",), "eval 'make &&'"),
        (("echo hi!",), r"eval $'echo hi\x21'"),
    ],
)
def test_a_plain_command_is_typed_as_it_is(command, typed):
    assert command_line(command, fish=False) == typed


@given(
    st.lists(st.text(st.characters(exclude_categories=("Cc", "Cs")), max_size=20), max_size=5),
    st.integers(1, 40),
    st.integers(0, 255),
)
def test_a_transcript_is_the_same_however_it_is_cut(lines, step, status):
    printed = "\r\n".join(f"\x1b[1m{line}\x1b]0;title\a" for line in lines)
    stream = f"$ x\r\n\x1b]133;C\a{printed}\x1b]133;D;{status}\x1b\\\x1b]133;A\a$ \r\n".encode()
    transcript = CommandOutput()
    pieces = [transcript.feed(stream[at : at + step]) for at in range(0, len(stream), step)]
    assert (b"".join(pieces).decode(), transcript.exit_code) == ("\n".join(lines), status)


def test_a_line_without_end_is_passed_on_and_not_hoarded():
    transcript = CommandOutput()
    early = transcript.feed(b"\x1b]133;C\a" + b"\x1b[1mx" * MAX_LINE_BYTES)
    assert early
    assert early + transcript.feed(b"\x1b]133;D;0\a") == b"x" * MAX_LINE_BYTES
