"""The real Claude Code and Codex, against a mock of their services. Opt in with -m real_agents.

REAL_AGENTS may name a folder in which npm has installed them already.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

from moorage.agents.profiles import shipped
from tests.agents import model_service
from tests.support.repo import Repo

pytestmark = pytest.mark.real_agents

KEY = "sk-ant-" + "0" * 40
CODEX_CONFIG = """
model = "mock"
model_provider = "mock"
approval_policy = "on-request"
sandbox_mode = "read-only"
check_for_update_on_startup = false
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "ANTHROPIC_API_KEY"
wire_api = "responses"
[projects."{folder}"]
trust_level = "trusted"
"""


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    if not (folder := os.environ.get("REAL_AGENTS")):
        folder = tmp_path_factory.mktemp("agents")
        packages = "@anthropic-ai/claude-code", "@openai/codex"
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, *packages], check=True)
    return Path(folder, "node_modules/.bin")


@pytest.fixture
def service():
    yield (server := model_service.serve())
    server.shutdown()


def set_up(moorage, programs, service, folder):
    for name in ("claude", "codex"):
        (moorage.bin / name).symlink_to((programs / name).resolve())
    moorage.env |= {
        "ANTHROPIC_BASE_URL": service.url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        # Whatever else they try to reach ends at the mock, which refuses it.
        "HTTPS_PROXY": service.url,
        "NO_PROXY": "127.0.0.1",
    }
    claude = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY[-20:]]},
        "projects": {str(folder): {"hasTrustDialogAccepted": True}},
    }
    (moorage.user_home / ".claude.json").write_text(json.dumps(claude))
    (codex := moorage.user_home / ".codex").mkdir()
    (codex / "config.toml").write_text(CODEX_CONFIG.format(url=service.url, folder=folder))


@pytest.mark.parametrize("typed", [False, True], ids=["run", "typed"])
@pytest.mark.parametrize("name", ["claude", "codex"])
def test_prompt_permission_done_sleep_and_wake(stopped_moorage, programs, service, name, typed):
    moorage, repo = stopped_moorage, Repo.create(stopped_moorage)
    set_up(moorage, programs, service, repo.path)
    moorage.start()
    flags = ["--permission-mode", "manual"] * (name == "claude")
    moorage.set(f"agent.{name}.prompt_args", [*flags, *shipped()[name]["prompt_args"]])
    task = "--MAKE a file\nwith a second line"
    if typed:
        moorage.send(terminal := moorage.shell(cwd=repo.path), " ".join([name, *flags]) + "\r")
        moorage.run("prompt", terminal, "--", task)
    else:
        terminal = moorage.run("run", name, f"--prompt={task}", cwd=repo.path).stdout.strip()

    def outcome(*arguments):
        done = moorage.run(*arguments, "--timeout", 40, status=None)
        assert done.returncode == 0, f"{done.stderr}\n{moorage.read(terminal)}"
        return done.stdout.split()[0].rstrip(":")

    assert outcome("wait", terminal, "--agent", "waiting") == "waiting"
    question = moorage.json("answer", terminal)
    assert model_service.COMMAND in question["text"]
    moorage.run("answer", terminal, question["choices"][0]["key"])
    assert outcome("wait", terminal, "--agent", "idle") == "idle"
    assert (repo.path / "hello.txt").exists()
    assert [fact.reason for fact in moorage.facts(terminal, "attention")] == ["question", "done"]

    session = moorage.until(terminal, lambda t: t.agent_session).agent_session
    moorage.sleep(terminal)
    assert model_service.REPLY in moorage.read(terminal)
    assert not [p for p in moorage.processes() if p.environ().get("MOORAGE_TERMINAL") == terminal]
    moorage.wake(terminal)
    assert outcome("prompt", terminal, "And afterwards", "--wait") == "idle"
    assert any("MAKE a file" in each and "And afterwards" in each for each in service.requests)
    assert moorage.show(terminal).agent_session == session
