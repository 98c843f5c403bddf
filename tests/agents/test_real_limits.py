"""Status 429 and the queue, with the real agents and the mock. Opt in with -m real_agents."""

# The fixtures are imported, and then named as arguments.
# ruff: noqa: F811

import json
import time

import pytest

from moorage.protocol.agents import Explain, Prompt
from moorage.protocol.prompt_queue import QueuePrompt
from tests.agents import rate_limits
from tests.agents.model_service import COMMAND, ROUTES, claude_events
from tests.agents.test_limits import SHOWN
from tests.agents.test_queue import drained
from tests.agents.test_real_agents import moorage, repo, service, typed_at_a_shell  # noqa: F401

pytestmark = pytest.mark.real_agents
NAMES = ["claude", "codex", "gemini", "opencode"]


def started(moorage, repo, name, refusal=None):
    if (name, refusal) == ("claude", "quota"):
        (variable,) = rate_limits.as_claude_subscriber({}).items()
        with (moorage.user_home / ".bash_profile").open("a") as profile:
            print(f"unset ANTHROPIC_API_KEY; export {'='.join(variable)}", file=profile)
    terminal = typed_at_a_shell(moorage, repo, name)
    moorage.until(terminal, lambda t: t.agent and t.agent.state == "idle")
    return terminal


@pytest.mark.parametrize("refusal", ["too-fast", "quota"])
@pytest.mark.parametrize("name", NAMES)
def test_a_429_shows_as_a_limit(moorage, repo, service, name, refusal):
    terminal = started(moorage, repo, name, refusal)
    state, kind, has_time, continues = SHOWN[f"{name}-{refusal}"]
    service.limited_until = reset = int(time.time()) + 7200 if refusal == "quota" else 0
    moorage.call(Prompt(terminal, "Hello"))

    def is_shown(found):
        limit = found.agent.limit
        return limit and (found.agent.state, limit.kind, limit.continues) == (
            state,
            kind,
            continues,
        )

    limit = moorage.until(terminal, is_shown).agent.limit
    assert limit.until == (pytest.approx(reset, abs=90) if has_time else None)
    assert ("limited until" if has_time else kind) in moorage.run("ls").stdout
    assert [notice["kind"] for notice in moorage.json("inbox")] == ["limit"] * (kind == "limited")
    assert moorage.call(Explain(terminal)).stays_awake or not continues


@pytest.mark.parametrize("name", ["codex", "gemini"])
def test_one_that_does_not_continue_by_itself_is_continued(moorage, repo, service, name):
    terminal = typed_at_a_shell(moorage, repo, name)
    # Gemini CLI shows its dialog only for a long wait. It names no day, so a wait of a whole day
    # reads as one that is just over.
    service.limited_until = int(time.time()) + (86_400 if name == "gemini" else 1)
    moorage.call(Prompt(terminal, "Hello"))
    moorage.until(terminal, lambda t: t.agent.limit and t.agent.state != "working")
    service.limited_until = None
    moorage.set("limits", {"continue_at_reset": True, "continue_gap_seconds": 1})
    moorage.until(terminal, lambda t: t.agent.reason == "done" and not t.agent.limit)


@pytest.mark.parametrize("name", NAMES)
def test_queued_prompts_arrive_once_and_in_order(moorage, repo, service, name):
    terminal, texts = started(moorage, repo, name), ["Task one", "Task two\nin two lines"]
    service.released.clear()
    moorage.call(Prompt(terminal, "Hello"))
    for text in texts:
        moorage.call(QueuePrompt(terminal, text))
    moorage.restart()
    service.released.set()
    drained(moorage, terminal)
    assert [turn["prompt"] for turn in moorage.json("turns", terminal)] == ["Hello", *texts]
    last = max(service.requests, key=lambda body: ("Task two" in body, len(body)))
    assert last.index("Task one") < last.index("Task two")


@pytest.mark.parametrize("name", ["claude"])
@pytest.mark.parametrize(
    ("tool", "arguments", "why"),
    [
        ("CronCreate", {"cron": "7 */3 * * *", "prompt": "Look again"}, "has a prompt scheduled"),
        ("Bash", {"command": "sleep 300", "run_in_background": True}, "in the background"),
    ],
)
def test_later_work_ends_the_turn_and_keeps_eco_away(
    moorage, repo, monkeypatch, name, tool, arguments, why
):
    def with_tool(*request):
        usual, own = (json.dumps(json.dumps(a)) for a in ({"command": COMMAND}, arguments))
        events = claude_events(*request)
        return [each.replace('"Bash"', f'"{tool}"').replace(usual, own) for each in events]

    monkeypatch.setitem(ROUTES, "/v1/messages", with_tool)
    terminal = typed_at_a_shell(moorage, repo, name)
    assert moorage.call(Prompt(terminal, "Hello", wait=True)).reason == "done"
    assert moorage.call(Explain(terminal)).live_work is None
    for text in ("MAKE it happen later", "And afterwards"):
        moorage.call(QueuePrompt(terminal, text))
    drained(moorage, terminal)
    assert why in moorage.call(Explain(terminal)).stays_awake
