"""Two long walks through each of the other real agents. Opt in with -m real_agents."""

# The fixtures are imported, and then named as arguments.
# ruff: noqa: F811

import shlex

import psutil
import pytest

from moorage.protocol.runs import WaitRun
from tests.agents import model_service
from tests.agents.real_agents import AGENTS, MOST_USED, point_at_mock
from tests.agents.test_real_agents import moorage, repo, service  # noqa: F401 (fixtures)
from tests.support.instance import PATIENCE, wait_until

pytestmark = [pytest.mark.real_agents, pytest.mark.timeout(15 * PATIENCE)]

# More lines than the screen has, so that the start of the reply scrolls off it.
LINES = [f"Finding {number} is about `part_{number}.py`, naïvely ✓\n\n" for number in range(40)]
REPORT = "".join(LINES).strip()
USAGE = (234, 56)
TIMEOUT = 1.5 * PATIENCE


@pytest.fixture(params=[name for name in AGENTS if name not in MOST_USED])
def name(request):
    return request.param


class User:
    """Drives the agent in one terminal. A failure shows its screen."""

    def __init__(self, moorage, terminal):
        self.moorage, self.terminal = moorage, terminal

    def __call__(self, verb, *arguments):
        done = self.moorage.run(verb, self.terminal, *arguments, status=None)
        assert done.returncode == 0, f"{done.stderr}\n{self.screen}"
        return done.stdout

    @property
    def screen(self):
        return self.moorage.read(self.terminal)

    @property
    def notices(self):
        return [fact.reason for fact in self.moorage.facts(self.terminal, "attention")]

    @property
    def session(self):
        return self.moorage.until(self.terminal, lambda t: t.agent_session).agent_session

    def sees(self, state, reason=None):
        self("wait", "--agent", "idle", "--agent", "waiting", "--timeout", TIMEOUT)
        agent = self.moorage.show(self.terminal).agent
        assert (agent.state, reason and agent.reason) == (state, reason), self.screen

    def prompts(self, text, state="idle", reason="done"):
        self("prompt", text, "--wait", "--timeout", TIMEOUT)
        self.sees(state, reason)

    def question(self):
        return self.moorage.json("answer", self.terminal)

    def said(self):
        transcript = self.moorage.json("transcript", self.terminal)
        assert transcript["problem"] is None
        return [
            (m["kind"], m["text"].strip()) for m in transcript["messages"] if m["kind"] != "note"
        ]

    def sleeps_and_wakes(self):
        self.moorage.sleep(self.terminal)
        session = self.session  # Before the sleep, a new conversation may not have been noticed.
        self.moorage.wake(self.terminal)
        self.prompts("And afterwards")
        assert self.session == session

    def interrupts(self, keys):
        for key in keys:
            before = self.screen
            self.moorage.send(self.terminal, "", key)
            wait_until(lambda: self.screen != before)  # noqa: B023


@pytest.fixture(autouse=True)
def _patient(moorage):
    moorage.set("agents", {"ready_seconds": TIMEOUT, "submit_seconds": 30})


def test_a_task_from_its_start_to_a_wake(moorage, repo, service, name):
    agent, service.usage = AGENTS[name], USAGE
    task = "--MAKE a file\nwith a second line"
    user = User(moorage, moorage.run("run", name, f"--prompt={task}", cwd=repo.path).stdout.strip())

    if agent.asks_permission:
        user("wait", "--agent", "waiting", "--timeout", TIMEOUT)
        question = user.question()
        assert model_service.COMMAND in question["text"]
        user("answer", question["choices"][0]["key"])
    wait_until((repo.path / "hello.txt").exists)
    user.sees("idle", "done")
    assert user.notices == ["question"] * agent.asks_permission + ["done"]

    service.reply, service.pause_seconds = LINES, 0.15
    user("prompt", "Write the report", "--wait", "--timeout", TIMEOUT)
    assert "Finding 39" in user.screen
    assert user("transcript", "--last").strip() == REPORT
    assert user.notices[agent.asks_permission :] == ["done", "done"]
    said = user.said()
    assert (said[0], said[-2:]) == (
        ("prompt", task),
        [("prompt", "Write the report"), ("reply", REPORT)],
    )
    if name != "aider":  # It has no tools, and rounds its counts.
        assert ("tool", model_service.COMMAND) in said
        total = moorage.json("usage")["total"]
        assert [total["input_tokens"], total["output_tokens"]] == [3 * count for count in USAGE]

    service.reply, service.pause_seconds = [model_service.REPLY], 0
    user.sleeps_and_wakes()
    assert any("MAKE a file" in each and "And afterwards" in each for each in service.requests)
    assert user.said()[len(said) :] == [
        ("prompt", "And afterwards"),
        ("reply", model_service.REPLY),
    ]
    moorage.sleep(user.terminal)
    left = [words for _, words in moorage.terminal_processes()]
    assert [words for words in left if "--cline-hub-daemon" not in words] == []


