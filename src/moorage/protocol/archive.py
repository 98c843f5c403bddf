"""The archive: finished tasks, whose terminals and worktrees are cleaned up and can be restored.

A field named `entry` takes an entry's id, a prefix of one, its terminal's id, or its branch.
"""

from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from moorage.protocol.calls import Call, Route
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.conversations import Message
from moorage.protocol.projects import Removal
from moorage.protocol.search import Query
from moorage.protocol.settings import Section
from moorage.protocol.spending import Tokens

MAX_ARCHIVED = 500
# What an entry keeps of its conversation, and of its diff.
MAX_CONVERSATION_BYTES = 2_000_000
MAX_DIFF_BYTES = 1_000_000


class ArchiveSettings(Section, frozen=True):
    """How much the archive of tasks keeps. Beyond a limit, the oldest entries are deleted."""

    name: ClassVar[str] = "archive"
    days: Annotated[float, Meta(gt=0, le=3650, description="How long an entry is kept.")] = 30
    megabytes: Annotated[
        float,
        Meta(gt=0, description="The size of all entries' compressed conversations and diffs."),
    ] = 200


class ArchiveItem(Struct, frozen=True, kw_only=True):
    """What archiving one task would do. Give it back to `ArchiveTasks` to consent to that."""

    task: str  # The id of its terminal, or else of its run.
    title: str
    location: str
    branch: str | None = None
    removal: Removal | None = None  # Null if it has no worktree of its own.
    freed_bytes: int = 0
    landed: bool = False
    branch_merged: bool = False  # Its branch holds nothing that has not landed.
    working: tuple[str, ...] = ()  # The live work that would be ended.
    problem: str | None = None  # Why it cannot be archived.

    def cautions(self) -> list[str]:
        """What needs the user's consent: live work, unlanded work, and files that would go."""
        if self.removal is None:
            return list(self.working)
        kept = Removal(worktree="", terminals=self.removal.terminals)
        unlanded = [] if self.landed else ["its work has not landed"]
        return [*self.working, *unlanded, *(f"it has {loss}" for loss in self.removal.beyond(kept))]


class PlanArchive(Call[list[ArchiveItem]], tag="archive.plan"):
    """Describe the archiving of these terminals or runs, or with none of all landed tasks."""

    tasks: tuple[str, ...] = ()


class ArchivedTask(Struct, frozen=True, kw_only=True):
    id: str
    title: str
    location: str
    archived_at: float
    terminal: str | None = None
    agent: str | None = None
    repo: str | None = None
    worktree: str | None = None  # Null if it had none of its own.
    branch: str | None = None
    base: str | None = None
    head: str | None = None
    saved: str | None = None  # The ref that holds its uncommitted files.
    branch_deleted: bool = False
    landed: bool = False
    tokens: Tokens | None = None
    cost: float | None = None
    stored_bytes: int = 0


ARCHIVE = CollectionSpec("archive", ArchivedTask)


class Archived(Struct, frozen=True, kw_only=True):
    """The result for one item. A task that was ephemeral is cleaned up, but has no `entry`."""

    title: str
    entry: ArchivedTask | None = None
    freed_bytes: int = 0
    error: str | None = None


class ArchiveTasks(Call[list[Archived]], tag="archive.add"):
    """Archive each item. One that has changed since it was planned is left, and the rest go on."""

    items: tuple[ArchiveItem, ...]
    delete_branches: bool = False  # Only those that are merged.


class ArchivedWork(Struct, frozen=True, kw_only=True):
    """The contents of an entry."""

    version: int = 1
    prompt: str = ""
    messages: list[Message] = []
    diff: str = ""
    left_out: tuple[str, ...] = ()  # A sentence for each thing that is cut or missing.


class ShowArchived(Call[ArchivedWork], tag="archive.show"):
    entry: str


class ArchiveHit(Struct, frozen=True, kw_only=True):
    """A matching line of an entry. `kind` is that of its message, or `diff`."""

    entry: str
    terminal: str | None
    title: str
    location: str
    kind: str
    text: str
    start: int
    end: int


class SearchArchive(Call[list[ArchiveHit]], tag="archive.search"):
    """Search prompts, conversations and diffs, the newest entry first."""

    query: Query
    limit: Annotated[int, Meta(ge=0, le=1000)] = 1000


class Restored(Struct, frozen=True, kw_only=True):
    terminal: str | None
    worktree: str | None
    warnings: tuple[str, ...] = ()


class RestoreTask(Call[Restored], tag="archive.restore"):
    """Make an entry's worktree again where it was, and resume its conversation there."""

    entry: str


class PurgeArchive(Call[int], tag="archive.purge"):
    """Delete these entries for good, and return how many they were."""

    entries: tuple[str, ...]


class MeasureFolder(Call[int], tag="host.measure_folder"):
    """The bytes of disk that deleting a folder would free."""

    route: ClassVar[Route] = Route.HOST
    path: str


class DeleteBranch(Call[bool], tag="host.delete_branch"):
    """Delete a local branch if it is still at the commit `head`, and return whether it was."""

    route: ClassVar[Route] = Route.HOST
    repo: str
    branch: str
    head: str
