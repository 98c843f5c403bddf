"""Adding, upgrading and removing hosts, and what goes wrong on the way."""

import subprocess

from msgspec.structs import replace
from playwright.sync_api import expect

from moorage.protocol.projects import ListProjects, OpenProject
from moorage.protocol.terminals import ListTerminals
from tests.support.instance import alive, wait_until
from tests.support.remote import Machine, make_key
from tests.support.workspace import button, focused_other_than, run_action

# A Python that finds no glibc, as on Alpine. The installer is run as `-I -c CODE REQUEST`.
ALPINE_PYTHON = """#!/bin/sh
[ "$1" = -I ] || exec python3 "$@"
exec python3 -I -c "import platform; platform.libc_ver = lambda: ('', '')
$3" "$4"
"""


def test_each_failure_names_its_cause_and_leaves_nothing(new_machine):
    machine, moorage = new_machine, new_machine.moorage

    def refusal(*arguments):
        cause = moorage.run("host", "add", *arguments, status=1).stderr.splitlines()[-1]
        assert [host["location"] for host in moorage.json("host", "ls")] == ["local"]
        assert not (machine.home / ".moorage").exists()
        return cause

    assert "not an SSH target" in refusal("far", "--", "-oProxyCommand=true")
    assert "cannot name a host" in refusal("local", "far")
    assert "cannot run no-such-program" in refusal("far", "--command", "no-such-program")
    assert "Python 3.11 or later" in refusal("far", "--python", "/bin/false")
    unknown = "sh -c 'echo ssh: Could not resolve hostname x >&2'"
    assert "no machine is named" in refusal("far", "--command", unknown)
    full = f"sh -c 'ulimit -f 100; HOME={machine.home} exec sh'"
    assert "make room there" in refusal("far", "--command", full)

    alpine = machine.far.bin / "alpine-python"
    alpine.write_text(ALPINE_PYTHON)
    alpine.chmod(0o755)
    assert "needs glibc 2.27 or later" in refusal("far", "--python", alpine)

    with (moorage.folder / "ssh_config").open("a") as config:
        config.write("LogLevel QUIET\n")
    machine.allow("")
    assert "refused your key" in refusal("far")
    machine.known_hosts.write_text(f"far {make_key(moorage.folder / 'other')}")
    assert "has changed" in refusal("far")
    machine.known_hosts.write_text("")
    assert "SSH asks: The authenticity of host" in refusal("far")
    assert machine.known_hosts.read_text() == ""
    assert "no host is named" in moorage.refusal("new", "--host", "far")


def test_ssh_asks_its_questions_in_the_app(new_machine, open_app):
    machine = new_machine
    machine.known_hosts.write_text("")
    machine.allow(make_key(machine.key, "open sesame"))
    app = open_app(machine.moorage)
    run_action(app, "add a host")
    app.type("far\n")
    asking = app.page.get_by_role("dialog", name="SSH asks, for far")
    expect(asking).to_contain_text("SHA256:")
    app.check_accessibility()
    button(app, "Yes").click()
    expect(asking).to_contain_text("Enter passphrase")
    app.type("open sesame\n")

    terminal = focused_other_than(app)
    assert machine.moorage.show(terminal).location == "far"
    assert machine.known_hosts.read_text().startswith("far ssh-ed25519 ")
    run_action(app, "hosts")
    expect(app.page.get_by_role("group", name="far")).to_contain_text("Connected")
    app.check_accessibility()
    button(app, "Remove far").click()
    button(app, "End them").click()
    wait_until(lambda: not any(machine.far.pids().values()), "Moorage still runs there")


def test_ssh_asks_its_questions_in_a_terminal_and_becomes_no_master(new_machine):
    machine, moorage = new_machine, new_machine.moorage
    with (moorage.folder / "ssh_config").open("a") as config:
        config.write(f"ControlMaster auto\nControlPath {moorage.folder}/master\n")
    machine.allow(make_key(machine.key, "open sesame"))
    terminal = moorage.new("moorage", "host", "add", "far")
    moorage.wait_text(terminal, "Enter passphrase")
    moorage.send(terminal, "open sesame\r")
    assert moorage.wait_exit(terminal) == 0
    assert "open sesame" not in moorage.read(terminal)
    machine.until("connected")
    assert not (moorage.folder / "master").exists()


def test_a_removed_host_runs_on_and_an_upgrade_ends_no_program(new_machine):
    machine, moorage = new_machine.add(), new_machine.moorage
    terminal = moorage.shell(location="far")
    pid, old_host = moorage.show(terminal).pid, machine.far.pids()["host"]
    assert "1 program left running on far" in moorage.run("host", "rm", "far").stderr
    assert moorage.json("ls") == []
    assert alive(pid)

    moorage.run("stop", "--all")
    moorage.start_with(
        "import moorage, sys\nif 'moorage.hub' in sys.orig_argv: moorage.__version__ = '99.0'"
    )
    machine.add()
    assert any(r.name.startswith("99.0-") for r in (machine.home / ".moorage/releases").iterdir())
    assert machine.far.pids()["host"] != old_host
    assert moorage.run("exec", terminal, "--", "echo $$").stdout == f"{pid}\n"

    moorage.run("stop", "--all", "--remote")
    wait_until(lambda: not alive(pid) and not any(machine.far.pids().values()))


def test_a_host_keeps_what_was_authored_through_edits_of_its_settings(new_machine):
    machine, moorage = new_machine.add(), new_machine.moorage
    parent = moorage.shell(location="far", name="build", intent="Nightly")
    moorage.shell(parent_id=parent)
    moorage.shell(parent_id=moorage.shell(location="local"), location="far")
    project = moorage.call(OpenProject("~", "far"))
    before = moorage.call(ListTerminals()).authored

    moorage.set("hosts.far.shell", "/bin/sh")
    assert moorage.call(ListProjects()) == [project]
    settings = moorage.home.config.read_text()
    moorage.home.config.write_text("# Commented out.")
    moorage.close(before[2].id)
    assert moorage.json("ls") == []
    moorage.restart()
    moorage.home.config.write_text(settings)
    machine.until("connected")
    after = moorage.call(ListTerminals()).authored
    assert after == [*before[:2], replace(before[3], parent_id=None)]


def test_the_forwarded_agent_works_again_after_a_reconnect(stopped_moorage):
    moorage, agent_socket = stopped_moorage, stopped_moorage.folder / "agent"
    moorage.env["SSH_AUTH_SOCK"] = str(agent_socket)
    agent = subprocess.Popen(["ssh-agent", "-D", "-a", agent_socket], env=moorage.env)
    machine = Machine(moorage.start())
    try:
        wait_until(agent_socket.exists)
        subprocess.run(["ssh-add", "-q", machine.key], env=moorage.env, check=True)
        terminal = machine.add("--forward-agent").moorage.shell(location="far")
        for _ in range(2):
            listed = moorage.run("exec", terminal, "--", "ssh-add -L").stdout
            assert listed == machine.key.with_suffix(".pub").read_text()
            machine.network.cut()
            machine.until("unreachable")
            machine.reconnect()
    finally:
        machine.destroy()
        agent.kill()
        agent.wait()


def test_any_command_can_be_the_connection(new_machine):
    machine, moorage = new_machine, new_machine.moorage
    command = ["env", f"HOME={machine.home}", f"TEST_INSTANCE={machine.far.folder}"]
    moorage.set("hosts.box", {"command": command})
    moorage.watch("hosts", lambda hosts: "box" in hosts and hosts["box"].state == "connected")
    terminal = moorage.new("pwd", location="box")
    moorage.wait_text(terminal, str(machine.home))
