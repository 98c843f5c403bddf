"""A pull request whose worktree is on another machine, through MCP and so through Python."""

from tests.scripting.test_fleets import with_mcp
from tests.support.fake_gh import FakeGitHub, words
from tests.support.repo import Repo


def test_it_is_opened_followed_sent_merged_and_cleaned_up(machine, agents):
    repo, moorage = Repo.create(machine.far), machine.moorage
    github = FakeGitHub(repo)

    async def scenario(tool):
        made = await tool("new_worktree", path=str(repo.path), branch="work", host=machine.name)
        work = Repo(machine.far, made["worktree"]["path"])
        there = {"path": str(work.path), "host": machine.name}
        agent = agents.idle(cwd=str(work.path), location=machine.name)
        work.commit({"new": "1"})
        assert (await tool("create_pull_request", **there, draft=True))["state"] == "draft"
        github.add(comments=[words("ana", "Make it 2")])
        await tool("edit_pull_request", **there, title="Add new", draft=False)
        agents.notices(lambda pairs: pairs == [(agent, "notification")])
        (listed,) = (await tool("list_pull_requests"))["pull_requests"]
        assert (listed["location"], listed["title"]) == (machine.name, "Add new")

        shown = await tool("feedback", **there)
        assert "has changed" in await tool("send_feedback", **there, expect="other", fails=True)
        await tool("send_feedback", **there, expect=shown["digest"])
        moorage.wait_text(agent, "Make it 2")
        work.commit({"new": "2"})
        pushed = await tool("push_pull_request", **there)
        assert (await tool("merge_pull_request", **there, expect=pushed["head"]))[
            "state"
        ] == "merged"
        await tool("clean_up_pull_request", **there, force=True)
        assert (work.path.exists(), repo.git("show", "origin/main:new")) == (False, "2")

    with_mcp(moorage, scenario)
