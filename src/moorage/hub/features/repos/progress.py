"""What a run's terminal says about the run. Pure."""

from collections.abc import Iterable
from typing import Literal

from moorage.protocol.records import Halves
from moorage.protocol.runs import Invocation, Outcome

UNDER_WAY: tuple[Outcome, ...] = ("preparing", "running")


def outcome_of(
    run: Invocation, terminal: Halves | None, *, turn_began: bool
) -> Literal["running", "done", "failed", "stopped"] | None:
    """None if the run stays as it is. An agent is also idle just before its first turn."""
    observed = terminal.observed if terminal and terminal.authored.state == "active" else None
    agent = observed.agent if observed else None
    if run.outcome != "running":
        return "running" if agent and agent.state == "working" else None
    if observed is None:
        return "stopped"
    if not observed.running:
        return "done" if observed.exit_code == 0 else "failed"
    if agent and agent.state == "idle" and turn_began:
        return "failed" if agent.reason == "error" else "done"
    return None


def overlaps(run: Invocation, others: Iterable[Invocation]) -> tuple[str, ...]:
    """The runs whose work can be in the diff of this one, which is under way."""
    return tuple(
        other.id
        for other in others
        if other.id != run.id
        and (other.location, other.worktree or other.cwd) == (run.location, run.worktree or run.cwd)
        and other.terminal is not None
        and (other.ended_at is None or other.ended_at > run.started_at)
    )
