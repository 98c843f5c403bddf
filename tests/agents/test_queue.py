"""An agent's queue: its rules, and each prompt arriving once and in order."""

import pytest
from msgspec.structs import replace

from moorage.agents import queue_policy
from moorage.agents.queue_policy import StoredQueue
from moorage.protocol.agents import Answer, Explain, Prompt
from moorage.protocol.errors import MoorageError
from moorage.protocol.limits import LimitSettings
from moorage.protocol.prompt_queue import (
    MAX_QUEUED_PROMPTS,
    PauseQueue,
    QueuedPrompt,
    QueuePrompt,
    ShowQueue,
)
from moorage.protocol.sensed import Agent, Limit
from tests.support.instance import wait_until

A, B, C = (QueuedPrompt(id=name, text=name, at=0) for name in "abc")
LIMIT = Limit(kind="limited", until=100)


def agent(state, reason=None, since=2, limit=None):
    return Agent(name="any", state=state, reason=reason, since=since, limit=limit)


@pytest.mark.parametrize(
    ("before", "now", "run", "paused"),
    [
        pytest.param(None, agent("idle", "done"), "run", None, id="a good turn"),
        pytest.param(None, agent("waiting"), "run", "question", id="a question"),
        pytest.param(None, agent("idle", "error"), "run", "error", id="an error"),
        pytest.param(None, agent("unknown", "stalled"), "run", "error", id="a stall"),
        pytest.param(None, agent("idle", "interrupted"), "run", "interrupted", id="an interrupt"),
        pytest.param(None, agent("idle", "error", limit=LIMIT), "run", "limit", id="a limit"),
        pytest.param(None, agent("idle", "error", since=1), "run", None, id="a resumed error"),
        pytest.param(None, agent("exited"), "run", "ended", id="the agent quits"),
        pytest.param(None, None, None, "ended", id="a sleep"),
        pytest.param(None, agent("idle"), "other", "ended", id="a reboot and a wake"),
        pytest.param("error", agent("working"), "run", "error", id="during the next turn"),
        pytest.param("error", agent("idle", "done"), "run", None, id="after the next turn"),
        pytest.param("user", agent("idle", "done"), "run", "user", id="the user's pause stays"),
        pytest.param("ended", agent("idle", "done"), "run", "ended", id="another agent's turn"),
    ],
)
def test_pauses(before, now, run, paused):
    queue = StoredQueue(prompts=(A,), paused=before, run="run", seen=1)
    assert queue_policy.pause_of(queue_policy.following(queue, now, run), now, 0) == paused


def test_a_prompt_for_a_limited_agent_waits_for_the_reset():
    limited = agent("idle", "error", limit=LIMIT)
    queue = queue_policy.with_prompts(queue_policy.started(limited, "run", LimitSettings()), [A])
    queue = queue_policy.following(queue, limited, "run")
    assert [queue_policy.pause_of(queue, limited, now) for now in (159, 160)] == ["limit", None]
    assert queue_policy.pause_of(queue_policy.resumed(queue), limited, 99) is None
    continuing = LimitSettings(continue_at_reset=True)
    assert queue_policy.started(limited, "run", continuing).paused == "limit"


def test_bounds_and_the_prompt_that_is_being_delivered():
    queue = queue_policy.with_sending(StoredQueue(prompts=(A, B, C)), "a")
    assert [each.id for each in queue_policy.edited(queue, "c", None, 1).prompts] == list("acb")
    for refused, words in [
        (lambda: queue_policy.edited(queue, "a", "new", None), "being delivered"),
        (lambda: queue_policy.edited(queue, "b", None, 4), "from 1 to 3"),
        (lambda: queue_policy.with_prompts(queue, [A] * (MAX_QUEUED_PROMPTS + 1)), "full"),
        (lambda: queue_policy.with_prompts(queue, [replace(A, text="é" * 300_000)] * 2), "full"),
    ]:
        with pytest.raises(MoorageError, match=words):
            refused()


def prompts_of(agents, terminal):
    entries = agents.conversation(agents.session(terminal))
    return [entry["prompt"] for entry in entries if "prompt" in entry]


def add(moorage, terminal, *texts):
    return [moorage.call(QueuePrompt(terminal, text)).id for text in texts]


