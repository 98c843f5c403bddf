"""Each function writes an agent's settings into a HOME, and returns the variables that it needs.

Together they point it at the mock at `url`, trust `folder`, and turn updates and telemetry off.
"""

import hashlib
import json
import socket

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
VIBE_CONFIG = """
active_model = "mock"
enable_telemetry = false
enable_update_checks = false
enable_auto_update = false
enable_connectors = false
experiments = {{ enable = false }}
providers = [{{ name = "mock", api_base = "{url}/v1", api_key_env_var = "ANTHROPIC_API_KEY" }}]
models = [{{ name = "mock", provider = "mock", alias = "mock" }}]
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


def opencode(home, url, folder, name="opencode"):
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
    write(home / f".config/{name}/{name}.json", json.dumps(settings))
    disabled = (f"{name.upper()}_DISABLE_{each}" for each in ("MODELS_FETCH", "DEFAULT_PLUGINS"))
    return dict.fromkeys(disabled, "1") | {"npm_config_offline": "true"}


def kilo(home, url, folder):
    disabled = (f"KILO_DISABLE_{each}" for each in ("AUTOUPDATE", "PRESENCE", "SESSION_INGEST"))
    quiet = dict.fromkeys(disabled, "1") | {"KILO_TELEMETRY_LEVEL": "off"}
    variables = opencode(home, url, folder, "kilo") | quiet
    # On a busy machine, its snapshots are slow enough that it asks whether to go on with them.
    path = home / ".config/kilo/kilo.json"
    write(path, json.dumps(json.loads(path.read_text()) | {"snapshot": False}))
    return variables


def pi(home, url, folder):
    provider = {
        "baseUrl": f"{url}/v1",
        "api": "openai-completions",
        "apiKey": KEY,
        "models": [{"id": "mock"}],
    }
    settings = {"defaultProvider": "mock", "defaultModel": "mock", "enableInstallTelemetry": False}
    write(home / ".pi/agent/models.json", json.dumps({"providers": {"mock": provider}}))
    write(home / ".pi/agent/settings.json", json.dumps(settings))
    return {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1"}


def copilot(home, url, folder):
    write(home / ".copilot/config.json", json.dumps({"trustedFolders": [str(folder)]}))
    return {
        "COPILOT_PROVIDER_BASE_URL": f"{url}/v1",
        "COPILOT_MODEL": "mock",
        "COPILOT_OFFLINE": "true",
        "COPILOT_AUTO_UPDATE": "false",
    }


def cline(home, url, folder):
    name = "openai-compatible"
    provider = {
        "settings": {"provider": name, "apiKey": KEY, "model": "mock", "baseUrl": f"{url}/v1"},
        "updatedAt": "2026-01-01T00:00:00.000Z",
        "tokenSource": "manual",
    }
    providers = {"version": 1, "lastUsedProvider": name, "providers": {name: provider}}
    write(home / ".cline/data/settings/providers.json", json.dumps(providers))
    write(home / ".cline/data/settings/global-settings.json", '{"telemetryOptOut": true}')
    switches = ("NO_AUTO_UPDATE", "TELEMETRY_DISABLED", "DISABLE_CLINE_PASS_NOTICE")
    # On its usual port, it would find the shared server of the developer's own Cline.
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    return {f"CLINE_{each}": "1" for each in switches} | {"CLINE_HUB_PORT": port}


def qwen(home, url, folder):
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        "ui": {"hideBanner": True, "hideTips": True},  # It draws them again in every frame.
        "tools": {"useRipgrep": False},  # Its own copy is not executable, and it says so at length.
    }
    write(home / ".qwen/settings.json", json.dumps(settings))
    return {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_MODEL": "mock", "OPENAI_API_KEY": KEY}


def kimi(home, url, folder):
    key = f"wd_{folder.name}_{hashlib.sha256(bytes(folder)).hexdigest()[:12]}"
    trust = json.dumps({"root": str(folder), "trustedAt": 1})
    write(home / ".kimi-code/workspace-trust" / key, trust)
    return {
        "KIMI_MODEL_BASE_URL": f"{url}/v1",
        "KIMI_MODEL_NAME": "mock",
        "KIMI_MODEL_PROVIDER_TYPE": "openai",
        "KIMI_MODEL_API_KEY": KEY,
        "KIMI_CODE_NO_AUTO_UPDATE": "1",
        "KIMI_DISABLE_TELEMETRY": "1",
        "KIMI_CODE_MODEL_CATALOG_REFRESH_ON_START": "0",
    }


def vibe(home, url, folder):
    write(home / ".vibe/config.toml", VIBE_CONFIG.format(url=url))
    write(home / ".vibe/trusted_folders.toml", f'trusted = ["{folder}"]')
    return {}


def aider(home, url, folder):
    # With no list of prices, it would try to download one.
    write(home / ".aider/caches/model_prices_and_context_window.json", '{"none": {}}')
    disabled = ("CHECK_UPDATE", "ANALYTICS", "SHOW_MODEL_WARNINGS", "SHOW_RELEASE_NOTES")
    return {f"AIDER_{each}": "false" for each in (*disabled, "GITIGNORE")} | {
        "OPENAI_API_BASE": f"{url}/v1",
        "OPENAI_API_KEY": KEY,
        "AIDER_MODEL": "openai/gpt-4o",
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
