"""Operations on the archive. An `entry` is an entry's id, a prefix of one, or its branch."""

from collections.abc import Sequence

from moorage.client.steps import Steps, as_tuple, ask, operation
from moorage.client.system import records_of
from moorage.protocol import archive as calls
from moorage.protocol.search import Query


class ArchiveOperations:
    @operation
    def plan_archive(self, tasks: str | Sequence[str] = ()) -> Steps[list[calls.ArchiveItem]]:
        """What archiving these terminals or runs would do. The default is every landed task."""
        return (yield from ask(calls.PlanArchive(as_tuple(tasks))))

    @operation
    def archive(
        self, plan: Sequence[calls.ArchiveItem], *, delete_branches: bool = False
    ) -> Steps[list[calls.Archived]]:
        """Carry out a plan. A task that has changed since is left, with an `error`."""
        return (yield from ask(calls.ArchiveTasks(tuple(plan), delete_branches)))

    @operation
    def archived(self) -> Steps[list[calls.ArchivedTask]]:
        """The archive's entries, oldest first."""
        entries = yield from records_of(calls.ARCHIVE)
        return sorted(entries.values(), key=lambda entry: entry.archived_at)

    @operation
    def archived_work(self, entry: str) -> Steps[calls.ArchivedWork]:
        """An entry's prompt, conversation and diff."""
        return (yield from ask(calls.ShowArchived(entry)))

    @operation
    def search_archive(
        self, text: str, *, regex: bool = False, ignore_case: bool = False, limit: int = 1000
    ) -> Steps[list[calls.ArchiveHit]]:
        """The first match in each archived message and diff, the newest entry first."""
        return (yield from ask(calls.SearchArchive(Query(text, regex, ignore_case), limit)))

    @operation
    def restore_task(self, entry: str) -> Steps[calls.Restored]:
        """Make an entry's worktree again, and resume its conversation."""
        return (yield from ask(calls.RestoreTask(entry)))

    @operation
    def purge_archive(self, entries: str | Sequence[str]) -> Steps[int]:
        """Delete entries for good."""
        return (yield from ask(calls.PurgeArchive(as_tuple(entries))))
