"""Putting the fake agent on an instance's PATH, and reading what it was given."""

import json
import sys
from pathlib import Path

import pytest

from moorage.protocol.agents import Prompt

_REPORT = 'cat > "$MOORAGE_REPORTS/$PPID.json"'
PROGRAM = Path(__file__).with_name("fake_agent_program.py")
PROFILE = {
    "app": "fake-agent",
    "title_working": r"^\* fake",
    "title_waiting": "^! fake",
    "title_idle": "^- fake",
    "screen_working": "esc to interrupt",
    "screen_waiting": "enter to select|Your answer:",
    "screen_idle": r"^>( .*)?\Z",
    "screen_error": "^Error: (.*)",
    "cache_seconds": 300,
    "launch_args": [
        "--settings",
        json.dumps({"hooks": {"SessionStart": [{"hooks": [{"command": _REPORT}]}]}}),
    ],
    "switches": ["--helper", "--hides-work"],
    "value_flags": ["--settings"],
    "new_args": ["--session-id", "{session}"],
    "resume_args": ["--resume", "{session}"],
    "session_flags": ["--session-id", "--resume"],
    "session_reports": ["~/.fake-agent/running/{pid}.json"],
    "session_file": "~/.fake-agent/sessions/{session}.jsonl",
    "reader": "neutral",
    "conversation_file": "~/.fake-agent/conversations/{session}.jsonl",
}


def install_fake_agent(folder):
    """Put the program `fake-agent` into a folder, such as one on a remote host's PATH."""
    program = Path(folder) / "fake-agent"
    program.write_text(f"#!{sys.executable} -S\n{PROGRAM.read_text()}")
    program.chmod(0o755)
    return program


class FakeAgent:
    """See `fake_agent_program` for its flags, and for the steps that a prompt can hold."""

    def __init__(self, instance):
        self.instance = instance
        self.program = install_fake_agent(instance.bin)
        instance.set("agent.fake-agent", PROFILE)
        instance.set("commands.fake", {"argv": ["fake-agent", "{prompt}"]})
        self.store = instance.user_home / ".fake-agent"

    def new(self, *arguments, **fields):
        return self.instance.new("fake-agent", *arguments, **fields)

    def idle(self, *arguments, **fields):
        """A new agent, once it is at its input box."""
        terminal = self.new(*arguments, **fields)
        self.until(terminal, "idle")
        return terminal

    def until(self, terminal, state):
        """Wait for a state, and return the joined terminal."""
        return self.instance.until(terminal, lambda t: t.agent and t.agent.state == state)

    def turn(self, terminal, text="hello"):
        """Give a prompt, and return the agent once its turn has ended or it asks something."""
        return self.instance.call(Prompt(terminal, text, wait=True))

    def session(self, terminal):
        return self.instance.until(terminal, lambda t: t.agent_session).agent_session

    def notices(self, holds=lambda _: True):
        """The inbox as (terminal, kind) pairs, once `holds` is true of those."""

        def check(notices):
            pairs = [(n.terminal, n.kind) for n in sorted(notices.values(), key=lambda n: n.at)]
            return holds(pairs) and [pairs]

        return self.instance.watch("notices", check)[0]

    def launches(self):
        """Each start's `argv`, `cwd` and `pid`."""
        return _entries(self.store / "launches.jsonl")

    def conversation(self, session):
        """Entries such as `{"prompt": …}` and `{"answer": …}`."""
        return _entries(self.store / "sessions" / f"{session}.jsonl")


def _entries(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


@pytest.fixture
def fake_agent(moorage):
    return FakeAgent(moorage)


@pytest.fixture
def agents(tidy_moorage):
    """Fake agents in the module's instance, which is without terminals again after each test."""
    fake = FakeAgent(tidy_moorage)
    (fake.store / "launches.jsonl").unlink(missing_ok=True)
    return fake
