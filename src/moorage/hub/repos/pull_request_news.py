"""Decides what the user is told about a pull request, and in which words. Pure."""

from collections.abc import Collection
from typing import NamedTuple

from moorage.protocol.projects import some_of
from moorage.protocol.pull_requests import PullRequestState

MAX_NAMED = 5


class News(NamedTuple):
    """One of the two notices that a pull request can have."""

    topic: str
    ids: tuple[str, ...]  # Of all that it is about now. Without any, its notice is out of date.
    title: str = ""  # Empty if the user has been told of all of them.
    text: str = ""


def news_of(pr: PullRequestState, told: Collection[str]) -> list[News]:
    name = f"#{pr.number} {pr.branch}"
    checks = News("checks", tuple(check.id for check in pr.failing))
    if any(key not in told for key in checks.ids):
        count = "A check" if len(pr.failing) == 1 else f"{len(pr.failing)} checks"
        names = some_of([check.name for check in pr.failing], MAX_NAMED)
        checks = checks._replace(title=f"{count} failed on {name}", text=names)
    by_others = [comment for comment in pr.comments if not comment.own]
    comments = News("comments", tuple(comment.id for comment in by_others))
    if new := [comment for comment in by_others if comment.id not in told]:
        authors = some_of(list(dict.fromkeys(comment.author for comment in new)), MAX_NAMED)
        first = ": ".join(filter(None, (new[0].place, new[0].excerpt)))
        more = f" (and {len(new) - 1} more)" if new[1:] else ""
        comments = comments._replace(title=f"{authors} commented on {name}", text=first + more)
    return [checks, comments]
