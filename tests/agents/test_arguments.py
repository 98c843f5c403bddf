"""Agents' command lines: what is added, what a wake repeats, and what is masked."""

import shlex

import pytest

from moorage.agents import arguments, profiles
from moorage.agents.masking import masked
from moorage.agents.patterns import last_match

PROFILES = profiles.in_force({})


def command_of(line):
    return arguments.recognize(PROFILES.values(), shlex.split(line))


@pytest.mark.parametrize(
    ("line", "resumed"),
    [
        ("claude --model opus fix", "claude --resume ID --model opus"),
        (
            "claude --dangerously-skip-permissions fix",
            "claude --resume ID --dangerously-skip-permissions",
        ),
        ("claude -c --add-dir a b", "claude --resume ID --add-dir a b"),
        ("claude -r01234567 --ide", "claude --resume ID --ide"),
        ("/nix/.claude-unwrapped --ide", "/nix/.claude-unwrapped --resume ID --ide"),
        ("npx @google/gemini-cli -y -i fix", "npx @google/gemini-cli --resume ID -y"),
        ("gemini -yi fix", "gemini --resume ID -y"),
        (
            "gemini --include-directories a b fix",
            "gemini --resume ID --include-directories a --include-directories b",
        ),
        ("node /opt/bin/codex resume 01234567 -m o", "node /opt/bin/codex resume ID -m o"),
        ("codex -c model_provider=proxy --yolo", "codex resume ID -c model_provider=proxy --yolo"),
        ("opencode ../api --prompt fix", "opencode ../api --session ID"),
        ("claude -p fix", None),
        ("claude -cp", None),
        ("claude daemon status", None),
        ("claude remote-control", None),
        ("gemini --list-models", None),
        ("codex exec fix", None),
        ("vim claude", None),
        ("sh -c claude", None),
    ],
)
def test_what_a_wake_runs(line, resumed):
    command, is_folder = command_of(line), {"a", "b"}.__contains__
    assert (command and " ".join(arguments.wake_argv(command, "ID", is_folder))) == resumed


@pytest.mark.parametrize(
    ("line", "last_in", "woken_in"),
    [
        ("opencode sub", "/top/sub", "/top"),
        ("codex -C sub", "/top/sub", "/top"),
        ("claude --worktree sub", "/top/sub", "/top/sub"),
    ],
)
def test_where_a_wake_starts(line, last_in, woken_in):
    assert arguments.wake_folder(command_of(line), "/top", last_in) == woken_in


@pytest.mark.parametrize(
    ("line", "may_be"),
    [
        ("claude never-heard-of", True),
        ("claude --verbose never-heard-of", True),
        ("claude 'fix the build'", False),
        ("claude -- fix", False),
        ("codex resume 01234567", False),
        ("codex fork 01234567", False),
    ],
)
def test_what_may_be_a_subcommand(line, may_be):
    assert arguments.may_be_subcommand(command_of(line)) is may_be


@pytest.mark.parametrize(
    ("line", "stored"),
    [
        ("a --api-key abc --model m", "a --api-key [secret] --model m"),
        ("a --token=abc", "a --token=[secret]"),
        ("a -c providers.x.bearer_token=abc", "a -c providers.x.bearer_token=[secret]"),
        ("""a --settings '{"env":{"MY_KEY":"abc"}}'""", "a --settings [secret]"),
        ("a --proxy http://me:abc@proxy:80", "a --proxy [secret]"),
        ("a --url 'https://host/v1?key=abc'", "a --url [secret]"),
        ("a -H 'Authorization: Basic abc'", "a -H [secret]"),
        ("a --odd from-the-environment", "a --odd [secret]"),
        ("env OPENAI_API_KEY=abc a", "env OPENAI_API_KEY=[secret] a"),
        ("a --url http://host/v1 'fix the token: it expires'", None),
        ("a -c max_tokens=5 --remote-auth-token-env NAME", None),
    ],
)
def test_what_is_masked(line, stored):
    words = masked(shlex.split(line), {"GH_TOKEN": "from-the-environment"})
    assert list(words) == shlex.split(stored or line)


@pytest.mark.parametrize("suffix", ["", "_99999999-0000-0000-0000-000000000000"])
def test_the_id_in_the_name_of_a_codex_rollout(suffix, tmp_path):
    codex, session = PROFILES["codex"], "01234567-0000-0000-0000-000000000000"
    path = tmp_path / f"sessions/2026/01/02/rollout-2026-01-02T03-04-05-{session}{suffix}.jsonl"
    assert last_match(codex.session_open_file, str(path))[1] == session
    assert path.match(codex.session_file.partition("}/")[2].replace("{session}", session))
