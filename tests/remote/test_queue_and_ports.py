"""The queue, ports and scripts on a host that is reached through sshd, by MCP."""

import os

from moorage.protocol.agents import Prompt
from tests.repo.test_ports import SERVE, repo_file
from tests.scripting.test_fleets import with_mcp
from tests.support.instance import wait_until
from tests.support.repo import Repo


def test_a_queue_runs_without_the_link_and_a_dev_server_has_its_port(machine, agents):
    moorage, host, gate = machine.moorage, machine.name, machine.home / "queue-gate"
    noted = machine.home / "noted-port"
    note = f"echo $MOORAGE_PORT >> {noted}"
    repo = Repo.create(machine.far, repo_file(dev=f"{SERVE} $MOORAGE_PORT", teardown=note))
    moorage.run("commands", "--trust", "--host", host, "--cwd", repo.path)
    made = moorage.run("worktree", "new", "work", "--host", host, "--cwd", repo.path)
    where = {"path": made.stdout.strip(), "host": host}
    terminal = agents.idle(location=host, cwd=where["path"])
    os.mkfifo(gate)
    moorage.call(Prompt(terminal, f"run cat {gate}"))

    async def scenario(tool):
        first, extra = [await tool("queue_prompt", terminal=terminal, text=text) for text in "ab"]
        await tool("edit_queued", terminal=terminal, prompt=first["id"], text=f"run {note}")
        await tool("edit_queued", terminal=terminal, prompt=extra["id"], remove=True)
        assert (await tool("pause_queue", terminal=terminal))["paused"] == "user"
        await tool("pause_queue", terminal=terminal, paused=False)
        machine.network.cut()
        machine.until("unreachable")
        gate.write_text("")
        port = int(wait_until(lambda: noted.exists() and noted.read_text()))
        machine.network.restore()
        machine.until("connected")
        moorage.until(terminal, lambda t: not t.queue)
        assert (await tool("list_queue", terminal=terminal))["prompts"] == []

        server = await tool("dev_server", **where)
        moorage.until(server["terminal"], lambda t: t.ports == (port,))
        assert (await tool("worktree_ports", **where))["taken"][0]["port"] == port
        await tool("remove_worktree", force=True, **where)
        assert noted.read_text() == f"{port}\n" * 2

    with_mcp(moorage, scenario)
