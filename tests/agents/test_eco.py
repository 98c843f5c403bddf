"""Eco sleeps only what is idle, unseen and sure to come back."""

import pytest

from moorage.protocol.agents import Explain, Prompt
from moorage.protocol.attention import Presence, WatchNotices
from moorage.protocol.frames import Kind
from tests.support.instance import wait_until
from tests.support.view import Peer


@pytest.fixture
def eco(agents):
    yield lambda: agents.instance.set("eco", {"enabled": True, "after_minutes": 0.005})
    agents.instance.set("eco", None)


def asleep(moorage, terminal):
    return moorage.until(terminal, lambda t: t.state == "sleeping")


def test_only_an_idle_resumable_agent_with_nothing_to_lose_is_put_to_sleep(agents, eco):
    moorage = agents.instance
    prompts = {
        "is working": "hold",
        "waiting for an answer": "ask Sure?",
        "sleep is running beside": "job",
        "has a prompt scheduled": "run touch $MOORAGE_REPORTS/$PPID.scheduled",
        "keys were typed": "hello",
        "never began": None,
    }
    moorage.set("agent.fake-agent.schedule_file", "$MOORAGE_REPORTS/{pid}.scheduled")
    kept = {why: agents.new() for why in prompts}
    free = [agents.new("--helper") for _ in range(2)]
    for why, terminal in kept.items():
        if prompts[why]:
            moorage.call(Prompt(terminal, prompts[why], wait=why != "is working"))
    moorage.send(kept["keys were typed"], "half a thou")
    kept["no agent"] = moorage.shell()
    agents.turn(free[0])

    eco()
    assert asleep(moorage, free[0]).slept_by == "eco"
    # By the time that a later one sleeps, the others have all been considered.
    agents.turn(free[1])
    asleep(moorage, free[1])
    for why, terminal in kept.items():
        assert moorage.show(terminal).running
        assert why in moorage.call(Explain(terminal)).stays_awake


def test_a_prompt_keeps_its_agent_awake_before_any_of_it_is_typed(agents):
    moorage, terminal = agents.instance, agents.new()
    moorage.call(Prompt(terminal, "hold"))
    with Peer(moorage) as script:
        script.send(Kind.CALL, 2, Prompt(terminal, "next"))
        wait_until(lambda: "on its way" in moorage.call(Explain(terminal)).stays_awake)
    wait_until(lambda: "is working" in moorage.call(Explain(terminal)).stays_awake)


def test_what_shows_stays_awake_and_a_look_a_send_or_a_prompt_wakes(agents, eco):
    moorage, shown, hidden = agents.instance, agents.idle("one"), agents.idle("two")
    session = agents.session(hidden)
    with Peer(moorage) as page:
        page.send(Kind.CALL, 2, WatchNotices())
        page.send(Kind.ITEM, 2, Presence(visible=(shown,)))
        eco()
        asleep(moorage, hidden)
        moorage.run("send", hidden, "sent", "--enter")
        moorage.wait_text(hidden, "You said: sent")
        asleep(moorage, hidden)
        moorage.run("prompt", hidden, "prompted")
        asleep(moorage, hidden)
        assert [e["prompt"] for e in agents.conversation(session)] == ["two", "sent", "prompted"]
        assert moorage.show(shown).running

        page.send(Kind.ITEM, 2, Presence(visible=(hidden,), looking_at=hidden, seconds=60))
        agents.until(hidden, "idle")
        asleep(moorage, shown)


def test_what_a_script_sends_waits_for_a_woken_agent_that_claims_to_be_idle_too_soon(agents, eco):
    moorage, terminal = agents.instance, agents.idle("--signals", "title")
    agents.turn(terminal, "work 0.8")
    eco()
    asleep(moorage, terminal)
    moorage.set("eco", None)
    (slow := agents.store / "slow").touch()
    with moorage.popen("send", terminal, "sent", "--enter") as script:
        wait_until(lambda: len(agents.launches()) == 2)
        slow.unlink()
        assert script.wait() == 0
    moorage.wait_text(terminal, "You said: sent")
