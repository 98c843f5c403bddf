"""Sleep, wake and a reboot bring an agent back into its own conversation."""

import json
import os
import signal

import psutil
import pytest

from moorage.host.shell import wrappers_folder
from moorage.protocol.agents import Explain, Prompt
from moorage.protocol.records import Tile
from moorage.protocol.terminals import UpdateTerminal
from tests.support.instance import alive, wait_until


def flag(launch, name):
    return launch["argv"][launch["argv"].index(name) + 1]


def typed_agent(agents, line="fake-agent", **fields):
    terminal = agents.instance.shell(**fields)
    agents.instance.send(terminal, line + "\r")
    agents.until(terminal, "idle")
    return terminal


def claims_once_read(moorage, terminal):
    """The evidence that speaks for a state, once the screen has been read."""

    def evidence():
        found = moorage.call(Explain(terminal)).evidence
        return all(each.detail != "not read yet" for each in found) and found

    return [each for each in wait_until(evidence) if each.state not in (None, "unknown")]


@pytest.mark.parametrize("typed", [False, True], ids=["launched", "typed"])
def test_two_agents_in_one_folder_each_resume_their_own_with_their_flags(agents, typed):
    moorage, words = agents.instance, ("--model", "big", "first")
    start = (lambda: typed_agent(agents, f"fake-agent {' '.join(words)}")) if typed else None
    pair = [start() if typed else agents.idle(*words) for _ in range(2)]
    agents.turn(pair[1], "clear")
    moorage.until(pair[1], lambda t: t.agent_session != flag(agents.launches()[1], "--session-id"))
    sessions = [agents.session(terminal) for terminal in pair]
    assert len(set(sessions)) == 2

    for terminal, session, launch in zip(pair, sessions, agents.launches(), strict=True):
        moorage.sleep(terminal)
        assert not alive(launch["pid"])
        assert moorage.show(terminal).agent is None
        before = agents.conversation(session)
        moorage.wake(terminal)
        moorage.wait_text(terminal, f"Resumed {session}")
        agents.until(terminal, "idle")
        assert flag(agents.launches()[-1], "--model") == "big"
        assert agents.conversation(session) == before, "the old prompt is not sent again"
        assert "You said: first" in moorage.read(terminal, history=True)


@pytest.mark.parametrize("last", ["work 0.8", "work 0.8; ask Deploy it?"], ids=["box", "dialog"])
def test_a_woken_agent_is_not_judged_by_its_old_screen_or_prompted_too_soon(agents, last):
    moorage, terminal = agents.instance, agents.idle("--signals", "title")
    agents.turn(terminal, last)
    session = agents.session(terminal)
    moorage.sleep(terminal)
    (slow := agents.store / "slow").touch()
    moorage.wake(terminal)
    claims = claims_once_read(moorage, terminal)
    slow.unlink()
    assert claims == []
    assert agents.turn(terminal, "work 0.8; again").reason == "done"
    assert agents.conversation(session)[-1] == {"prompt": "work 0.8; again"}


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
@pytest.mark.parametrize("last", ["hold", "ask Deploy it?"], ids=["work", "dialog"])
def test_what_a_killed_agent_left_says_nothing_of_the_next_in_its_shell(agents, shell, last):
    moorage, line = agents.instance, "fake-agent --signals title\r"
    terminal = moorage.shell_of(shell)
    moorage.send(terminal, line)
    moorage.call(Prompt(terminal, last, wait=last != "hold"))
    os.kill(agents.launches()[0]["pid"], signal.SIGKILL)
    agents.until(terminal, "exited")
    # Real ones keep the cursor on a choice, so the end of a dialog stays below the next prompt.
    moorage.run("exec", terminal, "--", r"printf '\n\n\n\nenter to select\r\033[4A'")
    before = moorage.facts(terminal)[-1].seq

    (slow := agents.store / "slow").touch()
    moorage.send(terminal, line)
    claims = claims_once_read(moorage, terminal)
    slow.unlink()
    assert claims == []
    assert agents.turn(terminal, "ask Again?").state == "waiting"
    told = [fact.text for fact in moorage.facts(terminal, "attention") if fact.seq > before]
    assert [text.split("\n")[-1] for text in told] == ["Again?"]


