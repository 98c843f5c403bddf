"""What helps a person to read a diff: viewed marks, generated files, and their editor."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

from moorage.protocol.calls import Call, Route
from moorage.protocol.changes import Comparison, LineComment
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.settings import Section


class EditorSettings(Section, frozen=True):
    """The editor in which the review opens a file at a line."""

    name: ClassVar[str] = "editor"
    open_in: Annotated[
        Literal["terminal", "vscode", "cursor", "zed", "jetbrains"],
        Meta(description="`terminal` runs `$VISUAL` or `$EDITOR` on the file's host."),
    ] = "terminal"
    jetbrains_ide: Annotated[
        str,
        Meta(
            pattern="^[a-z-]+$",
            description="The IDE's name in JetBrains Toolbox links, such as `pycharm`.",
        ),
    ] = "idea"


class EditorLaunch(Struct, frozen=True, kw_only=True):
    """Either a link for the browser to open, or a command for a terminal on the file's host."""

    url: str | None = None
    argv: tuple[str, ...] = ()


class GetEditorLaunch(Call[EditorLaunch], tag="editor.launch"):
    """How to open `file`, which is relative to `worktree`, in the user's editor."""

    location: str
    worktree: str
    file: str
    line: Annotated[int, Meta(ge=1)] = 1


class ReadingProgress(Struct, frozen=True, kw_only=True):
    """How far the user has read one review."""

    # A fingerprint of each viewed file's change, by path. A mark with another one does not count.
    viewed: dict[str, str] = {}
    last_tree: str | None = None  # The tree on screen when the user last left the review.
    location: str
    updated_at: float = 0.0


READING = CollectionSpec("reading", ReadingProgress)
"""By a review's key: `LOCATION:WORKTREE`, followed by `:RUN` for a run in the main checkout."""

_ReviewKey = Annotated[str, Meta(min_length=1, max_length=4200)]


class MarkViewed(Call[None], tag="reading.mark_viewed"):
    """Mark a file as viewed or, with a null `fingerprint`, as not viewed."""

    location: str
    review: _ReviewKey
    file: Annotated[str, Meta(max_length=4096)]
    fingerprint: Annotated[str, Meta(max_length=130)] | None


class MarkLooked(Call[None], tag="reading.mark_looked"):
    """Keep `comparison.after` as the tree that the user last looked at."""

    location: str
    review: _ReviewKey
    comparison: Comparison


class FindGenerated(Call[dict[str, bool]], tag="reading.generated"):
    """The value of git's attribute `linguist-generated`, for each of `files` that has one."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str
    files: tuple[str, ...]


class LocateComments(Call[list[int | None]], tag="reading.locate_comments"):
    """The line that each comment is on by now, or null if that line has changed or is gone.

    The lines are those of `comparison`, or else those of the files in the worktree `path`.
    """

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str
    comments: tuple[LineComment, ...]
    comparison: Comparison | None = None
