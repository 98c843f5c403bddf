"""`foreground` and `cwd`, in shells and programs that help and in those that do not."""

import os
import socket

import pytest

from moorage.host.sensors.folder import is_this_machine


@pytest.fixture
def m(shared_moorage):
    return shared_moorage


def plain_shell(m, **fields):
    terminal = m.new("env", "PS1=$ ", "sh", **fields)
    m.wait_text(terminal, r"^\$ ?$")
    return terminal


def running(name):
    return lambda t: t.foreground and t.foreground.name == name


def test_foreground_follows_jobs_that_print_nothing(m):
    terminal = plain_shell(m)
    shell = m.until(terminal, running("sh"))
    assert shell.foreground.pid == shell.pid
    m.send(terminal, "sleep 500\r")
    assert m.until(terminal, running("sleep")).foreground.argv == ("sleep", "500")
    m.send(terminal, "", "ctrl-z")
    m.until(terminal, running("sh"))
    m.send(terminal, "true | tail -f /dev/null\r")
    m.until(terminal, running("tail"))


def test_cwd_is_the_processes_own_when_nothing_is_reported(m, tmp_path):
    inner = tmp_path / "with space" / "inner"
    inner.mkdir(parents=True)
    terminal = plain_shell(m, cwd=tmp_path)
    m.send(terminal, "cd 'with space'\r")
    m.wait_fact(terminal, "cwd", path=str(inner.parent))
    m.send(terminal, "(cd inner; cat)\r")
    m.until(terminal, lambda t: t.cwd == str(inner))
    m.send(terminal, "", "ctrl-d")
    m.until(terminal, lambda t: t.cwd == str(inner.parent))


def test_names_that_are_not_utf8_are_shown_with_replacements(m, tmp_path):
    os.mkdir(bytes(tmp_path) + b"/caf\xe9")  # noqa: PTH102
    terminal = plain_shell(m, cwd=tmp_path)
    m.send(terminal, "cd caf*; grep -e $PWD\r")
    seen = m.until(terminal, lambda t: running("grep")(t) and t.cwd.endswith("caf\\xe9"))
    assert seen.foreground.argv[-1] == seen.cwd


def test_reports_and_foreground_survive_a_new_host(moorage, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    linked = plain_shell(moorage, cwd=tmp_path / "link")
    program = moorage.recorder(f"\x1b]7;file://{socket.gethostname()}/srv/a%20b\a")
    moorage.until(program.id, lambda t: t.cwd == "/srv/a b")
    program.print("\x1b]7;file://elsewhere.example/not/here\a\a")
    moorage.wait_fact(program.id, "bell")
    moorage.send(linked, "cat\r")
    moorage.until(linked, running("cat"))
    moorage.until(program.id, lambda t: t.foreground)
    moorage.restart()
    assert moorage.until(program.id, lambda t: t.foreground).cwd == "/srv/a b"
    assert moorage.until(linked, running("cat")).cwd == str(tmp_path / "link")
    assert [fact.path for fact in moorage.facts(kind="cwd")] == ["/srv/a b"]


@pytest.mark.parametrize(
    ("named", "ours"),
    [("", True), ("localhost", True), ("Laptop.local", True), ("laptop2", False)],
)
def test_which_reports_are_from_this_machine(named, ours):
    assert is_this_machine(named, "laptop.home.example") is ours
