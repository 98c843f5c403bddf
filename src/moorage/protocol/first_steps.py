"""What leads a new user to a first task: agents, repositories, and commands for a repository."""

from typing import ClassVar

from msgspec import Struct

from moorage.protocol.calls import Call, Route


class AgentOffer(Struct, frozen=True, kw_only=True):
    name: str
    found: bool  # It is on the user's PATH.
    install: str = ""  # A command that installs it.
    untried: bool = False


class FirstSteps(Struct, frozen=True, kw_only=True):
    agents: list[AgentOffer]
    repositories: list[str]  # Near the top of the home folder, the last used first.


class GetFirstSteps(Call[FirstSteps], tag="start.survey"):
    route: ClassVar[Route] = Route.LOCATION
    location: str


class RepoScripts(Struct, frozen=True, kw_only=True):
    """The shell commands of a repository's `[worktrees]` table. Each may be empty."""

    setup: str = ""
    check: str = ""
    dev: str = ""


class ProposeScripts(Call[RepoScripts | None], tag="project.propose_scripts"):
    """Guess commands from a repository's own files. Null if it has a `.moorage.toml` already."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str


class SaveScripts(Call[None], tag="project.save_scripts"):
    """Write the commands as a new `.moorage.toml`. Fails with `conflict` if there is one."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str
    scripts: RepoScripts
