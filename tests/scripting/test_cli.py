"""The command line and the Python client, as scripts use them."""

import asyncio
import configparser
import json
import plistlib
import subprocess
import sys

import pytest

from moorage.cli.commands import service
from moorage.client import AsyncClient, Client, MoorageError
from tests.support.repo import Repo


@pytest.fixture
def moorage(tidy_moorage):
    return tidy_moorage


def test_the_verbs_of_a_terminal(moorage):
    arguments = "--name", "echo", "--size", "50x5", "--", "sh", "-c", "seq 9; cat; exit 4"
    terminal = moorage.run("new", *arguments).stdout.strip()
    moorage.run("wait", "echo", "--text", "^9")
    moorage.run("send", "echo", "--stdin", "--enter", input=b"hello")
    moorage.run("wait", "echo", "--text", "hello\nhello")
    assert moorage.run("read", "echo", "--tail", 3).stdout == "9\nhello\nhello\n"
    assert moorage.run("read", "echo", "--history").stdout.startswith("1\n2\n")
    moorage.run("resize", "echo", "60x6")
    moorage.run("rename", "echo", "parrot")
    moorage.run("intent", "parrot", "Repeat things")
    shown = moorage.json("show", terminal[:6])
    assert (shown["name"], shown["intent"]) == ("parrot", "Repeat things")
    assert shown["size"] == {"cols": 60, "rows": 6}

    moorage.run("wait", "parrot", "--exit", "--timeout", "0.05", status=124)
    moorage.run("send", "parrot", "--key", "ctrl-d")
    assert moorage.run("wait", "parrot", "--exit").stdout == "4\n"
    facts = map(json.loads, moorage.run("events", "--json").stdout.splitlines())
    assert [f["exit_code"] for f in facts if (f["terminal"], f["kind"]) == (terminal, "exit")] == [
        4
    ]
    moorage.run("close", "parrot")
    assert moorage.json("ls") == []


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["show", "nobody"], 1, "no terminal"),
        (["new", "--", "no-such-program"], 1, "no-such-program"),
        (["new", "--cwd", "/no/such/folder"], 1, "/no/such/folder"),
        (["new", "--size", "0x0"], 1, "impossible size"),
        (["new", "--size", "big"], 2, "not a size"),
        (["wait", "nobody"], 2, "give one of"),
        (["settings", "set", "terminal.lifetime", "forever"], 1, "lifetime"),
        (["settings", "get", "no.such"], 1, "no.such"),
        (["run", "no-such-command"], 1, "no-such-command"),
        (["attach"], 1, "not a terminal"),
        (["pair"], 1, "only this machine"),
    ],
)
def test_a_failure_has_its_status_and_its_cause(moorage, arguments, status, cause):
    done = moorage.run(*arguments, status=status)
    assert cause in done.stderr
    assert done.stdout == ""
    assert status == 2 or len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize(
    "verb", ["ls", "status", "inbox", "runs", "commands", "settings", "tokens", "host ls"]
)
def test_each_report_is_json_or_plain_text_in_a_pipe(moorage, verb):
    moorage.new("sh", "-c", r"printf '\033]2;a\302\233b\007'; cat")
    assert isinstance(moorage.json(*verb.split()), list | dict)
    assert not set(moorage.run(*verb.split()).stdout) & {"\x1b", "\x9b"}


def test_a_command_knows_the_terminal_that_it_runs_in(moorage):
    terminal = moorage.shell()
    moorage.run("exec", terminal, "--", "moorage rename . myself")
    assert moorage.show(terminal).name == "myself"
    assert "not a Moorage terminal" in moorage.refusal("show", ".")


def test_closing_live_work_asks_first_on_a_terminal(agents):
    moorage, busy = agents.instance, agents.new("hold")
    agents.until(busy, "working")
    for answer, status, left in (("n", 1, True), ("y", 0, False)):
        asker = moorage.new("moorage", "close", busy)
        moorage.wait_text(asker, "is working")
        moorage.send(asker, f"{answer}\r")
        assert moorage.wait_exit(asker) == status
        assert any(each["id"] == busy for each in moorage.json("ls")) == left


