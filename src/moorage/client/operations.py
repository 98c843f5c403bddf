"""The base class of `Client` and `AsyncClient`, which gathers every operation."""

import os

from moorage.client.agents import AgentOperations
from moorage.client.archive import ArchiveOperations
from moorage.client.checks import CheckOperations
from moorage.client.conversations import ConversationOperations
from moorage.client.fleet import FleetOperations
from moorage.client.keeping import KeepOperations
from moorage.client.ports import PortOperations
from moorage.client.prompt_queue import QueueOperations
from moorage.client.pull_requests import PullRequestOperations
from moorage.client.repos import RepoOperations
from moorage.client.system import SystemOperations
from moorage.client.tasks import TaskOperations
from moorage.client.terminals import TerminalOperations
from moorage.client.themes import ThemeOperations
from moorage.client.turns import TurnOperations
from moorage.client.worktrees import WorktreeOperations
from moorage.home import Home


class Operations(
    TerminalOperations,
    AgentOperations,
    QueueOperations,
    TurnOperations,
    ConversationOperations,
    KeepOperations,
    CheckOperations,
    PullRequestOperations,
    RepoOperations,
    PortOperations,
    WorktreeOperations,
    ThemeOperations,
    TaskOperations,
    FleetOperations,
    ArchiveOperations,
    SystemOperations,
):
    def __init__(self, home: str | os.PathLike[str] | Home | None, start: bool) -> None:
        if not isinstance(home, Home):
            home = Home.locate() if home is None else Home.at(os.fspath(home))
        self.home = home
        self._start = start
