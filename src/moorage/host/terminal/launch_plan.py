"""What to start in a terminal, and what its end means. Pure."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from moorage.host.terminal.terminal import Terminal
from moorage.protocol.hosts import Ending
from moorage.protocol.records import WakeMode

# A shell that ends this soon after a key press is taken to have been exited by the user.
TYPED_EXIT_SECONDS = 10.0
MAX_SHOWN_ARGV_CHARS = 4000


@dataclass
class LaunchPlan:
    """What is about to be started. Each launch step may change any field."""

    start: WakeMode | Literal["new"]
    shell: bool  # True if `argv` is the login shell.
    argv: list[str]
    cwd: str
    env: dict[str, str]
    # If False, the user must confirm the start. A step that resumes a conversation sets it.
    approved: bool
    typed: bytes = b""  # Input for the program, queued as it starts.


LaunchStep = Callable[[Terminal, LaunchPlan], Awaitable[None]]


def ending_of(*, shell: str | None, code: int | None, since_input: float) -> Ending:
    """Whether the user left a shell, which removes its terminal, or the program just exited.

    `code` is negative after a signal. In doubt the answer is "exited", which keeps the terminal.
    """
    if shell is None or (code is not None and code < 0):
        return "exited"
    # Fish exits with 0 when it is hung up too, as at a shutdown.
    clean_exit = code == 0 and shell != "fish"
    return "left" if clean_exit or since_input <= TYPED_EXIT_SECONDS else "exited"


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
