"""The fleet: one row for each task, grouped by what the user must do. Pure.

The app's `features/fleet/policy.ts` follows the same rules, and the two share test vectors.
"""

from collections.abc import Iterable, Mapping
from typing import Literal, get_args

from msgspec import Struct

from moorage.protocol.checks import Check, CheckStatus
from moorage.protocol.labels import terminal_label
from moorage.protocol.pull_requests import PullRequestState
from moorage.protocol.records import Terminal
from moorage.protocol.resources import ResourceUse
from moorage.protocol.runs import Invocation
from moorage.protocol.sensed import PullRequest
from moorage.protocol.spending import Tokens
from moorage.protocol.worktree_states import WorktreeState

# The pauses of a queue of prompts that the user did not ask for, and that no other state shows.
_STUCK = ("ended", "interrupted", "failed")

FleetGroup = Literal["answer", "review", "working", "waiting", "landed", "other"]
GROUPS: tuple[FleetGroup, ...] = get_args(FleetGroup)
MAX_TITLE_CHARS = 200


class FleetRow(Struct, frozen=True, kw_only=True):
    """A task, or a terminal that is none. `id` is its terminal's, or its run's if it has none."""

    id: str
    group: FleetGroup
    state: str
    title: str
    detail: str = ""  # Its question, its error, why it waits, or else the start of its last reply.
    terminal: str | None = None
    run: str | None = None
    agent: str | None = None
    location: str
    repo: str | None = None
    worktree: str | None = None
    branch: str | None = None
    changed_count: int = 0
    insertions: int = 0
    deletions: int = 0
    check: CheckStatus | None = None
    conflicts: tuple[str, ...] = ()
    pull_request: PullRequest | None = None
    tokens: Tokens | None = None
    memory_bytes: int = 0  # Of the terminal's whole process tree.
    cpu_percent: float = 0
    started_at: float


class FleetSources(Struct, kw_only=True):
    """What the rows are made from. The three mappings of worktrees are by `LOCATION:PATH`."""

    terminals: Mapping[str, Terminal]
    runs: Iterable[Invocation]
    worktrees: Mapping[str, WorktreeState] = {}
    checks: Mapping[str, Check] = {}
    pull_requests: Mapping[str, PullRequestState] = {}
    resources: Mapping[str, ResourceUse] = {}
    questions: Mapping[str, str] = {}  # What each terminal asks, in its own words.


def fleet_rows(sources: FleetSources) -> list[FleetRow]:
    """The rows by group. In a group the oldest is first, and queued tasks are in their order."""
    tasks = _tasks(sources)
    tasks.sort(key=lambda task: task[0].position if task[0] and task[0].waiting else 0)
    rows = [_row(run, terminal, sources) for run, terminal in tasks]
    return sorted(rows, key=lambda row: GROUPS.index(row.group))


def _tasks(sources: FleetSources) -> list[tuple[Invocation | None, Terminal | None]]:
    """Each run with its terminal, and each other terminal, oldest first."""
    unclaimed = dict(sources.terminals)
    tasks: list[tuple[Invocation | None, Terminal | None]] = []
    closed: list[Invocation] = []
    for run in sorted(sources.runs, key=lambda run: -run.started_at):
        if terminal := unclaimed.pop(run.terminal or run.setup_terminal or "", None):
            tasks.append((run, terminal))
        elif not run.worktree and run.outcome in ("preparing", "failed") and not run.terminal:
            tasks.append((run, None))
        else:
            closed.append(run)
    # A run whose terminal is closed stays for as long as nothing else stands for its worktree.
    shown = {f"{run.location}:{run.worktree}" for run, _ in tasks if run}
    for run in closed:
        key = f"{run.location}:{run.worktree}"
        if run.worktree != run.repo and key in sources.worktrees and key not in shown:
            shown.add(key)
            tasks.append((run, None))
    tasks += [(None, terminal) for terminal in unclaimed.values()]
    return sorted(tasks, key=lambda task: _started_at(*task))


def _started_at(run: Invocation | None, terminal: Terminal | None) -> float:
    return run.started_at if run else terminal.created_at if terminal else 0


