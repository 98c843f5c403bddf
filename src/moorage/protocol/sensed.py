"""The values that sensors put into the observed half of a terminal."""

from typing import Literal

from msgspec import Struct

AgentState = Literal["working", "waiting", "idle", "exited", "unknown"]
# Why a queue of prompts waits. `prompt_queue.PAUSE_PHRASES` explains each.
QueuePause = Literal[
    "user", "question", "draft", "asleep", "error", "interrupted", "limit", "ended", "failed"
]


class Limit(Struct, frozen=True, kw_only=True):
    """What keeps an agent from its model.

    `limited` is a rate or usage limit that has stopped its turn. `retrying` means that its request
    failed, for that or another reason, and that it is about to send it again.
    """

    kind: Literal["limited", "retrying"]
    until: float | None = None  # When the limit is reset, if the agent says so.
    continues: bool = False  # The agent will go on by itself.
    text: str = ""  # The agent's own words.


class Agent(Struct, frozen=True, kw_only=True):
    """The coding agent in a terminal. `since` is the time when it entered its `state`."""

    name: str
    state: AgentState
    reason: str | None = None
    since: float = 0.0
    limit: Limit | None = None


class QueueSummary(Struct, frozen=True, kw_only=True):
    """A queue that holds prompts. `changed_at` grows with every change to it."""

    count: int
    paused: QueuePause | None = None
    changed_at: float = 0.0


class Foreground(Struct, frozen=True, kw_only=True):
    """The leader of the terminal's foreground process group."""

    pid: int
    name: str
    argv: tuple[str, ...] = ()


class Git(Struct, frozen=True, kw_only=True):
    repo: str  # The main worktree's folder.
    worktree: str
    branch: str | None = None
    dirty: bool = False
    ahead: int = 0
    behind: int = 0
    pr_hint: str | None = None  # Why the pull request is not known, such as a missing `gh`.


class PullRequest(Struct, frozen=True, kw_only=True):
    number: int
    url: str
    title: str = ""
    state: Literal["open", "draft", "merged", "closed"] = "open"
    checks: Literal["passing", "failing", "pending"] | None = None


class LastCommand(Struct, frozen=True, kw_only=True):
    """The latest command at a shell's prompt. `finished_at` is null while it runs."""

    text: str | None = None
    exit_code: int | None = None
    started_at: float = 0.0
    finished_at: float | None = None


class Progress(Struct, frozen=True, kw_only=True):
    """The progress that a program reports with OSC 9;4."""

    state: str
    percent: int | None = None
