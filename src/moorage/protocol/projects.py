"""Projects and their worktrees.

A `path` is any folder of the project on the host at `location`. It is absolute or starts with `~`.
Without a `location`, a call is about the caller's own machine.
"""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from moorage.protocol.calls import Call, Route
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.errors import MoorageError
from moorage.protocol.keeping import KeepChoice
from moorage.protocol.settings import Section


class WorktreeSettings(Section, frozen=True):
    """Where new worktrees go, how they are made ready, and how they are checked."""

    name: ClassVar[str] = "worktrees"
    sent_to_remote_hosts: ClassVar[bool] = True
    folder: Annotated[
        str,
        Meta(
            pattern=r"\{name\}",
            description="Where a new worktree goes, relative to the project's folder. "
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
    check: Annotated[
        str,
        Meta(
            description="A shell command that checks a worktree, such as its tests, unless its "
            "repo has one."
        ),
    ] = ""
    check_after_turns: Annotated[
        bool, Meta(description="Run the check after each turn or run that changed a file.")
    ] = True
    check_seconds: Annotated[
        float, Meta(gt=0, le=86_400, description="A check is ended after this long, and fails.")
    ] = 600
    checks_at_once: Annotated[
        int, Meta(ge=1, le=64, description="How many checks run at a time on each host.")
    ] = 2
    check_retries: Annotated[
        int,
        Meta(
            ge=0,
            le=20,
            description="How many failures in a row are sent to the agent without asking you. "
            "Each one spends tokens.",
        ),
    ] = 0
    fetch_seconds: Annotated[
        float,
        Meta(
            ge=0,
            le=600,
            description="How long a fresh worktree or an update waits for a fetch, before it uses "
            "what was fetched earlier. With 0, nothing is fetched.",
        ),
    ] = 5
    watched: Annotated[
        int,
        Meta(
            ge=0,
            le=1000,
            description="How many worktrees of a project have their changes and conflicts read.",
        ),
    ] = 100
    saved_days: Annotated[
        float,
        Meta(ge=0, description="How long the uncommitted files of a removed worktree are kept."),
    ] = 30
    dev: Annotated[
        str,
        Meta(description="A shell command that starts a dev server, unless the repo has one."),
    ] = ""
    teardown: Annotated[
        str,
        Meta(description="A shell command to run before a removal, unless the repo has one."),
    ] = ""
    teardown_seconds: Annotated[
        float, Meta(gt=0, le=86_400, description="How long a removal waits for the teardown.")
    ] = 120
    first_port: Annotated[
        int, Meta(ge=1024, le=65_535, description="The lowest port that a worktree is given.")
    ] = 20_000
    last_port: Annotated[
        int, Meta(ge=1024, le=65_535, description="The highest one. Each worktree takes ten.")
    ] = 29_999


class Worktree(Struct, frozen=True, kw_only=True):
    path: str
    branch: str | None = None  # Null while HEAD is detached.
    base: str | None = None  # The branch that its work is compared with and merged into.
    main: bool = False
    locked: bool = False
    missing: bool = False  # Git lists the worktree, but its folder is gone.
    bare: bool = False  # This is a bare repository's own folder, which has no files.


class Project(Struct, frozen=True, kw_only=True):
    """A git repository, or a plain folder. A plain folder has no `worktrees`."""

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
    """A completion of a folder's path. `repo` is true if the folder is a git repository."""

    path: str
    repo: bool


class CompleteFolder(Call[list[Folder]], tag="project.folders"):
    """The folders whose path starts with `typed`."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    typed: str


class ListBranches(Call[list[str]], tag="project.branches"):
    """List the local branches and then the remote ones, each group newest first."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str


class Created(Struct, frozen=True, kw_only=True):
    """The result of `NewWorktree`."""

    worktree: Worktree
    copied: int = 0  # How many files were copied in because `.worktreeinclude` names them.
    setup_terminal: str | None = None
    commit: str | None = None  # The commit that was checked out.
    warnings: tuple[
        str, ...
    ] = ()  # What went wrong without stopping it, such as a fetch or a hook.


class NewWorktree(Call[Created], tag="worktree.new"):
    """Check out `branch` in a new worktree. A branch that does not exist is made from `base`.

    `base` defaults to what `path` has checked out. `setup` defaults to the repo's command or that
    of the settings, and an empty one runs nothing. The set-up is started in a terminal, and is not
    waited for. Fails with `confirm` if the repo's set-up is not trusted.

    With `fresh`, `base` defaults to the repository's default branch, and is fetched first. The
    branch starts from the remote's copy of it, unless that would leave out local commits.
    """

    path: str
    branch: str | None = None
    base: str | None = None
    setup: str | None = None
    location: str | None = None
    inherit: dict[str, str] | None = None  # For the set-up, as in `NewTerminal`.
    fresh: bool = False


# The size from which a removal names what it would save.
LARGE_BYTES = 10_000_000


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f} MB"


class Removal(Struct, frozen=True, kw_only=True):
    """What removing a worktree would lose. A path that ends in `/` stands for a whole folder."""

    worktree: str
    branch: str | None = None
    changed: tuple[str, ...] = ()  # Uncommitted files.
    ignored: tuple[str, ...] = ()  # Ignored files, except copies of the main worktree's own.
    nested: tuple[str, ...] = ()  # Other repositories, and submodules with files of their own.
    commits: tuple[str, ...] = ()  # On no branch or tag; each is a short id and a subject.
    terminals: tuple[str, ...] = ()  # The terminals that work in the worktree.
    changed_bytes: int = 0  # The size of the uncommitted files, which are copied into git.
    large: dict[str, int] = {}  # The sizes of the largest of them.

    def beyond(self, confirmed: "Removal | None") -> list[str]:
        """A phrase for each kind of loss that `confirmed` does not list, with its names."""
        phrases = []
        for kind, usual_label in _LOSSES.items():
            label = usual_label
            known = set(getattr(confirmed, kind, ()))
            if names := [name for name in getattr(self, kind) if name not in known]:
                names = [name[:8] for name in names] if kind == "terminals" else names
                if kind == "changed" and self.changed_bytes >= LARGE_BYTES:
                    sized = [f"{name}: {megabytes(size)}" for name, size in self.large.items()]
                    names = sized + [name for name in names if name not in self.large]
                    label = f"{megabytes(self.changed_bytes)} of {label}"
                phrases.append(f"{label} ({some_of(names)})")
        return phrases

    def require(self, confirmed: "Removal | None") -> None:
        """Raise a `confirm` error if there is a loss that `confirmed` does not list.

        A terminal writes files until it is closed. Those are saved, so its consent covers them.
        """
        if confirmed and confirmed.terminals:
            confirmed = replace(confirmed, changed=self.changed)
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
    """The first `most` names with commas between them, and a count of the rest."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


class CheckRemoval(Call[Removal], tag="worktree.check_removal"):
    """List what removing the worktree at `path` would lose. Nothing is changed."""

    path: str
    location: str | None = None


class Removed(Struct, frozen=True, kw_only=True):
    """The result of `RemoveWorktree`."""

    worktree: str
    saved: str | None = None  # A ref that holds what was not committed.
    rescued: str | None = None  # A new branch that holds the commits of a detached HEAD.
    warnings: tuple[str, ...] = ()


class RemoveWorktree(Call[Removed], tag="worktree.remove"):
    """Close a worktree's terminals and delete its folder. Its branch is never deleted.

    If anything would be lost that `confirmed` does not list, it fails with `confirm` and names it.
    With `force` it goes ahead whatever the worktree holds by then.

    Its teardown command runs first. One that is not trusted or fails stops the removal, or with
    `force` gives a warning.
    """

    path: str
    confirmed: Removal | None = None
    location: str | None = None
    force: bool = False
    teardown: bool = True


class SavedWork(Struct, frozen=True, kw_only=True):
    """The uncommitted files of a removed worktree."""

    name: str
    ref: str
    branch: str | None = None
    saved_at: float
    expires_at: float | None = None  # Null if it was saved without a limit.
    changed_count: int = 0


class ListSavedWork(Call[list[SavedWork]], tag="worktree.list_saved"):
    """List what was saved from a repository's removed worktrees, newest first."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str


class DropSavedWork(Call[None], tag="worktree.drop_saved"):
    """Delete saved work before it expires."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str
    name: str


class RestoreWorktree(Call[Created], tag="worktree.restore"):
    """Make a new worktree as a removed one was, with its staged and uncommitted files.

    It is on its old branch, unless that has moved or is in use. `name` is a `SavedWork`'s.
    """

    path: str
    name: str
    location: str | None = None


class KeepPlan(Struct, frozen=True, kw_only=True):
    """What `KeepWorktree` would do."""

    branch: str | None
    into: str | None
    uncommitted: tuple[str, ...]
    commits: int  # How many commits are on the branch and not in `into`.
    conflicts: tuple[str, ...]  # Files that both sides changed in ways that do not merge.
    # Uncommitted files in the checkout of `into` that the merge would overwrite.
    in_the_way: tuple[str, ...]
    pull_request: bool  # A pull request is possible: there is a remote, and `gh` is installed.
    tree: str = ""  # The review's tree.
    files: tuple[str, ...] = ()  # The files that are kept, wholly or in part.
    # The tree that `into` would have afterwards. Null with a conflict, or without a target.
    result: str | None = None
    target_tip: str | None = None  # The commit of `into` that `result` is based on.
    targets: tuple[str, ...] = ()  # The other local branches, most recently committed first.
    message: str = ""  # The message that is used if none is given.
    # The work lands as one commit: as asked, or because the commits hold something left out.
    squash: bool = False
    only_in_history: tuple[str, ...] = ()  # Files that the commits hold, and the tree does not.
    conflict_markers: tuple[str, ...] = ()  # Files to which the work adds git's conflict markers.
    upstream_commits: int = 0  # Commits that come along from the remote's copy of `into`.
    working: tuple[str, ...] = ()  # The terminals there whose agents are working or asking.
    # Commits of `into` that its copy on the remote lacks. A pull request would carry them too.
    unpushed_commits: int = 0


class PlanKeep(Call[KeepPlan], tag="worktree.plan_keep"):
    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str
    into: str | None = None
    choice: KeepChoice = KeepChoice()


KeepMethod = Literal["commit", "merge", "pull_request"]


class PullRequestText(Struct, frozen=True, kw_only=True):
    """How a new pull request is opened."""

    title: str = ""
    body: str = ""
    draft: bool = False


class Kept(Struct, frozen=True, kw_only=True):
    """The result of `KeepWorktree`."""

    commit: str
    merged_into: str | None = None
    pull_request: str | None = None  # Its URL.
    removed: tuple[Removed, ...] = ()
    not_removed: dict[str, str] = {}  # Why each of these worktrees was not removed.
    tree: str = ""  # The review's tree.
    files: tuple[str, ...] = ()  # The files that were kept, wholly or in part.
    left: tuple[str, ...] = ()  # The files whose changes, or some of them, stay in the worktree.
    target_tip: str | None = None  # The commit of `merged_into` afterwards.
    replaced: str | None = None  # The branch's earlier tip, if its commits were squashed.
    warnings: tuple[str, ...] = ()
    working: tuple[str, ...] = ()  # As in `KeepPlan`.


class KeepWorktree(Call[Kept], tag="worktree.keep"):
    """Commit a worktree's changes, and then merge them or open a pull request, as `how` says.

    `into` defaults to the worktree's base, and `message` to the plan's. A merge conflict fails with
    `conflict`, names the files, and changes nothing. `remove` lists confirmed removals of
    worktrees, which happen only if the rest succeeded.
    """

    path: str
    message: str = ""
    how: KeepMethod = "merge"
    into: str | None = None
    remove: tuple[Removal, ...] = ()
    location: str | None = None
    choice: KeepChoice = KeepChoice()
    # Without a title, a pull request takes its title and body from `message`.
    pull_request: PullRequestText = PullRequestText()


# An earlier name, kept for the programs that import it.
How = KeepMethod
