"""Replies, transcripts, search and usage, through a running instance and the fake agent."""

import contextlib
import json
import time
from datetime import date

import pytest

from moorage.client import Client, MoorageError
from moorage.protocol.spending import LimitWindow, Tokens
from tests.scripting.test_fleets import with_mcp
from tests.support.fake_agent import PROFILE, FakeAgent, install_fake_agent
from tests.support.instance import wait_until
from tests.support.repo import Repo

REPORT = "\n".join(f"Finding {n} of 120." for n in range(1, 121))


@pytest.fixture
def client(moorage, monkeypatch):
    moorage.lend_environment(monkeypatch)
    with Client(moorage.home, start=False) as connected:
        yield connected


def said(messages):
    return [(message.kind, message.text) for message in messages]


def counts(group):
    return group.name, group.input_tokens, group.output_tokens, group.cost


def test_a_long_reply_is_whole_wherever_the_turn_is_told(moorage, fake_agent, client):
    told = moorage.folder / "told"
    command = f'printf %s "$MOORAGE_NOTICE_REPLY_SOURCE:$MOORAGE_NOTICE_REPLY" > {told}'
    moorage.set("attention.command", command)
    terminal = fake_agent.idle(name="api")
    assert client.transcript(terminal).messages == []
    assert "no reply yet" in moorage.refusal("transcript", "api", "--last")

    prompt = "say Let me look.; write notes.txt x; tokens 900 70; report 120"
    ended = moorage.json("prompt", "api", prompt, "--wait")
    assert (ended["state"], ended["reply"], ended["reply_cut"]) == ("idle", REPORT, 0)
    (notice,) = moorage.json("inbox")
    assert (notice["kind"], notice["reply"]) == ("done", REPORT)
    wait_until(lambda: told.exists() and told.read_text() == f"conversation:{REPORT}")
    summary = moorage.until(terminal, lambda t: t.conversation.tokens).conversation
    assert (summary.tokens, summary.context_tokens) == (Tokens(900, 70), 970)
    assert summary.reply == " ".join(REPORT.split())[:199] + "…"

    def check():
        assert moorage.run("transcript", "api", "--last").stdout == f"{REPORT}\n"
        text = moorage.run("transcript", "api").stdout
        assert "[write] notes.txt\n" in text
        assert text.endswith(f"]\n{REPORT}\n")
        messages = moorage.json("transcript", "api")["messages"]
        assert [message["kind"] for message in messages] == ["prompt", "reply", "tool", "reply"]
        (turn,) = client.turns(terminal)
        assert (turn.reply, turn.tokens) == (REPORT, Tokens(900, 70))
        assert turn.message == messages[0]["id"]
        (hit,) = moorage.json("search", "-i", "finding 3 OF")
        assert (hit["text"], hit["line"]) == ("Finding 3 of 120.", 3)
        opened = client.messages(terminal, session=hit["session"], before=hit["position"] + 1)
        assert (opened.messages[-1].id, opened.messages[-1].text) == (hit["message"], REPORT)
        assert moorage.show(terminal).conversation == summary

    check()
    moorage.sleep(terminal)
    moorage.power_cut()
    moorage.start()
    check()
    assert moorage.show(terminal).state == "sleeping"

    moorage.wake(terminal)
    moorage.set("conversations.reply_chars", 300)
    assert client.prompt(terminal, "tokens 5 6; report 120", wait=True).reply == REPORT
    turn, (notice,) = client.turns(terminal)[-1], client.inbox()
    assert (turn.tokens, turn.reply_cut) == (Tokens(5, 6), len(REPORT) - 300)
    assert f"[… {turn.reply_cut:,} characters left out …]" in turn.reply
    assert notice.reply == turn.reply
    assert turn.reply.endswith("Finding 120 of 120.")
    # A turn that says nothing is not given the reply of the one before.
    assert client.prompt(terminal, "fail Out of luck", wait=True).reply is None
    assert moorage.until(terminal, lambda t: t.conversation.error).conversation.error.text == (
        "Out of luck"
    )
    assert "bad regex" in moorage.refusal("search", "-E", "(", "--in", "conversations")


