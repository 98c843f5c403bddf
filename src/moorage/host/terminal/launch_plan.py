"""What to start in a terminal, and what its end means. Pure."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from moorage.host.terminal.terminal import Terminal
from moorage.protocol.hosts import Ending
from moorage.protocol.records import Start

# A shell that fails this soon after a key was told to exit.
TYPED_EXIT_SECONDS = 10.0
MAX_SHOWN_ARGV_CHARS = 4000


@dataclass
class LaunchPlan:
    """Launch hooks may change any of it."""

    start: Start | Literal["new"]
    shell: bool  # `argv` is the login shell.
    argv: list[str]
    cwd: str
    env: dict[str, str]
    # Without this, the user is asked first. A hook that resumes a conversation sets it.
    approved: bool
    typed: bytes = b""  # Input for the program, queued as it starts.


LaunchStep = Callable[[Terminal, LaunchPlan], Awaitable[None]]


def ending_of(*, shell: str | None, code: int | None, since_input: float) -> Ending:
    """`code` is minus the signal after one. In doubt a terminal is kept, not removed."""
    if shell is None or (code is not None and code < 0):
        return "exited"
    # Fish exits with 0 when it is hung up too, as at a shutdown.
    willingly = code == 0 and shell != "fish"
    return "left" if willingly or since_input <= TYPED_EXIT_SECONDS else "exited"


def exit_code_of(code: int | None) -> int | None:
    return 128 - code if code is not None and code < 0 else code


def shown_argv(argv: tuple[str, ...]) -> tuple[str, ...]:
    """The observed half is sent at every change, so a long prompt in it is cut."""
    shown: list[str] = []
    room = MAX_SHOWN_ARGV_CHARS
    for argument in argv:
        if len(argument) >= room:
            return (*shown, argument[:room] + "…")
        shown.append(argument)
        room -= len(argument) + 1
    return tuple(shown)
