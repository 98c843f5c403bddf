"""Operations on the pull request of a worktree. A `path` is any folder of the worktree."""

from collections.abc import Collection

from moorage.client.here import Folder, folder_on
from moorage.client.steps import Steps, as_tuple, ask, operation
from moorage.protocol import LOCAL
from moorage.protocol import pull_requests as calls
from moorage.protocol.errors import MoorageError
from moorage.protocol.projects import PullRequestText, Removal
from moorage.protocol.pull_requests import Feedback, PullRequestDetails


class PullRequestOperations:
    @operation
    def pull_requests(self) -> Steps[list[calls.PullRequestState]]:
        """The pull requests of all worktrees on all hosts, as they were last read."""
        return (yield from ask(calls.ListPullRequests()))

    @operation
    def pull_request(
        self, path: Folder | None = None, *, host: str | None = None
    ) -> Steps[PullRequestDetails]:
        """A worktree's pull request as it is now."""
        return (yield from ask(calls.ShowPullRequest(host or LOCAL, folder_on(host, path))))

    @operation
    def create_pull_request(
        self,
        path: Folder,
        title: str = "",
        body: str = "",
        *,
        draft: bool = False,
        into: str | None = None,
        host: str | None = None,
    ) -> Steps[PullRequestDetails]:
        """Push a worktree's commits and open a pull request. Nothing is committed."""
        text = PullRequestText(title=title, body=body, draft=draft)
        call = calls.CreatePullRequest(host or LOCAL, folder_on(host, path), text, into)
        return (yield from ask(call))

    @operation
    def edit_pull_request(
        self,
        path: Folder,
        *,
        title: str | None = None,
        body: str | None = None,
        draft: bool | None = None,
        host: str | None = None,
    ) -> Steps[PullRequestDetails]:
        """Change a pull request's title or body, or whether it is a draft."""
        call = calls.EditPullRequest(host or LOCAL, folder_on(host, path), title, body, draft)
        return (yield from ask(call))

    @operation
    def feedback(
        self,
        path: Folder | None = None,
        *,
        max_chars: int = calls.MAX_FEEDBACK_CHARS,
        host: str | None = None,
    ) -> Steps[Feedback]:
        """The logs of a pull request's failing checks, and its open comments."""
        return (yield from ask(calls.ReadFeedback(folder_on(host, path), max_chars, host)))

    @operation
    def send_feedback(
        self, feedback: Feedback, items: Collection[str] | None = None, *, host: str | None = None
    ) -> Steps[str]:
        """Send `feedback.prompt(items)` to the worktree's agent, and return its terminal.

        `items` are ids, and default to those that were not sent before.
        """
        ids = feedback.unsent if items is None else as_tuple(items)
        if not any(item.id in ids for item in feedback.items):
            raise MoorageError("not_found", "there is no new feedback to send")
        call = calls.SendFeedback(feedback.worktree, feedback.prompt(ids), ids, host)
        return (yield from ask(call))

    @operation
    def push_pull_request(
        self, path: Folder, *, force: bool = False, host: str | None = None
    ) -> Steps[PullRequestDetails]:
        """Push a worktree's new commits. After a rebase or a squash, that needs `force`."""
        return (yield from ask(calls.PushPullRequest(host or LOCAL, folder_on(host, path), force)))

    @operation
    def merge_pull_request(
        self,
        path: Folder,
        *,
        expect: str | None = None,
        how: calls.MergeMethod | None = None,
        force: bool = False,
        host: str | None = None,
    ) -> Steps[PullRequestDetails]:
        """Merge a pull request if its `head` is still `expect`. Any `cautions` need `force`."""
        call = calls.MergePullRequest(host or LOCAL, folder_on(host, path), expect, how, force)
        return (yield from ask(call))

    @operation
    def clean_up_pull_request(
        self,
        path: Folder,
        *,
        confirmed: Removal | None = None,
        force: bool = False,
        host: str | None = None,
    ) -> Steps[calls.CleanedUp]:
        """After a merge, remove the worktree as `remove_worktree` does, and delete its branch."""
        call = calls.CleanUpPullRequest(folder_on(host, path), confirmed, force, host)
        return (yield from ask(call))