@pytest.mark.parametrize(
    ("setting", "value", "why"),
    [
        pytest.param("reader", "", "cannot read the conversations of fake-agent", id="no reader"),
        pytest.param("reader", "codex", "does not know", id="another format"),
    ],
)
def test_an_unread_agent_gives_the_end_of_its_screen(moorage, fake_agent, setting, value, why):
    moorage.set(f"agent.fake-agent.{setting}", value)
    moorage.set("conversations.reply_wait_seconds", 0.2)
    terminal = fake_agent.idle()
    ended = moorage.json("prompt", terminal, "hello", "--wait")
    assert ended["reply_source"] == "screen"
    assert "You said: hello" in ended["reply"]
    assert moorage.json("inbox")[0]["reply_source"] == "screen"
    moorage.sleep(terminal)
    last = moorage.run("transcript", terminal, "--last")
    assert "You said: hello" in last.stdout
    assert "end of the agent's screen" in last.stderr
    assert why in moorage.refusal("transcript", terminal)


def test_mcp_gives_the_reply_and_says_where_it_is_cut(moorage, fake_agent):
    terminal = fake_agent.idle()
    whole = "\n".join(f"Finding {n} of 1200." for n in range(1, 1201))

    async def scenario(tool):
        ended = await tool("prompt", terminal=terminal, text="tokens 8 2; report 120", wait=True)
        assert (ended["reply"], ended["reply_cut"]) == (REPORT, 0)
        ended = await tool("prompt", terminal=terminal, text="report 1200", wait=True)
        assert ended["reply"].endswith(f"[… {len(whole) - 20_000:,} characters left out …]")
        start = await tool("read_reply", terminal=terminal)
        rest = await tool("read_reply", terminal=terminal, offset=start["next_offset"])
        assert (start["text"] + rest["text"], start["cut"], rest["cut"]) == (whole, True, False)
        (hit,) = (await tool("search", text="Finding 7 of 120."))["messages"]
        page = await tool("transcript", terminal=terminal, before=hit["position"] + 1)
        assert [each["text"] for each in page["messages"]] == ["tokens 8 2; report 120", REPORT]
        assert len((await tool("list_turns", terminal=terminal))["turns"]) == 2
        assert (await tool("usage"))["rows"][0]["input_tokens"] == 8

    with_mcp(moorage, scenario)


def test_a_watcher_follows_changes_a_clear_and_a_deletion(moorage, fake_agent, client):
    terminal = fake_agent.idle()
    with contextlib.closing(client.watch_conversation(terminal)) as changes:
        shown = {}

        def until(holds):
            for change in changes:
                if change.page:
                    shown.clear()
                shown.update(
                    (m.id, m) for m in (change.page.messages if change.page else change.put)
                )
                if holds(change):
                    return change
            raise AssertionError("the stream ended")

        assert next(changes).page.problem is None
        call = {"kind": "tool", "id": "t", "tool": "run", "text": "make"}
        client.prompt(
            terminal,
            f"record {json.dumps(call)}; hold; record {json.dumps(call | {'output': 'ok'})}",
        )
        until(lambda _: "t" in shown)
        assert shown["t"].output is None
        moorage.send(terminal, ".")
        last = until(lambda _: len(shown) == 3)
        assert last.page is None
        assert (shown["t"].output, said(shown.values())[2]) == ("ok", ("reply", "Done."))

        first = fake_agent.session(terminal)
        assert client.prompt(terminal, "clear; say Afresh", wait=True).reply == "Afresh"
        page = until(lambda change: change.page and change.page.messages).page
        assert said(page.messages) == [("reply", "Afresh")]
        assert page.sessions == (first, page.session)
        assert said(client.transcript(terminal, session=first).messages)[1] == ("tool", "make")
        (hits,) = client.search_conversations("Done.")
        assert [hit.session for hit in hits.messages] == [first]

        (fake_agent.store / "conversations" / f"{page.session}.jsonl").unlink()
        assert "is gone" in until(lambda change: change.page).page.problem
        assert client.reply(terminal).text == "Afresh"
    with pytest.raises(MoorageError, match="no known agent"):
        client.messages(moorage.new("cat"))


