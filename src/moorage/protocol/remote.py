"""Remote hosts: their settings, adding and removing them, SSH's prompts, and port forwarding."""

import re
from typing import Annotated, Any, ClassVar, Literal

from msgspec import Meta, Struct

from moorage.protocol import LOCAL
from moorage.protocol.calls import Call, Route, Stream
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.errors import MoorageError
from moorage.protocol.settings import Section

Port = Annotated[int, Meta(ge=1, le=0xFFFF)]


class HostSettings(Section, frozen=True, omit_defaults=True):
    """Another machine that runs terminals."""

    name: ClassVar[str] = "hosts"
    keyed: ClassVar[bool] = True
    ssh: Annotated[
        str, Meta(description="What to give `ssh`: an alias or user@machine. Empty: the name.")
    ] = ""
    command: Annotated[
        tuple[str, ...],
        Meta(description="In place of SSH, a command to which `sh` is added: docker exec -i box."),
    ] = ()
    forward_agent: Annotated[
        bool, Meta(description="Forward your SSH agent, whatever your SSH configuration says.")
    ] = False
    python: Annotated[
        str, Meta(description="The Python to use there. Empty: the best one that is found.")
    ] = ""
    shell: Annotated[
        str, Meta(description="The shell to start there. Empty: your login shell there.")
    ] = ""
    folder: Annotated[
        str, Meta(min_length=1, description="Where Moorage keeps itself and its terminals there.")
    ] = "~/.moorage"

    def check(self, name: str) -> None:
        if name == LOCAL or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,39}", name):
            raise MoorageError(
                "invalid",
                f"{name[:80]!r} cannot name a host: use up to 40 letters, digits, dots and dashes, "
                f"and not {LOCAL!r}; the SSH target comes after the name",
            )
        if self.ssh.startswith("-") or re.search(r"[\x00-\x20]", self.ssh):
            raise MoorageError(
                "invalid",
                f"{self.ssh[:80]!r} is not an SSH target: give an alias, user@machine or "
                "ssh://user@machine:port, and put options in ~/.ssh/config",
            )
        if self.ssh and self.command:
            raise MoorageError("invalid", "give either an SSH target or a command, not both")


class SshQuestion(Struct, frozen=True, kw_only=True):
    """A prompt from SSH. A `yes_no` is answered "yes" or "no", and a `notice` needs no answer."""

    id: str
    location: str
    kind: Literal["secret", "yes_no", "notice"]
    text: str


QUESTIONS = CollectionSpec("host-questions", SshQuestion)


class ConnectStep(Struct, frozen=True, kw_only=True):
    """The progress of connecting: either the `text` of a step, or a `question` for the user."""

    text: str | None = None
    question: SshQuestion | None = None


class AddHost(Stream[ConnectStep], tag="hosts.add"):
    """Connect to a machine and install Moorage there. Only then is it added to the settings."""

    name: str
    settings: HostSettings


class ConnectHost(Stream[ConnectStep], tag="hosts.connect"):
    """Retry an unreachable host now. The stream ends once connected, or fails with the reason."""

    name: str


class RemoveHost(Call[int], tag="hosts.remove"):
    """Forget a host, and return how many programs were left running there.

    With `close`, its programs are ended and their output is deleted.
    """

    name: str
    close: bool = False


class LeaveHosts(Call[list[str]], tag="hosts.leave"):
    """Before the hub stops: end ephemeral remote terminals, and describe what keeps running.

    With `stop`, durable terminals are put to sleep, and Moorage's remote processes end.
    """

    stop: bool = False


class AskSshQuestion(Call[str | None], tag="hosts.ask"):
    """Put a prompt from SSH's askpass program to the user. Null means that they declined.

    `hint` is the value of `SSH_ASKPASS_PROMPT`, which says what kind of prompt it is.
    """

    location: str
    text: str
    hint: str = ""


class AnswerSsh(Call[None], tag="hosts.answer"):
    """Answer an `SshQuestion`. Null declines, and the host is not retried until the user asks."""

    question: str
    answer: str | None


class FetchMcpLibraries(Call[None], tag="hosts.mcp_libraries"):
    """Send a remote machine the libraries of `moorage mcp`, as a zip in DATA.

    `platform` is the installer's description of that machine.
    """

    platform: dict[str, Any]


class ForwardPort(Call[int], tag="hosts.forward"):
    """Return a port on the hub's 127.0.0.1 that is forwarded to `port` on a host's loopback.

    For the local host that is `port` itself. A forward lasts until the hub restarts.
    """

    location: str
    port: Port


class Tunnel(Call[None], tag="host.tunnel"):
    """One TCP connection to a port on the host's loopback, as DATA both ways."""

    route: ClassVar[Route] = Route.HOST
    port: Port


# Earlier names, kept for the programs that import them.
Ask = AskSshQuestion
Step = ConnectStep
