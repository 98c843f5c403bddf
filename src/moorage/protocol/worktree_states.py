"""The live state of worktrees: what each holds, and whether it still merges."""

from typing import ClassVar, Literal

from msgspec import Struct

from moorage.protocol.calls import Call, Route, Stream
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.projects import Worktree


class Collision(Struct, frozen=True, kw_only=True):
    """Another worktree whose work would conflict with this one's."""

    branch: str | None
    worktree: str
    paths: tuple[str, ...]
    rival: bool = False  # Both are from one fan-out, so they are expected to conflict.


class WorktreeState(Worktree, frozen=True, kw_only=True):
    """A worktree as it is now. Sizes, conflicts and collisions include uncommitted work."""

    location: str = ""
    repo: str = ""
    head: str | None = None  # Its last commit.
    tree: str | None = None  # Its present files. Null until they are read, and after an `error`.
    dirty: bool = False
    # The branch that the fields below refer to: `base`, or its upstream if that is further on.
    target: str | None = None
    ahead: int = 0
    behind: int = 0
    changed_count: int = 0
    insertions: int = 0
    deletions: int = 0
    conflicts: tuple[str, ...] = ()  # The files in which merging with `target` would conflict.
    absorbed: bool = False  # `target` has its changes but not its commits, as after a squash.
    collides: tuple[Collision, ...] = ()
    unresolved: tuple[str, ...] = ()  # The files of a merge or rebase that stopped on a conflict.
    error: str | None = None  # Why it could not be read.

    @property
    def key(self) -> str:
        return f"{self.location}:{self.path}"


WORKTREE_STATES = CollectionSpec("worktree_states", WorktreeState)
"""Every worktree of every open project, by `LOCATION:PATH`."""


class WorktreeReport(WorktreeState, frozen=True, kw_only=True):
    """A worktree's state, with the result of its check, and its ports."""

    check: Literal["passing", "failing", "running", "stale"] | None = None
    port: int | None = None  # The first of its ten ports.


class ListWorktrees(Call[list[WorktreeReport]], tag="worktree.list"):
    """Read the state of every worktree of the repository around `path`, open or not."""

    path: str
    location: str | None = None


class ReadWorktreeStates(Call[list[WorktreeState]], tag="host.read_worktree_states"):
    """The host's part of `ListWorktrees`."""

    route: ClassVar[Route] = Route.HOST
    path: str


class WatchWorktreeStates(Stream[list[WorktreeState]], tag="host.watch_worktree_states"):
    """Stream the states of all of a repository's worktrees, again whenever one changes."""

    route: ClassVar[Route] = Route.HOST
    path: str


class Updated(Struct, frozen=True, kw_only=True):
    """The result of `UpdateWorktree`."""

    worktree: str
    target: str
    commits: int  # How many commits were brought in. 0 if it was up to date.
    warnings: tuple[str, ...] = ()


class UpdateWorktree(Call[Updated], tag="worktree.update"):
    """Fetch a worktree's target branch and merge it in. Uncommitted work stays uncommitted.

    A conflict fails with `conflict`, names the files, and changes nothing. While an agent works in
    the worktree it fails with `confirm`, unless `force` is set.
    """

    path: str
    force: bool = False
    location: str | None = None


class UpdateCheckout(Call[Updated], tag="host.update_worktree"):
    """The host's part of `UpdateWorktree`. With `to`, it merges that commit and fetches nothing."""

    route: ClassVar[Route] = Route.HOST
    path: str
    to: str | None = None


class ResolveRequest(Struct, frozen=True, kw_only=True):
    """The result of `AskToResolve`: what was sent, and to which terminal."""

    terminal: str
    text: str


class AskToResolve(Call[ResolveRequest], tag="worktree.resolve"):
    """Ask a worktree's agent to merge the target branch and to resolve the conflicts."""

    path: str
    location: str | None = None
