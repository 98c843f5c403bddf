"""An agent's state, and prompts and answers for it, with the real host and a fake agent."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.agents import screen_rules
from moorage.agents.profiles import in_force, shipped
from moorage.agents.state_machine import AgentStateMachine, Alert, TrackedState
from moorage.protocol.agents import AgentSettings, Answer, GetQuestion, Prompt
from moorage.protocol.errors import MoorageError
from moorage.protocol.keyboard import plain_keys


def states(moorage, terminal):
    return [fact.state for fact in moorage.facts(terminal, "agent")]


def alerts(moorage, terminal):
    return [fact.reason for fact in moorage.facts(terminal, "attention")]


@pytest.mark.parametrize("signals", ["status", "title", "screen"])
def test_each_kind_of_evidence_follows_a_turn_with_a_question(agents, signals):
    moorage, terminal = agents.instance, agents.idle("--signals", signals)
    assert agents.turn(terminal, "work 0.8; ask Deploy it?; hold").state == "waiting"
    question = moorage.call(GetQuestion(terminal))
    assert "Deploy it?" in question.text
    assert [(choice.key, choice.label) for choice in question.choices] == [
        ("1", "Yes"),
        ("2", "No"),
    ]

    evidence = moorage.json("explain", terminal)["evidence"]
    assert [(e["source"], e["state"]) for e in evidence if e["decides"]] == [(signals, "waiting")]

    moorage.run("answer", terminal, "no")
    agents.until(terminal, "working")
    moorage.send(terminal, ".")
    assert moorage.run("wait", terminal, "--agent", "idle").stdout == "idle\n"
    assert states(moorage, terminal) == ["idle", "working", "waiting", "working", "idle"]
    assert alerts(moorage, terminal) == ["question", "done"]
    assert agents.conversation(agents.session(terminal))[1:] == [{"answer": "No"}]


def test_a_question_is_read_once_its_dialog_has_followed_the_title(agents):
    moorage = agents.instance
    moorage.set("agent.late", {"commands": ["late"], "title_waiting": "^!"})
    late = moorage.bin / "late"
    dialog = r"sleep 1.2; printf 'Deploy it?\n> 1. Yes\n  2. No'"
    late.write_text(f"#!/bin/sh\nread x; printf '\\033]0;!\\a'; {dialog}; read x\n")
    late.chmod(0o755)
    agents.until(terminal := moorage.new("late"), "unknown")
    moorage.send(terminal, "\r")
    agents.until(terminal, "waiting")
    assert moorage.call(GetQuestion(terminal)).text == "Deploy it?"


def test_a_program_that_reports_its_status_needs_no_profile(tidy_moorage):
    moorage = tidy_moorage
    program = moorage.recorder("\x1b]7501;?\x1b\\")
    assert program.received(b"\x1b\\") == b"\x1b]7501;?\x1b\\"
    program.print("\x1b]7501;state=blocked:kind=auth:app=novel:msg=U2lnbiBpbg==\x1b\\")
    agent = moorage.until(program.id, lambda t: t.agent and t.agent.state == "waiting").agent
    assert (agent.name, agent.reason) == ("novel", "auth")
    assert moorage.wait_fact(program.id, "attention").text == "Sign in"


def test_a_profile_applies_without_a_restart(tidy_moorage):
    moorage = tidy_moorage
    (moorage.bin / "novel").write_text("#!/bin/sh\nprintf 'Crunching'; read line\n")
    (moorage.bin / "novel").chmod(0o755)
    terminal = moorage.new("novel")
    moorage.until(terminal, lambda t: t.foreground)
    assert moorage.show(terminal).agent is None
    moorage.set("agent.novel", {"screen_working": "Crunch"})
    moorage.until(terminal, lambda t: t.agent and t.agent.state == "working")
    with pytest.raises(MoorageError, match="screen_idle is not a regex"):
        moorage.set("agent.novel.screen_idle", "(")


def test_an_unfamiliar_menu_is_never_idle_and_is_not_typed_into(agents):
    moorage, terminal = agents.instance, agents.idle()
    assert agents.turn(terminal, "menu").state in ("waiting", "unknown")
    assert "nothing was typed" in moorage.refusal("prompt", terminal, "1 more thing")
    moorage.send(terminal, "2")
    agents.until(terminal, "idle")
    assert agents.conversation(agents.session(terminal)) == [{"prompt": "menu"}, {"answer": "No"}]


def test_a_stop_in_the_middle_of_a_task_is_no_finished_turn(agents):
    moorage, terminal = agents.instance, agents.idle()
    moorage.set("agents.settle_seconds", 2)
    assert agents.turn(terminal, "pause 0.3; work 0.1; pause 0.3; work 0.1").reason == "done"
    moorage.set("agents", None)
    assert states(moorage, terminal) == ["idle", "working", "idle"]
    assert alerts(moorage, terminal) == ["done"]


def test_an_agent_that_stops_on_an_error_without_a_word_gives_one_notice(agents):
    moorage, terminal = agents.instance, agents.idle()
    moorage.set("agents.stall_seconds", 0.3)
    assert "did not finish" in moorage.refusal("prompt", terminal, "stall Out of quota", "--wait")
    moorage.set("agents", None)
    moorage.send(terminal, "typing")
    moorage.wait_text(terminal, "> typing")
    assert moorage.json("explain", terminal)["agent"]["state"] != "working"
    assert [(n["kind"], n["text"]) for n in moorage.json("inbox")] == [("error", "Out of quota")]


@pytest.mark.parametrize("does", ["drop", "keep"])
def test_a_prompt_arrives_once_at_an_agent_that_was_still_loading(agents, does):
    terminal = agents.idle("--loads-late", does)
    assert agents.turn(terminal, "go on").reason == "done"
    assert agents.conversation(agents.session(terminal)) == [{"prompt": "go on"}]
    assert [turn["prompt"] for turn in agents.instance.json("turns", terminal)] == ["go on"]


def test_an_interrupted_turn_is_no_news(agents):
    moorage, terminal = agents.instance, agents.idle()
    moorage.call(Prompt(terminal, "hold"))
    moorage.send(terminal, "", "escape")
    assert agents.until(terminal, "idle").agent.reason == "interrupted"
    assert alerts(moorage, terminal) == []


@pytest.mark.parametrize("window", [0.15, 1.0])
def test_a_long_prompt_starts_one_turn_though_enter_may_join_the_paste(agents, window):
    terminal, text = agents.idle("--paste-window", window), "a line of the prompt\n" * 100 + "end"
    assert agents.turn(terminal, text).reason == "done"
    (entry,) = agents.conversation(agents.session(terminal))
    assert entry["prompt"].rstrip("\n") == text


def test_a_prompt_that_is_not_submitted_says_so(agents):
    moorage, terminal = agents.instance, agents.idle("--paste-window", 1000)
    moorage.set("agents.submit_seconds", 1)
    assert "was not submitted" in moorage.refusal("prompt", terminal, "hello")
    moorage.set("agents", None)
    assert "unsent text" in moorage.refusal("prompt", terminal, "again")
    assert "no agent runs there" in moorage.refusal("prompt", moorage.shell(), "hello")


def test_an_answer_goes_only_to_the_question_that_was_read(agents):
    moorage, terminal = agents.instance, agents.idle()
    agents.turn(terminal, "ask First?; work 0.1; query Which name?")
    first = moorage.call(GetQuestion(terminal))
    assert "answer with one of 1 (Yes), 2 (No)" in moorage.refusal("answer", terminal, "maybe")
    moorage.call(Answer(terminal, "1", first.since))
    moorage.wait_fact(terminal, "attention", title="question")
    with pytest.raises(MoorageError, match="something else"):
        moorage.call(Answer(terminal, "1", first.since))
    moorage.run("answer", terminal, "Ada; x")
    moorage.wait_text(terminal, "Answered: Ada; x")


@pytest.mark.parametrize("role", ["host", "hub"])
def test_a_question_outlives_a_kill_and_is_told_once(agents, role):
    moorage, terminal = agents.instance, agents.idle()
    agents.turn(terminal, "ask Sure?")
    moorage.kill(role)
    agents.until(terminal, "waiting")
    assert agents.notices() == [(terminal, "question")]
    moorage.run("answer", terminal, "1")
    assert agents.notices(lambda found: found == [(terminal, "done")])
    assert alerts(moorage, terminal) == ["question", "done"]


def test_a_stall_is_noticed_though_the_screen_was_read_after_the_last_output():
    settings, screen = AgentSettings(), "Error: Out of quota\n> "
    machine = AgentStateMachine(in_force({})["claude"], settings, TrackedState(), 0)
    machine.on_status({"state": "working"}, 1)
    machine.on_output(1)
    machine.advance(1.1, screen)
    assert machine.next_deadline() == pytest.approx(1 + settings.stall_seconds, abs=0.1)


def events_after(name, *events):
    """What is raised, after each title, report, screen or key has stood for a second."""
    machine, screen = AgentStateMachine(in_force({})[name], AgentSettings(), TrackedState(), 0), ""
    for now, event in enumerate(events):
        if isinstance(event, dict):
            machine.on_status(event, now)
        elif isinstance(event, bytes):
            machine.on_input(event, now)
        elif "\n" in event:
            machine.on_output(now)
            screen = event
        else:
            machine.on_title(event, now)
        while machine.next_deadline() < now + 1:
            machine.advance(max(now, machine.next_deadline()), screen)
    return machine.take_events()


def alerts_after(name, *events):
    raised = events_after(name, *events)
    return [(each.kind, each.text) for each in raised if isinstance(each, Alert)]


def test_a_title_that_spins_while_codex_loads_is_no_turn():
    for ending in ([{"state": "idle"}, "app"], ["app", {"state": "idle"}]):
        assert [each[0] for each in events_after("codex", "⠋ app", *ending)] == ["idle"]
    assert events_after("codex", b"Hello\r", "⠋ app")[-1].state == "working"
    assert alerts_after("codex", "⠋ app", {"state": "done"}, "app") == [("done", "")]


@pytest.mark.parametrize(("answer", "reason"), [(b"y\r", "done"), (b"n\r", "interrupted")])
def test_a_turn_of_which_only_a_question_was_seen(answer, reason):
    asks = "> Make it\nRun shell command? (Y)es/(N)o [Yes]:"
    events = events_after("aider", "Aider\n>", b"", b"Make it\r", asks, answer, "Made\n>", b"")
    assert [each.reason for each in events if not isinstance(each, Alert)][-1] == reason


@pytest.mark.parametrize(
    ("choices", "keys", "reason"),
    [
        (("Keep trying", "Stop"), b"1", "done"),
        (("Keep trying", "Stop"), b"2", "interrupted"),
        (("Allow once", "No, suggest changes"), b"1", "done"),
        (("Approve once", "Reject"), b"1", "done"),
        (("Yes", "No"), b"\r", "done"),
        (("Yes", "No"), b"\x1b[B\r", "interrupted"),
        (("Yes", "No"), b"\x1b", "interrupted"),
        (("Don't allow", "Allow"), b"\r", "interrupted"),
    ],
)
def test_a_turn_that_ends_too_soon_after_a_choice_to_be_seen_working(choices, keys, reason):
    dialog = "Go on?\n● 1. {}\n  2. {}".format(*choices)
    asked = ("✦ Working", dialog, "✋ Action Required")
    events = events_after("gemini", *asked, keys, "Finished\n>", "◇ Ready", b"", b"")
    changes = [each for each in events if not isinstance(each, Alert)]
    assert [each.state for each in changes] == ["working", "waiting", "idle"]
    assert changes[-1].reason == reason


@pytest.mark.parametrize("name", ["opencode", "kilo"])
@pytest.mark.parametrize(
    ("typed", "line"), [([""], ">"), (["Hello"], ""), (["Hello", "", ""], ""), (["", "Hello"], "")]
)
def test_an_empty_box_without_a_prompt_sign_is_told_from_one_with_text(name, typed, line):
    box = [f"  ┃  {row}".rstrip() for row in ("", *typed, "", "Code · mock")]
    rows = ["  ┃", "  ┃  Hello", "  ┃", "", "     Done", "", *box, "  ╹▀▀▀▀", "  ctrl+p commands"]
    reading = screen_rules.read(in_force({})[name], "\n".join(rows))
    assert (reading.shows, reading.input_line) == ("input_box", line)


def test_work_that_follows_start_up_at_once_is_a_turn():
    machine = AgentStateMachine(in_force({})["claude"], AgentSettings(), TrackedState(), 0)
    machine.on_title("◐ Claude Code", 1)
    for state in ("idle", "working"):
        machine.on_status({"state": state}, 2)
    assert (machine.current.in_turn, machine.current.turns) == (True, 1)


def test_an_error_that_is_reported_without_words_takes_those_on_screen():
    screen = "› Try this\n■ Out of quota\n› Ask Codex\n  mock · ~/app\n  ? for shortcuts"
    told = alerts_after("codex", {"state": "working"}, screen, {"state": "error"})
    assert told == [("error", "Out of quota")]


@pytest.mark.parametrize(
    ("below", "told"),
    [
        ("▣  Build · mock", ("error", "Out of quota")),
        ("▣  Build · mock · 2.6s", ("done", "")),
        ("▣  Build · mock\n  ┃  Again\n     Yes\n     ▣  Build · mock · 2.6s", ("done", "")),
    ],
)
def test_an_opencode_turn_with_no_duration_has_failed(below, told):
    screen = f"  ┃  Out of quota\n  ┃\n     {below}\n  ┃  Build · mock\n  ╹▀▀▀▀\n  ctrl+p commands"
    assert alerts_after("opencode", "\nesc interrupt", screen) == [told]


def test_opencodes_side_panel_is_no_part_of_its_question():
    dialog = ["┃  △ Permission required", "┃", "┃  $ make", "┃  Allow once   Reject"]
    panel = ["Context", "$0.00 spent", "~/app:main", "• OpenCode 1.19.5"]
    screen = "\n".join(left.ljust(90) + right for left, right in zip(dialog, panel, strict=True))
    question = screen_rules.read(in_force({})["opencode"], screen).question
    assert question == "△ Permission required\n$ make\nAllow once  Reject"


def test_a_menu_whose_cursor_does_not_move_gets_no_enter(agents):
    menu = "\x1b[?2004h\x1b]7501;state=blocked:app=menu\x1b\\Delete it?\r\n❯ Yes\r\n  no"
    recorder = agents.instance.recorder(menu)
    agents.until(recorder.id, "waiting")
    assert "cursor was not seen on 'no'" in agents.instance.refusal("answer", recorder.id, "no")
    assert b"\r" not in recorder.received()


def test_a_tall_dialog_is_read_from_its_top():
    body = ["Run this?", *(f"  step {n}" for n in range(15)), "❯ Yes", "  No", "enter to confirm"]
    screen = "\n".join(["Said earlier", "─" * 40, *body])
    question = screen_rules.read(in_force({})["claude"], screen).question
    assert question.split("\n") == [line.strip() for line in body[:-3]]


FIELDS = st.dictionaries(
    st.sampled_from(["state", "id", "kind", "msg"]),
    st.sampled_from(["idle", "working", "blocked", "done", "error", "clear"]) | st.text(),
)


@given(st.lists(FIELDS | st.binary() | st.text(), max_size=30), st.sampled_from(sorted(shipped())))
def test_any_reports_keys_and_screens_give_a_state_and_let_the_timer_rest(events, name):
    machine, screen = AgentStateMachine(in_force({})[name], AgentSettings(), TrackedState(), 0), ""
    for now, event in enumerate(events):
        if isinstance(event, dict):
            machine.on_status(event, now)
        elif isinstance(event, bytes):
            machine.on_input(plain_keys(event), now)
        else:
            machine.on_output(now)
            screen = event
        machine.advance(now, screen if machine.wants_screen(now) else None)
    for _ in range(5):
        if (now := max(machine.next_deadline(), len(events))) < math.inf:
            machine.advance(now, screen if machine.wants_screen(now) else None)
    assert machine.next_deadline() == math.inf
    assert machine.current.state == machine.deciding_finding().state
