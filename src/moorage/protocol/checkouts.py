"""What the hub asks of a host about its repositories. A `path` is absolute or from `~`."""

from typing import ClassVar

from msgspec import Struct

from moorage.protocol.calls import Call, Route
from moorage.protocol.changes import Changes, Comparison
from moorage.protocol.commands import Command
from moorage.protocol.projects import Created, How, Kept, Removal, Removed, Worktree

STDIN_VARIABLE = "MOORAGE_STDIN"
"""In a launch's environment, the path of a file that becomes the program's input."""


class Whereabouts(Struct, frozen=True, kw_only=True):
    """Real paths. Outside a repository `repo` is the folder itself, and there is no `worktree`."""

    folder: str
    repo: str
    worktree: Worktree | None = None
    worktrees: tuple[Worktree, ...] = ()


class Locate(Call[Whereabouts], tag="host.locate"):
    route: ClassVar[Route] = Route.HOST
    path: str


class Survey(Struct, frozen=True, kw_only=True):
    whereabouts: Whereabouts
    agents: dict[str, Command]  # Those that are installed.
    repo_file: bytes | None = None
    repo_file_error: str | None = None


class SurveyCommands(Call[Survey], tag="host.survey"):
    route: ClassVar[Route] = Route.HOST
    path: str
    search_path: str | None = None


class FindProgram(Call[bool], tag="host.find_program"):
    route: ClassVar[Route] = Route.HOST
    name: str
    search_path: str | None = None


class AddCheckout(Call[Created], tag="host.add_worktree"):
    """With `numbered`, `branch` gets the first number that makes it a new one."""

    route: ClassVar[Route] = Route.HOST
    path: str
    branch: str
    base: str | None = None
    numbered: bool = False


class InspectCheckout(Call[Removal], tag="host.inspect_worktree"):
    route: ClassVar[Route] = Route.HOST
    path: str
    repo: str | None = None  # Where to ask about one whose folder is gone.


class DeleteCheckout(Call[Removed], tag="host.delete_worktree"):
    route: ClassVar[Route] = Route.HOST
    path: str
    repo: str | None
    confirmed: Removal


class KeepCheckout(Call[Kept], tag="host.keep_worktree"):
    route: ClassVar[Route] = Route.HOST
    path: str
    message: str
    how: How
    into: str | None


class RecordTree(Call[str], tag="host.record_tree"):
    """Put the worktree's files as they are now into a store, and return their tree."""

    route: ClassVar[Route] = Route.HOST
    path: str
    store: str


class CompareTrees(Call[Changes], tag="host.compare_trees"):
    route: ClassVar[Route] = Route.HOST
    comparison: Comparison


class StorePrompt(Call[str], tag="host.store_prompt"):
    """Write a prompt into a file of a store, and return its path."""

    route: ClassVar[Route] = Route.HOST
    store: str
    text: str


class DropStores(Call[None], tag="host.drop_stores"):
    route: ClassVar[Route] = Route.HOST
    stores: tuple[str, ...]
