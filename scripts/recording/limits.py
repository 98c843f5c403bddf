"""Sessions in which the real agents get status 429 from the mock."""

import subprocess
import time
from pathlib import Path

from scripts.recording.agents import SIZE, User
from scripts.recording.terminal import RecordingTerminal
from tests.agents import model_service, rate_limits, real_agents

# By agent and kind of refusal, the words with which the agent shows it.
SESSIONS = {
    "claude-too-fast": "attempt 4",
    "claude-quota": "Continuing automatically",
    "codex-too-fast": "429",
    "codex-quota": "try again",
    "gemini-too-fast": "Attempt 2",
    "gemini-quota": "Keep trying",
    "opencode-too-fast": "attempt #2",
    "opencode-quota": "attempt #1",
}
# Long enough for the screen of an agent that claims to be working to be read.
LISTEN_SECONDS = 6


def record(name: str, home: Path) -> RecordingTerminal:
    agent, folder = name.partition("-")[0], home / "demo"
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
    service = model_service.serve()
    env = {"HOME": str(home), "TZ": "UTC"}
    env |= real_agents.point_at_mock(agent, home, service.url, folder)
    if name == "claude-quota":
        env = rate_limits.as_claude_subscriber(env)
    with RecordingTerminal(SIZE, folder, env) as terminal:
        user = User(agent, terminal, service)
        user.start()
        service.limited_until = int(time.time()) + 7200 if name.endswith("quota") else 0
        user.prompts("Hello")
        terminal.wait_for(SESSIONS[name])
        terminal.listen(LISTEN_SECONDS)
    service.shutdown()
    return terminal
