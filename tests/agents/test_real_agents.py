"""The real agents, against a mock of their services. Opt in with -m real_agents."""

import os
import signal

import pytest

from moorage.agents.profiles import shipped
from moorage.protocol.agents import Prompt
from moorage.protocol.records import Size
from tests.agents import model_service
from tests.agents.real_agents import AGENTS, installed, point_at_mock
from tests.support.instance import wait_until
from tests.support.repo import Repo

pytestmark = pytest.mark.real_agents


@pytest.fixture
def service():
    yield (server := model_service.serve())
    server.released.set()
    server.shutdown()


@pytest.fixture(params=AGENTS)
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
    moorage.set(f"agent.{name}.prompt_args", [*flags, *shipped()[name]["prompt_args"]])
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
    moorage.run("answer", terminal, question["choices"][0]["key"])
    assert outcome(moorage, "wait", terminal, "--agent", "idle") == "idle"
    assert (repo.path / "hello.txt").exists()
    assert [fact.reason for fact in moorage.facts(terminal, "attention")] == ["question", "done"]

    session = moorage.until(terminal, lambda t: t.agent_session).agent_session
    moorage.sleep(terminal)
    assert model_service.REPLY in moorage.read(terminal)
    assert not [p for p in moorage.processes() if p.environ().get("MOORAGE_TERMINAL") == terminal]
    moorage.wake(terminal)
    assert outcome(moorage, "prompt", terminal, "And afterwards", "--wait") == "idle"
    assert any("MAKE a file" in each and "And afterwards" in each for each in service.requests)
    assert moorage.show(terminal).agent_session == session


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
