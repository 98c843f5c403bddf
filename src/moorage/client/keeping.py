"""Operations on the review of a worktree. A `path` is any folder of the worktree."""

from collections.abc import Sequence

from moorage.client.here import Folder, folder_on
from moorage.client.steps import Steps, as_tuple, ask, data_of, operation
from moorage.protocol import LOCAL, keeping, projects
from moorage.protocol.changes import ReadDiff
from moorage.protocol.keeping import Discarded, FilePart, KeepChoice, WorktreeReview

Parts = str | Sequence[str | FilePart]


def _parts(parts: Parts) -> tuple[FilePart, ...]:
    listed = [parts] if isinstance(parts, str) else parts
    return tuple(FilePart(part) if isinstance(part, str) else part for part in listed)


class KeepOperations:
    @operation
    def review(
        self,
        path: Folder | None = None,
        *,
        into: str | None = None,
        run: str | None = None,
        host: str | None = None,
    ) -> Steps[WorktreeReview]:
        """What Keep would land. In the main checkout, `run` narrows it to that run's changes."""
        return (yield from ask(keeping.ShowReview(folder_on(host, path), into, run, None, host)))

    @operation
    def review_diff(self, review: WorktreeReview, *, host: str | None = None) -> Steps[str]:
        """The changes of a review, as a unified diff."""
        patch = yield from data_of(ReadDiff(host or LOCAL, review.changes.comparison))
        return patch.decode(errors="replace")

    @operation
    def keep_worktree(
        self,
        path: Folder,
        message: str = "",
        *,
        how: projects.KeepMethod = "merge",
        into: str | None = None,
        expect: str | None = None,
        only: str | Sequence[str] = (),
        leave_out: Parts = (),
        squash: bool = False,
        run: str | None = None,
        host: str | None = None,
    ) -> Steps[projects.Kept]:
        """Commit a worktree's changes, and merge them or open a pull request.

        With `expect`, a review's tree, it fails and changes nothing if the tree differs by now.
        """
        choice = KeepChoice(
            run=run, expect=expect, only=as_tuple(only), leave_out=_parts(leave_out), squash=squash
        )
        call = projects.KeepWorktree(folder_on(host, path), message, how, into, (), host, choice)
        return (yield from ask(call))

    @operation
    def discard(
        self,
        path: Folder,
        parts: Parts,
        *,
        expect: str | None = None,
        into: str | None = None,
        run: str | None = None,
        host: str | None = None,
    ) -> Steps[Discarded]:
        """Take files or hunks of a review out of the worktree."""
        folder = folder_on(host, path)
        call = keeping.DiscardChanges(folder, _parts(parts), expect, None, into, run, host)
        return (yield from ask(call))

    @operation
    def undo_discard(
        self, path: Folder, discard: str | None = None, *, host: str | None = None
    ) -> Steps[Discarded]:
        """Put back the discard with this id, or the worktree's latest."""
        return (yield from ask(keeping.UndoDiscard(host or LOCAL, folder_on(host, path), discard)))
