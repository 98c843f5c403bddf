"""Questions are shown whole, and an answer goes only to the one that was shown."""

import json
import subprocess
import time
from pathlib import Path

import msgspec
import pytest

from moorage.agents import evidence, screen_rules
from moorage.agents.profiles import in_force
from moorage.host.agents.answer_calls import ANSWER_SECONDS
from moorage.protocol.agents import Answer, GetQuestion
from moorage.protocol.errors import MoorageError
from moorage.protocol.labels import terminal_label
from moorage.protocol.records import Authored, Observed, join
from tests.agents.test_states import alerts, alerts_after

LABELS = json.loads((Path(__file__).parents[1] / "core/label_vectors.json").read_text())
STEPS = [f"step {number}" for number in range(40)]
MENU = ["❯ 1. Yes", "  2. No", "Press enter to confirm or esc to cancel"]


def answers(agents, terminal):
    return [each["answer"] for each in agents.conversation(agents.session(terminal))[1:]]


def test_the_same_question_twice_takes_two_answers_though_the_agent_never_stops_waiting(agents):
    moorage, terminal = agents.instance, agents.idle("--signals", "title")
    agents.turn(terminal, "repeat Deploy?")
    first = moorage.call(GetQuestion(terminal))
    moorage.run("answer", terminal, "1", "--question", first.id)
    with pytest.raises(MoorageError, match="something else"):
        moorage.call(Answer(terminal, "1", first.since))
    refused = moorage.run("answer", terminal, "1", "--question", first.id, "--json", status=1)
    moorage.run("answer", terminal, "2", "--question", json.loads(refused.stdout)["id"])
    agents.until(terminal, "idle")
    assert answers(agents, terminal) == ["Yes", "No"]
    assert alerts(moorage, terminal) == ["question", "question", "done"]


def test_a_question_that_is_replaced_without_a_key_takes_no_answer_to_the_old_one(agents):
    moorage, dialog = agents.instance, "\x1b[H\x1b[2J{}\r\n❯ 1. Yes\r\n  2. No"
    program = moorage.recorder("\x1b]7501;state=blocked:app=x\x1b\\" + dialog.format("Read a?"))
    agents.until(program.id, "waiting")
    for text in ("Delete 1 file?", "Delete 900 file?"):
        shown = moorage.call(GetQuestion(program.id))
        program.print(dialog.format(text))
        moorage.wait_text(program.id, text[:-1])
        assert "something else" in moorage.refusal(
            "answer", program.id, "1", "--question", shown.id
        )
    assert "has not" not in moorage.run("answer", program.id, "2").stderr
    assert "has not reacted" in moorage.refusal("answer", program.id, "1")
    assert program.received(b"2") == b"2"


def test_an_answer_returns_only_once_a_slow_agent_has_closed_its_question(agents):
    moorage, status = agents.instance, "\x1b]7501;state={}:app=x\x1b\\"
    program = moorage.recorder(status.format("blocked") + "Read a?\r\n❯ 1. Yes\r\n  2. No")
    agents.until(program.id, "waiting")
    with moorage.popen("answer", program.id, "1") as answering:
        program.received(b"1")
        with pytest.raises(subprocess.TimeoutExpired):
            answering.wait(ANSWER_SECONDS + 1)
        program.print("\x1b[H\x1b[2J" + status.format("working"))
        assert answering.wait() == 0
    assert moorage.show(program.id).agent.state == "working"


def test_an_answer_is_held_back_while_a_new_dialog_ignores_keys(agents):
    moorage, status = agents.instance, "\x1b]7501;state={}:app=wary\x1b\\"
    moorage.set("agent.wary", {"app": "wary", "answer_delay_seconds": 2})
    program = moorage.recorder(status.format("blocked") + "Read a?\r\n❯ 1. Yes\r\n  2. No")
    asked_at = agents.until(program.id, "waiting").agent.since
    with moorage.popen("answer", program.id, "1") as answering:
        assert program.received(b"1") == b"1"
        assert time.time() > asked_at + 1.9
        program.print("\x1b[H\x1b[2J" + status.format("working"))
        assert answering.wait() == 0


def test_whole_questions_and_an_arrow_menu_are_answered_and_told_once_each(agents):
    moorage, terminal = agents.instance, agents.idle()
    agents.turn(
        terminal, r"query Which database?; ask Run:\nrm a\nrm b\nrm c\nSure?; pick red|green|blue"
    )
    assert moorage.json("answer", terminal)["text"] == "Which database?\nYour answer:"
    moorage.run("answer", terminal, "sqlite")
    moorage.wait_text(terminal, "2. No")
    assert moorage.json("answer", terminal)["text"] == "Run:\nrm a\nrm b\nrm c\nSure?"
    moorage.run("answer", terminal, "no")
    moorage.wait_text(terminal, "❯ red")
    moorage.send(terminal, "", "down", "down")
    moorage.wait_text(terminal, "❯ blue")
    assert moorage.run("answer", terminal).stdout == "Pick one:\n1. red\n2. green\n3. blue\n"
    moorage.run("answer", terminal, "green")
    agents.until(terminal, "idle")
    assert answers(agents, terminal) == ["sqlite", "No", "green"]
    assert alerts(moorage, terminal) == ["question"] * 3 + ["done"]


def test_unmuting_brings_an_open_question_back(agents):
    moorage, terminal = agents.instance, agents.idle()
    agents.turn(terminal, "ask Sure?")
    moorage.run("mute", terminal)
    agents.notices(lambda found: not found)
    moorage.run("mute", "--off", terminal)
    agents.notices(lambda found: found == [(terminal, "question")])
    moorage.run("answer", terminal, "1")
    agents.notices(lambda found: found == [(terminal, "done")])


