"""Projects, worktrees, Commands, their runs, and the review of those."""

from moorage.hub.core import Hub
from moorage.hub.features.repos import comments
from moorage.hub.features.repos.offers import Offers
from moorage.hub.features.repos.projects import Projects
from moorage.hub.features.repos.requests import Requests
from moorage.hub.features.repos.runs import Runs
from moorage.hub.features.repos.worktrees import Worktrees


def install(hub: Hub) -> None:
    projects, offers, runs = Projects(hub), Offers(hub), Runs(hub)
    Requests(hub, offers, Worktrees(hub, projects, offers, runs), runs)
    comments.install(hub)
