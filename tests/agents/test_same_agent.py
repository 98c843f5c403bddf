"""A wake brings back the same agent, however it was started, or else says what differs."""

import json
import shutil

import psutil
import pytest

from moorage.protocol.agents import Explain
from tests.agents.test_resuming import flag, typed_agent
from tests.support.instance import wait_until

SECRET = "hunter2-do-not-store"
OTHER = "http://127.0.0.1:9/other"


def script(moorage, name, body):
    path = moorage.bin / name
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def in_conversation(agents, line, **fields):
    terminal = typed_agent(agents, line, **fields)
    agents.turn(terminal)
    return terminal


def woken(agents, terminal, *flags):
    """Wake an agent, and return its process once it has resumed its conversation."""
    moorage, before = agents.instance, len(agents.launches())
    session = agents.session(terminal)
    moorage.run("wake", terminal, *flags)
    launch = wait_until(lambda: agents.launches()[before:])[0]
    assert flag(launch, "--resume") == session
    agents.until(terminal, "idle")
    return psutil.Process(launch["pid"])


def slept_and_woken(agents, terminal):
    agents.session(terminal)
    agents.instance.sleep(terminal)
    return woken(agents, terminal)


def files_holding(moorage, text):
    files = (path for path in moorage.home.state.rglob("*") if path.is_file())
    return [path for path in files if text.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    "line",
    [
        pytest.param("alias other='{set} fake-agent --model big'\rother", id="alias"),
        pytest.param("export {set}; fake-agent --model big", id="export"),
        pytest.param(
            'fake-agent() {{ {set} command fake-agent --model big "$@"; }}; fake-agent',
            id="function",
        ),
        pytest.param("execs --model big", id="script that execs it"),
        pytest.param("runs --model big", id="script that runs it as a child"),
        pytest.param("{set} timeout 900 fake-agent --model big", id="timeout"),
        pytest.param("PATH=~/shims:$PATH fake-agent --model big", id="shim"),
        pytest.param("{set} npx --offline fake-agent --model big", id="npx"),
    ],
)
def test_a_wake_keeps_the_provider(agents, line):
    moorage, assignment = agents.instance, f"ANTHROPIC_BASE_URL={OTHER}"
    script(moorage, "execs", f'{assignment} exec fake-agent "$@"')
    script(moorage, "runs", f'{assignment} fake-agent "$@"\necho done')
    shims, local = moorage.user_home / "shims", moorage.user_home / "node_modules/.bin"
    for folder, name in ((shims, ".fake-agent-unwrapped"), (local, "fake-agent")):
        folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(agents.program, folder / name)
    shim = script(moorage, "shim", f'{assignment} exec {shims}/.fake-agent-unwrapped "$@"')
    shim.rename(shims / "fake-agent")

    terminal = in_conversation(agents, line.format(set=assignment))
    process = slept_and_woken(agents, terminal)
    assert process.environ()["ANTHROPIC_BASE_URL"] == OTHER
    assert process.cmdline().count("big") == 1
    assert (process.parent().name() == "timeout") == ("timeout" in line)


def test_a_wake_keeps_what_was_unset_and_takes_the_live_ssh_agent(agents):
    moorage = agents.instance
    env = {"HTTPS_PROXY": OTHER, "SSH_AUTH_SOCK": "/live"}
    terminal = in_conversation(agents, "unset HTTPS_PROXY; SSH_AUTH_SOCK=/dead fake-agent", env=env)
    moorage.restart()
    for _ in range(2):
        now = slept_and_woken(agents, terminal).environ()
        assert (now.get("HTTPS_PROXY"), now["SSH_AUTH_SOCK"]) == (None, "/live")


def test_secrets_stay_off_the_disk_and_after_a_reboot_a_wake_says_what_differs(fake_agent):
    agents, moorage = fake_agent, fake_agent.instance
    settings = json.dumps({"env": {"ANTHROPIC_AUTH_TOKEN": SECRET}})
    variables = f"ANTHROPIC_BASE_URL={OTHER} HTTPS_PROXY=http://me:{SECRET}@127.0.0.1:9 ODD=1"
    with (moorage.user_home / ".bash_profile").open("a") as profile:
        print(f"alias other='{variables} fake-agent'\nown='{settings}'", file=profile)
    aliased = in_conversation(agents, "other")
    flagged = in_conversation(agents, 'fake-agent --settings "$own"')
    plain = in_conversation(agents, "fake-agent")
    agents.turn(launched := agents.idle("--settings", settings))

    assert SECRET in slept_and_woken(agents, aliased).environ()["HTTPS_PROXY"]
    for terminal in (flagged, launched):
        assert settings in slept_and_woken(agents, terminal).cmdline()
    for terminal in (aliased, flagged, launched):
        shown = moorage.read(terminal, history=True), moorage.call(Explain(terminal)).wake
        assert SECRET not in "".join(shown)
    moorage.sleep(plain)
    assert files_holding(moorage, SECRET) == []

    moorage.power_cut()
    moorage.start()
    started = len(agents.launches())
    refusal = moorage.refusal("wake", aliased)
    assert "ANTHROPIC_BASE_URL, HTTPS_PROXY, ODD are no longer set" in refusal
    assert SECRET not in refusal
    for terminal in (flagged, launched):
        assert "--settings is left out" in moorage.refusal("wake", terminal)
    assert len(agents.launches()) == started
    woken(agents, plain)
    assert "ANTHROPIC_BASE_URL" not in woken(agents, aliased, "--anyway").environ()
    assert "[secret]" not in " ".join(woken(agents, launched, "--anyway").cmdline())


