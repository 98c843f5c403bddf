"""The calls that the hub makes to a host about its repositories and worktrees.

A `path` is absolute or starts with `~`. Clients use the calls in `projects` and `runs` instead.
"""

from typing import ClassVar, Literal

from msgspec import Struct

from moorage.protocol.calls import Call, Route, Stream
from moorage.protocol.changes import Changes, Comparison
from moorage.protocol.commands import Command
from moorage.protocol.keeping import Discarded, FilePart, KeepChoice, WorktreeReview
from moorage.protocol.projects import (
    Created,
    KeepMethod,
    KeepPlan,
    Kept,
    PullRequestText,
    Removal,
    Removed,
    Worktree,
)

STDIN_VARIABLE = "MOORAGE_STDIN"
"""In a launch's environment, the path of a file that becomes the program's input."""


class RepoLocation(Struct, frozen=True, kw_only=True):
    """The repository and the worktree that contain a folder, with symlinks resolved.

    Outside a repository, `repo` is the folder itself and `worktree` is null.
    """

    folder: str
    repo: str
    worktree: Worktree | None = None
    worktrees: tuple[Worktree, ...] = ()


class Locate(Call[RepoLocation], tag="host.locate"):
    """Find the repository and the worktree that contain `path`."""

    route: ClassVar[Route] = Route.HOST
    path: str


class CommandSources(Struct, frozen=True, kw_only=True):
    """What a host contributes to a folder's Commands: its agents, and the `.moorage.toml`."""

    whereabouts: RepoLocation
    agents: dict[str, Command]  # The agents that are installed on the host.
    repo_file: bytes | None = None
    repo_file_error: str | None = None


class GetCommandSources(Call[CommandSources], tag="host.survey"):
    """Gather a folder's `CommandSources`. Agents are looked for on `search_path`."""

    route: ClassVar[Route] = Route.HOST
    path: str
    search_path: str | None = None


class RepoFilters(Struct, frozen=True, kw_only=True):
    """The clean and smudge filters in a repository's own git configuration."""

    settings: dict[str, str] = {}
    digest: str = ""  # Identifies the repository with these settings. Empty if there are none.


class GetRepoFilters(Call[RepoFilters], tag="host.repo_filters"):
    route: ClassVar[Route] = Route.HOST
    path: str


class SetTrustedFilters(Call[None], tag="host.trust_filters"):
    """Give the digests of all the `RepoFilters` that the host may run unasked."""

    route: ClassVar[Route] = Route.HOST
    digests: tuple[str, ...]


class FindProgram(Call[bool], tag="host.find_program"):
    """Whether the program `name` can be found on the host."""

    route: ClassVar[Route] = Route.HOST
    name: str
    search_path: str | None = None


class AddCheckout(Call[Created], tag="host.add_worktree"):
    """Create a worktree. With `numbered`, `branch` gets the first number that makes it new.

    `id` names the attempt for `UndoCheckout`. A new branch starts at the commit `at`, if that is
    given, and nothing is fetched. With `restore`, the worktree is made from that saved work.
    """

    route: ClassVar[Route] = Route.HOST
    path: str
    branch: str
    base: str | None = None
    numbered: bool = False
    fresh: bool = False
    at: str | None = None
    restore: str | None = None
    id: str | None = None
    folder: str | None = None  # Where it must go. The default comes from the settings.


class UndoCheckout(Call[None], tag="host.undo_worktree"):
    """Take back an `AddCheckout` that failed or was interrupted, unless its worktree is in use."""

    route: ClassVar[Route] = Route.HOST
    id: str
    folders_in_use: tuple[str, ...] = ()  # Where terminals work.


class InspectCheckout(Call[Removal], tag="host.inspect_worktree"):
    """List what deleting a worktree would lose."""

    route: ClassVar[Route] = Route.HOST
    path: str
    repo: str | None = None  # The repository, for a worktree whose folder is gone.


class DeleteCheckout(Call[Removed], tag="host.delete_worktree"):
    """Delete a worktree, unless that would lose something that `confirmed` does not list."""

    route: ClassVar[Route] = Route.HOST
    path: str
    repo: str | None
    confirmed: Removal
    force: bool = False


