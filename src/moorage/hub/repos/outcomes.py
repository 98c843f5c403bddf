"""Decides a run's outcome from the state of its terminal. Pure."""

from collections.abc import Iterable
from typing import Literal

from moorage.protocol.records import Halves
from moorage.protocol.runs import Invocation, Outcome
from moorage.protocol.worktree_states import WorktreeState

IN_PROGRESS: tuple[Outcome, ...] = ("preparing", "running")


def is_blocked(run: Invocation) -> bool:
    """True for a queued task that will not start unless the user does something."""
    return run.waiting is not None and run.waiting.reason == "blocked"


def outcome_of(
    run: Invocation, terminal: Halves | None, *, turn_began: bool
) -> Literal["running", "done", "failed", "stopped"] | None:
    """The run's new outcome, or None if it is unchanged.

    An agent is also idle before its first turn, so idle counts as finished only if `turn_began`.
    """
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


def was_merged_by_hand(
    run: Invocation,
    last_tree: str | None,
    old: WorktreeState | None,
    new: WorktreeState,
    *,
    has_rivals: bool,
) -> bool:
    """Whether the target got the run's work without Keep. `last_tree` is what the run left."""
    if not (run.outcome == "done" and run.changed_count and new.target) or new.dirty:
        return False
    if new.ahead:
        return new.absorbed and not has_rivals  # A rival may have made the very same change.
    # Otherwise its work may have been discarded.
    return new.tree == last_tree or bool(old and old.ahead and old.head == new.head)


def overlaps(run: Invocation, others: Iterable[Invocation]) -> tuple[str, ...]:
    """The ids of the runs that shared this run's folder, so their work may be in its diff."""
    return tuple(
        other.id
        for other in others
        if other.id != run.id
        and (other.location, other.worktree or other.cwd) == (run.location, run.worktree or run.cwd)
        and other.terminal is not None
        and (other.ended_at is None or other.ended_at > run.started_at)
    )