def test_eco_leaves_alone_an_agent_whose_account_or_helper_would_differ(agents):
    moorage, account = agents.instance, agents.instance.user_home / "account"
    moorage.set("agent.fake-agent.identity_files", {"~/account": "^id=.*"})
    account.write_text("id=work\nstarts=1\n")
    script(moorage, "proxied", "sleep 600 &\nfake-agent")
    switched, proxied = in_conversation(agents, "fake-agent"), in_conversation(agents, "proxied")
    account.write_text("starts=2\nid=work\n")
    assert moorage.call(Explain(switched)).stays_awake is None
    assert "cannot start sleep" in moorage.call(Explain(proxied)).stays_awake

    account.write_text("id=private\n")
    assert f"{account} has changed" in moorage.call(Explain(switched)).stays_awake
    moorage.sleep(switched)
    assert f"{account} has changed" in moorage.refusal("wake", switched)


def test_the_folder_is_the_agents_own_and_a_failed_resume_can_be_tried_again(agents):
    moorage, folder = agents.instance, agents.instance.user_home / "elsewhere"
    folder.mkdir()
    terminal = in_conversation(agents, "(cd elsewhere && fake-agent; true)")
    assert slept_and_woken(agents, terminal).cwd() == str(folder)

    moorage.sleep(terminal)
    folder.rmdir()
    assert f"its folder {folder} is gone" in moorage.refusal("wake", terminal)
    folder.mkdir()
    program = agents.program.read_text()
    agents.program.write_text("#!/bin/sh\nsleep 0.3; echo cannot start\n")
    moorage.wake(terminal)
    moorage.wait_text(terminal, "cannot start")
    agents.until(terminal, "exited")
    agents.program.write_text(program)
    assert slept_and_woken(agents, terminal).cwd() == str(folder)


def test_an_agent_that_leaves_its_script_has_exited(agents):
    script(agents.instance, "lingers", "fake-agent\nsleep 600")
    terminal = in_conversation(agents, "lingers")
    agents.instance.send(terminal, "/exit\r")
    agents.until(terminal, "exited")


def test_python_settings_do_not_reach_our_launcher(agents):
    moorage, folder = agents.instance, agents.instance.user_home / "modules"
    folder.mkdir()
    (folder / "types.py").write_text("raise SystemExit('shadowed')")
    script(moorage, "claude", 'echo "ran with $PYTHONHOME$PYTHONPATH"')
    terminal = moorage.shell()
    for name, value in (("PYTHONHOME", "/nowhere"), ("PYTHONPATH", folder)):
        done = moorage.run("exec", terminal, "--", f"{name}={value} claude --version")
        assert done.stdout == f"ran with {value}\n"


def test_only_flags_that_a_version_accepts_are_added_and_doctor_names_the_rest(agents):
    moorage, asked = agents.instance, agents.instance.folder / "asked"

    def install(version, flags):
        cases = f"--version) echo codex-cli {version};; --help) echo >>{asked}; echo {flags};;"
        script(moorage, "codex", f'case $1 in {cases} *) echo "given: $*";; esac')

    def typed(line):
        return moorage.run("exec", terminal, "--", line).stdout.strip()

    install("0.154.0", "resume --model")
    terminal = moorage.shell()
    assert [typed("codex"), typed("codex --model m")] == ["given:", "given: --model m"]
    assert asked.read_text() == "\n", "the help is read once"
    checks = json.loads(moorage.run("doctor", "--json", status=None).stdout)
    (codex,) = (check for check in checks if check["check"] == "agent codex")
    assert codex["level"] == "warning"
    assert codex["detail"].startswith("0.154.0 at ")
    assert "it has no --no-daemon" in codex["detail"]

    install("0.177.3", "resume --no-daemon")
    assert typed("codex 'fix it'") == "given: --no-daemon fix it"
    assert typed("codex never-heard-of it") == "given: never-heard-of it"


def test_an_unknown_subcommand_is_no_agent_but_a_prompt_of_one_word_is(agents):
    moorage = agents.instance
    script(moorage, "claude", f'[ "$1" = fix ] && exec {agents.program} "$@"; echo "$*"; sleep 600')
    terminal = moorage.shell()
    moorage.send(terminal, "claude never-heard-of status\r")
    moorage.wait_text(terminal, "^never-heard-of status")
    moorage.until(terminal, lambda t: t.foreground and "status" in t.foreground.argv)
    prompted = typed_agent(agents, "claude fix")
    assert moorage.until(prompted, lambda t: t.last_agent_command).agent.name == "claude"
    assert moorage.show(terminal).agent is None
