"""Checks: a command, such as a test suite, whose result belongs to one tree of a worktree.

`path` and `location` are as in `projects`.
"""

from typing import ClassVar, Final, Literal

from msgspec import Struct

from moorage.protocol.calls import Call, Route, Stream
from moorage.protocol.collections import CollectionSpec

NO_CHECK: Final = "no_check"
"""An error's cause: neither the repository nor the settings name a check command."""

# How much of the end of a check's output is kept.
MAX_OUTPUT_CHARS = 64 << 10

CheckStatus = Literal["passing", "failing", "running", "stale"]


class Check(Struct, frozen=True, kw_only=True):
    """The latest check of a worktree."""

    id: str
    location: str
    worktree: str
    command: str
    # `untrusted` and `stopped` have no result, and `summary` says why.
    state: Literal["running", "passing", "failing", "untrusted", "stopped"]
    tree: str | None = None  # The files that it checked. Null while it waits for its turn.
    stale: bool = False  # The worktree's files are known to differ from `tree` by now.
    changed: tuple[str, ...] = ()  # The files that changed while it ran.
    # Those that a check added and that each check since has written again, such as a report.
    created: tuple[str, ...] = ()
    tree_after: str | None = None  # The worktree's tree when it ended.
    summary: str = ""  # One line on why it did not pass, from its output if it has any.
    exit_code: int | None = None
    started_at: float | None = None
    ended_at: float | None = None
    terminal: str | None = None  # The terminal whose turn or run started it.
    sent_to: str | None = None  # The terminal of the agent that was given this failure.
    retries: int = 0  # How many failures in a row were sent without the user.

    @property
    def key(self) -> str:
        return f"{self.location}:{self.worktree}"

    def status(self, tree: str | None) -> CheckStatus | None:
        """What this says about a worktree whose present tree is `tree`."""
        if self.state == "passing" or self.state == "failing":
            return self.state if self.tree == tree else "stale"
        return "running" if self.state == "running" else None


CHECKS = CollectionSpec("checks", Check)
"""The latest check of each worktree, by `LOCATION:PATH`."""


class CheckReport(Struct, frozen=True, kw_only=True):
    """A check, with the end of its output as plain text."""

    check: Check
    output: str = ""
    skipped: int = 0  # How many characters came before `output`.


class StartCheck(Call[Check], tag="check.start"):
    """Run a worktree's check, unless it is running on the present files already.

    It fails with `confirm` if the command comes from a repository that is not trusted.
    """

    path: str
    location: str | None = None


class ShowCheck(Call[CheckReport], tag="check.show"):
    """A worktree's latest check. With `wait`, once it has ended."""

    path: str
    wait: bool = False
    location: str | None = None


class WatchCheck(Stream[CheckReport], tag="check.watch"):
    """Stream a worktree's latest check: now, and again whenever it prints or changes."""

    path: str
    location: str | None = None


class StopCheck(Call[None], tag="check.stop"):
    """End a worktree's check, if it is running."""

    path: str
    location: str | None = None


class SendCheckFailure(Call[Check], tag="check.send"):
    """Give a failed check's output to the worktree's agent, once.

    With `id`, it fails with `conflict` if that check is no longer the latest.
    """

    path: str
    id: str | None = None
    location: str | None = None


class CheckBegan(Struct, frozen=True, tag="began"):
    tree: str


class CheckPrinted(Struct, frozen=True, tag="printed"):
    text: str
    skipped: int = 0  # How many characters were left out before `text`.


class CheckEnded(Struct, frozen=True, tag="ended"):
    exit_code: int | None  # Null if it was ended at the time limit.
    changed: tuple[str, ...] = ()
    created: tuple[str, ...] = ()
    tree: str | None = None


class RunCheckCommand(Stream[CheckBegan | CheckPrinted | CheckEnded], tag="host.run_check"):
    """Run `command` in the worktree at `path`, once fewer than the limit are running."""

    route: ClassVar[Route] = Route.HOST
    path: str
    command: str
    env: dict[str, str] = {}


class ReadPresentTree(Call[str], tag="host.read_present_tree"):
    """The id that a worktree's files have as a tree. Their contents are not stored."""

    route: ClassVar[Route] = Route.HOST
    path: str