class RunTrees(Struct, frozen=True):
    """The trees around a run, kept under the name `store`. While it runs, it has no `after`."""

    before: str
    after: str | None
    store: str


class RunWork(Struct, frozen=True):
    """What a run was asked for, and the files that it changed."""

    prompt: str
    files: tuple[str, ...]


class KeepContext(Struct, frozen=True):
    """What the hub knows of a worktree's runs."""

    run: RunTrees | None = None  # Only this run's changes are kept.
    runs: tuple[RunWork, ...] = ()  # For the default message. Oldest first.


class ShowCheckoutReview(Call[WorktreeReview], tag="host.show_review"):
    route: ClassVar[Route] = Route.HOST
    path: str
    into: str | None
    run: RunTrees | None
    since: str | None


class WatchCheckoutReview(Stream[WorktreeReview], tag="host.watch_review"):
    route: ClassVar[Route] = Route.HOST
    path: str
    into: str | None
    run: RunTrees | None


class DiscardInCheckout(Call[Discarded], tag="host.discard"):
    route: ClassVar[Route] = Route.HOST
    path: str
    parts: tuple[FilePart, ...]
    expect: str | None
    expect_base: str | None
    into: str | None
    run: RunTrees | None


class PlanCheckoutKeep(Call[KeepPlan], tag="host.plan_keep"):
    route: ClassVar[Route] = Route.HOST
    path: str
    into: str | None
    choice: KeepChoice
    context: KeepContext


KeptExtent = Literal["all", "part", "none"]


class CheckKept(Call[KeptExtent], tag="host.check_kept"):
    """How much of a worktree's work `target` has now. An earlier Keep moved it to `landed`."""

    route: ClassVar[Route] = Route.HOST
    path: str
    target: str
    landed: str


class ReadHead(Call[str | None], tag="host.read_head"):
    """The commit that a worktree has checked out, if any."""

    route: ClassVar[Route] = Route.HOST
    path: str


class KeepCheckout(Call[Kept], tag="host.keep_worktree"):
    """The host's part of `KeepWorktree`: commit, and then merge or open a pull request."""

    route: ClassVar[Route] = Route.HOST
    path: str
    message: str
    how: KeepMethod
    into: str | None
    choice: KeepChoice = KeepChoice()
    context: KeepContext = KeepContext()
    pull_request: PullRequestText = PullRequestText()


class RecordTree(Call[str], tag="host.record_tree"):
    """Snapshot the worktree's files, hold them under the name `store`, and return the tree."""

    route: ClassVar[Route] = Route.HOST
    path: str
    store: str


class RecordChanges(Call[Changes], tag="host.record_changes"):
    """Compare the worktree's files with `before`, which `RecordTree` gave for the same `store`.

    With `final`, the diff is pinned under that name, and the rest of `before` is let go.
    """

    route: ClassVar[Route] = Route.HOST
    path: str
    store: str
    before: str
    terminal: str | None = None  # The terminal that made the changes.
    final: bool = False
    # HEAD as it was for `before`. What other people's commits have brought since is not listed.
    head: str | None = None


class PinTrees(Call[Comparison], tag="host.pin_trees"):
    """Keep a comparison readable under `name`, until `DropStores` or the store's cap ends that."""

    route: ClassVar[Route] = Route.HOST
    name: str
    comparison: Comparison


class CompareTrees(Call[Changes], tag="host.compare_trees"):
    route: ClassVar[Route] = Route.HOST
    comparison: Comparison


class StorePrompt(Call[str], tag="host.store_prompt"):
    """Write a prompt to a file that is kept under the name `store`, and return the file's path."""

    route: ClassVar[Route] = Route.HOST
    store: str
    text: str


class DropStores(Call[None], tag="host.drop_stores"):
    """Delete all that is kept under these names."""

    route: ClassVar[Route] = Route.HOST
    stores: tuple[str, ...]


# Earlier names, kept for the programs that import them.
Whereabouts = RepoLocation
Survey = CommandSources
SurveyCommands = GetCommandSources
