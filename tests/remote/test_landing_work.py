"""From a finished turn to main, on a host that is reached through sshd, by the CLI and by MCP."""

from moorage.client import Client
from tests.scripting.test_fleets import with_mcp
from tests.support.checks import CHECK_FILES
from tests.support.instance import wait_until
from tests.support.repo import Repo


def test_review_turns_undo_checks_keep_and_landing(machine):
    moorage, host = machine.moorage, machine.name
    repo = Repo.create(machine.far, CHECK_FILES)
    moorage.set("worktrees.check", "sh check.sh")

    def worktree(*arguments, **options):
        return moorage.run("worktree", *arguments, "--host", host, "--cwd", repo.path, **options)

    with Client(moorage.home) as client:

        def wait_for_checks(*wanted):
            wait_until(
                lambda: (
                    tuple(w.check for w in client.worktree_states(repo.path, host=host)) == wanted
                )
            )

        first, second = client.run(
            "fake", "write note.txt good", cwd=repo.path, worktrees=2, host=host
        )
        wait_for_checks(None, "passing", "passing")
        client.prompt(first.terminal, "write cat purrs; write secret hunter2", wait=True)
        client.prompt(first.terminal, "write note.txt BUG", wait=True)
        wait_for_checks(None, "failing", "passing")
        assert "+BUG" in client.turn_diff(first.terminal, 3)
        failing = client.review(first.worktree, host=host).tree

        machine.network.cut()
        machine.until("unreachable")
        assert client.last_check(first.worktree, host=host).output == "checking\nnote.txt:BUG\n"
        machine.reconnect()
        client.undo_turn(first.terminal, 3)
        wait_for_checks(None, "stale", "passing")
        assert worktree("check", first.branch).stdout == "checking\n"
        assert "-BUG" in worktree("keep", first.branch, "--expect", failing, status=1).stderr
        worktree("keep", first.branch, "--only", "cat", "--only", "note.txt")
        assert "+hunter2" in worktree("diff", first.branch).stdout
        client.prompt(second.terminal, "write dog barks", wait=True)

    async def scenario(tool):
        where = {"path": second.worktree, "host": host}

        async def land():
            trees = {second.worktree: (await tool("diff", **where))["tree"]}
            return (await tool("land", worktrees=trees, host=host))["items"][0]

        assert (await land())["cause"] == "check_failed"
        sent = await tool("check", action="send", **where)
        assert (sent["text"], sent["sent_to"]) == ("checking\nthey fight\n", second.terminal)
        await tool("wait", terminal=second.terminal, until="text", pattern="You said.*they fight")
        await tool("prompt", terminal=second.terminal, text="run mv dog fish", wait=True)
        assert (await tool("check", **where))["state"] == "passing"
        assert (await land())["state"] == "landed"

    with_mcp(moorage, scenario)
    assert repo.git("ls-files").split() == ["a.txt", "cat", "check.sh", "fish", "note.txt"]
    assert repo.read("note.txt") == "good\n"
