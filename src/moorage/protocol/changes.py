"""What changed in a worktree: lists of files, their patches, and comments on their lines."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

from moorage.protocol.calls import Call, Route, Stream
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.settings import Section


class ReviewSettings(Section, frozen=True):
    """Diffs, and the record of runs."""

    name: ClassVar[str] = "review"
    sent_to_remote_hosts: ClassVar[bool] = True
    max_file_bytes: Annotated[
        int,
        Meta(ge=1024, le=8 << 20, description="The largest file whose diff is shown, in bytes."),
    ] = 1 << 20
    max_files: Annotated[
        int, Meta(ge=1, le=5000, description="How many changed files a diff or a run lists.")
    ] = 1000
    kept_runs: Annotated[
        int, Meta(ge=1, le=5000, description="Beyond this many, the oldest ended runs are dropped.")
    ] = 300
    store_megabytes: Annotated[
        float,
        Meta(
            gt=0,
            description="The room for the diffs of runs and turns, for each repository. "
            "Beyond it, the oldest are no longer kept.",
        ),
    ] = 512


class Comparison(Struct, frozen=True, kw_only=True):
    """Two git trees to compare.

    Their host's store for `repo` has the objects that git lacks. `store` is the name under which
    they are kept there.
    """

    repo: str
    store: str
    before: str
    after: str


class FileChange(Struct, frozen=True, kw_only=True):
    """One changed file. `key` identifies its old and new content, and so its patch."""

    path: str
    old_path: str | None
    status: Literal["added", "modified", "deleted", "renamed"]
    key: str
    insertions: int
    deletions: int
    # Why the file has no patch. `same` means that only its name or mode changed, or it is empty.
    notice: Literal["binary", "huge", "submodule", "type", "same"] | None
    submodule: str | None = None  # The path of the submodule that the file is in.
    unrecorded: str | None = None  # If its content was not recorded, a sentence that says why.


class Changes(Struct, frozen=True, kw_only=True):
    comparison: Comparison
    files: list[FileChange]  # The first `review.max_files` of `count`.
    count: int
    insertions: int
    deletions: int
    base: str | None = None  # The branch that the worktree is compared with, if any.


class WatchChanges(Stream[Changes], tag="changes.watch"):
    """Stream a worktree's changes since its last commit, or since it forked from its base."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str
    since: Literal["commit", "base"] = "base"


class ReadPatch(Call[None], tag="changes.patch"):
    """Send the hunks of the file with `key` as DATA, with `context` lines around each change."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    comparison: Comparison
    key: str
    context: Annotated[int, Meta(ge=0, le=100_000_000)] = 3
    ignore_space: bool = False


class ReadDiff(Call[None], tag="changes.diff"):
    """Send the whole comparison as DATA, in one unified diff."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    comparison: Comparison


class LineComment(Struct, frozen=True, kw_only=True):
    """A review comment on one line of a diff. `quote` is the text of that line."""

    path: str
    line: int
    removed: bool = False  # The line was removed, so `line` is its number in the old content.
    quote: str = ""
    text: str
    id: str = ""  # Chosen by the client. Without one, a comment is known by its line.
    # The lines around `quote`, by which the comment finds its line after the file has changed.
    above: tuple[str, ...] = ()
    below: tuple[str, ...] = ()
    location: str | None = None
    worktree: str | None = None
    ephemeral: bool = False  # Set by the hub. The comment is not stored on disk.


COMMENTS = CollectionSpec("comments", tuple[LineComment, ...])
"""The comments that have not been sent yet, by terminal.

Those written while their worktree had no agent are under `LOCATION:WORKTREE`. Any key of this
collection can be given as the `terminal` of the two calls below, even after the terminal closed.
"""


class SetComment(Call[None], tag="comments.set"):
    """Save a draft comment, replacing any with its id or line. Empty text deletes the draft."""

    terminal: str
    comment: LineComment


class SendComments(Call[int], tag="comments.send"):
    """Give the drafts to the terminal's agent as one prompt, and return how many there were."""

    terminal: str