def paused(moorage, terminal, why):
    return moorage.until(terminal, lambda t: t.queue and t.queue.paused == why).queue.count


def drained(moorage, terminal):
    moorage.until(terminal, lambda t: not t.queue and t.agent and t.agent.state == "idle")


def test_edits_from_the_command_line_and_every_pause(agents):
    moorage, terminal = agents.instance, agents.new()
    moorage.call(Prompt(terminal, "hold"))
    typo = moorage.run("prompt", terminal, "fail tpyo", "--queue").stdout.strip()
    extra, asks, _, _ = add(moorage, terminal, "extra", "ask Sure?", "one;two;hold", "last")
    moorage.run("queue", "edit", terminal, typo, "fail oops")
    moorage.run("queue", "move", terminal, asks, 1)
    left = moorage.json("queue", "rm", terminal, extra)["prompts"]
    assert [each["text"] for each in left] == ["ask Sure?", "fail oops", "one;two;hold", "last"]

    moorage.send(terminal, ".")
    assert paused(moorage, terminal, "question") == 3
    assert "delivered or removed" in moorage.refusal("queue", "rm", terminal, asks)
    moorage.call(Answer(terminal, "1"))
    assert paused(moorage, terminal, "error") == 2
    assert "stopped with an error" in moorage.run("queue", terminal).stderr
    assert moorage.call(Explain(terminal)).stays_awake == "prompts are queued for it"
    assert agents.notices(bool) == [(terminal, "error")]

    moorage.run("queue", "resume", terminal)
    moorage.until(terminal, lambda t: t.queue.count == 1)
    moorage.send(terminal, "", "escape")
    assert paused(moorage, terminal, "interrupted") == 1
    moorage.send(terminal, "my own words")
    moorage.wait_text(terminal, "my own words")
    moorage.call(PauseQueue(terminal, paused=False))
    assert paused(moorage, terminal, "draft") == 1
    assert agents.notices(bool) == [(terminal, "notification")]
    moorage.send(terminal, "", "enter")
    drained(moorage, terminal)
    assert prompts_of(agents, terminal) == [
        *("hold", "ask Sure?", "fail oops", "one;two;hold", "my own words", "last")
    ]
    assert "no agent runs" in moorage.refusal("prompt", moorage.shell(), "rm -r .", "--queue")


def test_each_arrives_once_across_kills_and_an_ephemeral_queue_stays_off_the_disk(fake_agent):
    moorage, texts = fake_agent.instance, [f"private-{number}" for number in range(4)]
    durable, ephemeral = fake_agent.new(), fake_agent.new(lifetime="ephemeral")
    for terminal in (durable, ephemeral):
        moorage.call(Prompt(terminal, "hold"))
    add(moorage, ephemeral, *texts)
    moorage.restart()
    files = [path for path in moorage.home.state.rglob("*") if path.is_file()]
    assert [path for path in files if b"private-" in path.read_bytes()] == []

    add(moorage, durable, *texts)
    for terminal in (durable, ephemeral):
        moorage.send(terminal, ".")
    # First between a paste and its Enter, and then as a turn starts.
    moorage.wait_text(durable, "> private-0")
    moorage.kill("host")
    moorage.wait_text(durable, "You said: private-2")
    moorage.kill("host")
    moorage.kill("hub")
    for terminal in (durable, ephemeral):
        drained(moorage, terminal)
        assert prompts_of(fake_agent, terminal) == ["hold", *texts]

    moorage.call(Prompt(durable, "hold"))
    add(moorage, durable, "after a reboot")
    moorage.power_cut()
    moorage.start()
    moorage.wake(durable)
    fake_agent.until(durable, "idle")
    assert moorage.call(ShowQueue(durable)).paused == "ended"
    moorage.call(PauseQueue(durable, paused=False))
    moorage.wait_text(durable, "You said: after a reboot")

    moorage.set("eco", {"enabled": True, "after_minutes": 0.005})
    moorage.until(durable, lambda t: t.slept_by == "eco")
    add(moorage, durable, "after Eco")
    wait_until(lambda: prompts_of(fake_agent, durable)[-1] == "after Eco")
