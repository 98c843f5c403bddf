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
    asks_permission: bool = True
    # What answers its own question, once for each dialog. Empty if it has no such questions.
    answers: tuple[str, ...] = ("2",)
    interrupt_keys: tuple[str, ...] = ("escape",)
    new_conversation: str = "/clear"  # Empty if it has no such command.


ESCAPE_TWICE = ("escape", "escape")
AGENTS = {
    "claude": RealAgent(
        "@anthropic-ai/claude-code", ["--permission-mode", "manual"], mock_settings.claude
    ),
    "codex": RealAgent("@openai/codex", [], mock_settings.codex),
    "gemini": RealAgent(
        "@google/gemini-cli", ["-m", model_service.GEMINI_MODEL], mock_settings.gemini
    ),
    "opencode": RealAgent("opencode-ai", [], mock_settings.opencode),
    "pi": RealAgent(
        "@earendil-works/pi-coding-agent",
        ["--thinking", "off"],
        mock_settings.pi,
        asks_permission=False,
        answers=(),
        new_conversation="/new",
    ),
    "copilot": RealAgent(
        "@github/copilot", ["--no-mouse"], mock_settings.copilot, interrupt_keys=ESCAPE_TWICE
    ),
    "cline": RealAgent("cline", ["--auto-approve", "false"], mock_settings.cline),
    "qwen": RealAgent("@qwen-code/qwen-code", ["--approval-mode", "default"], mock_settings.qwen),
    "kimi": RealAgent(
        "@moonshot-ai/kimi-code",
        ["--skills-dir", "."],
        mock_settings.kimi,
        answers=("2", "1"),
        new_conversation="/new",
    ),
    "vibe": RealAgent("mistral-vibe", ["--agent", "ask"], mock_settings.vibe, installs.pypi),
    # The version that was checked. A registry may list a later one before it has its binary.
    "kilo": RealAgent(
        "@kilocode/cli@7.7.7",
        ["--model", "mock/mock"],
        mock_settings.kilo,
        interrupt_keys=ESCAPE_TWICE,
        new_conversation="/new",
    ),
    "aider": RealAgent(
        "aider-chat",
        ["--no-auto-commits"],
        mock_settings.aider,
        installs.pypi,
        answers=(),
        interrupt_keys=("ctrl+c",),
        new_conversation="",
    ),
}
# These have a test for each of their dialogs and ways to start, in `test_real_agents`.
MOST_USED = ("claude", "codex", "gemini", "opencode")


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