def test_usage_is_summed_across_hosts_and_outlives_terminals(new_machine, client):
    moorage, far = new_machine.moorage, new_machine.far
    fake, repo = FakeAgent(moorage), Repo.create(moorage)
    install_fake_agent(far.bin)
    new_machine.add()
    worktree = client.new_worktree(str(repo.path), branch="fix-login").worktree.path
    task = fake.idle(name="login", cwd=worktree)
    remote = fake.idle(name="builder", location=new_machine.name)

    resets_at = time.time() + 3600
    limits = [{"minutes": 300, "used_percent": 41.5, "resets_at": resets_at}]
    gauges = {"kind": "gauges", "total_cost": 0.25, "context_window": 2000, "limits": limits}
    old = {"kind": "usage", "at": time.time() - 5 * 86_400, "tokens": {"input": 7, "output": 3}}
    fake.turn(task, f"record {json.dumps(old)}; tokens 1000 50; record {json.dumps(gauges)}")
    assert client.prompt(remote, "tokens 200 10; report 120", wait=True).reply == REPORT
    moorage.sleep(remote)
    assert client.transcript(remote).messages[-1].text == REPORT
    assert [hits.terminal for hits in client.search_conversations("Finding 7 ")] == [remote]

    usage = client.usage()
    assert counts(usage.total) == ("total", 1207, 63, 0.25)
    assert usage.total.cost_is_partial
    assert [counts(t) for t in usage.terminals] == [
        ("login", 1007, 53, 0.25),
        ("builder", 200, 10, None),
    ]
    assert (usage.terminals[0].context_tokens, usage.terminals[0].context_window) == (1050, 2000)
    assert [counts(t) for t in usage.tasks] == [("fix-login", 1007, 53, 0.25)]
    assert [(p.path, p.location) for p in usage.projects] == [
        (str(repo.path), "local"),
        (str(far.user_home), new_machine.name),
    ]
    assert [day.input_tokens for day in usage.days] == [7, 1200]
    assert usage.days[-1].name <= date.today().isoformat()
    (reported,) = usage.limits
    assert reported.windows == (LimitWindow(minutes=300, used_percent=41.5, resets_at=resets_at),)
    assert moorage.run("usage", "--days", 3).stdout == "fake-agent\t1200\t0\t60\t0.25\n"

    moorage.kill("host")
    fake.turn(task, "tokens 1 1")
    moorage.close(task)
    moorage.restart()
    new_machine.until("connected")
    after = moorage.json("usage")
    assert (after["total"]["input_tokens"], after["total"]["cost"]) == (1208, 0.25)
    closed = after["terminals"][0]
    assert (closed["name"], closed["terminal"]) == ("fix-login", None)


def test_nothing_that_an_ephemeral_agent_said_reaches_the_disk(moorage, fake_agent, client):
    terminal = fake_agent.idle(lifetime="ephemeral")
    assert client.prompt(terminal, "tokens 987654 3; report 120", wait=True).reply == REPORT
    assert client.usage().total.input_tokens == 987_654
    moorage.restart()
    assert [notice.reply for notice in client.inbox()] == [REPORT]
    assert client.usage().total.input_tokens == 987_654
    moorage.sleep(terminal)
    moorage.restart()
    stored = b"".join(p.read_bytes() for p in moorage.home.state.rglob("*") if p.is_file())
    assert b"Finding" not in stored
    assert b"987654" not in stored
    assert PROFILE["reader"].encode() in stored  # The settings, so files were read.
