"""The shipped profiles, and what only some of them need. Stand-ins take the agents' names."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest
import regex

from moorage.agents import arguments, profiles, screen_rules
from moorage.agents.state_machine import AgentStateMachine, TrackedState
from moorage.host.agents.session_lookup import sessions_written
from moorage.protocol.agents import AgentSettings
from moorage.protocol.profiles import PATTERN_KEYS
from moorage.protocol.runs import WaitRun
from tests.agents.real_agents import AGENTS
from tests.agents.test_same_agent import script
from tests.support import recordings
from tests.support.instance import wait_until
from tests.support.repo import Repo

PROFILES = profiles.in_force({})
MANUAL = Path(__file__).parents[2] / "docs/agents.md"
ID = "01234567-89ab"
AIDER_FILE = f"--chat-history-file .aider.chat.history.{ID}.md"
# Notes its arguments, and turns bracketed paste on as an agent does.
NOTES_ITS_START = 'echo "$*" >> ~/starts; printf "\\033[?2004hReady\\n"'


def command_of(line):
    return arguments.recognize(PROFILES.values(), shlex.split(line))


def starts(moorage, count):
    path = moorage.user_home / "starts"
    wait_until(lambda: path.exists() and len(path.read_text().splitlines()) >= count)
    return path.read_text().splitlines()


@pytest.mark.parametrize("name", PROFILES)
def test_a_profile_is_valid_and_is_either_proved_or_marked(name):
    profile = PROFILES[name]
    assert profiles.shipped()[name].keys() <= set(profile.__struct_fields__)
    for key in PATTERN_KEYS:
        regex.compile(getattr(profile, key))
    recorded = name in {path.stem for path in recordings.find("agents/*.cast")}
    assert {name in AGENTS, recorded, bool(profile.reader)} == {not profile.untried}
    (row,) = re.findall(rf"(?m)^\|.*`{profile.commands[0]}` \|.*", MANUAL.read_text())
    assert ("not tried" in row) is profile.untried


@pytest.mark.parametrize(
    ("line", "resumed"),
    [
        ("pi -ne --model m fix", f"pi --session {ID} -ne --model m"),
        ("copilot --allow-tool a b -i fix", f"copilot --resume={ID} --allow-tool a b"),
        ("cline --auto-approve false --tui -- fix", f"cline --id {ID} --auto-approve false --tui"),
        ("qwen -y -i fix", f"qwen --resume {ID} -y"),
        ("kimi --agent a -c --yolo", f"kimi --session {ID} --yolo"),
        ("vibe --agent ask -- fix", f"vibe --resume {ID} --agent ask"),
        ("kilo api --prompt fix", f"kilo api --session {ID}"),
        ("aider --vim a.py", f"aider a.py {AIDER_FILE} --restore-chat-history --vim"),
        ("goose run --interactive --text=fix", f"goose session --resume --session-id {ID}"),
        ("amp threads continue --last", f"amp threads continue {ID}"),
        ("cline --cline-hub-daemon --cwd .", None),
        ("aider --message fix", None),
        ("pi install npm:a", None),
    ],
)
def test_what_a_wake_runs(line, resumed):
    command = command_of(line)
    assert (command and " ".join(arguments.wake_argv(command, ID))) == resumed
    assert command is None or arguments.named_session(command_of(resumed)) == ID


@pytest.mark.parametrize(
    ("line", "resumed"),
    [
        ("amp threads continue", "amp threads continue --last"),
        ("crush --yolo", "crush --continue --yolo"),
        (
            "aider --chat-history-file history.md",
            "aider --restore-chat-history --chat-history-file history.md",
        ),
    ],
)
def test_what_a_wake_offers_with_no_id(line, resumed):
    assert arguments.named_session(command := command_of(line)) is None
    assert " ".join(arguments.wake_argv(command, None)) == resumed


def test_a_prompt_of_two_lines_above_a_dialog_is_not_its_menu():
    rows = (" ❯ Make a file", "   and test it", "", " Cline needs permission", "   $ touch a")
    reading = screen_rules.read(PROFILES["cline"], "\n".join([*rows, " [y] Approve   [n] Deny"]))
    assert "touch a" in reading.question
    assert [choice.label for choice in reading.choices] == ["Approve", "Deny"]


@pytest.mark.parametrize(
    ("box", "unsent"), [("> Take your\n  time", True), (">   Type here", False)]
)
def test_a_prompt_that_an_interrupt_puts_back_is_unsent_text(box, unsent):
    machine = AgentStateMachine(PROFILES["qwen"], AgentSettings(), TrackedState(), 0)
    machine.on_input(b"Take your time\r", 1)
    machine.on_title("◐ Qwen - demo", 1)
    machine.on_input(b"\x1b", 2)
    machine.on_title("Qwen - demo", 2)
    screen = "\n".join(["  > Take your time", "─" * 20, box, "─" * 20])
    machine.advance(3, screen)
    assert (machine.current.reason, machine.has_unsent_text(screen)) == ("interrupted", unsent)


@pytest.mark.parametrize("cursor", [0, 1])
def test_a_sentence_under_each_item_of_a_menu_describes_it(cursor):
    items = [("Trust this folder", "It is remembered."), ("Don't trust", "It exits.")]
    rows = ["  Trust this folder?", "  ↑↓ navigate · Enter select", "", "  It starts servers.", ""]
    for index, (label, detail) in enumerate(items):
        rows += [f"   {'❯' if index == cursor else ' '} {label}", f"     {detail}", ""]
    menu = screen_rules.read(PROFILES["kimi"], "\n".join([*rows, " " + "─" * 20])).menu
    assert (menu.cursor, [(each.label, each.detail) for each in menu.choices]) == (cursor, items)


def test_the_second_step_of_a_rejection_offers_only_its_own_choice():
    screen = "  ┃  △ Reject permission\n  ┃  Tell Kilo what to do\n  ┃   enter confirm  esc cancel"
    choices = screen_rules.read(PROFILES["kilo"], screen).choices
    assert [choice.label for choice in choices] == ["Reject permission"]


def test_a_log_is_matched_by_its_folder_or_its_process(tmp_path):
    def found(name, logs):
        for path, content in logs.items():
            (tmp_path / path).parent.mkdir(parents=True)
            (tmp_path / path).write_text(json.dumps(content, separators=(",", ":")))
        env, folder = {"HOME": str(tmp_path)}, "/work/café (1)"
        return sessions_written(os.getpid(), PROFILES[name], env, folder, 0, float("inf"))

    folders = {"session_own": "/work/café (1)", "session_other": "/work/café (1)/sub"}
    logs = {
        f".kimi-code/sessions/a/{k}/state.json": {"id": k, "cwd": v} for k, v in folders.items()
    }
    assert found("kimi", logs) == {"session_own"}
    pids = {"100_aaaaa": os.getpid(), "100_bbbbb": os.getpid() * 10}
    logs = {
        f".cline/data/sessions/{k}/{k}.json": {"session_id": k, "pid": v} for k, v in pids.items()
    }
    assert found("cline", logs) == {"100_aaaaa"}


def test_an_untried_agent_is_marked_and_its_wake_asks_first(moorage):
    repo = Repo.create(moorage)
    script(moorage, "agy", f"{NOTES_ITS_START}; read -r line")
    assert "not tried" in moorage.run("doctor", status=None).stdout.partition("antigravity")[2]
    assert moorage.watch("known_agents", lambda known: known["antigravity"]).untried
    assert "not tried" in moorage.run("commands", "--json", cwd=repo.path).stdout

    terminal = moorage.run("run", "antigravity", "--prompt=Fix it", cwd=repo.path).stdout.strip()
    moorage.until(terminal, lambda t: t.last_agent_command)
    moorage.sleep(terminal)
    assert "may be another one" in moorage.refusal("wake", terminal)
    moorage.run("wake", terminal, "--anyway")
    assert starts(moorage, 2) == ["--prompt-interactive=Fix it", "--continue"]


def test_a_typed_prompt_waits_for_the_answer_to_a_question_at_the_start(moorage):
    repo = Repo.create(moorage)
    rules = {"screen_working": r"Thinking\Z", "screen_idle": r"^>.*\Z", "prompt_delivery": "type"}
    moorage.set("agent.wary", rules)
    steps = ('printf "Trust this folder? [y/n] "', 'printf "> "', "echo Thinking")
    ending = 'echo "$line" > got; until [ -e ~/go ]; do sleep 0.1; done; printf "> "; read -r line'
    script(moorage, "wary", "; read -r line\n".join(steps) + f"\n{ending}")
    terminal = moorage.run("run", "wary", "--prompt=Fix it", cwd=repo.path).stdout.strip()
    moorage.until(terminal, lambda t: t.agent and t.agent.state == "waiting")
    moorage.send(terminal, "y\r")
    moorage.until(terminal, lambda t: t.agent.state == "working")
    (run,) = moorage.json("runs")
    assert (run["outcome"], run["ended_at"]) == ("running", None)
    (moorage.user_home / "go").touch()
    assert moorage.call(WaitRun(run["id"])).outcome == "done"
    assert (repo.path / "got").read_text() == "Fix it\n"


def test_an_agent_that_renames_its_process_keeps_its_flags_or_says_so(moorage):
    hides = "exec bash -c 'exec -a kimi-code cat'"
    script(moorage, "kimi", f"{NOTES_ITS_START}; {hides}")
    typed, scripted = moorage.shell(), moorage.shell()
    moorage.send(typed, f"kimi --yolo --session {ID}\r")
    moorage.until(typed, lambda t: t.agent_session and t.foreground.argv == ("kimi-code",))
    moorage.sleep(typed)
    moorage.wake(typed)
    assert starts(moorage, 2)[1] == f"--session {ID} --yolo"

    moorage.send(scripted, "(exec -a kimi-code cat)\r")
    assert moorage.until(scripted, lambda t: t.last_agent_command).last_agent_command == ("kimi",)
    assert "flags that its script gave it" in moorage.json("explain", scripted)["wake"]


@pytest.mark.parametrize(
    ("keys", "begins", "ends"),
    [
        ({"works_without_paste": True}, r'printf "\033[?2004l"', r'printf "\033[?2004h"'),
        ({"working_files": {"~/{session}": "busy"}}, 'echo busy > ~/"$2"', 'echo idle > ~/"$2"'),
    ],
    ids=["paste", "file"],
)
def test_work_that_the_screen_does_not_show_keeps_the_turn_open(moorage, keys, begins, ends):
    rules = {
        "screen_working": r"Thinking\Z",
        "screen_idle": r"^>.*\Z",
        "new_args": ["--id", "{session}"],
    }
    moorage.set("agent.quiet", rules | {"session_flags": ["--id"]} | keys)
    steps = ('printf "\\033[?2004h> "', begins, "echo Thinking", 'printf "> "', ends)
    script(moorage, "quiet", "\nread -r line\n".join((*steps, "")))
    terminal = moorage.new("quiet")
    moorage.until(terminal, lambda t: t.agent_session and t.agent.state == "idle")
    moorage.send(terminal, "one\rtwo\r")
    moorage.until(terminal, lambda t: t.agent.state == "working")
    moorage.send(terminal, "three\r")
    moorage.wait_text(terminal, "^> ?$")

    evidence = {each["source"]: each for each in moorage.json("explain", terminal)["evidence"]}
    assert evidence["screen"]["state"] == "idle"
    assert (evidence["process"]["state"], evidence["process"]["decides"]) == ("working", True)
    moorage.send(terminal, "four\r")
    moorage.until(terminal, lambda t: t.agent.reason == "done")