def test_bash_completes_verbs_and_terminals(moorage):
    moorage.new("cat", name="completed")
    terminal = moorage.shell()
    moorage.run("exec", terminal, "--", 'eval "$(moorage completion bash)"')
    moorage.send(terminal, "moorage expl\t")
    moorage.wait_text(terminal, "moorage explain")
    moorage.send(terminal, "comp\t")
    moorage.wait_text(terminal, "moorage explain completed")


def test_doctor_finds_a_broken_settings_file(moorage):
    moorage.run("doctor")
    config = moorage.home.state / "config.toml"
    before = config.read_text() if config.exists() else ""
    config.write_text("[terminal\n")
    assert "line 1" in moorage.run("doctor", status=1).stdout
    config.write_text(before)


@pytest.mark.parametrize(("version", "level"), [("2.30.2", "warning"), ("2.39.5 (Apple)", "ok")])
def test_doctor_finds_a_git_that_is_too_old(moorage, tmp_path, version, level):
    (tmp_path / "git").write_text(f"#!/bin/sh\necho 'git version {version}'\n")
    (tmp_path / "git").chmod(0o755)
    findings = moorage.json("doctor", env={"PATH": f"{tmp_path}:{moorage.path}"})
    assert [found["level"] for found in findings if found["check"] == "git"] == [level]


def test_a_service_is_installed_and_removed(moorage):
    installed = moorage.json("service", "install")
    assert installed["path"].startswith(str(moorage.user_home))
    assert "up" in installed["content"]
    assert str(moorage.home.state) in installed["content"]
    moorage.run("service", "uninstall")
    assert "no service is installed" in moorage.refusal("service", "uninstall")


def test_service_files_keep_odd_characters():
    argv, env = ["/a b/python", "-m", "moorage"], {"PATH": '/50%/"x"/<&>'}
    agent = plistlib.loads(service.launchd_agent("moorage", argv, env).encode())
    assert (agent["ProgramArguments"], agent["EnvironmentVariables"]) == (argv, env)
    unit = configparser.ConfigParser(interpolation=None, strict=False)
    unit.read_string(service.systemd_unit(argv, env))
    assert unit["Service"]["ExecStart"].startswith('"/a b/python" ')
    assert unit["Service"]["Environment"] == r'"PATH=/50%%/\"x\"/<&>"'


def test_listing_loads_nothing_slow(moorage):
    command = [sys.executable, "-X", "importtime", "-m", "moorage", "ls"]
    loaded = subprocess.run(command, env=moorage.env, capture_output=True, text=True).stderr.split()
    assert "moorage.client" in loaded
    assert not {"asyncio", "aiohttp", "mcp", "psutil", "pyghostty"} & set(loaded)


def test_both_clients_wait_through_a_restart(moorage, monkeypatch):
    moorage.lend_environment(monkeypatch)
    with Client(moorage.home, start=False) as client:
        terminal = client.new("cat")

        async def wait():
            async with AsyncClient(moorage.home, start=False) as twin:
                waiting = asyncio.create_task(twin.wait_text(terminal, "later"))
                assert [each.id for each in await twin.ls()] == [terminal.id]
                await asyncio.to_thread(moorage.restart)
                client.send(terminal, "later")
                return await waiting

        assert asyncio.run(wait()) == "later"
        with pytest.raises(MoorageError) as caught:
            client.wait_exit(terminal, timeout=0.05)
        assert caught.value.code == "timeout"


def test_every_command_that_waits_does_so_through_a_restart(fake_agent):
    moorage, repo = fake_agent.instance, Repo.create(fake_agent.instance)
    prompted = fake_agent.idle()
    commands = (
        ("prompt", prompted, "hold", "--wait"),
        ("run", "fake", "--prompt", "hold", "--wait"),
        ("worktree", "new", "--setup", "read line"),
    )
    scripts = [moorage.popen(*command, cwd=repo.path) for command in commands]

    def under_way(observed):
        working = [t for t in observed.values() if t.agent and t.agent.state == "working"]
        return len(working) == 2 and len(observed) == 3 and list(observed)

    terminals = moorage.watch("observed", under_way)
    moorage.restart()
    for terminal in terminals:
        moorage.send(terminal, ".\r")
    assert [(script.communicate()[1], script.returncode) for script in scripts] == [(b"", 0)] * 3
