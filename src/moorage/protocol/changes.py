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
        Meta(ge=1024, le=8 << 20, description="A larger file gets a notice in place of its diff."),
    ] = 1 << 20
    max_files: Annotated[
        int, Meta(ge=1, le=5000, description="How many changed files a diff or a run lists.")
    ] = 1000
    kept_runs: Annotated[
        int, Meta(ge=1, le=5000, description="Beyond this many, the oldest ended runs are dropped.")
    ] = 300


class Comparison(Struct, frozen=True, kw_only=True):
    """Two trees, and the store on their host that holds what the repo does not."""

    repo: str
    store: str
    before: str
    after: str


class FileChange(Struct, frozen=True, kw_only=True):
    """`key` names its two contents, so equal keys have equal patches."""

    path: str
    old_path: str | None
    status: Literal["added", "modified", "deleted", "renamed"]
    key: str
    insertions: int
    deletions: int
    # Why it has no patch. `same`: only its name or its mode changed, or it is empty.
    notice: Literal["binary", "huge", "submodule", "type", "same"] | None


class Changes(Struct, frozen=True, kw_only=True):
    comparison: Comparison
    files: list[FileChange]  # The first `review.max_files` of `count`.
    count: int
    insertions: int
    deletions: int
    base: str | None = None  # The branch that it is compared with, if it is one.


class WatchChanges(Stream[Changes], tag="changes.watch"):
    """A worktree's files against its last commit, or against where it left its base, live."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str
    since: Literal["commit", "base"] = "base"


class ReadPatch(Call[None], tag="changes.patch"):
    """The hunks of the file that has `key`, as DATA, with `context` lines around each change."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    comparison: Comparison
    key: str
    context: Annotated[int, Meta(ge=0, le=100_000_000)] = 3
    ignore_space: bool = False


class ReadDiff(Call[None], tag="changes.diff"):
    """The whole comparison as one unified diff, as DATA."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    comparison: Comparison


class LineComment(Struct, frozen=True, kw_only=True):
    path: str
    line: int
    removed: bool = False  # `line` counts in the old content.
    quote: str = ""
    text: str


COMMENTS = CollectionSpec("comments", tuple[LineComment, ...])
"""The comments that have not been sent yet, by terminal."""


class SetComment(Call[None], tag="comments.set"):
    """Draft a comment, in place of any on that line. Empty text deletes it."""

    terminal: str
    comment: LineComment


class SendComments(Call[int], tag="comments.send"):
    """Give the drafts to the terminal's agent as one prompt, and return how many there were."""

    terminal: str
