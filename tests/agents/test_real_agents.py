"""The real agents, against a mock of their services. Opt in with -m real_agents."""

import json
import os
import shlex
import signal
import subprocess

import pytest

from moorage.agents.profiles import shipped
from moorage.protocol.agents import Prompt
from moorage.protocol.records import Size
from tests.agents import model_service
from tests.agents.real_agents import AGENTS, CACHE, MOST_USED, installed, point_at_mock
from tests.support.instance import wait_until
from tests.support.repo import Repo

pytestmark = pytest.mark.real_agents


@pytest.fixture
def service():
    yield (server := model_service.serve())
    server.released.set()
    server.shutdown()


@pytest.fixture(params=MOST_USED)
def name(request):
    return request.param


@pytest.fixture
def repo(stopped_moorage):
    return Repo.create(stopped_moorage)


@pytest.fixture
def moorage(stopped_moorage, service, repo, name):
    """With the agent on its PATH, and pointed at the mock."""
    moorage, flags = stopped_moorage, AGENTS[name].flags
    (moorage.bin / name).symlink_to(installed(name))
    moorage.env |= point_at_mock(name, moorage.user_home, service.url, repo.path)
    moorage.start()
    moorage.set(f"agent.{name}.prompt_args", [*flags, *shipped()[name].get("prompt_args", ())])
    return moorage


def typed_at_a_shell(moorage, repo, name):
    """In a window so wide that OpenCode shows its side panel."""
    terminal = moorage.shell(cwd=repo.path, size=Size(160, 40))
    moorage.send(terminal, " ".join([name, *AGENTS[name].flags]) + "\r")
    return terminal


def outcome(moorage, verb, terminal, *arguments):
    done = moorage.run(verb, terminal, *arguments, "--timeout", 40, status=None)
    assert done.returncode == 0, f"{done.stderr}\n{moorage.read(terminal)}"
    return done.stdout.split()[0].rstrip(":")


@pytest.mark.parametrize("typed", [False, True], ids=["run", "typed"])
def test_prompt_permission_done_sleep_and_wake(moorage, repo, service, name, typed):
    task = "--MAKE a file\nwith a second line"
    if typed:
        moorage.run("prompt", terminal := typed_at_a_shell(moorage, repo, name), "--", task)
    else:
        terminal = moorage.run("run", name, f"--prompt={task}", cwd=repo.path).stdout.strip()

    assert outcome(moorage, "wait", terminal, "--agent", "waiting") == "waiting"
    question = moorage.json("answer", terminal)
    assert model_service.COMMAND in question["text"]
    assert not question["cut"], question["text"]
    moorage.run("answer", terminal, question["choices"][0]["key"])
    assert outcome(moorage, "wait", terminal, "--agent", "idle") == "idle"
    assert (repo.path / "hello.txt").exists()
    assert [fact.reason for fact in moorage.facts(terminal, "attention")] == ["question", "done"]

    session = moorage.until(terminal, lambda t: t.agent_session).agent_session
    moorage.sleep(terminal)
    assert model_service.REPLY in moorage.read(terminal)
    assert terminal not in dict(moorage.terminal_processes())
    moorage.wake(terminal)
    assert outcome(moorage, "prompt", terminal, "And afterwards", "--wait") == "idle"
    assert any("MAKE a file" in each and "And afterwards" in each for each in service.requests)
    assert moorage.show(terminal).agent_session == session
    assert [turn["number"] for turn in moorage.json("turns", terminal)] == [1, 2]


def test_a_refused_permission_ends_the_turn_without_an_error(moorage, repo, name):
    terminal = typed_at_a_shell(moorage, repo, name)
    assert outcome(moorage, "prompt", terminal, "MAKE a file", "--wait") == "waiting"
    moorage.run("answer", terminal, moorage.json("answer", terminal)["choices"][-1]["key"])
    assert outcome(moorage, "wait", terminal, "--agent", "idle") == "idle"
    assert moorage.show(terminal).agent.reason != "error", moorage.read(terminal)
    assert not (repo.path / "hello.txt").exists()


def test_an_error_is_told_and_an_interrupt_is_not(moorage, repo, service, name):
    terminal = typed_at_a_shell(moorage, repo, name)

    def ending():
        assert outcome(moorage, "wait", terminal, "--agent", "idle") == "idle"
        return moorage.show(terminal).agent.reason

    service.released.clear()
    outcome(moorage, "prompt", terminal, "Try this")
    service.refusing = True
    service.released.set()
    assert ending() == "error", moorage.read(terminal)
    service.refusing = False
    assert moorage.call(Prompt(terminal, "Once more", wait=True)).reason == "done"

    service.released.clear()
    outcome(moorage, "prompt", terminal, "Take your time")
    wait_until(lambda: "Take your time" in service.requests[-1])
    moorage.send(terminal, "", "escape")
    if name == "opencode":
        moorage.wait_text(terminal, "esc again")
        moorage.send(terminal, "", "escape")
    assert ending() == "interrupted", moorage.read(terminal)
    told = moorage.facts(terminal, "attention")
    assert [fact.reason for fact in told] == ["error", "done"]
    assert model_service.REFUSAL in told[0].text


