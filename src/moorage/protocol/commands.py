"""Commands: the named programs that can be run with a prompt, and the trust in a repo's own."""

from typing import Annotated, ClassVar, Literal

from msgspec import Meta, Struct

from moorage.protocol.calls import Call
from moorage.protocol.settings import Section

REPO_FILE = ".moorage.toml"


class Command(Section, frozen=True):
    """A program to run with a prompt, such as an agent."""

    name: ClassVar[str] = "commands"
    keyed: ClassVar[bool] = True
    argv: Annotated[
        tuple[str, ...],
        Meta(description="The program and its arguments. `{prompt}` stands for the prompt."),
    ] = ()
    argv_without_prompt: Annotated[
        tuple[str, ...],
        Meta(description="What to run with no prompt. Empty: `argv` without the prompt's words."),
    ] = ()
    description: Annotated[str, Meta(description="Shown beside its name.")] = ""
    cwd: Annotated[
        str,
        Meta(description="Its folder, relative to the worktree. Empty: the one it is run from."),
    ] = ""
    env: Annotated[
        dict[str, str], Meta(description="Added to its environment. `{prompt}` works here too.")
    ] = {}
    deliver: Annotated[
        Literal["argument", "file", "stdin", "type"],
        Meta(
            description="`argument`: `{prompt}` is the text. `file`: it is the path of a file with "
            "the text. `stdin`: the text is its input. `type`: it is typed in once it is ready."
        ),
    ] = "argument"


class OfferedCommand(Struct, frozen=True, kw_only=True):
    """A Command that is available in a folder, with where it was defined."""

    name: str
    source: Literal["settings", "repo", "agent"]
    trusted: bool
    command: Command
    # What can be chosen for it, if its program is an agent whose profile says how.
    takes_model: bool = False
    models: tuple[str, ...] = ()  # Suggestions: it may take other names too.
    permission_modes: tuple[str, ...] = ()


class RepoFile(Struct, frozen=True, kw_only=True):
    """What a repo's `.moorage.toml` would run. `digest` changes whenever any of that changes."""

    path: str
    digest: str = ""
    commands: dict[str, Command] = {}
    setup: str = ""
    error: str | None = None  # Why the file cannot be read.
    trusted: bool = False
    # The clean and smudge filters in the repo's git configuration, which are trusted along with the
    # file. If the repo has filters and no file, `path` is the repo's folder.
    filters: dict[str, str] = {}
    filters_trusted: bool = False
    check: str = ""
    dev: str = ""
    teardown: str = ""


class CommandList(Struct, frozen=True, kw_only=True):
    commands: list[OfferedCommand]
    repo_file: RepoFile | None


class ListCommands(Call[CommandList], tag="command.list"):
    """The Commands that can be run in a folder. Agents are looked for on `search_path`."""

    cwd: str = "~"
    location: str | None = None
    search_path: str | None = None


class TrustRepo(Call[None], tag="command.trust"):
    """Trust the `.moorage.toml` of the repo around `cwd`, for as long as it has this `digest`.

    A null `digest` withdraws the trust.
    """

    cwd: str
    digest: str | None
    location: str | None = None


# An earlier name, kept for the programs that import it.
Offer = CommandList
