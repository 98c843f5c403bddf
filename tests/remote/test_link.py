"""A lost link is not a dead terminal, and another machine is kept in its place."""

import asyncio
import os

import pytest
from mcp import Client, StdioServerParameters
from playwright.sync_api import expect

from tests.support.instance import alive
from tests.support.remote import make_key
from tests.support.workspace import button, frame


@pytest.mark.parametrize("fault", ["cut", "stall"])
def test_an_agent_works_through_a_lost_link_and_its_notice_comes_once(machine, agents, fault):
    moorage, gate = machine.moorage, machine.home / f"gate-{fault}"
    terminal, local = agents.idle(location="far"), moorage.shell()
    os.mkfifo(gate)
    moorage.run("prompt", terminal, f"hello; run cat {gate}; ask Go on?")
    pid = moorage.show(terminal).pid
    launches = (machine.home / ".fake-agent/launches.jsonl").read_text()

    getattr(machine.network, fault)()
    moorage.send(local, "echo $((6 * 7))\r")
    moorage.wait_text(local, "^42")
    machine.until("unreachable")
    assert (moorage.show(terminal).pid, moorage.show(terminal).state) == (pid, "active")
    assert "unreachable" in moorage.refusal("send", terminal, "2")
    assert "unreachable" in moorage.refusal("wake", terminal)
    gate.write_text("")

    machine.network.restore()
    machine.until("connected")
    agents.notices(lambda pairs: pairs == [(terminal, "question")])
    assert moorage.show(terminal).pid == pid
    assert (machine.home / ".fake-agent/launches.jsonl").read_text() == launches
    machine.network.cut()
    machine.until("unreachable")
    machine.reconnect()
    assert moorage.json("answer", terminal)["text"] == "Go on?", "the 2 was never typed"
    assert len(moorage.facts(terminal, "attention")) == 1


def test_remote_programs_outlive_the_hub(machine):
    moorage, terminal = machine.moorage, machine.moorage.shell(location="far")
    pid = moorage.show(terminal).pid
    moorage.kill("hub")
    machine.until("connected")
    assert "1 program left running on far" in moorage.run("stop", "--all").stderr
    assert alive(pid)
    moorage.start()
    machine.until("connected")
    assert moorage.run("exec", terminal, "--", "echo $$").stdout == f"{pid}\n"


def test_an_unwatched_flood_sends_next_to_nothing(machine):
    before = machine.network.bytes_received
    script = "head -c 6000000 /dev/urandom | base64"
    terminal = machine.moorage.new("sh", "-c", script, location="far")
    assert machine.moorage.wait_exit(terminal) == 0
    assert machine.network.bytes_received - before < 40_000


def test_moorage_in_a_remote_terminal_reaches_the_hub_for_that_host_alone(machine):
    moorage = machine.moorage
    local, remote = moorage.shell(name="near"), moorage.shell(location="far", name="there")

    def inside(line, status=0):
        return moorage.run("exec", remote, "--", line, status=status).stdout

    listing = inside("moorage ls | cat")
    assert "there" in listing
    assert "near" not in listing
    assert moorage.show(inside("moorage new -- cat").strip()).location == "far"
    for line in (
        f"send {local} hello",
        f"read {local}",
        "new --host local",
        "settings set attention.command x",
        "host add other",
        "tokens new mine",
        "up --no-open",
    ):
        assert inside(f"moorage {line}", status=1).startswith("moorage: ")
    assert len(moorage.json("ls")) == 3
    assert machine.far.pids()["hub"] is None


def test_a_pane_keeps_its_screen_and_refuses_keys_while_its_host_is_away(machine, open_app):
    moorage = machine.moorage
    recorder = moorage.recorder("from afar\r\n", location="far")
    app = open_app(moorage)
    app.open(recorder.id)
    app.type("a")
    recorder.received(b"a")

    machine.network.cut()
    expect(frame(app, recorder.id).locator(".pane-mark")).to_contain_text("nreachable")
    app.type("lost")
    assert app.screen(recorder.id) == "from afar"
    recorder.print("meanwhile")
    app.check_accessibility()

    machine.reconnect()
    app.wait_text(recorder.id, "from afar\nmeanwhile")
    app.type("b")
    assert recorder.received(b"b") == b"ab"


def test_a_pane_says_why_moorage_has_stopped_reconnecting(machine, open_app):
    moorage, known = machine.moorage, machine.known_hosts.read_text()
    terminal = moorage.shell(location="far")
    app = open_app(moorage)
    app.open(terminal)
    machine.network.cut()
    machine.known_hosts.write_text(f"far {make_key(moorage.folder / 'other')}")
    try:
        machine.network.restore()
        mark = frame(app, terminal).locator(".pane-mark")
        expect(mark).to_contain_text("host key of far has changed")
        expect(mark).not_to_contain_text("Reconnecting")
        assert machine.until("unreachable").retrying is False
    finally:
        machine.known_hosts.write_text(known)
    button(app, "Connect").click()
    expect(mark).to_have_count(0)
    assert machine.until("connected").retrying is True


def test_a_host_gets_the_mcp_libraries_only_when_it_runs_mcp(machine):
    moorage, installed = machine.moorage, machine.home / ".moorage"
    terminal = moorage.shell(location="far")
    assert not [*installed.rglob("cryptography"), *installed.rglob("watchfiles")]

    async def list_terminals():
        (command,) = installed.rglob("bin/moorage")
        server = StdioServerParameters(command=str(command), args=["mcp"], env=machine.far.env)
        async with Client(server) as client:
            return (await client.call_tool("list_terminals", {})).content[0].text

    assert terminal in asyncio.run(list_terminals())
    assert len(list(installed.rglob("mcp-libraries/cryptography"))) == 1
