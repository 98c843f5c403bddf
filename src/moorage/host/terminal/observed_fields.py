"""The keyword arguments of `Terminal.observe`, so that the type checker can check each call."""

from typing import TypedDict

from moorage.protocol.conversation_summary import ConversationSummary
from moorage.protocol.records import Size
from moorage.protocol.sensed import (
    Agent,
    Foreground,
    Git,
    LastCommand,
    Progress,
    PullRequest,
    QueueSummary,
)


class ObservedFields(TypedDict, total=False):
    """The fields of `Observed` that can change. A test keeps the two in step."""

    argv: tuple[str, ...]
    running: bool
    pid: int | None
    exit_code: int | None
    size: Size
    title: str
    cwd: str | None
    git: Git | None
    pr: PullRequest | None
    agent: Agent | None
    foreground: Foreground | None
    last_command: LastCommand | None
    last_agent_command: tuple[str, ...] | None
    agent_session: str | None
    last_activity_at: float | None
    busy: bool
    progress: Progress | None
    topic: str
    queue: QueueSummary | None
    conversation: ConversationSummary | None
    out_of_memory: bool
    ports: tuple[int, ...]
