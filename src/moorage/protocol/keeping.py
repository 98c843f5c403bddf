"""The review of a worktree, which is what Keep would land, and the choice of a part of it.

`path` and `location` are as in `projects`. A file's path is relative to its worktree's root.
"""

from typing import ClassVar, Final

from msgspec import Struct

from moorage.protocol.calls import Call, Route, Stream
from moorage.protocol.changes import Changes

TREE_CHANGED: Final = "tree_changed"
"""An error's cause: the worktree is no longer as it was shown, so nothing was changed."""
TARGET_MOVED: Final = "target_moved"
"""An error's cause: the target branch moved, so nothing was changed."""

NESTED_REPOSITORIES = "these folders have a .git of their own, so their files are left out"


class WorktreeReview(Struct, frozen=True, kw_only=True):
    """A worktree's present tree, compared with the point where it left its target branch.

    Without a target, as in the main checkout, it is compared with its last commit.
    """

    tree: str  # Give this to Keep or to a discard as `expect`.
    branch: str | None
    target: str | None
    changes: Changes
    # In the review of one run: files that also hold earlier uncommitted work, in the same lines.
    mixed: tuple[str, ...] = ()
    nested: tuple[str, ...] = ()  # Untracked folders that are repositories. `tree` lacks them.


class ShowReview(Call[WorktreeReview], tag="review.show"):
    """The review of a worktree against `into`, which defaults to the worktree's base.

    If `run` ran in the main checkout, other uncommitted work is left out of the tree. With
    `since`, a tree that was shown earlier, `changes` lists what has changed since that tree.
    """

    path: str
    into: str | None = None
    run: str | None = None
    since: str | None = None
    location: str | None = None


class WatchReview(Stream[WorktreeReview], tag="review.watch"):
    """As `ShowReview`, and again each time that the review changes."""

    path: str
    into: str | None = None
    run: str | None = None
    location: str | None = None


class FilePart(Struct, frozen=True):
    """A changed file, all the changed files in a folder, or some hunks of one file.

    A hunk is named by its header, such as `@@ -3,7 +3,8 @@`, in a patch with any context.
    """

    path: str
    hunks: tuple[str, ...] = ()


class KeepChoice(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What to keep of a review. The default is all of it, as it is now, with its commits."""

    run: str | None = None  # As in `ShowReview`.
    # The review's `tree`, and its `changes.comparison.before`. If either differs by now, the call
    # fails with the cause `tree_changed`.
    expect: str | None = None
    expect_base: str | None = None
    # A plan's `result`. If the target would get any other tree, the cause is `target_moved`.
    expect_result: str | None = None
    only: tuple[str, ...] = ()  # Files or folders. Empty means every file.
    leave_out: tuple[FilePart, ...] = ()
    squash: bool = False


class ListAgentsAtWork(Call[tuple[str, ...]], tag="review.agents_at_work"):
    """The terminals in a worktree whose agents are working or asking, or whose runs go on."""

    path: str
    location: str | None = None


class Discarded(Struct, frozen=True, kw_only=True):
    """A discard that was made or undone."""

    id: str
    files: tuple[str, ...]


class DiscardChanges(Call[Discarded], tag="review.discard"):
    """Take `parts` of a review out of the worktree's files. The other fields are as for Keep."""

    path: str
    parts: tuple[FilePart, ...]
    expect: str | None = None
    expect_base: str | None = None
    into: str | None = None
    run: str | None = None
    location: str | None = None


class UndoDiscard(Call[Discarded], tag="review.undo_discard"):
    """Put back the discard `id`, or the worktree's latest. A conflict changes nothing."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str
    id: str | None = None