def _row(run: Invocation | None, terminal: Terminal | None, sources: FleetSources) -> FleetRow:
    owner, place = terminal or run, run or (terminal and terminal.git)
    assert owner is not None
    key = f"{owner.location}:{place and place.worktree}"
    # The main checkout holds the user's own work too, so only a run's part of it counts.
    state = sources.worktrees.get(key) if place and place.worktree != place.repo else None
    size = state if state and state.tree else run
    pull_request, check = sources.pull_requests.get(key), sources.checks.get(key)
    group, word, detail = classify(run, terminal, pull_request, bool(size and size.changed_count))
    if word == "asking":
        detail = " ".join(sources.questions.get(owner.id, detail).split())
    conversation = terminal.conversation if terminal else None
    use = sources.resources.get(owner.id, ResourceUse(memory_bytes=0))
    return FleetRow(
        id=owner.id,
        group=group,
        state=word,
        title=title_of(run, terminal),
        detail=detail or (conversation.reply if conversation else ""),
        terminal=terminal.id if terminal else None,
        run=run.id if run else None,
        agent=conversation.agent if conversation else run.command if run else None,
        location=owner.location,
        repo=place.repo if place else None,
        worktree=place.worktree if place else None,
        branch=state.branch if state else place.branch if place else None,
        changed_count=size.changed_count if size else 0,
        insertions=size.insertions if size else 0,
        deletions=size.deletions if size else 0,
        check=check.status(None if check.stale else check.tree) if check else None,
        conflicts=state.conflicts if state else (),
        pull_request=pull_request,
        tokens=conversation.tokens if conversation else None,
        memory_bytes=use.memory_bytes,
        cpu_percent=use.cpu_percent,
        started_at=_started_at(run, terminal),
    )


def title_of(run: Invocation | None, terminal: Terminal | None) -> str:
    if run and (prompt := run.prompt.strip()) and not (terminal and terminal.name):
        return prompt.partition("\n")[0][:MAX_TITLE_CHARS]
    return terminal_label(terminal) if terminal else run.command if run else ""


def classify(
    run: Invocation | None,
    terminal: Terminal | None,
    pull_request: PullRequestState | None,
    changed: bool,
) -> tuple[FleetGroup, str, str]:
    """A task's group, its state in a word, and the reason for that state if it has one."""
    agent = terminal.agent if terminal else None
    if run and run.waiting:
        blocked = run.waiting.reason == "blocked"
        return (
            "answer" if blocked else "waiting",
            "blocked" if blocked else "queued",
            run.waiting.text,
        )
    if agent and agent.state == "waiting":
        return "answer", "asking", agent.reason or ""
    if agent and agent.limit:
        return "waiting", agent.limit.kind, agent.limit.text
    if run and run.outcome == "preparing":
        return "working", "setting up", ""
    if (agent and agent.state == "working") or (run and run.outcome == "running"):
        return "working", "working", ""
    if terminal and terminal.queue and terminal.queue.paused in _STUCK:
        return "answer", "paused", "Its queued prompts wait until you resume them"
    if run and run.kept and run.kept.startswith("merged into"):
        return "landed", "merged", run.kept
    if not (run or agent or (terminal and terminal.conversation)):
        return "other", _resting_state(terminal), ""
    if pull_request and pull_request.state == "merged":
        return "landed", "merged", ""
    if (agent and agent.reason == "error") or (run and run.outcome == "failed"):
        return "answer", "failed", (run and run.error) or ""
    if pull_request and pull_request.state != "closed":
        if feedback := _feedback_on(pull_request):
            return "answer", "feedback", feedback
        return "waiting", "pull request", ""
    if agent and agent.reason == "interrupted":
        return "review", "interrupted", "Its last turn was interrupted"
    if run or changed or (terminal and terminal.conversation and terminal.conversation.reply):
        return "review", "stopped" if run and run.outcome == "stopped" else "done", ""
    return "other", _resting_state(terminal), ""


def _feedback_on(pull_request: PullRequestState) -> str:
    """Its failing checks, or else the last comment by someone else."""
    if pull_request.failing:
        return "Failed: " + ", ".join(check.name for check in pull_request.failing)
    others = [each for each in pull_request.comments if not each.own]
    return f"{others[-1].author}: {others[-1].excerpt}" if others else ""


def _resting_state(terminal: Terminal | None) -> str:
    if terminal and terminal.running:
        return "idle" if terminal.agent else "running"
    return "asleep" if terminal and terminal.state == "sleeping" else "exited"
