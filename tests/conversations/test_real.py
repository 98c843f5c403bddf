"""The conversations of the first four real agents, against the mock. Opt in with -m real_agents."""

import json

import pytest

from moorage.protocol.conversations import ReadConversation
from tests.agents.test_real_agents import moorage, repo, service, typed_at_a_shell  # noqa: F401

pytestmark = pytest.mark.real_agents

LINES = [f"{n}. Finding number {n} is about `part_{n}.py`, naïvely ✓" for n in range(1, 121)]
REPORT = "\n".join(LINES)


def reply_to(moorage, terminal, text):  # noqa: F811
    ended = moorage.json("prompt", terminal, text, "--wait", "--timeout", 90)
    return ended["reply"], ended["reply_source"]


@pytest.mark.parametrize("name", ["claude", "codex", "gemini", "opencode"])
def test_a_long_reply_and_its_tokens_before_and_after_a_sleep(moorage, repo, service, name):  # noqa: F811
    moorage.set("agents", {"ready_seconds": 90, "submit_seconds": 30})
    service.usage = (1234, 567)
    service.reply = [f"{line}\n" for line in LINES[:-1]] + LINES[-1:]
    terminal = typed_at_a_shell(moorage, repo, name)

    def check(turns):
        assert moorage.run("transcript", terminal, "--last").stdout == f"{REPORT}\n"
        transcript = moorage.json("transcript", terminal)
        said = [(each["kind"], each["text"]) for each in transcript["messages"]]
        assert [each for each in said if each[0] != "note"] == [
            ("prompt", "Write the report"),
            ("reply", REPORT),
        ] * turns
        assert transcript["problem"] is None
        assert REPORT in [each.text for each in moorage.call(ReadConversation(terminal)).messages]
        for line in (LINES[0], LINES[-1]):
            hits = moorage.json("search", line, "--in", "conversations")
            assert [hit["text"] for hit in hits] == [line] * turns
        used = [(t["reply"], t["tokens"]) for t in moorage.json("turns", terminal)]
        assert used == [(REPORT, {"input": 1234, "output": 567, "cached": 0})] * turns
        total = moorage.json("usage")["total"]
        assert (total["input_tokens"], total["output_tokens"]) == (1234 * turns, 567 * turns)

    for turns in (1, 2):
        assert reply_to(moorage, terminal, "Write the report") == (REPORT, "conversation")
        assert [notice["reply"] for notice in moorage.json("inbox")] == [REPORT]
        check(turns)
        moorage.sleep(terminal)
        check(turns)
        assert [notice["reply"] for notice in moorage.json("inbox")] == [REPORT]
        assert moorage.show(terminal).state == "sleeping"
        if turns == 1:
            moorage.wake(terminal)


@pytest.mark.parametrize("name", ["claude"])
def test_claude_reports_its_cost_and_shows_the_users_status_line(moorage, repo, service, name):  # noqa: F811
    service.usage = (1000, 100)
    log = moorage.user_home / "status.json"
    own = {"type": "command", "command": f"cat > {log}.part; mv {log}.part {log}; echo My own line"}
    (moorage.user_home / ".claude").mkdir(exist_ok=True)
    (moorage.user_home / ".claude/settings.json").write_text(json.dumps({"statusLine": own}))
    terminal = typed_at_a_shell(moorage, repo, name)

    def cost_of_a_turn():
        reply_to(moorage, terminal, "Hello")
        summary = moorage.until(terminal, lambda t: t.conversation.cost).conversation
        status = json.loads(log.read_text())
        assert summary.cost == pytest.approx(status["cost"]["total_cost_usd"])
        assert summary.context_window == status["context_window"]["context_window_size"]
        assert summary.context_tokens == 1100
        return summary.cost

    first = cost_of_a_turn()
    moorage.wait_text(terminal, "My own line")
    session = moorage.show(terminal).agent_session
    moorage.send(terminal, "/clear", paste=True)
    moorage.wait_text(terminal, r"(?i)clear  +.*(session|conversation)")
    moorage.send(terminal, "", "enter")
    moorage.until(terminal, lambda t: t.agent_session != session and not t.conversation.cost)
    second = cost_of_a_turn()
    assert second == pytest.approx(first)
    moorage.sleep(terminal)
    assert moorage.json("usage")["total"]["cost"] == pytest.approx(first + second)


@pytest.mark.parametrize("name", ["claude"])
def test_an_ephemeral_claude_writes_no_cost_and_has_no_empty_row(moorage, repo, service, name):  # noqa: F811
    service.usage = (1000, 100)
    moorage.set("terminal.lifetime", "ephemeral")
    terminal = typed_at_a_shell(moorage, repo, name)
    reply_to(moorage, terminal, "Hello")
    moorage.wait_text(terminal, r"\? for shortcuts")
    assert not list(moorage.home.state.rglob("*.usage"))
    moorage.send(terminal, "/exit")
    moorage.wait_text(terminal, "❯.?/exit")
    moorage.send(terminal, "", "enter")
    moorage.until(terminal, lambda t: t.conversation.cost)