def test_an_alias_through_every_state_and_a_wake(moorage, repo, service, name):
    """The alias gives it a HOME and a provider of its own."""
    agent, second, home = AGENTS[name], model_service.serve(), moorage.folder / "second"
    variables = point_at_mock(name, home, second.url, repo.path) | {"HOME": str(home)}
    alias = " ".join(f"{key}={shlex.quote(value)}" for key, value in variables.items())
    with (moorage.user_home / ".bash_profile").open("a") as profile:
        print(f"alias second={shlex.quote(' '.join([alias, name, *agent.flags]))}", file=profile)
    user = User(moorage, moorage.shell())
    moorage.send(user.terminal, f"cd {repo.path}; second\r")

    def new_conversation():
        moorage.send(user.terminal, agent.new_conversation, paste=True)
        moorage.wait_text(user.terminal, agent.new_conversation)
        moorage.send(user.terminal, "", "enter")
        wait_until(lambda: model_service.REPLY not in "".join(user.screen.split("\n")[-20:]))

    try:
        user.prompts("The old topic")
        if agent.answers:
            user.prompts("ASK me", "waiting", None)
            question = user.question()
            assert model_service.QUESTION["question"] in question["text"]
            assert question["choices"][1]["label"].startswith("Blue")
            for answer in agent.answers:
                user("answer", answer)
            user("wait", "--agent", "idle", "--timeout", TIMEOUT)
            results = [each.partition('"tool_call_id"') for each in second.requests]
            assert "Blue" in "".join(
                before[-200:] + after[:200] for before, at, after in results if at
            )

        second.released.clear()
        user("prompt", "Try this")
        second.refusing = True
        second.released.set()
        user.sees("idle", "error")
        second.refusing = False

        if agent.new_conversation:
            old = user.session
            new_conversation()
        user.prompts("The new topic")
        user.sleeps_and_wakes()
        resumed = [each for each in second.requests if "And afterwards" in each]
        assert any("The new topic" in each for each in resumed)
        if agent.new_conversation:
            assert user.session != old
            assert not any("The old topic" in each for each in resumed)
        process = psutil.Process(moorage.show(user.terminal).foreground.pid)
        assert process.cwd() == str(repo.path)
        wake = moorage.json("explain", user.terminal)["wake"]
        assert shlex.join(agent.flags) in wake
        assert name in ("pi", "kimi") or set(agent.flags) <= set(process.cmdline())

        if agent.asks_permission:
            user.prompts("MAKE a file", "waiting", None)
            refusal = next(
                c for c in user.question()["choices"] if c["label"].strip("(")[0] in "DNR"
            )
            user("answer", refusal["key"])
            if name == "kilo":
                user("answer", "Reject permission")
            user("wait", "--agent", "idle", "--timeout", TIMEOUT)
            assert moorage.show(user.terminal).agent.reason != "error", user.screen
            assert not (repo.path / "hello.txt").exists()

        told = user.notices
        second.released.clear()
        user("prompt", "Take your time")
        wait_until(lambda: any("Take your time" in each for each in second.requests))
        user.interrupts(agent.interrupt_keys)
        user.sees("idle", "interrupted")
        assert user.notices == told
        assert told.count("error") == 1
        assert service.requests == []
        if name in ("copilot", "qwen"):  # They have put the prompt back in their input box.
            assert "unsent text" in moorage.refusal("prompt", user.terminal, "More"), user.screen
    finally:
        second.released.set()
        second.shutdown()


@pytest.mark.parametrize("name", ["kimi"])
def test_a_task_in_a_new_worktree_asks_for_trust_and_then_gets_its_prompt(moorage, repo, name):
    (run,) = moorage.json("run", name, "--prompt=Hello", "--worktrees", 1, cwd=repo.path)
    user = User(moorage, wait_until(lambda: moorage.json("runs")[0]["terminal"]))
    user("wait", "--agent", "waiting", "--timeout", TIMEOUT)
    user("answer", "Trust this folder")
    assert moorage.call(WaitRun(run["id"])).outcome == "done"
    assert user.said() == [("prompt", "Hello"), ("reply", model_service.REPLY)]


@pytest.mark.parametrize("name", ["pi", "kimi", "vibe", "kilo"])
def test_a_retry_is_shown(moorage, repo, service, name):
    service.limited_until = 0
    terminal = moorage.run("run", name, "--prompt=Hello", cwd=repo.path).stdout.strip()
    assert moorage.until(terminal, lambda t: t.agent and t.agent.limit).agent.limit.continues