def test_our_wrapper_of_the_same_name_is_not_taken_for_the_agent(agents):
    moorage, terminal = agents.instance, agents.instance.shell()
    wrapper = wrappers_folder(moorage.home) / "fake-agent"
    script = wrapper.read_text()
    # As on a busy machine, it is still there when the host looks.
    wrapper.write_text(script.replace("\n", "\nread go\n", 1))
    try:
        moorage.send(terminal, "fake-agent --model big\r")
        moorage.until(terminal, lambda t: t.foreground and str(wrapper) in t.foreground.argv)
        early = moorage.call(Explain(terminal)).agent
        moorage.send(terminal, "\r")
        agents.turn(terminal)
    finally:
        wrapper.write_text(script)
    assert early is None
    session = agents.session(terminal)
    wake = moorage.call(Explain(terminal)).wake
    assert wake == f"runs fake-agent --resume {session} --model big"


def test_a_conversation_that_never_began_or_is_gone_offers_a_fresh_start(agents):
    moorage, terminal = agents.instance, agents.idle()
    moorage.sleep(terminal)
    assert "never began" in moorage.refusal("wake", terminal)
    moorage.run("wake", terminal, "--again")
    agents.turn(terminal)
    session = agents.session(terminal)
    moorage.sleep(terminal)
    (agents.store / "sessions" / f"{session}.jsonl").unlink()
    assert "is gone" in moorage.refusal("wake", terminal)
    moorage.run("wake", terminal, "--again")
    moorage.until(terminal, lambda t: t.agent_session not in (None, session))


def test_a_shell_whose_agent_the_user_left_wakes_as_a_shell(agents):
    moorage, terminal = agents.instance, typed_agent(agents)
    agents.turn(terminal)
    moorage.send(terminal, "/exit\r")
    agents.until(terminal, "exited")
    moorage.sleep(terminal)
    moorage.wake(terminal)
    assert moorage.run("exec", terminal, "--", "echo plain").stdout == "plain\n"
    assert len(agents.launches()) == 1


def test_the_users_settings_file_and_own_hooks_are_left_alone(agents):
    moorage = agents.instance
    real, link = moorage.user_home / "dotfiles.json", moorage.user_home / ".claude/settings.json"
    real.write_text('{"model":"m"}')
    link.parent.mkdir()
    link.symlink_to(real)
    (moorage.bin / "claude").symlink_to(agents.program)
    ran = moorage.folder / "hook-ran"
    own = json.dumps({"hooks": {"SessionStart": [{"hooks": [{"command": f"echo x >>{ran}"}]}]}})

    for extra in ((), ("--settings", own)):
        terminal = moorage.new("claude", *extra)
        agents.turn(terminal)
        session = agents.session(terminal)
        moorage.sleep(terminal)
        moorage.wake(terminal)
        moorage.wait_text(terminal, f"Resumed {session}")
    assert ran.read_text() == "x\nx\n"
    assert (link.readlink(), real.read_text()) == (real, '{"model":"m"}')
    assert list(link.parent.iterdir()) == [link]


def test_a_shared_server_outlives_the_terminal_that_started_it(agents):
    moorage = agents.instance
    moorage.set("agent.fake-agent.shared_server", "^sleep 4321")
    terminal, pid_file = agents.idle(), moorage.folder / "server"
    line = f"run setsid sleep 4321 & echo $! >{pid_file} && wait"
    moorage.run("prompt", terminal, line)
    server = psutil.Process(int(wait_until(lambda: pid_file.exists() and pid_file.read_text())))
    wait_until(lambda: server.name() == "sleep")
    moorage.close(terminal)
    assert server.status() != psutil.STATUS_ZOMBIE
    server.kill()


def test_agents_that_a_shutdown_hangs_up_all_come_back(fake_agent):
    moorage, before = fake_agent.instance, {}
    for number in range(5):
        (folder := moorage.user_home / f"job-{number}").mkdir()
        terminal = fake_agent.new("begin", cwd=folder)
        moorage.call(UpdateTerminal(terminal, canvas_layout=Tile(number, 0, 400, 300)))
        before[terminal] = None
    for terminal in before:
        fake_agent.until(terminal, "idle")
        before[terminal] = moorage.until(terminal, lambda t: t.agent_session)
    for seen in before.values():
        os.kill(seen.pid, signal.SIGHUP)
    assert {moorage.wait_exit(terminal) for terminal in before} == {1}
    moorage.kill("host", signal.SIGTERM)
    moorage.power_cut()

    moorage.start()
    assert {t["state"] for t in moorage.json("ls")} == {"sleeping"}
    moorage.run("wake", "--all")
    for terminal, seen in before.items():
        moorage.wait_text(terminal, f"Resumed {seen.agent_session}")
        now = moorage.show(terminal)
        assert (now.cwd, now.canvas_layout) == (seen.cwd, seen.canvas_layout)
