"""Chooses the agent that receives text about a worktree, such as review comments. Pure."""

from collections.abc import Iterable

from moorage.protocol.records import Halves


def recipient_in(terminals: Iterable[Halves], worktree: str, prefer: str | None) -> str | None:
    """The terminal of the worktree's agent, or None if it has no agent.

    An agent that can take a prompt comes before one that the user must wake. After that `prefer`
    comes first, and then the agent that was active last.
    """
    ranked = []
    for terminal in terminals:
        authored, observed = terminal.authored, terminal.observed
        if observed is None:
            continue
        here = observed.git is not None and observed.git.worktree == worktree
        asleep = authored.state == "sleeping"
        running = observed.agent is not None and observed.agent.state != "exited"
        has_agent = bool(observed.last_agent_command) if asleep else running
        if has_agent and (here or authored.id == prefer):
            ready = not asleep or authored.slept_by == "eco"
            ranked.append(
                (ready, authored.id == prefer, observed.last_activity_at or 0, authored.id)
            )
    return max(ranked)[-1] if ranked else None
