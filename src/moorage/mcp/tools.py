"""The MCP tools. Their docstrings and signatures are sent to the model as the tools' schemas."""

from typing import Any, Literal

import msgspec

from moorage.client import AsyncClient, MoorageError
from moorage.client.here import this_terminal
from moorage.mcp.conversation_tools import ConversationTools, reply_fields, turn_fields
from moorage.mcp.task_tools import TaskTools
from moorage.mcp.truncation import bounded_list, bounded_text
from moorage.protocol.keeping import FilePart
from moorage.protocol.prompt_queue import PromptQueue
from moorage.protocol.records import Terminal
from moorage.protocol.sensed import Agent

Result = dict[str, Any]

# The default timeout of a wait. Many MCP clients give up on a call after a minute.
DEFAULT_SECONDS = 50.0
MAX_MATCHES = 200
LAST_LINES = 40


class Tools(ConversationTools, TaskTools):
    def __init__(self, client: AsyncClient) -> None:
        self._client = client

    async def list_terminals(self, offset: int = 0) -> Result:
        """List terminals, oldest first, each with its folder, branch and agent's state."""
        return bounded_list("terminals", map(_summary, (await self._client.ls())[offset:]))

    async def start(
        self,
        argv: list[str] | None = None,
        name: str | None = None,
        cwd: str | None = None,
        host: str | None = None,
        intent: str | None = None,
    ) -> Result:
        """Start a program, such as an agent, in a new terminal. No argv means a shell."""
        started = await self._client.new(*argv or (), name=name, cwd=cwd, host=host, intent=intent)
        return _summary(started)

    async def list_commands(self, cwd: str | None = None, host: str | None = None) -> Result:
        """List the Commands that `run` can start: the agents found, and the user's own."""
        offered = await self._client.commands(cwd, host=host)
        fields = ("name", "trusted", "models", "permission_modes")
        brief = ({"argv": c.command.argv} | {f: getattr(c, f) for f in fields} for c in offered)
        return bounded_list("commands", brief)

    async def run(
        self,
        command: str,
        prompt: str = "",
        cwd: str | None = None,
        worktrees: int = 0,
        host: str | None = None,
        fresh: bool = False,
        model: str | None = None,
        permission_mode: str | None = None,
    ) -> Result:
        """Run a Command with a prompt, in cwd or once in each of some new git worktrees.

        With fresh, those start from the default branch, after a fetch.
        """
        runs = await self._client.run(
            command,
            prompt,
            cwd=cwd,
            worktrees=worktrees,
            host=host,
            fresh=fresh,
            model=model,
            permission_mode=permission_mode,
        )
        fields = ("id", "terminal", "worktree", "branch", "outcome", "error")
        return bounded_list("runs", ({name: getattr(r, name) for name in fields} for r in runs))

    async def prompt(
        self, terminal: str, text: str, wait: bool = False, timeout: float = DEFAULT_SECONDS
    ) -> Result:
        """Give an agent a prompt. It fails unless the turn started, and never types into a dialog.

        With wait, it returns when the turn ends or the agent asks something. If that takes
        longer than timeout seconds, the state is still `working`: go on with the `wait` tool.
        """
        agent = await self._client.prompt(terminal, text, timeout=timeout)
        if wait and agent.state in ("working", "idle", "waiting"):
            return await self.wait(terminal, timeout=timeout)
        return await self._agent_report(terminal, agent)

    async def queue_prompt(self, terminal: str, text: str) -> Result:
        """Queue a follow-up and return at once. The agent gets it after its earlier turns."""
        return _as_dict(await self._client.queue_prompt(terminal, text))

    async def list_queue(self, terminal: str) -> Result:
        """List the prompts that wait for an agent. `paused` says why they are held, if they are."""
        return _queue_report(await self._client.queue(terminal))

    async def edit_queued(
        self,
        terminal: str,
        prompt: str,
        text: str | None = None,
        position: int | None = None,
        remove: bool = False,
    ) -> Result:
        """Change the text or position (from 1) of the queued prompt with this id, or remove it."""
        client = self._client
        if remove:
            return _queue_report(await client.remove_queued(terminal, prompt))
        return _queue_report(
            await client.edit_queued(terminal, prompt, text=text, position=position)
        )

    async def pause_queue(self, terminal: str, paused: bool = True) -> Result:
        """Pause an agent's queue. With paused false, go on after a pause or an error."""
        change = self._client.pause_queue if paused else self._client.resume_queue
        return _queue_report(await change(terminal))

    async def wait(
        self,
        terminal: str,
        until: Literal["agent", "text", "exit"] = "agent",
        pattern: str = "",
        timeout: float = DEFAULT_SECONDS,
    ) -> Result:
        """Wait until the agent is idle or asks something, a regex shows, or the program exits."""
        client = self._client
        try:
            if until == "exit":
                return {"exit_code": await client.wait_exit(terminal, timeout=timeout)}
            if until == "text":
                return {"match": await client.wait_text(terminal, pattern, timeout=timeout)}
            return await self._agent_report(
                terminal, await client.wait_agent(terminal, timeout=timeout)
            )
        except MoorageError as error:
            if error.code != "timeout":
                raise
            return _summary(await client.show(terminal)) | {"timed_out": True}

    async def answer(self, terminal: str, answer: str) -> Result:
        """Answer an agent's question with a choice's key, or with text if it has no choices."""
        await self._client.answer(terminal, answer)
        return _summary(await self._client.show(terminal))

    async def send(self, terminal: str, text: str = "", keys: list[str] | None = None) -> Result:
        """Type raw text, then keys such as `enter` or `ctrl-c`. For an agent, use `prompt`."""
        await self._client.send(terminal, text, keys=keys or ())
        return {"sent": True}

    async def exec(self, terminal: str, line: str, timeout: float = DEFAULT_SECONDS) -> Result:
        """Run a line at a shell's prompt, and return its output and exit code."""
        done = await self._client.exec(terminal, line, timeout=timeout)
        output = bounded_text(done.output, keep="end")
        return output | {"cut": output["cut"] or done.cut, "exit_code": done.exit_code}

    async def read(self, terminal: str, lines: int | None = None) -> Result:
        """Read the screen, or the last so many lines, which reach into history."""
        return bounded_text(await self._client.read(terminal, tail=lines), keep="end")

    async def search(
        self,
        text: str,
        regex: bool = False,
        ignore_case: bool = False,
        terminals: list[str] | None = None,
    ) -> Result:
        """Find lines in the screens and histories of all terminals, sleeping ones too.

        `messages` lists the matches in agents' conversations, which `transcript` can open.
        """
        matches: list[Result] = []
        omitted = 0
        async for found in self._client.search(
            text, regex=regex, ignore_case=ignore_case, terminals=terminals or (), limit=MAX_MATCHES
        ):
            place = {"terminal": found.terminal}
            matches += [place | {"line": line.line, "text": line.text} for line in found.lines]
            matches += [place | {"error": found.error}] if found.error else []
            omitted += found.omitted
        said = await self._search_conversations(text, regex, ignore_case, terminals or [])
        result = bounded_list("matches", matches, omitted)
        return result | said | {"cut": result["cut"] or said["cut"]}

    async def sleep(self, terminal: str, force: bool = False) -> Result:
        """End its processes, and keep its screen and conversation. Live work needs force."""
        await self._refuse_if_live_work(terminal, force)
        return _summary(await self._client.sleep(terminal))

    async def wake(
        self, terminal: str, start: Literal["auto", "again", "shell", "anyway"] = "auto"
    ) -> Result:
        """Resume its agent or its shell. Any other command needs `again`, which runs it anew.

        Use `anyway` only once the user has accepted the differences that a refusal lists.
        """
        return _summary(await self._client.wake(terminal, start))

    async def close(self, terminal: str, force: bool = False) -> Result:
        """End its processes and remove it. Live work needs force."""
        await self._refuse_if_live_work(terminal, force)
        await self._client.close(terminal)
        return {"closed": True}

    async def list_worktrees(self, path: str | None = None, host: str | None = None) -> Result:
        """List the worktrees of the repository around a folder, with changes and conflicts."""
        return bounded_list("worktrees", await self._client.worktree_states(path, host=host))

    async def new_worktree(
        self,
        path: str | None = None,
        branch: str | None = None,
        base: str | None = None,
        host: str | None = None,
        fresh: bool = False,
    ) -> Result:
        """Check out a branch, new unless it exists, in a new worktree.

        With fresh, it starts from the default branch, or base, after a fetch.
        """
        return _as_dict(
            await self._client.new_worktree(path, branch=branch, base=base, host=host, fresh=fresh)
        )

    async def update_worktree(
        self, path: str, force: bool = False, host: str | None = None
    ) -> Result:
        """Fetch a worktree's base branch and merge it in. A conflict changes nothing.

        While an agent works in the worktree, it needs force.
        """
        return _as_dict(await self._client.update_worktree(path, force=force, host=host))

    async def ask_to_resolve(self, path: str, host: str | None = None) -> Result:
        """Prompt a worktree's agent to merge the base branch and resolve the conflicts."""
        return _as_dict(await self._client.ask_to_resolve(path, host=host))

    async def remove_worktree(
        self, path: str, force: bool = False, host: str | None = None
    ) -> Result:
        """Remove a worktree, never its branch. If anything else would go, that needs force."""
        return _as_dict(await self._client.remove_worktree(path, host=host, force=force))

    async def list_saved_work(self, path: str | None = None, host: str | None = None) -> Result:
        """List the uncommitted work that was saved from a repository's removed worktrees."""
        return bounded_list("saved", await self._client.saved_work(path, host=host))

    async def restore_worktree(
        self, name: str, path: str | None = None, host: str | None = None
    ) -> Result:
        """Make a removed worktree again from the saved work with this name."""
        return _as_dict(await self._client.restore_worktree(name, path, host=host))

    async def diff(
        self,
        path: str | None = None,
        host: str | None = None,
        into: str | None = None,
        run: str | None = None,
    ) -> Result:
        """What `keep` would land of a worktree, new files too, as a unified diff and a `tree`."""
        review = await self._client.review(path, into=into, run=run, host=host)
        text = await self._client.review_diff(review, host=host)
        return bounded_text(text, keep="start") | {"tree": review.tree}

    async def keep(
        self,
        path: str,
        expect: str,
        message: str = "",
        how: Literal["commit", "merge"] = "merge",
        into: str | None = None,
        only: list[str] | None = None,
        leave_out_hunks: dict[str, list[str]] | None = None,
        squash: bool = False,
        run: str | None = None,
        host: str | None = None,
    ) -> Result:
        """Commit a worktree's work and merge it, if its tree is still `expect`, from `diff`.

        only lists files or folders. leave_out_hunks maps files to `@@` lines. The rest stays.
        """
        parts = [FilePart(name, tuple(hunks)) for name, hunks in (leave_out_hunks or {}).items()]
        kept = await self._client.keep_worktree(
            path,
            message,
            how=how,
            into=into,
            expect=expect,
            only=only or (),
            leave_out=parts,
            squash=squash,
            run=run,
            host=host,
        )
        return _as_dict(kept)

    async def discard(
        self,
        path: str,
        expect: str,
        file: str,
        hunks: list[str] | None = None,
        host: str | None = None,
    ) -> Result:
        """Take a file's changes, or its hunks with these `@@` lines, out of a worktree.

        expect is the tree from `diff`.
        """
        part = FilePart(file, tuple(hunks or ()))
        return _as_dict(await self._client.discard(path, [part], expect=expect, host=host))

    async def undo_discard(
        self, path: str, discard: str | None = None, host: str | None = None
    ) -> Result:
        """Put back the discard with this id, or the worktree's latest."""
        return _as_dict(await self._client.undo_discard(path, discard, host=host))

    async def fleet(self) -> Result:
        """List every task and other terminal, grouped by what it needs: answer, review, and so on.

        Each has its last reply, diff size, check, conflicts, pull request, tokens and memory.
        """
        return bounded_list("rows", await self._client.fleet())

    async def list_turns(self, terminal: str) -> Result:
        """List an agent's turns, newest first, each with its prompt and the files it changed."""
        return bounded_list("turns", map(turn_fields, reversed(await self._client.turns(terminal))))

    async def turn_diff(self, terminal: str, number: int) -> Result:
        """What one turn changed, as a unified diff. Turns count from 1."""
        return bounded_text(await self._client.turn_diff(terminal, number), keep="start")

    async def undo_turn(
        self, terminal: str, number: int, redo: bool = False, force: bool = False
    ) -> Result:
        """Take one turn's changes out of the files, and keep later work; redo brings them back.

        A conflict changes nothing. While an agent works in the worktree, it needs force.
        """
        return _as_dict(await self._client.undo_turn(terminal, number, redo=redo, force=force))

    async def _agent_report(self, terminal: str, agent: Agent) -> Result:
        """The agent's state, with its question, reply and last lines, which saves a call."""
        report: Result = {"state": agent.state, "reason": agent.reason}
        if agent.limit:
            report["limit"] = _as_dict(agent.limit)
        if agent.state == "waiting":
            report["question"] = msgspec.to_builtins(await self._client.question(terminal))
        if agent.state != "working":
            report |= await self.read(terminal, LAST_LINES)
        return report | reply_fields(agent)

    async def _refuse_if_live_work(self, terminal: str, force: bool) -> None:
        if not force and (work := await self._client.live_work(terminal)):
            raise MoorageError("confirm", f"{work}; to end that, repeat this with force")


def _as_dict(record: msgspec.Struct) -> Result:
    fields: Result = msgspec.to_builtins(record)
    return fields


def _queue_report(queue: PromptQueue) -> Result:
    return bounded_list("prompts", queue.prompts) | {"paused": queue.paused}


def _summary(terminal: Terminal) -> Result:
    ended = "sleeping" if terminal.state == "sleeping" else "exited"
    fields = {
        "id": terminal.id,
        "name": terminal.name,
        "state": (terminal.agent.state if terminal.agent else "running")
        if terminal.running
        else ended,
        "agent": terminal.agent and terminal.agent.name,
        "limit": terminal.agent and msgspec.to_builtins(terminal.agent.limit),
        "ports": terminal.ports or None,
        "queued": terminal.queue and terminal.queue.count,
        "program": terminal.foreground and terminal.foreground.name,
        "exit_code": terminal.exit_code,
        "host": terminal.location,
        "cwd": terminal.cwd,
        "branch": terminal.git and terminal.git.branch,
        "intent": terminal.intent,
        "is_you": terminal.id == this_terminal() or None,
    }
    return {name: value for name, value in fields.items() if value is not None}
