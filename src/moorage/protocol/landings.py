"""Landings: several worktrees kept one after another, each checked on top of the last.

`path` and `location` are as in `projects`.
"""

from typing import ClassVar, Literal

from msgspec import Struct

from moorage.protocol.calls import Call, Route, Stream
from moorage.protocol.collections import CollectionSpec

MAX_LANDED_AT_ONCE = 200

SetAsideCause = Literal[
    "conflict",
    "check_failed",
    "tree_changed",  # It is no longer as it was shown.
    "agent_working",
    "stopped",  # The user stopped the landing, or a restart did.
    "error",
]


class LandingChoice(Struct, frozen=True, omit_defaults=True):
    """A worktree to land. `expect` is its review's tree, and defaults to the present one."""

    path: str
    expect: str | None = None
    message: str = ""


class LandingItem(Struct, frozen=True, kw_only=True):
    """One worktree of a landing. The last three states are final."""

    worktree: str
    branch: str | None
    target: str | None
    tree: str  # The tree that was reviewed.
    state: Literal["waiting", "checking", "merging", "landed", "unchanged", "set_aside"] = "waiting"
    cause: SetAsideCause | None = None
    reason: str = ""  # Why it was set aside, in words.
    conflicts: tuple[str, ...] = ()
    check: str | None = None  # The id of its check on top of the target.
    result: str | None = None  # The tree that the target gets.
    commit: str | None = None  # The target's commit once it has landed.
    warnings: tuple[str, ...] = ()


class Landing(Struct, frozen=True, kw_only=True):
    id: str
    location: str
    repo: str
    items: tuple[LandingItem, ...]
    started_at: float
    ended_at: float | None = None


LANDINGS = CollectionSpec("landings", Landing)
"""The latest landings, by id."""


class StartLanding(Call[Landing], tag="landing.start"):
    """Begin to land worktrees of one repository, in this order, each into its own base.

    One that conflicts or fails its check is set aside, and the rest go on. To be checked, a
    worktree first gets its target merged into it, and it keeps that merge if it is set aside.
    """

    worktrees: tuple[LandingChoice, ...]
    squash: bool = False
    check: bool = True
    location: str | None = None


class ShowLanding(Call[Landing], tag="landing.show"):
    """A landing as it is now or, with `wait`, once it has ended."""

    id: str
    wait: bool = False


class WatchLanding(Stream[Landing], tag="landing.watch"):
    """Stream a landing each time that it changes, until it has ended."""

    id: str


class StopLanding(Call[Landing], tag="landing.stop"):
    """Set aside the worktrees that have not landed yet. A merge that has begun is finished."""

    id: str


class WaitForRepo(Call[None], tag="host.wait_for_repo"):
    """Return once the changes that the host is making to a repository, such as a Keep, are done."""

    route: ClassVar[Route] = Route.HOST
    path: str
