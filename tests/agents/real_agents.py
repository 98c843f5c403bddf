"""Installing the real agents from npm, and pointing them at the mock of their services.

REAL_AGENTS may name a folder in which npm has installed them already.
"""

import fcntl
import json
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import platformdirs

from tests.agents import model_service

# Every checkout uses this one installation, which is renewed when it is a day old.
CACHE = platformdirs.user_cache_path("moorage-tests") / "agents"
CACHE_SECONDS = 24 * 3600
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


def claude(home, url, folder):
    settings = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": [KEY[-20:]]},
        "projects": {str(folder): {"hasTrustDialogAccepted": True}},
    }
    write(home / ".claude.json", json.dumps(settings))
    return {"ANTHROPIC_BASE_URL": url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}


def codex(home, url, folder):
    write(home / ".codex/config.toml", CODEX_CONFIG.format(url=url, folder=folder))
    return {}


def gemini(home, url, folder):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
    }
    write(home / ".gemini/settings.json", json.dumps(settings))
    write(home / ".gemini/trustedFolders.json", json.dumps({str(folder): "TRUST_FOLDER"}))
    return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}


def opencode(home, url, folder):
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
        "models": {"mock": {}},
    }
    settings = {
        "model": "mock/mock",
        "permission": {"bash": "ask"},
        "provider": {"mock": provider},
        "autoupdate": False,
    }
    write(home / ".config/opencode/opencode.json", json.dumps(settings))
    disabled = ("OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_DEFAULT_PLUGINS")
    return dict.fromkeys(disabled, "1") | {"npm_config_offline": "true"}


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


class RealAgent(NamedTuple):
    package: str
    flags: list[str]
    configure: Callable  # Writes its settings into a HOME, and returns variables for it.


AGENTS = {
    "claude": RealAgent("@anthropic-ai/claude-code", ["--permission-mode", "manual"], claude),
    "codex": RealAgent("@openai/codex", [], codex),
    "gemini": RealAgent("@google/gemini-cli", ["-m", model_service.GEMINI_MODEL], gemini),
    "opencode": RealAgent("opencode-ai", [], opencode),
}


def point_at_mock(name, home, url, folder):
    """Configure an agent to work in `folder` with the mock, and return its variables."""
    # Whatever else it tries to reach ends at the mock, which refuses it.
    confined = {"HTTPS_PROXY": url, "NO_PROXY": "127.0.0.1", "ANTHROPIC_API_KEY": KEY}
    return AGENTS[name].configure(home, url, folder) | confined


def installed(name):
    """The path of an agent's program."""
    folder = os.environ.get("REAL_AGENTS") or _cached_installation()
    return Path(folder, "node_modules/.bin", name).resolve(strict=True)


def _cached_installation():
    CACHE.mkdir(parents=True, exist_ok=True)
    finished = CACHE / "finished"
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not finished.exists() or time.time() - finished.stat().st_mtime > CACHE_SECONDS:
            packages = [f"{agent.package}@latest" for agent in AGENTS.values()]
            subprocess.run(["npm", "install", "--silent", "--prefix", CACHE, *packages], check=True)
            finished.touch()
    return CACHE
