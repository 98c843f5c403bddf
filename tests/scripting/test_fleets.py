"""A task fanned out to three agents: by the example script, and through MCP."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

from tests.support.instance import PATIENCE
from tests.support.repo import Repo

EXAMPLE = Path(__file__).parents[2] / "examples/fan_out.py"
# Only the agent in the second worktree asks.
PICKY_AGENT = """#!/bin/sh
case $PWD in *-2) set -- "ask May I write?; $1" ;; esac
exec fake-agent "$1"
"""


def picky_repo(agents):
    moorage = agents.instance
    (moorage.bin / "picky").write_text(PICKY_AGENT)
    (moorage.bin / "picky").chmod(0o755)
    moorage.set("commands.picky", {"argv": ["picky", "{prompt}"]})
    return Repo.create(moorage)


def test_the_example_answers_a_question_and_prints_three_diffs(agents):
    repo = picky_repo(agents)
    done = subprocess.run(
        [sys.executable, EXAMPLE, "picky", "write b.txt hello"],
        input="1\n",
        cwd=repo.path,
        env=agents.instance.env,
        capture_output=True,
        text=True,
        timeout=2 * PATIENCE,
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("asks: May I write? [1 Yes, 2 No]") == 1
    assert done.stdout.count("+++ b/b.txt\n@@ -0,0 +1 @@\n+hello\n") == 3
    assert len(repo.worktrees()) == 4


def with_mcp(moorage, scenario):
    """Run `scenario(tool)` against `moorage mcp`. A tool that `fails` gives its message."""

    async def main():
        command = str(moorage.scripts / "moorage")
        server = StdioServerParameters(command=command, args=["mcp"], env=moorage.env)
        async with Client(server) as client:

            async def tool(tool_name, fails=False, **arguments):
                result = await client.call_tool(tool_name, arguments)
                text = result.content[0].text
                assert result.is_error == fails, text
                return text if fails else json.loads(text)

            await scenario(tool)

    asyncio.run(main())


def test_an_agent_does_the_same_through_mcp(agents):
    repo = picky_repo(agents)

    async def scenario(tool):
        task = {"command": "picky", "prompt": "write b.txt hello", "cwd": str(repo.path)}
        runs = (await tool("run", **task, worktrees=3))["runs"]
        states = [await tool("wait", terminal=run["terminal"]) for run in runs]
        assert [state["state"] for state in states] == ["idle", "waiting", "idle"]
        assert states[1]["question"]["text"] == "May I write?"

        asker = runs[1]["terminal"]
        assert "is asking something" in await tool(
            "prompt", terminal=asker, text="hello", fails=True
        )
        assert "with force" in await tool("close", terminal=asker, fails=True)
        await tool("answer", terminal=asker, answer="1")
        assert (await tool("wait", terminal=asker))["reason"] == "done"
        for run in runs:
            assert "+hello" in (await tool("diff", path=run["worktree"]))["text"]
        path = runs[0]["worktree"]
        tree = (await tool("diff", path=path))["tree"]
        await tool("discard", path=path, expect=tree, file="b.txt")
        assert "has changed since" in await tool("keep", path=path, expect=tree, fails=True)
        await tool("undo_discard", path=path)
        assert (await tool("keep", path=path, expect=tree))["files"] == ["b.txt"]
        assert repo.read("b.txt") == "hello\n"

        assert (await tool("sleep", terminal=asker))["state"] == "sleeping"
        assert [m["terminal"] for m in (await tool("search", text="Answered"))["matches"]] == [
            asker
        ]
        await tool("wake", terminal=asker)
        assert (
            "You said: more"
            in (await tool("prompt", terminal=asker, text="more", wait=True))["text"]
        )
        first = {"terminal": runs[0]["terminal"], "number": 1}
        (turn, *_) = reversed((await tool("list_turns", terminal=first["terminal"]))["turns"])
        assert turn["changed_files"] == ["b.txt"]
        assert "+++ b/b.txt" in (await tool("turn_diff", **first))["text"]
        assert (await tool("undo_turn", **first, force=True))["undone"]
        assert "b.txt" in await tool("remove_worktree", path=runs[0]["worktree"], fails=True)
        assert not (await tool("undo_turn", **first, redo=True))["undone"]
        assert {row["id"] for row in (await tool("fleet"))["rows"]} >= {r["terminal"] for r in runs}
        await tool("remove_worktree", path=runs[0]["worktree"], force=True)
        assert len((await tool("list_worktrees", path=str(repo.path)))["worktrees"]) == 3
        assert len((await tool("list_terminals"))["terminals"]) == 2

    with_mcp(agents.instance, scenario)


def test_what_mcp_returns_is_bounded_and_says_so(tidy_moorage):
    async def scenario(tool):
        await tool("start", argv=["seq", "9000"], name="count")
        assert await tool("wait", terminal="count", until="exit") == {"exit_code": 0}
        read = await tool("read", terminal="count", lines=9000)
        assert (read["cut"], len(read["text"])) == (True, 20_000)
        assert read["text"].rstrip().endswith("9000")
        found = await tool("search", text="1")
        assert found["cut"]
        assert len(found["matches"]) + found["omitted"] == sum("1" in str(n) for n in range(9001))
        await tool("start", argv=["cat"], name="quiet")
        assert (await tool("wait", terminal="quiet", until="exit", timeout=0.1))["timed_out"]
        assert "no terminal" in await tool("read", terminal="nobody", fails=True)

    with_mcp(tidy_moorage, scenario)
