"""Commands: what can be run with a prompt, where each comes from, and which repos are trusted."""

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
        Meta(description="What to run with no prompt. Empty: `argv` less the prompt's arguments."),
    ] = ()
    description: Annotated[str, Meta(description="Shown beside its name.")] = ""
    cwd: Annotated[
        str,
        Meta(description="Where it runs, from the worktree's top. Empty: where it is started."),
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
    name: str
    source: Literal["settings", "repo", "agent"]
    trusted: bool
    command: Command


class RepoFile(Struct, frozen=True, kw_only=True):
    """What a repo's `.moorage.toml` would run. `digest` changes whenever that does."""

    path: str
    digest: str = ""
    commands: dict[str, Command] = {}
    setup: str = ""
    error: str | None = None  # Why it cannot be read.
    trusted: bool = False


class Offer(Struct, frozen=True, kw_only=True):
    commands: list[OfferedCommand]
    repo_file: RepoFile | None


class ListCommands(Call[Offer], tag="command.list"):
    """The Commands that can be run in a folder. Agents are looked for on `search_path`."""

    cwd: str = "~"
    location: str | None = None
    search_path: str | None = None


class TrustRepo(Call[None], tag="command.trust"):
    """Let the repo around `cwd` run what its file holds at `digest`. Null withdraws all trust."""

    cwd: str
    digest: str | None
    location: str | None = None
