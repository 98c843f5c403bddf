"""What every host does. Each test runs on this machine's host, and on one reached through sshd."""

import hashlib
import http.client
from types import SimpleNamespace

import pytest

from moorage.client import Client, MoorageError
from moorage.protocol import files
from moorage.protocol.records import Size
from moorage.protocol.remote import ForwardPort
from tests.support.instance import alive
from tests.support.repo import Repo
from tests.support.view import View


@pytest.fixture(params=["local", "ssh"])
def host(request, machine, monkeypatch):
    """`there` is the instance whose files and processes are the host's."""
    local = request.param == "local"
    name, there = ("local", machine.moorage) if local else (machine.name, machine.far)
    machine.moorage.lend_environment(monkeypatch)
    with Client(machine.moorage.home, start=False) as client:
        yield SimpleNamespace(name=name, there=there, moorage=machine.moorage, client=client)


def test_a_shell_starts_at_home_and_its_sensors_report(host):
    moorage, repo = host.moorage, Repo.create(host.there)
    terminal = moorage.shell(location=host.name, size=Size(91, 27))
    assert host.client.exec(terminal, "stty size; pwd").output.split("\n")[:2] == [
        "27 91",
        str(host.there.user_home),
    ]
    moorage.send(terminal, f"cd {repo.path}; touch new; cat\r")
    seen = moorage.until(terminal, lambda t: t.git and t.git.dirty and t.foreground.name == "cat")
    assert (seen.location, seen.cwd, seen.git.branch) == (host.name, str(repo.path), "main")


def test_input_arrives_whole_and_queries_are_answered_once(host):
    recorder = host.moorage.recorder("\x1b[6n", location=host.name)
    assert recorder.received(b"R") == b"\x1b[1;1R"
    data = bytes(range(256)) * 4096
    host.moorage.send(recorder.id, data)
    received = recorder.received(6 + len(data))[6:]
    assert hashlib.sha1(received).digest() == hashlib.sha1(data).digest()


def test_a_revealed_view_has_both_screens(host):
    recorder = host.moorage.recorder("shell$ \x1b[?1049h\x1b[Heditor", location=host.name)
    host.moorage.wait_text(recorder.id, "editor")
    with View(host.moorage, recorder.id) as view:
        assert view.screen.text().strip() == "editor"
        recorder.print("\x1b[?1049l!")
        view.until_text("shell$ !")
        view.type(b"key")
        assert recorder.received(b"key") == b"key"


def test_facts_are_told_once(host):
    script = r"printf '\033]2;name\007\007'; exit 3"
    terminal = host.moorage.new("sh", "-c", script, location=host.name)
    assert host.moorage.wait_exit(terminal) == 3
    host.moorage.wait_fact(terminal, "exit")
    kinds = [fact.kind for fact in host.moorage.facts(terminal)]
    assert [kinds.count(kind) for kind in ("title", "bell", "exit")] == [1, 1, 1]


def test_an_agent_asks_sleeps_and_resumes(host, agents):
    terminal = agents.idle(location=host.name)
    assert agents.turn(terminal, "ask May I?").state == "waiting"
    agents.notices(lambda pairs: pairs == [(terminal, "question")])
    host.client.answer(terminal, "1")
    agents.notices(lambda pairs: pairs == [(terminal, "done")])
    session, pid = agents.session(terminal), host.moorage.show(terminal).pid
    host.moorage.sleep(terminal)
    assert not alive(pid)
    assert [line.text for f in host.client.search("Answered") for line in f.lines] == [
        "Answered: Yes"
    ]
    host.moorage.wake(terminal)
    host.moorage.wait_text(terminal, f"Resumed {session}")


def test_runs_fan_out_and_one_is_kept(host, agents):
    repo, client = Repo.create(host.there), host.client
    runs = client.run("fake", "write b.txt new", cwd=repo.path, worktrees=2, host=host.name)
    assert [client.wait_run(run).changed_files for run in runs] == [("b.txt",)] * 2
    assert "+new" in client.run_diff(runs[0])
    path, there = runs[0].worktree, {"host": host.name}
    stale = client.review(path, **there)
    Repo(host.there, path).write({"c.txt": "later"})
    with pytest.raises(MoorageError, match=r"changed since it was shown, in c\.txt"):
        client.keep_worktree(path, expect=stale.tree, **there)
    client.discard(path, "c.txt", **there)
    assert client.review(path, **there).tree == stale.tree
    assert client.undo_discard(path, **there).files == ("c.txt",)
    kept = client.keep_worktree(path, "Add b", only="b.txt", **there)
    assert (kept.left, (repo.path / "c.txt").exists()) == (("c.txt",), False)
    assert repo.read("b.txt") == "new\n"


def test_a_worktree_is_followed_updated_removed_and_restored(host):
    repo, client, there = Repo.create(host.there), host.client, {"host": host.name}
    path = client.new_worktree(repo.path, branch="work", fresh=True, **there).worktree.path
    work, key = Repo(host.there, path), f"{host.name}:{path}"
    work.write({"ours": "ours"})
    repo.commit({"theirs": "theirs"})
    host.moorage.watch("worktree_states", lambda states: key in states and states[key].behind)
    assert client.update_worktree(path, **there).commits == 1
    client.remove_worktree(path, force=True, **there)
    (saved,) = client.saved_work(repo.path, **there)
    client.restore_worktree(saved.name, repo.path, **there)
    assert (work.read("ours"), work.read("theirs")) == ("ours", "theirs")


def test_a_turn_has_a_diff_and_an_undo(host, agents):
    repo, client = Repo.create(host.there), host.client
    terminal = agents.idle(cwd=str(repo.path), location=host.name)
    client.prompt(terminal, "write a.txt new", wait=True)
    assert [(t.prompt, t.changed_files) for t in client.turns(terminal)] == [
        ("write a.txt new", ("a.txt",))
    ]
    assert "+new" in client.turn_diff(terminal, 1)
    client.undo_turn(terminal, 1, force=True)
    assert repo.git("status", "--short") == ""


def test_files_uploads_and_ports(host):
    moorage, repo = host.moorage, Repo.create(host.there)
    terminal, port = moorage.web_server(cwd=repo.path, location=host.name)
    content = bytearray()
    moorage.call(files.OpenPath(terminal, "a.txt"), receive=content.extend)
    assert content == b"one\ntwo\nthree\n"
    saved = moorage.call(files.Upload(terminal, "a b.png"), send=[b"picture"])
    assert next(host.there.home.state.rglob("a b.png")).samefile(saved.path)

    near = moorage.call(ForwardPort(host.name, port))
    assert (near == port) == (host.name == "local")
    browser = http.client.HTTPConnection("127.0.0.1", near)
    browser.request("GET", "/a.txt")
    assert browser.getresponse().read() == content


@pytest.mark.parametrize("role", ["host", "keeper"])
def test_programs_outlive_a_kill(host, role):
    moorage, terminal = host.moorage, host.moorage.shell(location=host.name)
    pid, old = moorage.show(terminal).pid, host.there.pids()[role]
    host.there.kill(role, hub=host.name == "local")
    moorage.watch("hosts", lambda hosts: hosts[host.name].pid not in (None, old))
    moorage.send(terminal, "echo pid=$$\r")
    moorage.wait_text(terminal, f"pid={pid}")
