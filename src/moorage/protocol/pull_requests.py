"""The pull requests of worktrees, from opening one to cleaning up after its merge.

A `path` is any folder of the worktree. Its host does the work, with the user's `gh` and git.
"""

import hashlib
from collections.abc import Collection
from typing import ClassVar, Literal

from msgspec import Struct

from moorage.protocol.calls import Call, Route, Stream
from moorage.protocol.collections import CollectionSpec
from moorage.protocol.projects import PullRequestText, Removal, Removed
from moorage.protocol.sensed import PullRequest

MergeMethod = Literal["squash", "merge", "rebase"]
MAX_FEEDBACK_CHARS = 60_000


class FailingCheck(Struct, frozen=True, kw_only=True):
    id: str  # Differs for each run of the check.
    name: str
    url: str = ""


class OpenComment(Struct, frozen=True, kw_only=True):
    """An unresolved thread, a review's summary or a comment on the whole pull request."""

    id: str  # A thread gets a new one with each reply. The other fields are of its last comment.
    author: str
    own: bool = False  # The user wrote it.
    place: str = ""  # A thread's file and line.
    excerpt: str = ""


class PullRequestState(PullRequest, frozen=True, kw_only=True):
    """A worktree's pull request, as GitHub last reported it."""

    location: str = ""
    worktree: str = ""
    branch: str = ""
    base: str = ""
    head: str = ""  # The last commit that GitHub has.
    review: Literal["approved", "changes_requested", "review_required"] | None = None
    conflicting: bool = False
    failing: tuple[FailingCheck, ...] = ()
    checks_hidden: bool = False  # The user's token may not read checks.
    comments: tuple[OpenComment, ...] = ()
    error: str | None = None  # Why this may be out of date, such as a lost network.

    @property
    def key(self) -> str:
        return f"{self.location}:{self.worktree}"


PULL_REQUESTS = CollectionSpec("pull_requests", PullRequestState)
"""By `LOCATION:WORKTREE`, for each worktree that is in an open project or has a terminal."""


class ListPullRequests(Call[list[PullRequestState]], tag="pull_request.list"):
    """List the pull requests that are followed, as they were last read."""


class WatchPullRequests(Stream[list[PullRequestState]], tag="host.watch_pull_requests"):
    """Stream all that a host follows, again whenever one changes."""

    route: ClassVar[Route] = Route.HOST


class PullRequestDetails(PullRequestState, frozen=True, kw_only=True):
    body: str = ""
    methods: tuple[MergeMethod, ...] = ()  # Those that the repository allows, the usual one first.
    unpushed: int = 0  # How many of the worktree's commits it lacks.
    dirty: bool = False  # The worktree has uncommitted files.
    cautions: tuple[str, ...] = ()  # The reasons why a merge needs `force`.


class ShowPullRequest(Call[PullRequestDetails], tag="pull_request.show"):
    """Read a worktree's pull request now. Fails with `not_found` if it has none."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str


class CreatePullRequest(Call[PullRequestDetails], tag="pull_request.create"):
    """Push a worktree's commits, and open a pull request unless it has one. Nothing is committed.

    `into` defaults to the worktree's base. Without a title, the text comes from the commits.
    """

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str
    text: PullRequestText = PullRequestText()
    into: str | None = None


class EditPullRequest(Call[PullRequestDetails], tag="pull_request.edit"):
    """Change a pull request's title or body, or whether it is a draft. Null leaves one as it is."""

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str
    title: str | None = None
    body: str | None = None
    draft: bool | None = None


class PushPullRequest(Call[PullRequestDetails], tag="pull_request.push"):
    """Push the worktree's new commits to its pull request.

    After a rebase or a squash it fails with `confirm`, unless `force` is set. Even then it
    replaces no commit that the worktree's branch never had.
    """

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str
    force: bool = False


class MergePullRequest(Call[PullRequestDetails], tag="pull_request.merge"):
    """Merge a pull request, if its last commit is still `expect`.

    It fails with `confirm` on any of its `cautions` that is not `accepted`, unless `force` is set.
    GitHub's own rules always hold. With a merge queue, the result's state is still `open`.
    """

    route: ClassVar[Route] = Route.LOCATION
    location: str
    path: str
    expect: str | None = None
    how: MergeMethod | None = None
    force: bool = False
    accepted: tuple[str, ...] = ()


class FeedbackItem(Struct, frozen=True, kw_only=True):
    """A failing check with the end of its log, or an open comment."""

    id: str
    kind: Literal["check", "comment"]
    title: str
    text: str  # All that the agent would get of it. It has no control or invisible character.
    sent: bool = False  # It was sent to the agent before.


class Feedback(Struct, frozen=True, kw_only=True):
    """What a pull request asks of its author. It is text that other people wrote."""

    worktree: str
    intro: str
    items: tuple[FeedbackItem, ...] = ()
    omitted: int = 0  # How many items did not fit. They fit once the others have been sent.

    def prompt(self, ids: Collection[str]) -> str:
        return "\n\n".join([self.intro, *(item.text for item in self.items if item.id in ids)])

    @property
    def unsent(self) -> tuple[str, ...]:
        return tuple(item.id for item in self.items if not item.sent)


def digest_of(prompt: str) -> str:
    """A short name for a prompt, with which a caller says which text it has read."""
    return hashlib.sha256(prompt.encode()).hexdigest()[:16]


class ReadFeedback(Call[Feedback], tag="pull_request.feedback"):
    """Read the logs of a pull request's failing checks, and its open comments."""

    path: str
    max_chars: int = MAX_FEEDBACK_CHARS
    location: str | None = None


class ReadCheckoutFeedback(Call[Feedback], tag="host.read_feedback"):
    """The host's part of `ReadFeedback`. `sent` holds the ids of the items that were sent."""

    route: ClassVar[Route] = Route.HOST
    path: str
    max_chars: int
    sent: tuple[str, ...] = ()


class SendFeedback(Call[str], tag="pull_request.send"):
    """Give `text` to the worktree's agent, and return its terminal. Nothing is read again.

    `items` are the ids of the feedback that the text holds, which then count as sent.
    """

    path: str
    text: str
    items: tuple[str, ...] = ()
    location: str | None = None


class CleanedUp(Struct, frozen=True, kw_only=True):
    """The result of `CleanUpPullRequest`."""

    removed: Removed
    deleted: tuple[str, ...] = ()  # Branches, such as `fix` and `origin/fix`.
    warnings: tuple[str, ...] = ()  # Why a branch stays, or why the base was not fetched.
    archived: str | None = None  # The archive's entry for the worktree's task, if it had one.


class CleanUpPullRequest(Call[CleanedUp], tag="pull_request.clean_up"):
    """After a merge, remove the worktree as `RemoveWorktree` does, and fetch the base branch.

    Its task goes into the archive. The branch is deleted here and on the remote, wherever it holds
    only what was merged.
    """

    path: str
    confirmed: Removal | None = None
    force: bool = False
    location: str | None = None


class DeleteMergedBranch(Call[CleanedUp], tag="host.delete_merged_branch"):
    """The host's part of `CleanUpPullRequest`. `head` is the commit that was merged."""

    route: ClassVar[Route] = Route.HOST
    repo: str
    branch: str
    head: str
    base: str
    removed: Removed