@pytest.mark.parametrize("signals", ["status", "title", "screen"])
def test_a_turn_that_is_over_before_it_shows_as_working_counts(agents, signals):
    moorage, terminal = agents.instance, agents.idle("--signals", signals, "--hides-work")
    moorage.set("agents.submit_seconds", 1)
    assert agents.turn(terminal, "hello").reason == "done"
    moorage.set("agents", None)
    assert agents.conversation(agents.session(terminal)) == [{"prompt": "hello"}]
    assert alerts(moorage, terminal) == ["done"]


@pytest.mark.parametrize(
    ("name", "rows", "question"),
    [
        pytest.param(
            "codex",
            ["› Do it", "  Running", "  Would you like to run this?", *STEPS, *MENU],
            ["Would you like to run this?", *STEPS],
            id="a tall dialog with no border",
        ),
        pytest.param(
            "claude",
            [*STEPS, *STEPS, "Do you want to proceed?", *MENU],
            ["…", *STEPS[11:], "Do you want to proceed?"],
            id="a dialog that starts above the screen",
        ),
        pytest.param(
            "opencode",
            ["┃ △ Permission required", *STEPS[:7], "┃ Allow once  fullscreen  enter confirm"],
            ["△ Permission required", *STEPS[:7], "Allow once  fullscreen  enter confirm", "…"],
            id="a command that the agent cuts",
        ),
    ],
)
def test_a_question_is_whole_or_marked(name, rows, question):
    assert screen_rules.read(in_force({})[name], "\n".join(rows)).question.split("\n") == question


def test_a_choice_keeps_its_further_rows():
    rows = ["Run?", "❯ 1. Yes, and allow", "     rm * from now on", "  2. No", "  enter to select"]
    choices = screen_rules.read(in_force({})["claude"], "\n".join(rows)).choices
    assert [(c.label, c.detail) for c in choices] == [
        ("Yes, and allow", "rm * from now on"),
        ("No", ""),
    ]


def test_a_reply_above_a_dialog_without_choices_is_not_its_menu():
    text = [
        "Auto mode is off",
        "The check fails.",
        "You can stay.",
        "enter to stay · esc to cancel",
    ]
    rows = ["● Running git status", "  ⎿  $ git status", "", "─" * 40, *(f"  {t}" for t in text)]
    reading = screen_rules.read(in_force({})["claude"], "\n".join(rows))
    assert (reading.question.split("\n"), reading.choices) == (text, ())


def test_a_dialog_that_no_rule_knows_is_told_once_while_it_counts_down():
    dialog = "The browser tool wants a window ({} s)\n\n❯ 1. Allow\n  2. Deny (esc)"
    told = alerts_after("claude", "✳ Open it", *(dialog.format(left) for left in (10, 9, 8)))
    assert told == [("question", "The browser tool wants a window (10 s)")]


def test_a_prompt_of_two_lines_is_no_menu_while_the_reported_dialog_is_still_to_come():
    box = ["─" * 40, "❯ ", "─" * 40, "  esc to interrupt"]
    rows = ["Claude Code", "", "❯ Make a file", "  with a second line", "", "✻ Waiting…", *box]
    reading = screen_rules.read(in_force({})["claude"], "\n".join(rows), asking=True)
    assert (reading.shows, reading.choices) == ("work", ())


DIALOG = "Deploy?\n❯ 1. Yes\n  2. Type something\nenter to select"
IN_TEXT = "Deploy?\n  1. Yes\n❯ 2. Type something\nenter to select"
SILENCE = [b""] * 8


@pytest.mark.parametrize(
    ("events", "times"),
    [
        pytest.param([b"1", *SILENCE], 1, id="it is slow to read the answer"),
        pytest.param([b"1", DIALOG, b"", DIALOG], 1, id="it blinks before it reads the answer"),
        pytest.param([b"\x1b[B", IN_TEXT, b"a", IN_TEXT, *SILENCE], 1, id="the user types text"),
        pytest.param([b"1", *SILENCE, DIALOG, *SILENCE], 2, id="it does ask again"),
    ],
)
def test_a_question_is_told_again_only_if_it_is_asked_again(events, times):
    told = alerts_after("claude", {"state": "blocked"}, DIALOG, *events)
    assert [kind for kind, _ in told] == ["question"] * times


@pytest.mark.parametrize(
    ("name", "title", "topic"),
    [
        ("claude", "◐ Fix the cart", "Fix the cart"),
        ("claude", "✳ Claude Code", ""),
        ("codex", "[ . ] Action Required | Fix the cart | shop", "Fix the cart"),
        ("codex", "[ ! ] Action Required | shop", ""),
        ("codex", "⠋ shop", ""),
        ("gemini", "✋  Action Required (shop)   ", ""),
        ("opencode", "OC | Fix the cart", "Fix the cart"),
    ],
)
def test_the_topic_in_a_title(name, title, topic):
    assert evidence.topic_of(in_force({})[name], title) == topic


@pytest.mark.parametrize(("fields", "label"), LABELS)
def test_labels(fields, label):
    seen = {"id": "t", "running": True, "pid": 1, "cwd": "/work/shop"} | fields
    terminal = join(msgspec.convert(seen, Authored), msgspec.convert(seen, Observed))
    assert terminal_label(terminal) == label
