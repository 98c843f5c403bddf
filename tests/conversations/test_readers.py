"""The records of the first four agents that their samples do not hold, and the end of a turn."""

import json
import subprocess
import sys

import pytest

from moorage.agents.conversations import pages
from moorage.agents.conversations.conversation import reader_named
from moorage.agents.conversations.entries import Spent
from moorage.agents.conversations.replies import TurnTimes, turn_content
from moorage.agents.conversations.tally import MAIN, Tally
from moorage.agents.shipped import SHIPPED
from moorage.protocol.conversations import Message
from moorage.protocol.spending import LimitWindow, Tokens
from tests.conversations.test_bad_input import opened


def read(tmp_path, reader, *records):
    (path := tmp_path / "log").write_text("".join(json.dumps(each) + "\n" for each in records))
    conversation, tally = opened(path, reader), Tally()
    tally.read(MAIN, conversation, now=1)
    messages = pages.page_before(conversation, None, 100, 1000).messages
    assert conversation.problem() is None
    return [(each.kind, each.text) for each in messages], tally


def claude_user(content, **fields):
    return {"type": "user", "message": {"content": content}} | fields


def test_claude_counts_parallel_calls_once_and_hides_what_was_not_typed(tmp_path):
    usage = {"input_tokens": 3, "output_tokens": 9}
    usage |= {"cache_read_input_tokens": 100, "cache_creation_input_tokens": 20}
    calls = [{"type": "tool_use", "id": n, "name": "Read", "input": {"file_path": n}} for n in "ab"]
    limit = {"isApiErrorMessage": True, "error": "rate_limit", "quotaLimits": {"resetsAt": 2e9}}
    messages, tally = read(
        tmp_path,
        "claude",
        claude_user("<command-name>/review</command-name>\n<command-args>12</command-args>"),
        claude_user("The text of the command", isMeta=True),
        claude_user("<local-command-stdout>ok</local-command-stdout>"),
        *(
            {"type": "assistant", "message": {"id": "m", "content": [c], "usage": usage}}
            for c in calls
        ),
        claude_user([{"type": "text", "text": "[Request interrupted by user]"}]),
        {"type": "cost-state", "totalCostUSD": 0.5},
        {"type": "cost-state", "totalCostUSD": 0.5},
        {"type": "assistant", "message": {"content": [{"text": "Limit reached"}]}} | limit,
    )
    assert messages == [
        ("prompt", "/review 12"),
        ("tool", "a"),
        ("tool", "b"),
        ("note", "Interrupted."),
        ("error", "Limit reached"),
    ]
    assert (tally.total().tokens, tally.total().cost) == (Tokens(123, 9, 100), 0.5)
    assert (tally.error.kind, tally.error.until) == ("rate_limit", 2e9)


def test_codex_of_before_0_147_with_repeated_counts_and_limits(tmp_path):
    last = {"input_tokens": 50, "cached_input_tokens": 20, "output_tokens": 5}
    info = {"last_token_usage": last, "total_token_usage": {"total_tokens": 55}}
    week = {"window_minutes": 10_080, "used_percent": 7, "resets_at": 2e9}
    events = [
        {"type": "user_message", "message": "hi"},
        {"type": "token_count", "info": info},
        {"type": "token_count", "info": info, "rate_limits": {"primary": week}},
        {"type": "error", "message": "exceeded retry limit, last status: 429 Too Many Requests"},
    ]
    messages, tally = read(
        tmp_path, "codex", *({"type": "event_msg", "payload": e} for e in events)
    )
    assert [kind for kind, _ in messages] == ["prompt", "error"]
    assert tally.total().tokens == Tokens(50, 5, 20)
    assert tally.limits == (LimitWindow(minutes=10_080, used_percent=7, resets_at=2e9),)
    assert (tally.error.kind, tally.error.status) == ("rate_limit", 429)


def gemini(key, text=None, kind="gemini"):
    return {"id": key, "type": kind, "content": key if text is None else text}


