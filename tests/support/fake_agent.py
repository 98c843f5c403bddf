"""Putting the fake agent on an instance's PATH, and reading what it was given."""

import json
import sys
from pathlib import Path

import pytest

PROGRAM = Path(__file__).with_name("fake_agent_program.py")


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
