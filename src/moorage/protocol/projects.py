"""Projects and their worktrees.

A `path` is any folder of the project on the host at `location`, absolute or from `~`. No
`location` means the caller's own machine.
"""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

from moorage.protocol.calls import Call, Route
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.errors import MoorageError
from moorage.protocol.settings import Section


class WorktreeSettings(Section, frozen=True):
    """Where new worktrees go, and how they are made ready."""

    name: ClassVar[str] = "worktrees"
    sent_to_remote_hosts: ClassVar[bool] = True
    folder: Annotated[
        str,
        Meta(
            pattern=r"\{name\}",
            description="Where a new worktree goes, from the project's folder. "
            "`{project}` is the project's name and `{name}` the branch's.",
        ),
    ] = "../{project}.worktrees/{name}"
    branch_prefix: Annotated[
        str, Meta(description="Put before the branch names that Moorage makes up, such as `me/`.")
    ] = ""
    setup: Annotated[
        str,
        Meta(description="A shell command to run in each new worktree, unless its repo has one."),
    ] = ""


class Worktree(Struct, frozen=True, kw_only=True):
    path: str
    branch: str | None = None  # Null while HEAD is detached.
    base: str | None = None  # The branch that its work is compared with and merged into.
    main: bool = False
    locked: bool = False
    missing: bool = False  # Git knows it, but its folder is gone.


class Project(Struct, frozen=True, kw_only=True):
    """A repository, or a plain folder, which has no worktrees."""

    location: str
    repo: str  # The main worktree's folder.
    worktrees: tuple[Worktree, ...] = ()

    @property
    def key(self) -> str:
        return f"{self.location}:{self.repo}"


PROJECTS = CollectionSpec("projects", Project)
"""The open projects, by `LOCATION:REPO`."""


class OpenProject(Call[Project], tag="project.open"):
    """Keep a project and its worktrees in the sidebar, with or without terminals."""

    path: str
    location: str | None = None


class CloseProject(Call[None], tag="project.close"):
    """Stop listing a project. No file and no terminal is touched."""

    path: str
    location: str | None = None


class ListProjects(Call[list[Project]], tag="project.list"):
    """The open projects, with their worktrees as they are now."""


class ShowProject(Call[Project], tag="project.show"):
    """The project around a folder with its worktrees as they are now, whether it is open or not."""

    path: str
    location: str | None = None


class Folder(Struct, frozen=True):
    path: str
    repo: bool


class CompleteFolder(Call[list[Folder]], tag="project.folders"):
    """The folders whose path starts with `typed`."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    typed: str


class ListBranches(Call[list[str]], tag="project.branches"):
    """Local branches and then remote ones, each latest first."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str


class Created(Struct, frozen=True, kw_only=True):
    worktree: Worktree
    copied: int = 0  # Files, as `.worktreeinclude` names them.
    setup_terminal: str | None = None


class NewWorktree(Call[Created], tag="worktree.new"):
    """Check out `branch` in a new worktree, making it from `base` unless it exists.

    No `base` means what `path` has checked out. No `setup` means the repo's or the settings', and
    an empty one means none. The set-up is started in a terminal, and is not waited for.
    Fails with `confirm` if the repo's set-up is not trusted.
    """

    path: str
    branch: str | None = None
    base: str | None = None
    setup: str | None = None
    location: str | None = None
    inherit: dict[str, str] | None = None  # For the set-up, as in `NewTerminal`.


class Removal(Struct, frozen=True, kw_only=True):
    """What would go with a worktree. A path that ends in `/` stands for all that is under it."""

    worktree: str
    branch: str | None = None
    changed: tuple[str, ...] = ()  # Not committed.
    ignored: tuple[str, ...] = ()  # Left out: copies of the main worktree's own.
    nested: tuple[str, ...] = ()  # Submodules and other repositories, with their own commits.
    commits: tuple[str, ...] = ()  # On no branch or tag; each is a short id and a subject.
    terminals: tuple[str, ...] = ()  # Those that work in it.

    def beyond(self, confirmed: "Removal | None") -> list[str]:
        """A phrase for each kind of loss that `confirmed` does not list, with its names."""
        phrases = []
        for kind, label in _LOSSES.items():
            known = set(getattr(confirmed, kind, ()))
            if names := [name for name in getattr(self, kind) if name not in known]:
                names = [name[:8] for name in names] if kind == "terminals" else names
                phrases.append(f"{label} ({some_of(names)})")
        return phrases

    def require(self, confirmed: "Removal | None") -> None:
        if losses := self.beyond(confirmed):
            raise MoorageError("confirm", f"{self.worktree} has {'; '.join(losses)}")


_LOSSES = {
    "changed": "uncommitted files",
    "ignored": "ignored files",
    "nested": "repositories inside it",
    "commits": "commits on no branch",
    "terminals": "terminals",
}


def some_of(names: Sequence[str], most: int = 20) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


class CheckRemoval(Call[Removal], tag="worktree.check_removal"):
    """Say what removing the worktree at `path` would take. Nothing is changed."""

    path: str
    location: str | None = None


class Removed(Struct, frozen=True, kw_only=True):
    worktree: str
    saved: str | None = None  # A ref that holds what was not committed.
    rescued: str | None = None  # A new branch that holds the commits of a detached HEAD.


class RemoveWorktree(Call[Removed], tag="worktree.remove"):
    """Close a worktree's terminals and delete its folder. Its branch always stays.

    Fails with `confirm`, naming them, if anything would go that `confirmed` does not list.
    """

    path: str
    confirmed: Removal | None = None
    location: str | None = None


class KeepPlan(Struct, frozen=True, kw_only=True):
    """What keeping a worktree's work would do."""

    branch: str | None
    into: str | None
    uncommitted: tuple[str, ...]
    commits: int  # On the branch, and not in `into`.
    conflicts: tuple[str, ...]  # Files that both sides changed in ways that do not merge.
    in_the_way: tuple[str, ...]  # Uncommitted where `into` is checked out, and would be written.
    pull_request: bool  # There is a remote, and `gh` is installed.


class PlanKeep(Call[KeepPlan], tag="worktree.plan_keep"):
    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str
    into: str | None = None


How = Literal["commit", "merge", "pull_request"]


class Kept(Struct, frozen=True, kw_only=True):
    commit: str
    merged_into: str | None = None
    pull_request: str | None = None  # Its URL.
    removed: tuple[Removed, ...] = ()
    not_removed: dict[str, str] = {}  # Each worktree's reason.


class KeepWorktree(Call[Kept], tag="worktree.keep"):
    """Commit all that a worktree has changed, merge it or open a pull request, and remove others.

    No `into` means the worktree's base. A conflict fails with `conflict`, names the files, and
    changes nothing. `remove` holds confirmed removals, which happen only if the rest worked.
    """

    path: str
    message: str = ""
    how: How = "merge"
    into: str | None = None
    remove: tuple[Removal, ...] = ()
    location: str | None = None
