"""The sensors' settings, and running a command at a shell's prompt."""

from typing import Annotated, ClassVar

from msgspec import Meta, Struct

from moorage.protocol.calls import Call, Route
from moorage.protocol.settings import Section


class SensorSettings(Section, frozen=True):
    """What Moorage finds out about each terminal."""

    name: ClassVar[str] = "sensors"
    sent_to_remote_hosts: ClassVar[bool] = True
    shell_integration: Annotated[
        bool, Meta(description="Make new bash, zsh and fish shells mark their prompts.")
    ] = True
    busy_seconds: Annotated[
        float, Meta(ge=0.1, le=600, description="How long a terminal is busy after it printed.")
    ] = 3
    git_delay_seconds: Annotated[
        float, Meta(ge=0.05, le=600, description="The delay between a change and a git refresh.")
    ] = 0.3
    watched_folders: Annotated[
        int,
        Meta(
            ge=0,
            description="Folders watched in one worktree. "
            "A change in any other folder is noticed when a command ends or output stops.",
        ),
    ] = 4000
    pull_requests: Annotated[
        bool,
        Meta(
            description="Ask `gh` about the pull request of each terminal's branch, "
            "and of each pushed branch in an open project."
        ),
    ] = True
    pull_request_seconds: Annotated[
        float,
        Meta(
            ge=0.1,
            le=86_400,
            description="The shortest interval between two calls of `gh`. "
            "It doubles while nothing changes.",
        ),
    ] = 30
    ports_seconds: Annotated[
        float,
        Meta(
            ge=0,
            le=600,
            description="The delay between output and a look for listening ports. With 0, none.",
        ),
    ] = 2


class ExecResult(Struct, frozen=True, kw_only=True):
    exit_code: int | None  # Null if the shell did not report it.
    cut: bool = False  # The caller fell too far behind, and some output was left out.


class Exec(Call[ExecResult], tag="terminal.exec"):
    """Run a command at a shell's prompt. Its output comes as DATA, in plain text.

    One word is a line in the shell's language. Several are a program and its exact arguments.
    Cancelling leaves the command running.
    """

    route: ClassVar[Route] = Route.TERMINAL
    terminal: str
    command: tuple[str, ...]


# An earlier name, kept for the programs that import it.
Executed = ExecResult
