"""Runs: each invocation of a Command, and the changes that it made.

A field named `run` takes a run's id, a prefix of one, or the run's terminal.
"""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from moorage.protocol.calls import Call
from moorage.protocol.changes import Changes
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.privacy import AlwaysStored
from moorage.protocol.records import Lifetime, Size

MAX_FAN_OUT = 50

Outcome = Literal[
    "preparing",  # It has not launched: it is queued, or the set-up of its worktree is running.
    "running",
    "done",  # It exited with 0, or its agent ended a turn. Another turn makes it `running` again.
    "failed",
    "stopped",  # Its terminal was closed or put to sleep while it was working, or it was cancelled.
]

WaitReason = Literal[
    "slot",  # `fleet.max_working` tasks are at work.
    "memory",  # It does not fit in the memory budget, or memory is short.
    "after",  # Another task has yet to land.
    "blocked",  # The task that it waits for failed or is gone, so the user must decide.
    "host",  # Its host is unreachable.
    "limit",  # Its agent has reached a usage limit in another run.
    "turn",  # There is room, and the tasks before it are being started.
]


class Waiting(Struct, frozen=True):
    """Why a task is still in the queue. `text` says it to the user."""

    reason: WaitReason
    text: str


class Invocation(Struct, frozen=True, kw_only=True):
    """The record of one run."""

    id: AlwaysStored[str]
    command: AlwaysStored[str]
    prompt: str
    location: AlwaysStored[str]
    lifetime: AlwaysStored[Lifetime] = "durable"
    cwd: AlwaysStored[str]
    repo: AlwaysStored[str | None] = None
    worktree: AlwaysStored[str | None] = None
    branch: AlwaysStored[str | None] = None
    # Shared by the runs of a fan-out, each in a worktree made for it.
    group: AlwaysStored[str | None] = None
    terminal: AlwaysStored[str | None] = None
    setup_terminal: AlwaysStored[str | None] = None
    started_at: AlwaysStored[float]
    ended_at: AlwaysStored[float | None] = None
    outcome: AlwaysStored[Outcome] = "preparing"
    exit_code: AlwaysStored[int | None] = None
    error: AlwaysStored[str | None] = None
    # The first `review.max_files` of `changed_count`.
    changed_files: AlwaysStored[tuple[str, ...]] = ()
    changed_count: AlwaysStored[int] = 0
    insertions: AlwaysStored[int] = 0
    deletions: AlwaysStored[int] = 0
    changes_error: AlwaysStored[str | None] = None  # Why the changes could not be found.
    # Other runs in the same worktree at the same time.
    overlapped: AlwaysStored[tuple[str, ...]] = ()
    reviewed: AlwaysStored[bool] = False
    kept: AlwaysStored[str | None] = None  # What became of its work, such as `merged into main`.
    warnings: tuple[str, ...] = ()  # Those of making its worktree.
    model: AlwaysStored[str | None] = None
    permission_mode: AlwaysStored[str | None] = None
    # The rest is for a run that came through the task queue. While it is queued, `branch` is the
    # name that it will get, and `started_at` is `queued_at`.
    queued_at: AlwaysStored[float | None] = None
    batch: AlwaysStored[str | None] = None  # Shared by the runs of one task list.
    position: AlwaysStored[float] = 0  # The queue's order: the lowest starts first.
    after: AlwaysStored[tuple[str, ...]] = ()  # The runs that it still waits for to land.
    waiting: AlwaysStored[Waiting | None] = None  # Set exactly while it is queued.
    issue: str | None = None  # The URL of the issue that it was made from.


RUNS = CollectionSpec("runs", Invocation)


class StartRuns(Call[list[Invocation]], tag="run.start"):
    """Run a Command in `cwd`, or once in each of `worktrees` new worktrees (a fan-out).

    Several `commands` are assigned to the worktrees in rotation. The call returns once each run has
    a terminal or has failed, or without `wait` as soon as the set-ups have started. It fails with
    `confirm` for a repo's Command or set-up that is not trusted.

    `branch`, `base`, `setup` and `fresh` are as in `NewWorktree`, and `inherit` is as in
    `NewTerminal`. A caller that names the `group` can find its runs after a lost connection.
    """

    commands: tuple[str, ...]
    cwd: str
    prompt: str = ""
    worktrees: int = 0
    branch: str | None = None
    base: str | None = None
    setup: str | None = None
    location: str | None = None
    lifetime: Lifetime | None = None
    size: Size | None = None
    inherit: dict[str, str] | None = None
    wait: bool = True
    fresh: bool = False
    group: Annotated[str, Meta(max_length=64)] | None = None
    model: str | None = None
    permission_mode: str | None = None


class ListRuns(Call[list[Invocation]], tag="run.list"):
    """List the runs, oldest first."""


class ShowRun(Call[Invocation], tag="run.show"):
    run: str


class WaitRun(Call[Invocation], tag="run.wait"):
    """Return a run, with its changes, once it is neither preparing nor running, or is blocked."""

    run: str


class ShowRunChanges(Call[Changes], tag="run.changes"):
    """The files that a run has changed so far. `ReadDiff` gives the text of the changes."""

    run: str


class ReviewRun(Call[Invocation], tag="run.review"):
    run: str
    reviewed: bool = True


class ForgetRun(Call[None], tag="run.forget"):
    """Delete a run's record and its diff. Its terminal and its worktree stay."""

    run: str
