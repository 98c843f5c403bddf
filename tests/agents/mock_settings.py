"""Each function writes an agent's settings into a HOME, and returns the variables that it needs.

Together they point it at the mock at `url`, trust `folder`, and turn updates and telemetry off.
"""

import json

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
