"""The dialogs of the real agents, against a mock of their services. Opt in with -m real_agents."""

# The fixtures are imported, and then named as arguments.
# ruff: noqa: F811

import pytest

from moorage.agents.screen_rules import CUT_MARK
from tests.agents import model_service
from tests.agents.test_real_agents import (  # noqa: F401 (fixtures)
    moorage,
    name,
    outcome,
    repo,
    service,
    typed_at_a_shell,
)

pytestmark = pytest.mark.real_agents


def test_a_tall_permission_is_whole_or_marked_and_is_answered_after_the_cursor_moved(
    moorage,
    repo,
    name,
    monkeypatch,
):
    rows = ["touch hello.txt &&", *(f"touch file{number} &&" for number in range(14)), "true"]
    monkeypatch.setattr(model_service, "COMMAND", "\n".join(rows))
    terminal = typed_at_a_shell(moorage, repo, name)
    assert outcome(moorage, "prompt", terminal, "MAKE a file", "--wait") == "waiting"
    moorage.send(terminal, "", "right" if name == "opencode" else "down")
    question = moorage.json("answer", terminal)
    # OpenCode leaves out the end. Gemini CLI draws the command twice, so its top is off the screen.
    lines = question["text"].split("\n")
    marks = [number for number, line in enumerate(lines) if line == CUT_MARK]
    assert marks == {"opencode": [len(lines) - 1], "gemini": [0]}.get(name, [])
    assert question["cut"] is bool(marks)
    assert "\n".join(rows[: 3 if name == "opencode" else None]) in question["text"]
    moorage.run("answer", terminal, "1", "--question", question["id"])
    assert outcome(moorage, "wait", terminal, "--agent", "idle") == "idle"
    assert (repo.path / "file13").exists()
    assert [fact.reason for fact in moorage.facts(terminal, "attention")] == ["question", "done"]


@pytest.mark.parametrize("name", ["claude"])
def test_claudes_own_question_takes_text(moorage, repo, service, name):
    terminal = typed_at_a_shell(moorage, repo, name)
    assert outcome(moorage, "prompt", terminal, "ASK me", "--wait") == "waiting"
    assert moorage.json("answer", terminal)["choices"][1]["detail"] == "Like the sea"
    moorage.run("answer", terminal, "Crimson, please")
    assert outcome(moorage, "wait", terminal, "--agent", "idle") == "idle"
    assert any("Crimson, please" in request for request in service.requests)
