"""The real agents that the tests can run: where each comes from, and how it reaches the mock.

REAL_AGENTS may name a folder in which they are installed already.
"""

import os
from collections.abc import Callable
from typing import NamedTuple

from tests.agents import installs, mock_settings, model_service
from tests.agents.installs import CACHE  # noqa: F401 (for the tests)
from tests.agents.mock_settings import KEY


class RealAgent(NamedTuple):
    package: str
    flags: list[str]
    configure: Callable  # A function of `mock_settings`.
    install: Callable = installs.npm


AGENTS = {
    "claude": RealAgent(
        "@anthropic-ai/claude-code", ["--permission-mode", "manual"], mock_settings.claude
    ),
    "codex": RealAgent("@openai/codex", [], mock_settings.codex),
    "gemini": RealAgent(
        "@google/gemini-cli", ["-m", model_service.GEMINI_MODEL], mock_settings.gemini
    ),
    "opencode": RealAgent("opencode-ai", [], mock_settings.opencode),
    "pi": RealAgent("@earendil-works/pi-coding-agent", [], mock_settings.pi),
    "copilot": RealAgent("@github/copilot", [], mock_settings.copilot),
    "cline": RealAgent("cline", ["--auto-approve", "false"], mock_settings.cline),
    "qwen": RealAgent("@qwen-code/qwen-code", [], mock_settings.qwen),
    "kimi": RealAgent("@moonshot-ai/kimi-code", [], mock_settings.kimi),
    "vibe": RealAgent("mistral-vibe", [], mock_settings.vibe, installs.pypi),
    "kilo": RealAgent("@kilocode/cli@7.7.7", [], mock_settings.kilo),
    "crush": RealAgent("crush", [], mock_settings.crush, installs.conda_forge),
    "aider": RealAgent("aider-chat", [], mock_settings.aider, installs.pypi),
}


def point_at_mock(name, home, url, folder):
    """Configure an agent to work in `folder` with the mock, and return its variables."""
    # Whatever else it tries to reach ends at the mock, which refuses it.
    confined = {"HTTPS_PROXY": url, "NO_PROXY": "127.0.0.1", "ANTHROPIC_API_KEY": KEY}
    return AGENTS[name].configure(home, url, folder) | confined


def installed(name):
    """The path of an agent's program, which is installed now if need be."""
    agent, folder = AGENTS[name], os.environ.get("REAL_AGENTS")
    folder = folder or installs.todays_installation(name, agent.install, agent.package)
    return installs.program_in(folder, name)
