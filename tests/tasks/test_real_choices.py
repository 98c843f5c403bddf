"""Real agents take a task's model and permission mode. Opt in with -m real_agents."""

import pytest

from moorage.agents.profiles import shipped
from moorage.protocol.runs import WaitRun
from tests.agents.model_service import GEMINI_MODEL
from tests.agents.test_real_agents import moorage, repo, service  # noqa: F401

pytestmark = pytest.mark.real_agents


@pytest.mark.parametrize(
    ("name", "model", "mode"),
    [
        ("claude", "claude-chosen", "accept-edits"),
        ("codex", "gpt-chosen", "bypass"),
        ("gemini", GEMINI_MODEL, "bypass"),
        ("opencode", None, "bypass"),
    ],
)
def test_a_queued_task_gets_its_model_and_mode(moorage, repo, service, name, model, mode):  # noqa: F811
    moorage.set(f"agent.{name}.prompt_args", shipped()[name]["prompt_args"])
    moorage.set("worktrees.folder", "trees/{name}")  # Inside the folder that the agents trust.
    choices = ["--permission-mode", mode, *(["--model", model] if model else [])]
    (run,) = moorage.json("run", name, "--queue", "--prompt=MAKE a file", *choices, cwd=repo.path)
    changed, screen = moorage.call(WaitRun(run["id"])).changed_files, moorage.read(run["terminal"])
    # The mock has Codex ask to leave its sandbox, which Codex refuses when it may not ask.
    assert "YOLO mode" in screen if name == "codex" else changed == ("hello.txt",), screen
    assert not model or any(model in request for request in service.requests)
