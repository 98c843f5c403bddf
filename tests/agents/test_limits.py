"""Limits: reading them from real agents' screens, telling of each once, and the reset."""

import base64
from datetime import UTC, datetime

import pytest

from moorage.agents import limits, profiles, status
from moorage.agents.reset_times import reset_time
from moorage.hub.agents.limit_resets import Continued, to_continue
from moorage.protocol.agents import Explain, Prompt
from moorage.protocol.conversation_summary import AgentError
from moorage.protocol.limits import LimitSettings
from moorage.protocol.prompt_queue import QueuePrompt
from moorage.protocol.sensed import Agent, Limit
from tests.agents.test_queue import drained, prompts_of
from tests.agents.test_recordings import Replay
from tests.support import recordings

NOW = datetime(2026, 12, 29, 11, 3, tzinfo=UTC).timestamp()
# By recording: the agent's state, the kind of limit, whether it has a time, and `continues`.
SHOWN = {
    "claude-too-fast": ("working", "retrying", False, True),
    "claude-quota": ("idle", "limited", True, True),
    "codex-too-fast": ("idle", "limited", False, False),
    "codex-quota": ("idle", "limited", True, False),
    "gemini-too-fast": ("working", "retrying", False, True),
    "gemini-quota": ("waiting", "limited", True, False),
    "opencode-too-fast": ("working", "retrying", False, True),
    "opencode-quota": ("working", "limited", True, True),
}


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("You've hit your limit · resets 1:03pm (UTC)", "2026-12-29T13:03Z"),
        ("resets 3pm (Europe/Paris)", "2026-12-29T14:00Z"),
        ("resets 12am (UTC)", "2026-12-30T00:00Z"),
        ("resets 11:02am (UTC)", "2026-12-29T11:02Z"),
        ("weekly limit · resets Jan 2, 9am (America/New_York)", "2027-01-02T14:00Z"),
        ("or try again at Jan 3rd, 2027 5:44 AM.", "2027-01-03T05:44"),
        ("or try again at Dec 30th, 2026 17:44.", "2026-12-30T17:44"),
        ("Try again in 2 days 3 hours and 5 minutes.", "2026-12-31T14:08Z"),
        ("[retrying in 1h 59m attempt #1]", "2026-12-29T13:02Z"),
        ("try again at Feb 31, 5:00 AM", None),
        ("try again in 500ms", None),
        ("exceeded retry limit, last status: 429", None),
    ],
)
def test_reset_times(text, wanted):
    assert reset_time(text, NOW) == (wanted and datetime.fromisoformat(wanted).timestamp())


@pytest.mark.parametrize("name", SHOWN)
def test_recorded_refusals(name):
    size, events = recordings.read(*recordings.find(f"agents/limits/{name}.cast")[:1])
    replay = Replay(profiles.in_force({})[name.partition("-")[0]], size)
    for event in events:
        replay.take(*event)
    replay.run_until(events[-1][0] + (0 if SHOWN[name][0] == "working" else 10))
    replay.machine.update_limit(NOW)
    state, limit = replay.machine.current.state, replay.machine.current.limit
    assert limit, replay.screen.text()
    assert (state, limit.kind, bool(limit.until), limit.continues) == SHOWN[name]


@pytest.mark.parametrize(
    "error", ["", "Context limit reached", "Disk quota exceeded", "API Error: 400 at line 1429"]
)
def test_other_errors_and_replies_about_limits_are_no_limit(error):
    screen = "You've hit your usage limit, so the client gets a 429"
    assert limits.find(profiles.in_force({})["claude"], "idle", error, screen, NOW) is None


@pytest.mark.parametrize(("wait", "kind"), [("34s", "retrying"), ("1h 5m", "limited")])
def test_a_retry_that_also_gives_the_time_of_day(wait, kind):
    screen = f"✻ 5-hour limit reached · retrying in {wait} (6:10am) · attempt 1/10"
    assert limits.find(profiles.in_force({})["claude"], "working", "", screen, NOW).kind == kind


