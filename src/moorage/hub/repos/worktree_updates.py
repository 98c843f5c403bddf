"""Brings a worktree's target branch into it, or asks its agent to."""

from moorage.hub.agents.prompts import AgentPrompts
from moorage.hub.hosts.links import HostLinks
from moorage.hub.repos.worktree_states import WorktreeStates
from moorage.hub.repos.worktrees import WorktreeManager
from moorage.hub.terminals.catalog import TerminalCatalog
from moorage.protocol import worktree_states as calls
from moorage.protocol.checkouts import Locate
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import some_of
from moorage.rpc.channel import Channel
from moorage.rpc.router import Router


def resolve_prompt(state: calls.WorktreeState) -> str:
    finish = (
        "Keep what both sides meant to do, leave no conflict markers, "
        "and run the tests that cover those files."
    )
    if state.unresolved:
        return f"Resolve the conflicts in {some_of(state.unresolved)}, and continue. {finish}"
    if not state.behind:
        raise MoorageError("conflict", state.error or f"{state.path} has nothing to resolve")
    first = "Commit your work, and then run" if state.dirty else "Run"
    files = f" in {some_of(state.conflicts)}" if state.conflicts else ""
    return f"{first} `git merge {state.target}` and resolve the conflicts{files}. {finish}"


def register(
    router: Router,
    *,
    hosts: HostLinks,
    terminals: TerminalCatalog,
    prompts: AgentPrompts,
    worktrees: WorktreeManager,
    states: WorktreeStates,
) -> None:
    async def root_of(call: calls.UpdateWorktree | calls.AskToResolve, channel: Channel) -> str:
        where = await hosts.link_in_scope(call.location, channel.scope).call(Locate(call.path))
        if where.worktree is None:
            raise MoorageError("not_found", f"{where.folder} is not in a git repository")
        return where.worktree.path

    async def update(call: calls.UpdateWorktree, channel: Channel) -> calls.Updated:
        link, path = hosts.link_in_scope(call.location, channel.scope), await root_of(call, channel)
        for terminal in () if call.force else worktrees.terminals_in(link.location, path):
            agent = terminals.observed[terminal].agent
            if agent and agent.state in ("working", "waiting"):
                raise MoorageError(
                    "confirm",
                    f"{agent.name} is still at work in {path}, and its files would change under it",
                )
        return await link.call(calls.UpdateCheckout(path))

    async def resolve(call: calls.AskToResolve, channel: Channel) -> calls.ResolveRequest:
        link, path = hosts.link_in_scope(call.location, channel.scope), await root_of(call, channel)
        state = next((s for s in await states.read(link, path) if s.path == path), None)
        text = resolve_prompt(state or calls.WorktreeState(path=path))
        terminal = await prompts.submit_to_worktree(link.location, path, text)
        return calls.ResolveRequest(terminal=terminal, text=text)

    router.add(calls.UpdateWorktree, update, scoped=True)
    router.add(calls.AskToResolve, resolve, scoped=True)
