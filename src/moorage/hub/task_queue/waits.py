"""Decides whether a run has landed, and what a task that waits for it should be told. Pure."""

from collections.abc import Callable, Mapping

from moorage.hub.repos.outcomes import is_blocked
from moorage.protocol.runs import Invocation, Waiting
from moorage.protocol.sensed import PullRequest
from moorage.protocol.worktree_states import WorktreeState


def has_landed(
    run: Invocation, launched_at: str | None, state: WorktreeState | None, pr: PullRequest | None
) -> bool:
    """True after a Keep that merged, a merged pull request, or a merge that the user made by hand.

    `launched_at` is the worktree's commit at the launch, and `state` is the worktree as it is now.
    """
    if "merged into " in (run.kept or "") or (pr is not None and pr.state == "merged"):
        return True
    if not (run.outcome == "done" and run.changed_count and state and state.tree and state.target):
        return False
    return state.head != launched_at and not (state.ahead or state.dirty)


def without_landed(
    after: tuple[str, ...], landed: Invocation, runs: Mapping[str, Invocation]
) -> tuple[str, ...]:
    """Only one run of a fan-out lands, and that ends the wait for its rivals too."""
    return tuple(key for key in after if _task_of(key, runs) != (landed.group or landed.id))


def held_by(
    run: Invocation, runs: Mapping[str, Invocation], was_removed: Callable[[Invocation], bool]
) -> Waiting | None:
    """Why the tasks in `run.after` hold it back. None if there are none."""
    rivals: dict[str, list[Invocation | None]] = {}
    for key in run.after:
        rivals.setdefault(_task_of(key, runs), []).append(runs.get(key))
    for each in rivals.values():
        if all(obstacles := [_obstacle(other, was_removed) for other in each]):
            can_go_on = any(other and other.terminal and not was_removed(other) for other in each)
            advice = "prompt that one again, start" if can_go_on else "start"
            return Waiting("blocked", f"{obstacles[0]}; {advice} this one now, or cancel it")
    names = [_name(next(filter(None, each))) for each in rivals.values()]
    return Waiting("after", f"Waiting for {', '.join(names[:3])} to land") if names else None


def _task_of(key: str, runs: Mapping[str, Invocation]) -> str:
    return (runs[key].group or key) if key in runs else key


def _name(run: Invocation) -> str:
    branch = run.branch or run.id[:8]
    return branch.rpartition("-")[0] or branch if run.group else branch


def _obstacle(run: Invocation | None, was_removed: Callable[[Invocation], bool]) -> str | None:
    """Why a run is not on its way to landing. That can change, as when it gets another prompt."""
    if run is None:
        return "The task that it waits for is gone"
    subject = f"It waits for {_name(run)}, which"
    if run.kept and run.kept.startswith("http"):
        return None  # Its pull request is open.
    if is_blocked(run):
        return f"{subject} is blocked"
    if run.outcome == "failed":
        return f"{subject} failed"
    if run.outcome == "stopped":
        return f"{subject} was {'stopped' if run.terminal else 'cancelled'}"
    if run.outcome == "done" and was_removed(run):
        return f"{subject} was removed before it landed"
    if run.outcome == "done" and not (run.changed_count or run.changes_error):
        return f"{subject} changed nothing"
    return None
