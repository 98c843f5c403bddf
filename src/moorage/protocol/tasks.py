"""Task lists, and the queue in which tasks wait for room.

A task is a run. While it is queued, its `Invocation` has `waiting` set, and no worktree or
terminal. A field named `run` takes what it does in `runs`, or the task's branch.
"""

from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from moorage.protocol.calls import Call, Route
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.records import Lifetime, Size
from moorage.protocol.runs import MAX_FAN_OUT, Invocation
from moorage.protocol.settings import Section

MAX_QUEUED = 1000
MAX_LIST_BYTES = 1 << 20


class FleetSettings(Section, frozen=True):
    """How many queued tasks run at once, and how much memory they may take."""

    name: ClassVar[str] = "fleet"
    sent_to_remote_hosts: ClassVar[bool] = True
    max_working: Annotated[
        int,
        Meta(
            ge=0,
            le=10_000,
            description="A queued task starts only while fewer than this many are at work, on all "
            "hosts together. 0 pauses the queue.",
        ),
    ] = 10
    memory_budget_mb: Annotated[
        int,
        Meta(
            ge=0,
            description="A queued task starts only if the programs in a host's terminals would "
            "stay within this much memory. 0: whatever the machine can spare.",
        ),
    ] = 0
    task_memory_mb: Annotated[
        int,
        Meta(
            ge=1,
            description="The memory set aside for a task at work. This holds until its "
            "agent has been measured.",
        ),
    ] = 400
    reserve_mb: Annotated[
        int,
        Meta(
            ge=0,
            description="Memory is short when less than this is available. 0: a twentieth of the "
            "machine's memory, or of its cgroup's limit, and at least 256 MB.",
        ),
    ] = 0
    sample_seconds: Annotated[
        float,
        Meta(
            ge=0.1,
            le=600,
            description="How often each terminal's memory and CPU are measured, while someone "
            "looks, a task waits for memory, or memory is short.",
        ),
    ] = 2


class AgentChoice(Struct, frozen=True, omit_defaults=True):
    """A Command, and for an agent its model and permission mode. Null is the agent's default."""

    command: str
    model: str | None = None
    permission_mode: str | None = None


class Task(Struct, frozen=True, omit_defaults=True):
    """One entry of a task list."""

    prompt: str
    branch: str | None = None  # Null: a short name is made from the prompt.
    # It starts once these have landed. Each is the branch of a task in the list or of an earlier
    # one, or a run's id.
    after: tuple[str, ...] = ()
    # These replace what was chosen for the whole list.
    command: str | None = None
    model: str | None = None
    permission_mode: str | None = None
    issue: str | None = None  # The URL of the issue that it was made from.


class PlannedTask(Struct, frozen=True, kw_only=True):
    task: Task
    branch: str  # The task's own, or the name made for it.
    problem: str | None = None  # Why it cannot be queued as it is.


class ParseTasks(Call[list[Task]], tag="task.parse"):
    """Read a task list: plain lines or a Markdown list, with indented continuation lines."""

    text: str


class PlanTasks(Call[list[PlannedTask]], tag="task.plan"):
    """The branch that each task would get, and what is wrong with it. Nothing is queued."""

    tasks: tuple[Task, ...]
    cwd: str
    location: str | None = None
    copies: Annotated[int, Meta(ge=1, le=MAX_FAN_OUT)] = 1
    # With these, it also checks that each task's agent can be started, as `QueueTasks` does.
    agents: tuple[AgentChoice, ...] = ()
    search_path: str | None = None


class QueueTasks(Call[list[Invocation]], tag="task.queue"):
    """Queue `copies` runs of each task, for which `agents` take turns. Each gets a new worktree.

    A task that cannot run is returned as `failed`, with its `error`, and the others go on. If none
    can run, the call fails. A second call with the same `batch` queues nothing, and returns the
    runs of the first. With `wait`, it returns once the runs that start at once have a terminal. The
    other fields are as in `StartRuns`.
    """

    tasks: tuple[Task, ...]
    agents: tuple[AgentChoice, ...]
    cwd: str
    copies: Annotated[int, Meta(ge=1, le=MAX_FAN_OUT)] = 1
    base: str | None = None
    fresh: bool = False
    setup: str | None = None
    location: str | None = None
    lifetime: Lifetime | None = None
    size: Size | None = None
    inherit: dict[str, str] | None = None
    batch: Annotated[str, Meta(max_length=64)] | None = None
    wait: bool = True


class MoveTask(Call[Invocation], tag="task.move"):
    """Put a queued task just before another, or without `before` at the end of the queue."""

    run: str
    before: str | None = None


class StartTask(Call[Invocation], tag="task.start"):
    """Start a queued task now, whatever it waits for.

    A task that failed or was cancelled before it launched goes back to the front of the queue.
    """

    run: str


class CancelTask(Call[Invocation], tag="task.cancel"):
    """Take a task out of the queue; it becomes `stopped`. Fails with `conflict` if it started."""

    run: str


class Issue(Struct, frozen=True, kw_only=True):
    number: int
    title: str
    url: str
    labels: tuple[str, ...] = ()
    task: Task


class ListIssues(Call[list[Issue]], tag="task.issues"):
    """Ask `gh` for a repository's open issues that match `search`, or for those in `numbers`."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str
    search: str = ""
    numbers: tuple[int, ...] = ()


class TaskChoices(Struct, frozen=True, kw_only=True):
    """What the New task dialog was last set to."""

    agents: Annotated[tuple[AgentChoice, ...], Meta(max_length=MAX_FAN_OUT)] = ()
    worktrees: int = 1  # For a single task. With 0 it runs in the folder itself.
    base: str | None = None


TASK_CHOICES = CollectionSpec("task_choices", TaskChoices)
"""By the project's `LOCATION:REPO`."""


class RememberChoices(Call[None], tag="task.remember"):
    project: str
    choices: TaskChoices


class HoldEnvironment(Call[None], tag="host.hold_environment"):
    """Keep a batch's environment in memory, and drop those that are not `still_needed`."""

    route: ClassVar[Route] = Route.HOST
    batch: str
    variables: dict[str, str]
    still_needed: tuple[str, ...] = ()


class GetHeldEnvironment(Call[dict[str, str] | None], tag="host.held_environment"):
    """Null after a reboot, or after `stop --all`."""

    route: ClassVar[Route] = Route.HOST
    batch: str