def test_the_agents_own_files_name_a_limit_of_this_turn_only():
    error = AgentError(kind="rate_limit", text="Slow down", at=10, until=99)
    assert limits.with_recorded(None, "idle", error, turn_started=9).until == 99
    assert limits.with_recorded(None, "idle", error, turn_started=11) is None


def test_who_is_continued():
    def limited(until=100, since=1, **fields):
        limit = Limit(kind="limited", until=until, **fields)
        return Agent(name="any", state="idle", since=since, limit=limit)

    agents = {
        "later": limited(200),
        "first": limited(),
        "again": limited(since=2),
        "by itself": limited(continues=True),
        "no time": limited(None),
        "just now": limited(),
        "too often": limited(since=2),
    }
    before = {"again": Continued(2, 1), "just now": Continued(1, 1), "too often": Continued(3, 1)}
    assert to_continue(agents, before, LimitSettings()) == []
    assert to_continue(agents, before, LimitSettings(continue_at_reset=True)) == [
        *((160, "first"), (160, "again"), (260, "later"))
    ]


def test_one_notice_for_one_limit_and_continuing_a_few_at_a_time(fake_agent):
    moorage, refusal = fake_agent.instance, "hold;fail Usage limit reached, try again in 1s"
    told = moorage.folder / "told"
    moorage.set("attention.command", f'echo "$MOORAGE_NOTICE_KIND" >> {told}')
    moorage.set("agent.fake-agent.screen_retrying", r"^Wrote (retrying)")
    moorage.set("agents.retry_check_seconds", 0.2)
    terminals = first, second, third = [fake_agent.new() for _ in range(3)]
    moorage.call(Prompt(first, f"write retrying now;{refusal}"))
    assert moorage.until(first, lambda t: t.agent.limit).agent.limit.kind == "retrying"
    moorage.call(QueuePrompt(first, "queued"))
    for terminal in (second, third):
        moorage.call(Prompt(terminal, refusal))

    for terminal in terminals:
        moorage.send(terminal, ".")
        fake_agent.until(terminal, "idle")
    moorage.restart()
    (notice,) = moorage.json("inbox")
    assert (notice["kind"], notice["terminal"], notice["others"]) == ("limit", first, terminals[1:])
    assert notice["title"].startswith("3 fake-agent agents are limited")
    listed = moorage.json("show", first)
    assert (listed["agent"]["state"], listed["agent"]["reason"]) == ("idle", "error")
    assert (listed["agent"]["limit"]["kind"], listed["queue"]["paused"]) == ("limited", "limit")
    assert "1 queued (paused)" in moorage.run("ls").stdout
    assert told.read_text() == "limit\n"

    settings = {"continue_at_reset": True, "continue_at_once": 2, "continue_prompt": "go on"}
    moorage.set("limits", settings | {"continue_gap_seconds": 3600})
    assert "will be continued" in moorage.call(Explain(second)).stays_awake
    moorage.set("limits.continue_gap_seconds", 1.5)
    for terminal in terminals:
        moorage.wait_text(terminal, "You said: go on")
    drained(moorage, first)
    assert prompts_of(fake_agent, first)[1:] == ["go on", "queued"]
    turns = [moorage.json("turns", terminal)[1] for terminal in terminals]
    starts = sorted(turn["started_at"] for turn in turns)
    assert starts[2] - starts[0] > 1
    fake_agent.notices(lambda pairs: sorted(pairs) == sorted((t, "done") for t in terminals))


@pytest.mark.parametrize(
    ("text", "state"), [("1 shell still running", "done"), ("Running sleep 300", "working")]
)
def test_a_job_in_the_background_does_not_hold_a_turn_open(text, state):
    report = {"state": "working", "msg": base64.b64encode(text.encode()).decode()}
    pattern = profiles.in_force({})["claude"].status_background
    assert status.without_background(report, pattern)["state"] == state
    assert status.without_background(report | {"id": "job"}, pattern)["state"] == "working"
