"""The present code takes over from the last release while programs run.

The test of the wheel covers the web app, so both wheels here are built without it.
"""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import psutil
import pytest

from moorage.protocol.changes import LineComment, SetComment
from tests.install.virtual_environment import ROOT, UV, VirtualEnvironment
from tests.support.repo import Repo

RELEASE = "ef82b73227619732d0baf7a55fbaabeaf68d6847"
COMMENT = LineComment(path="a.txt", line=1, quote="changed", text="Why this?")
# What an upgrade must not change about a terminal.
KEPT_FIELDS = (
    *("name", "intent", "lifetime", "state", "argv", "cwd", "size", "title"),
    *("running", "pid", "exit_code", "agent_session"),
)


@pytest.fixture
def released_source(tmp_path):
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.fail(
            f"This test needs the released commit {RELEASE}. In a shallow clone, run "
            f"`git fetch --unshallow`. Git says: {archive.stderr.decode()}",
            pytrace=False,
        )
    subprocess.run(["tar", "-x", "-C", tmp_path], input=archive.stdout, check=True)
    return tmp_path


def install_without_web_app(source, venv, folder):
    command = [*UV, "build", "--wheel", "--python", sys.executable, "--out-dir", folder, source]
    subprocess.run(command, env=os.environ | {"HATCH_BUILD_NO_HOOKS": "true"}, check=True)
    (wheel,) = folder.glob("*.whl")
    venv.install(wheel, source)


def kept_state(moorage):
    state = {name: moorage.json(name) for name in ("inbox", "runs")}
    state["diffs"] = [moorage.run("runs", "diff", run["id"]).stdout for run in state["runs"]]
    state["comments"], state["projects"] = moorage.watch(
        ("comments", "projects"), lambda *collections: collections
    )
    for listed in moorage.json("ls"):
        terminal = moorage.show(listed["id"])
        state[terminal.name or terminal.id] = {
            **{field: getattr(terminal, field) for field in KEPT_FIELDS},
            "agent": terminal.agent and (terminal.agent.name, terminal.agent.state),
            "screen": moorage.read(terminal.id, history=True),
        }
    return msgspec.to_builtins(state)


def assert_kept(state, before):
    """The state may have gained fields."""
    if isinstance(before, dict):
        for key in before:
            assert_kept(state[key], before[key])
    elif isinstance(before, list | tuple):
        for pair in zip(state, before, strict=True):
            assert_kept(*pair)
    else:
        assert state == before


@pytest.mark.timeout(600)
def test_an_upgrade_from_the_release_keeps_everything(stopped_moorage, released_source):
    moorage = stopped_moorage
    venv = VirtualEnvironment(moorage)
    install_without_web_app(released_source, venv, moorage.folder / "released")
    moorage.start()
    # The release's own fake agent, since a later one may have settings that the release refuses.
    agents = runpy.run_path(released_source / "tests/support/fake_agent.py")["FakeAgent"](moorage)

    shell = moorage.shell_of("bash", name="shell", intent="Keep this")
    moorage.run("exec", shell, "--", "seq 200; mine=kept")
    program = moorage.recorder(
        "\x1b[?1049h\x1b[31mred\x1b[m 世界\x1b]9;Look here\a", name="program"
    )
    moorage.wait_text(program.id, "red 世界")
    ephemeral = moorage.recorder("a secret", name="ephemeral", lifetime="ephemeral")
    moorage.wait_text(ephemeral.id, "a secret")
    waiting, sleeping = (agents.idle(name=name) for name in ("waiting", "sleeping"))
    assert agents.turn(waiting, "ask Deploy it?").state == "waiting"
    agents.turn(sleeping, "remember me")
    agents.session(waiting)
    session = agents.session(sleeping)
    moorage.sleep(sleeping)
    repo = Repo.create(moorage)
    moorage.run("open", repo.path, "--no-open")
    command = repo.python_command("open('a.txt', 'w').write('changed\\n')")
    moorage.run("run", command, "--wait", cwd=repo.path)
    moorage.call(SetComment(waiting, COMMENT))
    agents.notices(lambda told: {(program.id, "notification"), (waiting, "question")} <= set(told))
    # A new host writes the wrappers again, but a shell may run the old one just before that.
    old_wrapper = shutil.copy(moorage.home.run / "wrappers/fake-agent", moorage.user_home / "old")

    before, pids = kept_state(moorage), moorage.pids()
    assert "+changed" in before["diffs"][0]
    assert (len(before["projects"]), len(before["comments"])) == (1, 1)
    colours = moorage.read_bytes(program.id, format="vt")

    install_without_web_app(ROOT, venv, moorage.folder / "present")
    moorage.restart()
    assert [role for role, pid in moorage.pids().items() if pid == pids[role]] == ["keeper"]
    assert all(str(venv.folder) in process.cmdline()[0] for process in moorage.daemons())
    assert_kept(kept_state(moorage), before)
    assert moorage.read_bytes(program.id, format="vt") == colours

    # The old keeper replaces the new host and hub, and is the parent of new programs.
    for role in ("host", "hub"):
        moorage.kill(role)
    assert_kept(kept_state(moorage), before)
    new = moorage.recorder()
    assert psutil.Process(moorage.show(new.id).pid).ppid() == pids["keeper"]
    if sys.platform == "linux":  # Programs, old and new, are killed for memory before the keeper.
        ours = (pids["keeper"], moorage.show(new.id).pid, moorage.show(shell).pid)
        keeper, *programs = (int(Path(f"/proc/{pid}/oom_score_adj").read_text()) for pid in ours)
        assert min(programs) > keeper
    for recorder in (new, program, ephemeral):
        moorage.send(recorder.id, "alive")
        recorder.received(b"alive")

    moorage.run("answer", waiting, "1")
    agents.until(waiting, "idle")
    assert agents.conversation(agents.session(waiting))[-1].keys() == {"answer"}
    moorage.wake(sleeping)
    moorage.wait_text(sleeping, f"Resumed {session}")

    assert moorage.run("exec", shell, "--", "echo $mine").stdout == "kept\n"
    for typed in ("fake-agent", old_wrapper):
        launches = len(agents.launches())
        moorage.send(shell, f"{typed}\r")
        agents.until(shell, "idle")
        (launch,) = agents.launches()[launches:]
        assert "--session-id" in launch["argv"], "the wrapper adds this flag"
        moorage.send(shell, "/exit\r")
        agents.until(shell, "exited")
    assert moorage.json("status")["warnings"] == []
