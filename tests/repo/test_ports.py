"""Each worktree's own ports, its dev server and its teardown."""

import json
import shlex
import socket
import sys
import urllib.request
from pathlib import Path

import pytest

from moorage.host.ports.blocks import choose_block
from tests.support.fake_agent import FakeAgent
from tests.support.instance import wait_until
from tests.support.repo import Repo

SERVE = f"{shlex.quote(sys.executable)} -m http.server --bind 127.0.0.1"


def repo_file(**scripts):
    lines = (f"{name} = {json.dumps(script)}\n" for name, script in scripts.items())
    return {".moorage.toml": "[worktrees]\n" + "".join(lines)}


@pytest.mark.parametrize(
    ("assigned", "taken", "chosen"),
    [
        pytest.param([100, 120], [], 110, id="not another worktree's"),
        pytest.param([], [109, 110], 120, id="not one with a port in use"),
        pytest.param([105], [], 120, id="not one that overlaps a block of earlier settings"),
        pytest.param([100, 110], [125], None, id="none that passes the last port"),
    ],
)
def test_the_choice_of_a_block(assigned, taken, chosen):
    for path in "abcdef":
        assert choose_block(path, range(100, 139), assigned, lambda p: p not in taken) == chosen


def test_all_that_runs_in_a_worktree_has_its_port(moorage):
    agents, noted = FakeAgent(moorage), moorage.folder / "noted"
    note = f"echo $MOORAGE_PORT >> {noted}"
    repo = Repo.create(moorage, repo_file(setup=note, check=note))
    moorage.set("worktrees.check_after_turns", False)
    moorage.run("commands", "--trust", cwd=repo.path)
    one, two = (moorage.run("worktree", "new", n, cwd=repo.path).stdout.strip() for n in "ab")

    def listed():
        return [each["port"] for each in moorage.json("worktree", "ls", cwd=repo.path)]

    ports = _, first, second = listed()
    assert len({port + step for port in ports for step in range(10)}) == 30
    moorage.run("worktree", "check", "a", cwd=repo.path)
    shell = moorage.shell(cwd=one)
    moorage.run("exec", shell, "--", note)
    moorage.send(shell, f"cd {two} && fake-agent\r")
    agents.until(shell, "idle")
    agents.turn(shell, f"run {note}")
    agents.session(shell)
    moorage.power_cut()
    moorage.start()
    moorage.wake(shell, "anyway")
    agents.turn(shell, f"run {note}")
    assert listed() == ports
    assert list(map(int, noted.read_text().split())) == [
        first,
        second,
        first,
        first,
        second,
        second,
    ]
    assert moorage.run("exec", moorage.shell(), "--", "echo [$MOORAGE_PORT]").stdout == "[]\n"

    moorage.set("worktrees", {"first_port": first, "last_port": first + 9})
    assert "no ten free ports" in moorage.refusal("worktree", "ports", "--renew", cwd=two)
    assert listed() == ports


def test_the_dev_server_and_the_teardown(moorage):
    noted, broken = moorage.folder / "noted", moorage.folder / "broken"
    teardown = f"test ! -e {broken} && echo $MOORAGE_PORT $(cat a.txt) | tee {noted} own.log"
    repo = Repo.create(moorage, {"a.txt": "hello", ".gitignore": "*.log"})
    assert "no dev command" in moorage.refusal("worktree", "dev", cwd=repo.path)
    repo.commit(repo_file(dev=f"{SERVE} $PORT", teardown=teardown))
    one, two = (moorage.run("worktree", "new", n, cwd=repo.path).stdout.strip() for n in "ab")

    def worktree(*arguments):
        return moorage.json("worktree", *arguments, cwd=repo.path)

    for verb in ("dev", "remove"):
        assert "not trusted" in moorage.refusal("worktree", verb, "a", cwd=repo.path)
    assert teardown in moorage.run("commands", "--trust", cwd=repo.path).stderr

    taken = worktree("ports", "a")["port"]
    with socket.create_server(("127.0.0.1", taken)):
        assert f"port {taken}; stop it" in moorage.refusal("worktree", "dev", cwd=one)
        port = worktree("ports", "a", "--renew")["port"]
        servers = [worktree("dev", name) for name in "ab"]
    assert servers[0]["port"] == port != taken
    for server in servers:
        moorage.until(server["terminal"], lambda t, own=server: t.ports == (own["port"],))
        page = urllib.request.urlopen(f"http://127.0.0.1:{server['port']}/a.txt")
        assert page.read() == b"hello"
    moorage.restart()
    assert worktree("dev", "a") == servers[0] | {"started": False}
    assert worktree("dev", "b", "--stop") == {"stopped": True}
    wait_until(lambda: worktree("ports", "b")["taken"] == [])

    broken.touch()
    assert "teardown command exited with 1" in moorage.refusal("worktree", "remove", two, cwd=one)
    assert "exited with 1" in worktree("remove", "b", "--yes")[0]["warnings"][0]
    broken.unlink()
    moorage.run("worktree", "dev", "--stop", cwd=one)
    assert worktree("remove", "a")[0]["warnings"] == []
    assert noted.read_text() == f"{port} hello\n"
    assert (Path(one).exists(), Path(two).exists(), moorage.json("ls")) == (False, False, [])