def test_one_that_is_killed_as_it_asks_leaves_the_next_in_peace(moorage, repo, name):
    terminal = typed_at_a_shell(moorage, repo, name)
    assert outcome(moorage, "prompt", terminal, "MAKE a file", "--wait") == "waiting"
    os.killpg(moorage.show(terminal).foreground.pid, signal.SIGKILL)
    moorage.until(terminal, lambda t: t.agent.state == "exited")
    moorage.run("exec", terminal, "--", "true")
    moorage.send(terminal, " ".join([name, *AGENTS[name].flags]) + "\r")
    assert outcome(moorage, "prompt", terminal, "Hello", "--wait") == "idle"
    assert [fact.reason for fact in moorage.facts(terminal, "attention")] == ["question", "done"]


def test_text_that_is_sent_wakes_it_from_eco_and_arrives(moorage, repo, name):
    terminal = typed_at_a_shell(moorage, repo, name)
    outcome(moorage, "prompt", terminal, "Hello", "--wait")
    moorage.set("eco", {"enabled": True, "after_minutes": 0.02})
    moorage.until(terminal, lambda t: t.slept_by == "eco")
    moorage.set("eco", None)
    moorage.run("send", terminal, "And afterwards")
    moorage.wait_text(terminal, "And afterwards")


def slept_woken_and_prompted(moorage, terminal, text):
    moorage.until(terminal, lambda t: t.agent_session)
    moorage.sleep(terminal)
    moorage.wake(terminal)
    assert outcome(moorage, "prompt", terminal, text, "--wait") == "idle"


def test_a_wake_through_an_alias_stays_with_its_provider(moorage, repo, service, name):
    second, elsewhere = model_service.serve(), moorage.folder / "second"
    variables = point_at_mock(name, elsewhere, second.url, repo.path)
    if name == "codex":
        variables["CODEX_HOME"] = str(elsewhere / ".codex")
    if name == "opencode":
        provider = {"mock": {"options": {"baseURL": f"{second.url}/v1"}}}
        variables["OPENCODE_CONFIG_CONTENT"] = json.dumps({"provider": provider})
    words = [f"{key}={shlex.quote(value)}" for key, value in variables.items()]
    with (moorage.user_home / ".bash_profile").open("a") as profile:
        alias = " ".join([*words, name, *AGENTS[name].flags])
        print(f"alias second={shlex.quote(alias)}", file=profile)
    terminal = moorage.shell(cwd=repo.path)
    moorage.send(terminal, "second\r")
    outcome(moorage, "prompt", terminal, "A private matter", "--wait")
    slept_woken_and_prompted(moorage, terminal, "And afterwards")
    assert any("private matter" in each and "And afterwards" in each for each in second.requests)

    moorage.power_cut()
    moorage.start()
    assert "HTTPS_PROXY" in moorage.refusal("wake", terminal)
    assert service.requests == []
    second.shutdown()


def test_a_wake_resumes_the_conversation_that_followed_a_clear(moorage, repo, service, name):
    service.pause_seconds = 0.2
    terminal = typed_at_a_shell(moorage, repo, name)
    outcome(moorage, "prompt", terminal, "The old topic", "--wait")
    old = moorage.until(terminal, lambda t: t.agent_session).agent_session
    command = "/new" if name == "opencode" else "/clear"
    moorage.send(terminal, command, paste=True)
    moorage.wait_text(terminal, rf"(?i){command[1:]}  +.*(session|chat|conversation)")
    moorage.send(terminal, "", "enter")
    wait_until(lambda: "The old topic" not in moorage.read(terminal))
    outcome(moorage, "prompt", terminal, "The new topic", "--wait")
    slept_woken_and_prompted(moorage, terminal, "And afterwards")
    assert moorage.show(terminal).agent_session != old
    resumed = [each for each in service.requests if "And afterwards" in each]
    assert any("The new topic" in each for each in resumed)
    assert not any("The old topic" in each for each in resumed)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("opencode", "opencode sub"),
        ("claude", "timeout 900 claude"),
        ("gemini", f"sh -c 'gemini -m {model_service.GEMINI_MODEL}; true'"),
        ("codex", "PATH={old_codex}:$PATH codex"),
    ],
)
def test_other_ways_to_start_are_resumed(moorage, repo, service, line):
    (repo.path / "sub").mkdir()
    old_codex = CACHE.with_name("codex-0.154.0")
    if "old_codex" in line and not old_codex.exists():
        install = ["npm", "install", "--silent", "--prefix", old_codex, "@openai/codex@0.154.0"]
        subprocess.run(install, check=True)
    terminal = moorage.shell(cwd=repo.path)
    moorage.send(terminal, line.format(old_codex=old_codex / "node_modules/.bin") + "\r")
    outcome(moorage, "prompt", terminal, "The topic", "--wait")
    slept_woken_and_prompted(moorage, terminal, "And afterwards")
    assert any("The topic" in each and "And afterwards" in each for each in service.requests)