@pytest.mark.parametrize(
    ("records", "shown"),
    [
        pytest.param([gemini("a"), gemini("b"), gemini("a", "A")], "Ab", id="written again"),
        pytest.param([*map(gemini, "abbc"), {"$rewindTo": "b"}, gemini("d")], "ad", id="rewound"),
        pytest.param(
            [gemini("a"), gemini("b", ""), gemini("c"), {"$rewindTo": "b"}],
            "a",
            id="rewound to a record that shows nothing",
        ),
        pytest.param([gemini("a"), {"$set": {"messages": [*map(gemini, "bc")]}}], "bc", id="set"),
    ],
)
def test_gemini_amends_its_earlier_records(tmp_path, records, shown):
    assert "".join(text for _, text in read(tmp_path, "gemini", *records)[0]) == shown


def test_opencode_2_keeps_parts_in_the_message():
    state = {"status": "error", "input": {"command": "ls"}, "error": {"message": "No"}}
    content = [{"type": "tool", "name": "bash", "state": state}, {"type": "text", "text": "Hm"}]
    tokens = {"input": 1, "output": 2, "reasoning": 3, "cache": {"read": 10, "write": 20}}
    message = {"id": "m", "role": "assistant", "time": {"created": 1}, "content": content}
    tool, reply, spent = reader_named("opencode").parse(message | {"tokens": tokens, "cost": 0.1})
    assert (tool.text, tool.output, tool.failed, reply.text) == ("ls", "No", True, "Hm")
    assert (spent.tokens, spent.cost) == (Tokens(31, 5, 10), 0.1)


@pytest.mark.parametrize(
    ("script", "reply", "tokens"),
    [
        pytest.param("P10 a11 T12 S12 b13 c14 S14", "b\n\nc", 2, id="the last run of texts"),
        pytest.param("P1 a2 S2 P10", "", 0, id="not the turn before"),
        pytest.param("a2 S2", "", 0, id="not the turn before, if this one is unwritten"),
        pytest.param("P10 a11 S11 P21 b22 S22", "a", 1, id="not the turn after"),
        pytest.param("P10 S11 P15 a16 S16", "a", 2, id="a prompt in mid-turn"),
        pytest.param("P0 a0 S0 P0 b0 S0", "b", 1, id="an agent that writes no times"),
    ],
)
def test_a_turn_from_10_to_20(script, reply, tokens):
    entries = []
    for number, word in enumerate(script.split()):
        fields = {"id": str(number), "at": int(word[1:]) or None}
        kind = {"P": "prompt", "T": "tool"}.get(word[0], "reply")
        is_usage = word[0] == "S"
        entries += [
            Spent(tokens=Tokens(1), **fields)
            if is_usage
            else Message(kind=kind, text=word[0], **fields)
        ]
    content = turn_content(reversed(entries), TurnTimes(5, 10, 20))
    assert (content.reply, (content.tokens or Tokens()).input) == (reply, tokens)


@pytest.mark.parametrize(
    ("files", "flag", "prints"),
    [
        pytest.param([], "", "\x1b[2m? for shortcuts\x1b[0m", id="none"),
        pytest.param(["home"], "", "home", id="the user's"),
        pytest.param(["home", "project"], "", "project", id="the project's wins"),
        pytest.param(["home", "project"], "--setting-sources=user", "home", id="unless ignored"),
    ],
)
def test_claudes_status_line_keeps_numbers_and_runs_the_users_own(tmp_path, files, flag, prints):
    for name in files:
        (tmp_path / name / ".claude").mkdir(parents=True)
        settings = {"statusLine": {"command": f"grep -q Secret && printf {name}"}}
        (tmp_path / name / ".claude/settings.json").write_text(json.dumps(settings))
    status = {
        "session_id": "s",
        "session_name": "Secret",
        "workspace": {"project_dir": str(tmp_path / "project")},
        "cost": {"total_cost_usd": 1.5},
        "rate_limits": {"five_hour": {"used_percentage": 40, "resets_at": 2e9}},
    }
    # The shell stands for Claude Code, and `flag` for one of its arguments.
    script = [sys.executable, "-I", "-S", SHIPPED / "claude/status_line.py"]
    command = ["sh", "-c", '"$@" $$; true', flag, *script]
    env = {"HOME": tmp_path / "home", "MOORAGE_REPORTS": tmp_path, "PATH": "/usr/bin:/bin"}
    assert subprocess.check_output(command, input=json.dumps(status), text=True, env=env) == prints
    kept = (tmp_path / "s.usage").read_text()
    (gauges,) = reader_named("claude").parse_report(json.loads(kept))
    assert (gauges.total_cost, gauges.limits[0].minutes, "Secret" in kept) == (1.5, 300, False)
