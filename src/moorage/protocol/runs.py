"""Runs: each invocation of a Command, and what it changed.

`run` is a run's id, a prefix of one, or its terminal.
"""

from typing import Literal

from msgspec import Struct

from moorage.protocol.calls import Call
from moorage.protocol.changes import Changes
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.records import Lifetime, Size

MAX_FAN_OUT = 50

Outcome = Literal[
    "preparing",  # Its worktree's set-up runs.
    "running",
    "done",  # It exited with 0, or its agent ended a turn. Another turn makes it `running` again.
    "failed",
    "stopped",  # It was closed or put to sleep at work.
]


class Invocation(Struct, frozen=True, kw_only=True):
    id: str
    command: str
    prompt: str
    location: str
    lifetime: Lifetime = "durable"
    cwd: str
    repo: str | None = None
    worktree: str | None = None
    branch: str | None = None
    group: str | None = None  # Shared by the runs of a fan-out, each in a worktree made for it.
    terminal: str | None = None
    setup_terminal: str | None = None
    started_at: float
    ended_at: float | None = None
    outcome: Outcome = "preparing"
    exit_code: int | None = None
    error: str | None = None
    changed_files: tuple[str, ...] = ()  # The first `review.max_files` of `changed_count`.
    changed_count: int = 0
    insertions: int = 0
    deletions: int = 0
    changes_error: str | None = None  # Why the changes could not be found.
    overlapped: tuple[str, ...] = ()  # Runs in the same worktree at the same time.
    reviewed: bool = False
    kept: str | None = None  # What became of its work, such as `merged into main`.


RUNS = CollectionSpec("runs", Invocation)


class StartRuns(Call[list[Invocation]], tag="run.start"):
    """Run a Command in `cwd`, or fanned out over new `worktrees`; several Commands take turns.

    It returns once each has a terminal or has failed, or without `wait` as soon as the set-ups
    have started. Fails with `confirm` for a repo's Command or set-up that is not trusted.
    `branch`, `base` and `setup` are as for `NewWorktree`, and `inherit` as for `NewTerminal`.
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


class ListRuns(Call[list[Invocation]], tag="run.list"):
    """Oldest first."""


class ShowRun(Call[Invocation], tag="run.show"):
    run: str


class WaitRun(Call[Invocation], tag="run.wait"):
    """Return once it is neither preparing nor running, with its changes."""

    run: str


class ShowRunChanges(Call[Changes], tag="run.changes"):
    """What it changed; so far, if it is still running. `ReadDiff` gives the text."""

    run: str


class ReviewRun(Call[Invocation], tag="run.review"):
    run: str
    reviewed: bool = True


class ForgetRun(Call[None], tag="run.forget"):
    """Drop its record and its diff. Its terminal and its worktree stay."""

    run: str
